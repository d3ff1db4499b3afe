"""The points of a scatter plot. pyqtgraph's own item takes 60 ms to be given 20,000."""

from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from vesselgui.imaging.geometry import Floats

SMALL = 4  # pixels; dots up to this size are plain squares, which Qt draws far more quickly


class DotLayer(NamedTuple):
    xs: Floats
    ys: Floats
    tint: QColor
    size: int  # logical pixels


class Dots(QGraphicsItem):
    """It fills a pyqtgraph ViewBox, and follows its zoom."""

    def __init__(self, box: Any) -> None:
        super().__init__(box)
        self._box, self._layers = box, list[DotLayer]()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        box.sigTransformChanged.connect(self._renew)

    def show_layers(self, layers: list[DotLayer]) -> None:
        self._layers = layers
        self.update()

    def boundingRect(self) -> QRectF:
        return self._box.rect()

    def paint(self, painter: QPainter, *options: Any) -> None:
        view, area = self._box.childTransform(), self.boundingRect()
        for xs, ys, tint, size in self._layers:
            places = np.round(xs * view.m11() + view.dx() + 1j * (ys * view.m22() + view.dy()))
            is_inside = (places.real > -size) & (places.real < area.width() + size)
            is_inside &= (places.imag > -size) & (places.imag < area.height() + size)
            if len(places := places[is_inside]):
                cap = Qt.PenCapStyle.RoundCap if size > SMALL else Qt.PenCapStyle.SquareCap
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, size > SMALL)
                painter.setPen(QPen(tint, size, Qt.PenStyle.SolidLine, cap))
                painter.drawPointsNp(places.real.copy(), places.imag.copy())

    def _renew(self) -> None:
        self.prepareGeometryChange()
        self.update()
