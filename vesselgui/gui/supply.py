"""Read photographs and run the model ahead of the reader."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from vesselgui.annotation.doubt import doubt_score
from vesselgui.errors import VesselError, naming
from vesselgui.gui.canvas.scene import pyramid
from vesselgui.gui.workers import Worker
from vesselgui.imaging.geometry import RGB
from vesselgui.imaging.photographs import Photograph, read_image, read_photograph
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model_file import ModelFile, read_model_file
from vesselgui.project.linking import hash_file

if TYPE_CHECKING:
    from vesselgui.inference.model import Model


@dataclass(frozen=True)
class Picture:
    photograph: Photograph
    content_hash: str
    pyramid: list[RGB]


class Setup(NamedTuple):
    """All that a prediction depends on, besides the photograph."""

    model: ModelFile
    field_diameter: float | None


class Supply(QObject):
    """Holds the pictures and predictions of a few wanted photographs, and nothing else."""

    arrived = Signal(object)  # a path whose picture or prediction is ready, or has failed
    device_known = Signal(str)
    doubt_known = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pictures: dict[Path, Picture | Exception] = {}
        self.predictions: dict[Path, Prediction | Exception] = {}
        self.doubts: dict[Path, float] = {}
        self._wanted: list[Path] = []
        self._to_scan: dict[Path, None] = {}
        self._setup: Setup | None = None
        self._model: Model | None = None
        self._may_run = self._imported = False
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
            self.doubts.clear()
            self._schedule()

    def want(self, paths: list[Path]) -> None:
        self._wanted = paths
        self.pictures = {p: value for p, value in self.pictures.items() if p in paths}
        self.predictions = {p: value for p, value in self.predictions.items() if p in paths}
        self._schedule()

    def scan_doubt(self, paths: list[Path]) -> None:
        self._to_scan = dict.fromkeys(path for path in paths if path not in self.doubts)
        self._schedule()

    def stop(self) -> None:
        self._reader.stop()
        self._runner.stop()

    def _schedule(self) -> None:
        self._reader.want({p: partial(_read, p) for p in self._wanted if p not in self.pictures})
        self._runner.want(dict(self._model_jobs(self._setup)) if self._may_run else {})

    def _model_jobs(self, setup: Setup | None) -> Iterator[tuple[Any, Any]]:
        if not self._model:
            yield (
                ("warm-up", None, None),
                lambda: self._load(setup.model if setup else read_model_file("default")),
            )
        if not setup:
            return
        for path in self._wanted:
            picture = self.pictures.get(path)
            if isinstance(picture, Picture) and path not in self.predictions:
                job = partial(self._predict, path, picture.photograph.pixels, setup)
                yield (picture.content_hash, path, setup), job
        for path in islice(self._to_scan, 1):
            yield ("doubt", path, setup), partial(self._doubt, path, setup)
        if self.predictions and not self._imported:
            yield ("imports", None, None), self._import_for_later

    def _import_for_later(self) -> None:
        """What the tools and the learning curve need, so that their first use does not stall."""
        self._imported = True
        for module in ("skimage.graph", "scipy.sparse.csgraph", "pyqtgraph"):
            import_module(module)
        gc.freeze()

    def _load(self, file: ModelFile) -> Model:
        if not (self._model and self._model.hash == file.hash):
            from vesselgui.inference.model import Model

            first, self._model = self._model is None, Model(file)
            if first:
                gc.freeze()  # or every full collection would walk torch's objects in mid-stroke
        return self._model

    def _predict(self, path: Path, pixels: RGB, setup: Setup) -> Prediction:
        model = self._load(setup.model)
        with naming(path):
            return model.infer(model.prepare(pixels, setup.field_diameter))

    def _doubt(self, path: Path, setup: Setup) -> float:
        return doubt_score(self._predict(path, read_image(path), setup), setup.model.info.threshold)

    def _on_picture(self, path: Path, picture: Picture | Exception) -> None:
        if path in self._wanted:
            self.pictures[path] = picture
            self._schedule()
            self.arrived.emit(path)

    def _on_result(self, key: tuple[str, Path, Setup], result: Any) -> None:
        kind, path, setup = key
        if self._model:
            self.device_known.emit(self._model.device_name)
        if kind == "warm-up":
            if isinstance(result, Exception):
                self.device_known.emit("Model unavailable")  # each image will say why
            return
        picture = self.pictures.get(path)
        if setup == self._setup and kind == "doubt":
            self.doubts[path] = result if isinstance(result, float) else 1.0
            self._to_scan.pop(path, None)
            self.doubt_known.emit()
        elif setup == self._setup and isinstance(picture, Picture) and picture.content_hash == kind:
            self.predictions[path] = result
            self.arrived.emit(path)
        self._schedule()


def _read(path: Path) -> Picture:
    photograph = read_photograph(path)
    return Picture(photograph, hash_file(path), pyramid(photograph.pixels))


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, VesselError) else f"The model could not run: {error!r}"
