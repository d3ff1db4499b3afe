"""A column of panels that scrolls, and is as wide as its widest in whatever font."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QScrollArea

from vesselgui.gui.widgets.builders import Part, column, holding


class SidePage(QScrollArea):
    def __init__(self, *parts: Part) -> None:
        super().__init__(widgetResizable=True)
        self._content = holding(column(*parts, None, spacing=7, margin=10))
        self._needed = 0
        self.setWidget(self._content)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._needed + self.verticalScrollBar().sizeHint().width(), 100)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._content and event.type() == QEvent.Type.LayoutRequest:
            # It never narrows again, so that the canvas keeps still.
            self._needed = max(self._needed, self._content.minimumSizeHint().width())
            self.updateGeometry()
        return super().eventFilter(watched, event)
