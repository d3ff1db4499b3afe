"""Compare the open image with another mask of it, live."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.gui.jobs.prefetcher import describe_failure
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.session import OpenImage, Session
from vesselgui.gui.state.viewer import Viewer
from vesselgui.imaging.geometry import Mask, as_bytes
from vesselgui.inference.cards import title_of
from vesselgui.inference.model_file import ModelFile
from vesselgui.metrics.overlap import dice

Source = Callable[[OpenImage], Mask]  # runs in a thread, and raises if it has no mask
DICE_DELAY_MS = 120


class Comparing(QObject):
    changed = Signal()

    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._viewer = session, viewer
        self.text = ""
        self._source: Source | None = None
        self._title = ""
        self._worker = Worker(self._on_reference)
        self._timer = QTimer(self, singleShot=True, interval=DICE_DELAY_MS)
        self._timer.timeout.connect(self._score)
        viewer.mask_changed.connect(self._on_mask_changed)
        session.shown.connect(self._follow)

    def begin(self, title: str, source: Source) -> None:
        self._title, self._source = title, source
        self._viewer.set_tab("review")
        self._viewer.set_reference(None)
        self._follow()

    def begin_with_model(self, file: ModelFile) -> None:
        threshold = self._session.project.models.threshold_of(file)

        def reference(image: OpenImage) -> Mask:
            settings = replace(image.analysis.settings, model=file)
            return image.analysis.with_settings(settings).vessels.prediction.mask(threshold)

        self.begin(title_of(file.info.name), reference)

    def stop(self) -> None:
        self._source = None
        self._viewer.set_reference(None)
        self._say("")

    def close(self) -> None:
        self._timer.stop()
        self._worker.stop()

    def _say(self, text: str) -> None:
        self.text = text
        self.changed.emit()

    def _key(self) -> tuple[str, str, Source | None] | None:
        image = self._session.image
        return (image.name, image.loaded.content_hash, self._source) if image else None

    def _follow(self) -> None:
        if self._source and self._viewer.reference is None:
            self._say(f"Comparing with {self._title}…")
            if image := self._session.image:
                self._worker.want({self._key(): partial(self._source, image)})

    def _on_reference(self, key: object, mask: Mask | Exception) -> None:
        if key != self._key():
            return
        if isinstance(mask, Exception):
            self._say(describe_failure(mask))
        else:
            self._viewer.set_reference(as_bytes(mask))

    def _on_mask_changed(self) -> None:
        if self._viewer.reference is not None and not self._timer.isActive():
            self._timer.start()

    def _score(self) -> None:
        image, reference = self._viewer.image, self._viewer.reference
        if image and image.annotation.base and reference is not None:
            score = dice(image.annotation.levels >= self._viewer.level, reference > 0)
            self._say(f"Dice {score:.3f} with {self._title}")
