"""Widgets that are built when they are first shown, one at a time, between two frames."""

from collections import deque
from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from vesselgui.gui.widgets.builders import column

_waiting: deque["Deferred"] = deque()


class Deferred(QWidget):
    """Building every panel at once would hold the window still for a third of a second."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build = build
        self._column = column()
        self.setLayout(self._column)

    def showEvent(self, event: QShowEvent) -> None:
        if self._column.isEmpty() and self not in _waiting:
            if not _waiting:
                QTimer.singleShot(1, _build_next)
            _waiting.append(self)

    def build(self) -> None:
        if self._column.isEmpty() and self.isVisible():
            self._column.addWidget(self._build())


def _build_next() -> None:
    widget = _waiting.popleft()
    if _waiting:
        QTimer.singleShot(1, _build_next)
    if shiboken6.isValid(widget):
        widget.build()
