"""Rows of short texts. Painting them is many times quicker than laying out a label for each."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from vesselgui.gui.widgets.theme import colour

GAP, PADDING = 8, 3


class Row(NamedTuple):
    cells: Sequence[str]  # the first is at the left; the others are set to the right
    tint: str = "text"
    first_tint: str = "quiet"


class TextTable(QWidget):
    row_pressed = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.chosen: int | None = None
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + PADDING

    def show_rows(self, rows: list[Row], chosen: int | None = None) -> None:
        if (rows, chosen) != (self.rows, self.chosen):
            self.rows, self.chosen = rows, chosen
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(sum(self._widths()) - GAP, len(self.rows) * self._row_height)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number = int(event.position().y()) // self._row_height
        if number < len(self.rows):
            self.row_pressed.emit(number)

    def paintEvent(self, event: QPaintEvent) -> None:
        widths, height = self._widths(), self._row_height
        with QPainter(self) as painter:
            for number, row in enumerate(self.rows):
                line = QRect(0, number * height, self.width(), height)
                if number == self.chosen:
                    painter.fillRect(line, colour("chosen"))
                painter.setPen(colour(row.first_tint))
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, row.cells[0])
                painter.setPen(colour(row.tint))
                for text, width in zip(row.cells[:0:-1], widths[:0:-1], strict=True):
                    flags = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
                    painter.drawText(line, flags, text)
                    line.setRight(line.right() - width)

    def _widths(self) -> list[int]:
        advance = self.fontMetrics().horizontalAdvance
        columns = zip(*(row.cells for row in self.rows), strict=True)
        return [max(map(advance, texts)) + GAP for texts in columns]
