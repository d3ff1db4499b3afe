"""The open project and the image in front of the reader."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import BaseMask
from vesselgui.errors import VesselError
from vesselgui.gui.prefetcher import Picture, Prefetcher, Setup, describe_failure
from vesselgui.imaging.prediction import Prediction
from vesselgui.project.project import Project

AHEAD = (0, 1, 2, -1)  # the images kept ready, in steps from the one shown
SETTLE_MS = 40


@dataclass
class OpenImage:
    name: str
    picture: Picture
    annotation: Annotation
    prediction: Prediction | None = None  # by the project's model as it is now
    disc_failed: bool = False

    @property
    def disc(self) -> Disc | None:
        """None while the disc model has yet to answer."""
        return Disc() if self.annotation.disc is None and self.disc_failed else self.annotation.disc

    @property
    def guide(self) -> Prediction | None:
        """The model's answer that the tools follow."""
        start = self.annotation.start
        return start.prediction if start and start.kind == "model" else self.prediction


class Session(QObject):
    leaving = Signal()  # a gesture in progress must end now, on the image that it began on
    moved = Signal()  # to another name, whose picture may still be on its way
    shown = Signal()  # `image` or `problem` has changed
    changed = Signal()  # something that the panels show; a burst of changes gives one signal
    save_status_changed = Signal()
    edited = Signal()

    def __init__(self, project: Project, prefetcher: Prefetcher) -> None:
        super().__init__()
        self.project, self.prefetcher = project, prefetcher
        self.order = list(project.names)  # as the list shows them
        self.name = ""
        self.image: OpenImage | None = None
        self.problem = ""
        self._direction = 1
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self.changed)
        self.edited.connect(self.announce)
        project.on_record = lambda name: self.edited.emit()
        project.store.on_status = self.save_status_changed.emit
        prefetcher.arrived.connect(self._on_arrival)
        prefetcher.disc_known.connect(self._take_disc)
        self.reload_settings()

    @property
    def can_write(self) -> bool:
        return not self.project.store.refusal

    @property
    def can_edit(self) -> bool:
        return bool(self.image and self.image.annotation.start and self.can_write)

    def announce(self) -> None:
        if not self._settle.isActive():
            self._settle.start()

    def show(self, name: str) -> None:
        self.put_down()
        self.name = name
        self.moved.emit()
        self.prefetch()
        self._on_arrival(self.project.photograph(name))
        if not (self.image or self.problem):
            self.shown.emit()
        self.announce()

    def put_down(self) -> None:
        """Let go of the image, so that a long job can have the project to itself."""
        self.leaving.emit()
        self.name, self.image, self.problem = "", None, ""

    def step(self, direction: int) -> None:
        self._direction = direction
        position = self.order.index(self.name) + direction if self.name in self.order else 0
        if 0 <= position < len(self.order):
            self.show(self.order[position])

    def prefetch(self) -> None:
        if not self.name:
            return
        order = self.order if self.name in self.order else [self.name]
        here = order.index(self.name)
        near = (here + steps * self._direction for steps in AHEAD)
        names = [order[i] for i in near if 0 <= i < len(order)]
        self.prefetcher.want({self.project.photograph(n): partial(self.preload, n) for n in names})

    def preload(self, name: str) -> None:
        """From any thread: have the image's stored start decoded by the time that it is shown."""
        with suppress(VesselError):  # showing it will say what is wrong
            self.project.history(name)

    def reload_settings(self) -> None:
        """Follow a change of the project's model, threshold, scale or lock."""
        settings = self.project.settings
        self.prefetcher.use(
            None if settings.blind else Setup(self.project.models.current, settings.field_diameter)
        )
        if self.name:
            self._on_arrival(self.project.photograph(self.name))
        self.announce()

    def use_model(self, key: str) -> None:
        self.project.models.use(key)
        self.reload_settings()

    def move_to_current_model(self) -> None:
        if self.image and self.image.prediction:
            model = self.project.models.current
            start = BaseMask("model", self.image.prediction, model.info.name, model.hash)
            self.image.annotation.move_to(start, self.project.models.threshold)

    def close(self) -> None:
        self.put_down()
        self._settle.stop()
        self.project.store.on_status = lambda: None
        self.prefetcher.arrived.disconnect(self._on_arrival)
        self.prefetcher.disc_known.disconnect(self._take_disc)
        self.prefetcher.scan_doubt([])
        self.prefetcher.want({})

    def _on_arrival(self, path: Path) -> None:
        if not self.name or path != self.project.photograph(self.name):
            return
        picture, prediction = (
            self.prefetcher.pictures.get(path),
            self.prefetcher.predictions.get(path),
        )
        failure = next((r for r in (picture, prediction) if isinstance(r, Exception)), None)
        self.problem = describe_failure(failure) if failure else ""
        if isinstance(picture, Picture):
            try:
                self._take_up(picture, prediction if isinstance(prediction, Prediction) else None)
            except VesselError as error:
                self.problem = str(error)
        if picture:
            self.shown.emit()
            self.announce()

    def _take_up(self, picture: Picture, prediction: Prediction | None) -> None:
        if not self.image:
            rows, columns = picture.photograph.pixels.shape[:2]
            annotation = self.project.open_annotation(
                self.name, (rows, columns), picture.content_hash
            )
            self.image = OpenImage(self.name, picture, annotation)
        self.image.prediction = prediction
        self.project.offer(self.image.annotation, prediction, self.project.models.current)
        self._take_disc()

    def _take_disc(self) -> None:
        disc = self.prefetcher.discs.get(self.project.photograph(self.name)) if self.image else None
        if self.image and disc is not None:
            self.image.annotation.found_disc = disc if isinstance(disc, Disc) else None
            self.image.disc_failed = isinstance(disc, Exception)
            self.announce()
