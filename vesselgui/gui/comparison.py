"""Compare the open image with another mask of it, live."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.prefetcher import describe_failure
from vesselgui.gui.session import OpenImage, Session
from vesselgui.gui.workers import Worker
from vesselgui.imaging.geometry import Mask, as_bytes
from vesselgui.metrics.overlap import dice

Source = Callable[[OpenImage], Mask]  # runs in a thread, and raises if it has no mask
DICE_DELAY_MS = 120


class Comparison(QObject):
    changed = Signal(str)

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session)
        self._session, self._canvas = session, canvas
        self._source: Source | None = None
        self._title = ""
        self._reference: Mask | None = None
        self._worker = Worker(self._on_reference)
        self._timer = QTimer(self, singleShot=True, interval=DICE_DELAY_MS)
        self._timer.timeout.connect(self._score)
        canvas.mask_changed.connect(self._on_mask_changed)

    def begin(self, title: str, source: Source) -> None:
        self._title, self._source = title, source
        self._canvas.set_reference(None)
        self.follow()

    def stop(self) -> None:
        self._source = None
        self._canvas.set_reference(None)
        self.changed.emit("")

    def close(self) -> None:
        self._worker.stop()

    def follow(self) -> None:
        image = self._session.image
        if self._source and self._canvas.reference is None:
            self.changed.emit(f"Comparing with {self._title}…")
            if image:
                self._worker.want({(image.name, self._source): partial(self._source, image)})

    def _on_reference(self, key: tuple[str, Source], mask: Mask | Exception) -> None:
        if key != (self._session.name, self._source) or not self._session.image:
            return
        if isinstance(mask, Exception):
            self.changed.emit(describe_failure(mask))
        else:
            self._reference = mask
            self._canvas.set_reference(as_bytes(mask))

    def _on_mask_changed(self) -> None:
        if self._canvas.reference is not None and not self._timer.isActive():
            self._timer.start()

    def _score(self) -> None:
        image = self._canvas.image
        if (
            image
            and image.annotation.start
            and self._canvas.reference is not None
            and self._reference is not None
        ):
            score = dice(image.annotation.levels >= self._canvas.level, self._reference)
            self.changed.emit(f"Dice {score:.3f} with {self._title}")
