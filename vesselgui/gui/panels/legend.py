"""What the overlay's colours mean."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.overlays import Colour, colour_table
from vesselgui.gui.state.viewer import Viewer
from vesselgui.gui.widgets.theme import colour

SWATCH, SCALE, GAP = 12, 110, 6


class Legend(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.entries: list[tuple[str, Colour | None]] = []
        self._viewer = viewer
        viewer.layers_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entries = [(layer.label, layer.colour) for layer in self._viewer.layers]
        if entries != self.entries:
            self.entries = entries
            self.updateGeometry()
            self.update()

    def _parts(self) -> list[tuple[str | Colour | None, int]]:
        """Texts, swatches and the heat scale (None), each with its width."""
        parts: list[tuple[str | Colour | None, int]] = []
        for text, tint in self.entries:
            width = self.fontMetrics().horizontalAdvance(text)
            if tint:
                parts += [(tint, SWATCH), (text, width + GAP)]
            else:
                parts += [(text, width), (None, SCALE), ("1", SWATCH)]
        return parts

    def sizeHint(self) -> QSize:
        return QSize(sum(width + GAP for _, width in self._parts()), self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(colour("quiet"))
            left = 0
            for part, width in self._parts():
                swatch = QRect(left, (self.height() - SWATCH) // 2, width, SWATCH)
                if isinstance(part, str):
                    painter.drawText(
                        QRect(left, 0, width + GAP, self.height()),
                        Qt.AlignmentFlag.AlignVCenter,
                        part,
                    )
                elif part:
                    painter.fillRect(swatch, QColor(*part))
                else:
                    scale = QLinearGradient(swatch.topLeft(), swatch.topRight())
                    for value in range(0, 256, 15):
                        scale.setColorAt(value / 255, QColor.fromRgba(colour_table(None, 1)[value]))
                    painter.fillRect(swatch, scale)
                left += width + GAP
