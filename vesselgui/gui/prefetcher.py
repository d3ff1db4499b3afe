"""Read photographs and run the model ahead of the reader."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.doubt import doubt_score
from vesselgui.errors import VesselError, naming
from vesselgui.gui.canvas.scene import pyramid
from vesselgui.gui.workers import Worker
from vesselgui.imaging.geometry import RGB
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import disc_model, find_disc, loaded, predict
from vesselgui.io.decoded import Photograph
from vesselgui.io.identity import hash_file
from vesselgui.io.photographs import read_image, read_photograph


@dataclass(frozen=True)
class Picture:
    photograph: Photograph
    content_hash: str
    pyramid: list[RGB]


class Setup(NamedTuple):
    """All that a prediction depends on, besides the photograph."""

    model: ModelFile
    field_diameter: float | None


class Job(NamedTuple):
    kind: str
    path: Path | None = None
    content_hash: str = ""
    setup: Setup | None = None


class Prefetcher(QObject):
    """Holds the pictures and predictions of a few wanted photographs, and nothing else."""

    arrived = Signal(object)  # a path whose picture or prediction is ready, or has failed
    disc_known = Signal(object)
    device_known = Signal(str)
    doubt_known = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pictures: dict[Path, Picture | Exception] = {}
        self.predictions: dict[Path, Prediction | Exception] = {}
        self.discs: dict[Path, Disc | Exception] = {}
        self.seconds: dict[str, float] = {}  # each model's latest prediction, by its hash
        self.doubts: dict[Path, float] = {}
        self._wanted: dict[Path, Callable[[], object]] = {}
        self._to_scan: dict[Path, None] = {}
        self._setup: Setup | None = None
        self._device = ""
        self._may_run = self._is_warm = self._imported = False
        self._reader, self._runner = Worker(self._on_picture), Worker(self._on_result)

    @property
    def is_idle(self) -> bool:
        return self._reader.is_idle and self._runner.is_idle

    @property
    def unscanned(self) -> int:
        return len(self._to_scan)

    def warm_up(self) -> None:
        """No model runs before this: importing torch would hold up the window's first paint."""
        self._may_run = True
        self._schedule()

    def use(self, setup: Setup | None) -> None:
        """With None, no model runs."""
        if setup != self._setup:
            self._setup = setup
            self.predictions.clear()
            self.discs.clear()
            self.doubts.clear()
            self._schedule()

    def want(self, paths: dict[Path, Callable[[], object]]) -> None:
        """Each path, most urgent first, with any other reading that should come with it."""
        self._wanted = paths
        self.pictures = {p: value for p, value in self.pictures.items() if p in paths}
        self.predictions = {p: value for p, value in self.predictions.items() if p in paths}
        self.discs = {p: value for p, value in self.discs.items() if p in paths}
        self._schedule()

    def scan_doubt(self, paths: list[Path]) -> None:
        self._to_scan = dict.fromkeys(path for path in paths if path not in self.doubts)
        self._schedule()

    def stop(self) -> None:
        self._reader.stop()
        self._runner.stop()

    def _schedule(self) -> None:
        self._reader.want(
            {
                p: partial(_read, p, also)
                for p, also in self._wanted.items()
                if p not in self.pictures
            }
        )
        self._runner.want(dict(self._model_jobs(self._setup)) if self._may_run else {})

    def _model_jobs(self, setup: Setup | None) -> Iterator[tuple[Job, Any]]:
        if not self._is_warm:
            yield Job("warm-up"), partial(self._warm_up, setup.model if setup else disc_model())
        field_diameter = setup.field_diameter if setup else None
        for path in self._wanted:
            if not isinstance(picture := self.pictures.get(path), Picture):
                continue
            pixels, about = picture.photograph.pixels, (path, picture.content_hash, setup)
            if setup and path not in self.predictions:
                yield Job("vessels", *about), partial(self._predict, path, pixels, setup)
            if path not in self.discs:
                yield Job("disc", *about), partial(find_disc, pixels, field_diameter)
        if setup:
            for path in islice(self._to_scan, 1):
                yield Job("doubt", path, setup=setup), partial(self._doubt, path, setup)
        if self.discs and not self._imported:
            yield Job("imports"), self._import_for_later

    def _warm_up(self, file: ModelFile) -> None:
        self._device = loaded(file).device_name
        gc.freeze()  # or every full collection would walk torch's objects in mid-stroke

    def _import_for_later(self) -> None:
        """What the tools need, so that their first use does not stall."""
        self._imported = True
        for module in ("skimage.graph", "scipy.sparse.csgraph"):
            import_module(module)
        gc.freeze()

    def _predict(self, path: Path, pixels: RGB, setup: Setup) -> Prediction:
        model, began = loaded(setup.model), time.perf_counter()
        with naming(path):
            prediction = predict(setup.model, pixels, setup.field_diameter)
        self.seconds[model.hash], self._device = time.perf_counter() - began, model.device_name
        return prediction

    def _doubt(self, path: Path, setup: Setup) -> float:
        return doubt_score(self._predict(path, read_image(path), setup), setup.model.info.threshold)

    def _on_picture(self, path: Path, picture: Picture | Exception) -> None:
        if path in self._wanted:
            self.pictures[path] = picture
            self._schedule()
            self.arrived.emit(path)

    def _on_result(self, job: Job, result: Any) -> None:
        self._is_warm = True
        self.device_known.emit(self._device or "Model unavailable")  # each image will say why
        if job.path and job.setup == self._setup:
            picture = self.pictures.get(job.path)
            if job.kind == "doubt":
                self.doubts[job.path] = result if isinstance(result, float) else 1.0
                self._to_scan.pop(job.path, None)
                self.doubt_known.emit()
            elif isinstance(picture, Picture) and picture.content_hash == job.content_hash:
                (self.discs if job.kind == "disc" else self.predictions)[job.path] = result
                (self.disc_known if job.kind == "disc" else self.arrived).emit(job.path)
        self._schedule()


def _read(path: Path, also: Callable[[], object]) -> Picture:
    also()
    photograph = read_photograph(path)
    return Picture(photograph, hash_file(path), pyramid(photograph.pixels))


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, VesselError) else f"The model could not run: {error!r}"
