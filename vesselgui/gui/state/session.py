"""The open project and the image in front of the reader."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.analysis.analysis import Analysis
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import ProposedQuality
from vesselgui.errors import DamagedProjectError, VesselError
from vesselgui.gui.jobs.prefetcher import LoadedPhotograph, Prefetcher, describe_failure
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.messages import Messages
from vesselgui.imaging.geometry import RGB
from vesselgui.imaging.prediction import Prediction
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord, State
from vesselgui.project.result import ImageResult

SETTLE_MS = 40
WATCH_MS = 1000
SHIPPED_KINDS = ""  # the key of the artery/vein model that comes with the program
APPROVED = "This image is approved, so it cannot be changed. Press Backspace to reopen it."


@dataclass(eq=False)
class OpenImage:
    name: str
    loaded: LoadedPhotograph
    annotation: Annotation

    @property
    def analysis(self) -> Analysis:
        return self.loaded.analysis

    @property
    def pixels(self) -> RGB:
        return self.loaded.analysis.pixels

    @property
    def guide(self) -> Prediction | None:
        """The model's answer that the tools follow. A blind project has none."""
        base = self.annotation.base
        if not (base and base.kind == "model"):
            base = self.analysis.ready("vessels")
        return base.prediction if base and base.kind == "model" else None

    @property
    def verdict(self) -> ProposedQuality | None:
        """The model's, once it is known."""
        return self.annotation.history.latest(ProposedQuality) or self.analysis.ready("quality")


class Session(QObject):
    leaving = Signal()  # a gesture in progress must end now, on the image that it began on
    moved = Signal()  # to another name, whose picture may still be on its way
    shown = Signal()  # `image`, its base mask or `problem` has changed
    edited = Signal()  # a record has changed
    changed = Signal()  # something that the panels show; a burst of changes gives one signal
    settings_changed = Signal()
    read_again = Signal(str)  # the photograph of this name is another than it was

    def __init__(self, project: Project, prefetcher: Prefetcher, messages: Messages) -> None:
        super().__init__()
        self.project, self.prefetcher, self.messages = project, prefetcher, messages
        self.name = ""
        self.image: OpenImage | None = None
        self.problem = ""
        self.being_approved: set[str] = set()
        self._stamp: object = None  # the open photograph's size and time, when last looked at
        self._to_renew: OpenImage | None = None
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self.changed)
        self._watcher = Worker(self._on_stamp)
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self._look_at_file)
        self.edited.connect(self.announce)
        project.protect_approved = True
        project.on_record = lambda name: self.edited.emit()
        prefetcher.arrived.connect(self._on_arrival)
        prefetcher.serve(project)

    @property
    def record(self) -> ImageRecord:
        return self.project.record(self.name)

    @property
    def is_lent(self) -> bool:
        """Whether a long job has the project to itself."""
        return not self.name

    @property
    def can_write(self) -> bool:
        return not self.project.store.refusal

    @property
    def has_mask(self) -> bool:
        return bool(self.image and self.image.annotation.base)

    @property
    def has_current_model(self) -> bool:
        """An edited image keeps the mask of the model that it began with."""
        base = self.image.annotation.base if self.image else None
        return bool(base and base.model_hash == self.project.models.current.hash)

    @property
    def refusal(self) -> str:
        """Why the image cannot be edited now. Empty if it can."""
        if not self.has_mask:
            return "There is no mask to correct yet."
        if self.can_write and self.state_of(self.name) == "approved":
            return APPROVED
        return self.project.store.refusal

    @property
    def result(self) -> ImageResult | None:
        """None until its eye and scale can be read without running a model."""
        image = self.image
        if not (image and self.has_mask and image.annotation.has_landmarks and image.verdict):
            return None
        return self.project.result(image.name, image.analysis)

    def state_of(self, name: str) -> State:
        return "approved" if name in self.being_approved else self.project.record(name).state

    def annotation_to_edit(self) -> Annotation | None:
        """Where there is none, the reader is told why."""
        if refusal := self.refusal:
            self.messages.set_hint(refusal)
            return None
        assert self.image
        return self.image.annotation

    def announce(self) -> None:
        if not self._settle.isActive():
            self._settle.start()

    def show(self, name: str) -> None:
        self.leaving.emit()
        self.name, self.image, self.problem, self._stamp = name, None, "", None
        self.moved.emit()
        self._on_arrival(name)
        if not (self.image or self.problem):
            self.shown.emit()
        self.announce()
        self._watch.start()
        self._look_at_file()

    def put_down(self) -> None:
        """Let go of the image, so that a long job can have the project to itself."""
        self.leaving.emit()
        self._watch.stop()
        self.name, self.image, self.problem = "", None, ""
        self.shown.emit()

    def reload_settings(self) -> None:
        """Follow a change of the project's model, threshold, field size or lock."""
        self.prefetcher.follow_settings()
        self._on_arrival(self.name)
        self.settings_changed.emit()
        self.announce()

    def use_model(self, key: str) -> None:
        if key == SHIPPED_KINDS:
            self.project.configure(kinds_model=key)
        else:
            self.project.models.use(key)
        self.reload_settings()

    def follow_field_size(self) -> None:
        """An edited image is segmented and judged anew too: its answers were for another size."""
        if self.image and self.image.annotation.history.base and not self.refusal:
            self._to_renew = self.image
        self.reload_settings()

    def toggle_lock(self) -> None:
        self.project.models.lock(not self.project.rules.locked)
        self.reload_settings()

    def move_to_current_model(self) -> None:
        vessels = self.image.analysis.ready("vessels") if self.image else None
        if vessels and (annotation := self.annotation_to_edit()):
            annotation.move_to(vessels, self.project.models.threshold)
            self.reload_settings()

    def close(self) -> None:
        self.put_down()
        self._settle.stop()
        self._watcher.stop()
        self.project.on_record = lambda name: None
        self.prefetcher.arrived.disconnect(self._on_arrival)
        self.prefetcher.serve(None)

    def _on_arrival(self, name: str) -> None:
        loaded = self.prefetcher.loaded.get(name)
        if name != self.name or loaded is None:
            return
        before = self._what_is_shown()
        try:
            if isinstance(loaded, Exception):
                raise loaded
            self._take_up(loaded)
            failure = loaded.failures.get("vessels")
        except Exception as error:
            self.leaving.emit()
            self.image, failure = None, error
        self.problem = describe_failure(failure) if failure else ""
        if isinstance(failure, DamagedProjectError):
            self.messages.notify("damage", str(failure), "recover")
        if self._what_is_shown() != before:
            self.shown.emit()
        self.announce()

    def _what_is_shown(self) -> tuple[object, ...]:
        if not self.image:
            return (self.problem,)
        return self.problem, self.image, self.image.annotation.base, self.image.annotation.level

    def _take_up(self, loaded: LoadedPhotograph) -> None:
        if self.image and self.image.loaded.content_hash != loaded.content_hash:
            self.leaving.emit()
            self.image = None
            self.messages.notify(
                "changed photograph",
                f"{self.name} changed on disk while it was shown. This is the new photograph.",
            )
        annotation = self.project.open(self.name, loaded.analysis)
        if self.image and self.image.annotation is annotation:
            self.image.loaded = loaded
        else:
            self.image = OpenImage(self.name, loaded, annotation)
        if self.image is self._to_renew and (vessels := loaded.analysis.ready("vessels")):
            self._to_renew, base = None, annotation.base
            if base and not self.refusal:
                base = vessels if base.kind == "model" else base
                annotation.move_to(base, annotation.threshold_for(base))

    def _look_at_file(self) -> None:
        """In a thread, since a share may take long to answer."""
        loaded = self.prefetcher.loaded.get(self.name)
        if loaded is not None:
            path = self.project.photograph(self.name)
            self._watcher.want({(self.name, loaded): partial(_stamp_if_changed, path, loaded)})

    def _on_stamp(self, key: tuple[str, object], stamp: object) -> None:
        name, loaded = key
        # A photograph that has gone stays on screen, and the work on it is kept.
        if stamp is None or isinstance(stamp, Exception):
            return
        is_current = name == self.name and loaded is self.prefetcher.loaded.get(name)
        was_away = isinstance(loaded, VesselError) and isinstance(loaded.__cause__, OSError)
        if is_current and (stamp != self._stamp or was_away):
            self._stamp = stamp
            self.prefetcher.read_again(name)
            self.read_again.emit(name)


def _stamp_if_changed(path: Path, loaded: LoadedPhotograph | Exception) -> tuple[int, int] | None:
    """An unreadable file counts as changed: the caller knows when it last tried that."""
    status = path.stat()
    if isinstance(loaded, LoadedPhotograph) and not loaded.analysis.is_stale:
        return None
    return status.st_size, status.st_mtime_ns
