"""Read photographs and run the models ahead of the reader."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from vesselgui.analysis.analysis import Analysis, AnalysisSettings, warm_up
from vesselgui.annotation.doubt import doubt_score
from vesselgui.annotation.edits import ProposedQuality
from vesselgui.errors import VesselError
from vesselgui.gui.jobs.worker import Worker
from vesselgui.imaging.geometry import RGB, Levels, halved
from vesselgui.inference.memory import release_freed_memory
from vesselgui.inference.model_file import read_model_file
from vesselgui.project.project import Project

SUMMARY = "summary"  # a last step, after the parts of an analysis
SUMMARY_PARTS = "vessels", "quality"
TOOL_MODULES = "skimage.graph", "scipy.sparse.csgraph"


@dataclass(eq=False)
class LoadedPhotograph:
    """A photograph in memory."""

    analysis: Analysis
    pyramid: list[RGB]
    failures: dict[str, Exception] = field(default_factory=dict)  # by the part that failed
    levels: Levels | None = None  # held, so that showing the photograph need not enlarge them

    @property
    def content_hash(self) -> str:
        return self.analysis.content_hash


class Summary(NamedTuple):
    """What the list shows of a photograph. It outlives the photograph's stay in memory."""

    settings: AnalysisSettings
    quality: str = ""  # empty if the photograph cannot be read
    doubt: float = 1.0


class Prefetcher(QObject):
    """Holds a few wanted photographs, and works through others for their summaries."""

    arrived = Signal(str)  # the photograph of this name, or a part of its analysis, or a failure
    summarised = Signal(str)
    device_known = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.loaded: dict[str, LoadedPhotograph | Exception] = {}
        self.summaries: dict[str, Summary] = {}
        self.seconds: dict[str, float] = {}  # each vessel model's latest run, by its hash
        self._project: Project | None = None
        self._wanted: list[str] = []
        self._to_summarise: dict[str, None] = {}
        self._may_run = self._is_warm = self._has_imported = self._has_run = False
        self._reader, self._runner = Worker(self._on_read), Worker(self._on_step)

    @property
    def is_idle(self) -> bool:
        return self._reader.is_idle and self._runner.is_idle

    @property
    def unsummarised(self) -> int:
        return len(self._to_summarise)

    def start_models(self) -> None:
        """No model runs before this: importing torch would hold up the window's first paint."""
        self._may_run = True
        self._schedule()

    def serve(self, project: Project | None) -> None:
        self._project, self._wanted, self._to_summarise = project, [], {}
        self.loaded, self.summaries = {}, {}
        self._schedule()

    def want(self, names: list[str]) -> None:
        """The first is the one that is shown."""
        self._wanted = names
        self._schedule()

    def summarise(self, names: list[str]) -> None:
        """One at a time, whenever the wanted photographs leave time for it."""
        self._to_summarise = dict.fromkeys(name for name in names if name not in self.summaries)
        self._schedule()

    def read_again(self, name: str) -> None:
        self.loaded.pop(name, None)
        self.summaries.pop(name, None)
        self._schedule()

    def follow_settings(self) -> None:
        """Drop whatever another model or field size has made."""
        assert self._project
        settings_of = self._project.analysis_settings
        for name, loaded in self.loaded.items():
            if isinstance(loaded, LoadedPhotograph) and loaded.analysis.settings != settings_of(
                name
            ):
                analysis = loaded.analysis.with_settings(settings_of(name))
                self.loaded[name] = LoadedPhotograph(analysis, loaded.pyramid)
        self.summaries = {n: s for n, s in self.summaries.items() if s.settings == settings_of(n)}
        self._schedule()

    def stop(self) -> None:
        self._reader.stop()
        self._runner.stop()

    def _held(self) -> list[str]:
        return list(dict.fromkeys([*self._wanted, *islice(self._to_summarise, 1)]))

    def _schedule(self) -> None:
        project, held = self._project, self._held()
        self.loaded = {name: self.loaded[name] for name in held if name in self.loaded}
        unread = [name for name in held if name not in self.loaded]
        self._reader.want({(project, n): partial(_read, project, n) for n in unread if project})
        self._runner.want(dict(self._steps()) if self._may_run else {})

    def _steps(self) -> Iterator[tuple[Any, Callable[[], object]]]:
        project = self._project
        if not self._is_warm:
            settings = project.analysis_settings() if project else None
            yield "warm-up", partial(_warm_up, settings)
        for name, part in self._parts_by_urgency():
            loaded = self.loaded.get(name)
            if not isinstance(loaded, LoadedPhotograph) or part in loaded.failures:
                continue
            if part == SUMMARY:
                if project and name not in self.summaries:
                    yield (name, loaded, part), partial(_summary, project, name, loaded.analysis)
            elif loaded.analysis.ready(part) is None:
                yield (name, loaded, part), partial(self._compute, loaded, part)
            if not self._has_imported and part == SUMMARY:
                yield "imports", _import_for_tools
        if self._has_run:
            yield "release", release_freed_memory

    def _parts_by_urgency(self) -> Iterator[tuple[str, str]]:
        """The overlay of the image shown, and of the next, comes before anything else."""
        if not (project := self._project):
            return
        for names in (self._wanted[:2], self._wanted[2:]):
            needed = {name: project.parts_needed(name) for name in names}
            yield from ((name, "vessels") for name in names if "vessels" in needed[name])
            yield from ((name, part) for name in names for part in [*needed[name], SUMMARY])
        for name in islice(self._to_summarise, 1):
            parts = [part for part in project.parts_needed(name) if part in SUMMARY_PARTS]
            yield from ((name, part) for part in [*parts, SUMMARY])

    def _compute(self, loaded: LoadedPhotograph, part: str) -> None:
        analysis = loaded.analysis
        began, was_ready = time.perf_counter(), analysis.ready(part) is not None
        analysis.compute(part)
        if part == "vessels" and not was_ready:
            self.seconds[analysis.vessels.model_hash] = time.perf_counter() - began
            loaded.levels = analysis.vessels.prediction.shared_levels()

    def _on_read(self, key: tuple[Project, str], loaded: LoadedPhotograph | Exception) -> None:
        project, name = key
        if project is not self._project or name not in self._held():
            return
        self.loaded[name] = loaded
        if isinstance(loaded, Exception):
            self._keep_summary(name, Summary(project.analysis_settings(name)))
        self.follow_settings()  # they may have changed during the reading
        self.arrived.emit(name)

    def _on_step(self, key: Any, answer: Any) -> None:
        if key == "warm-up":
            self._is_warm = True
            # Each image will say why.
            self.device_known.emit("Model unavailable" if isinstance(answer, Exception) else answer)
        elif key == "imports":
            self._has_imported = True
        elif key == "release":
            self._has_run = False
        else:
            name, loaded, part = key
            self._has_run = True
            self._on_part(name, loaded, part, answer)
        self._schedule()

    def _on_part(self, name: str, loaded: LoadedPhotograph, part: str, answer: Any) -> None:
        if loaded is not self.loaded.get(name):
            return
        if part == SUMMARY:
            failed = isinstance(answer, Exception)
            self._keep_summary(name, Summary(loaded.analysis.settings) if failed else answer)
            return
        if isinstance(answer, Exception):
            loaded.failures[part] = answer
        self.arrived.emit(name)

    def _keep_summary(self, name: str, summary: Summary) -> None:
        self.summaries[name] = summary
        self._to_summarise.pop(name, None)
        self.summarised.emit(name)


def pyramid(pixels: RGB) -> list[RGB]:
    sizes = [pixels]
    while min(sizes[-1].shape[:2]) >= 2 and max(sizes[-1].shape[:2]) > 128:
        sizes.append(halved(sizes[-1]))
    return sizes


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, VesselError) else f"The model could not run: {error!r}"


def _read(project: Project, name: str) -> LoadedPhotograph:
    analysis = project.analysis(name)
    project.history(name)  # so that a stored mask is decoded by the time that it is shown
    return LoadedPhotograph(analysis, pyramid(analysis.pixels))


def _summary(project: Project, name: str, analysis: Analysis) -> Summary:
    verdict = project.history(name).latest(ProposedQuality) or analysis.ready("quality")
    vessels = analysis.ready("vessels")
    return Summary(
        analysis.settings,
        quality=verdict.quality if verdict else "",
        doubt=doubt_score(vessels.prediction, vessels.threshold) if vessels else 1.0,
    )


def _warm_up(settings: AnalysisSettings | None) -> str:
    device = warm_up(settings or AnalysisSettings(read_model_file("default")))
    gc.freeze()  # or every full collection would walk torch's objects in mid-stroke
    return device


def _import_for_tools() -> None:
    """So that a tool's first use does not stall."""
    for module in TOOL_MODULES:
        import_module(module)
    gc.freeze()
