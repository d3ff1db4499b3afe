"""Small pictures of the photographs, read when they are first asked for."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.session import Session
from vesselgui.imaging.geometry import RGB, resized
from vesselgui.io.photographs import read_photograph

SIDE = 104  # enough for a display at 200%
KEPT = 400
WAITING = 24  # about a screenful; rows scrolled past are forgotten


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._project = session.project
        self._pictures: dict[str, RGB] = {}
        self.unreadable: set[str] = set()
        self._waiting: dict[str, None] = {}
        self._worker = Worker(self._on_thumbnail)
        session.read_again.connect(self._forget)

    def get(self, name: str) -> RGB | None:
        """None until it has arrived."""
        if not (name in self._pictures or name in self._waiting or name in self.unreadable):
            self._waiting = dict.fromkeys([*self._waiting, name][-WAITING:])
            self._worker.want(
                {n: partial(_read, self._project.photograph(n)) for n in self._waiting}
            )
        return self._pictures.get(name)

    def close(self) -> None:
        self._worker.stop()

    def _forget(self, name: str) -> None:
        self._pictures.pop(name, None)
        self.unreadable.discard(name)
        self.arrived.emit()

    def _on_thumbnail(self, name: str, thumbnail: RGB | Exception) -> None:
        self._waiting.pop(name, None)
        if isinstance(thumbnail, Exception):
            self.unreadable.add(name)
        else:
            self._pictures[name] = thumbnail
        if len(self._pictures) > KEPT:
            del self._pictures[next(iter(self._pictures))]
        self.arrived.emit()


def _read(path: Path) -> RGB:
    pixels = read_photograph(path, draft=True).pixels
    side = min(pixels.shape[:2])
    top, left = (len(pixels) - side) // 2, (pixels.shape[1] - side) // 2
    return resized(pixels[top : top + side, left : left + side], (SIDE, SIDE))
