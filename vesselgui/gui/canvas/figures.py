"""Lines and rings over the photograph. They are light on dark, to show on any part of it."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from vesselgui.gui.state.viewport import Circle, Viewport
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Box, Floats

SPACING = 4  # device pixels between the points that are drawn
LABEL_REACH = 20
SHADOW = "#90000000"


class Line(NamedTuple):
    points: Floats  # (x, y) in photograph pixels
    tint: str = "#ffffff"
    width: float = 1
    dashed: bool = False
    label: str = ""  # at its first point
    shadow: bool = True


class Figures:
    """Lines that stay for many frames. Their shapes on the screen are kept until it zooms."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self._zoom = 0.0
        self._polygons: list[QPolygonF] = []

    def draw(self, painter: QPainter, view: Viewport, area: Box, ratio: float) -> None:
        if view.zoom != self._zoom:
            self._zoom = view.zoom
            self._polygons = [_polygon(Viewport(view.zoom), line.points) for line in self.lines]
        area = area.grown(round(LABEL_REACH * ratio))
        rows, columns = area.shape
        wanted = QRectF(area.left - view.left, area.top - view.top, columns, rows)
        painter.translate(view.left, view.top)
        for line, polygon in zip(self.lines, self._polygons, strict=True):
            if wanted.intersects(polygon.boundingRect().adjusted(0, 0, 1, 1)):
                _draw_line(painter, line, polygon, ratio)
        painter.translate(-view.left, -view.top)


def draw_lines(painter: QPainter, view: Viewport, lines: list[Line], ratio: float) -> None:
    for line in lines:
        _draw_line(painter, line, _polygon(view, line.points), ratio)


def draw_ring(painter: QPainter, circle: Circle, ratio: float) -> None:
    """The circle is in device pixels."""
    for tint, width in ((SHADOW, 3), ("#ffffff", 1)):
        painter.setPen(QPen(colour(tint), width * ratio))
        painter.drawEllipse(QPointF(*circle.centre), circle.radius, circle.radius)


def _polygon(view: Viewport, points: Floats) -> QPolygonF:
    points = view.to_screen(points)
    extent = np.abs(np.diff(points, axis=0)).sum() + 1
    stride = max(1, int(SPACING * len(points) / extent))
    return QPolygonF([QPointF(*p) for p in [*points[::stride].tolist(), points[-1].tolist()]])


def _draw_line(painter: QPainter, line: Line, polygon: QPolygonF, ratio: float) -> None:
    style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
    strokes = [(line.tint, line.width)]
    if line.shadow and not line.dashed:
        strokes.insert(0, (SHADOW, line.width + 2))
    for tint, width in strokes:
        painter.setPen(QPen(colour(tint), width * ratio, style, Qt.PenCapStyle.FlatCap))
        painter.drawPolyline(polygon)
    if line.label:
        _draw_label(painter, line.label, polygon.first(), polygon.boundingRect(), ratio)


def _draw_label(painter: QPainter, text: str, at: QPointF, bounds: QRectF, ratio: float) -> None:
    font = painter.font()
    font.setPixelSize(round(13 * ratio))
    font.setBold(True)
    painter.setFont(font)
    inward = 7 if at.x() < bounds.center().x() else -16
    painter.drawText(at + QPointF(inward, 5) * ratio, text)
