"""A widget that paints what a viewer holds, and zooms it."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import QNativeGestureEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from vesselgui.gui.canvas.scene import Scene
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.viewer import Viewer
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Box, Floats

NOTCH = 120  # of a wheel's angle
ZOOM_PER_NOTCH = 1.25


class ImageView(QWidget):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 240)
        self.session, self.viewer = session, viewer
        self.scene = Scene()
        viewer.view_changed.connect(self._repaint_all)
        viewer.panned.connect(self._on_panned)
        viewer.display_changed.connect(self._on_display_changed)
        viewer.layers_changed.connect(self._on_layers_changed)
        viewer.touched.connect(self._on_touched)
        self._on_layers_changed()

    def on_screen(self, position: QPointF) -> Floats:
        return np.array([position.x(), position.y()]) * self.devicePixelRatioF()

    def update_area(self, area: Box) -> None:
        """Repaint a rectangle given in device pixels."""
        columns, rows = self.viewer.screen_size.astype(int) + 1
        left, top, right, bottom = np.divide(
            area.clipped((rows, columns)), self.devicePixelRatioF()
        )
        self.update(
            QRect(int(left), int(top), math.ceil(right - left) + 1, math.ceil(bottom - top) + 1)
        )

    def _repaint_all(self) -> None:
        self.update()

    def _on_panned(self, x: float, y: float) -> None:
        ratio = self.devicePixelRatioF()
        if ratio.is_integer():
            # This moves what is drawn, and repaints only the strip that it uncovers.
            self.scroll(round(x / ratio), round(y / ratio))
        else:
            self.update()

    def _on_display_changed(self) -> None:
        self.scene.set_photograph(self.viewer.pyramid)
        self.scene.opacity = self.viewer.opacity
        self.update()

    def _on_layers_changed(self) -> None:
        self.scene.set_layers(self.viewer.layers)
        self._on_display_changed()

    def _on_touched(self, box: Box) -> None:
        self.scene.touch(box)
        self.update_area(self.viewer.view.on_screen(box.grown(2)).grown(5))

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = ZOOM_PER_NOTCH ** (event.angleDelta().y() / NOTCH)
        self.viewer.zoom_by(factor, self.on_screen(event.position()))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.viewer.zoom_by(1 + event.value(), self.on_screen(event.position()))
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._report_size()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._report_size()

    def _report_size(self) -> None:
        self.viewer.set_screen_size(self.on_screen(QPointF(self.width(), self.height())))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.viewer.image:
                painter.fillRect(self.rect(), colour("canvas"))
                painter.setPen(colour("quiet"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(60, 0, -60, 0), flags, self.session.problem)
                return
            ratio, region = self.devicePixelRatioF(), event.region()
            painter.scale(1 / ratio, 1 / ratio)
            rects = list(region) if region.rectCount() <= 4 else [event.rect()]  # type: ignore[call-overload]
            for rect in rects:
                self.draw_scene(painter, _in_device_pixels(rect, ratio))
            self.draw_marks(painter, _in_device_pixels(event.rect(), ratio))

    def draw_scene(self, painter: QPainter, area: Box) -> None:
        self.scene.draw(painter, self.viewer.view, area, not self.viewer.overlay_hidden)

    def draw_marks(self, painter: QPainter, area: Box) -> None:
        """Draw over the scene, in device pixels."""


def _in_device_pixels(rect: QRect, ratio: float) -> Box:
    return Box(
        left=math.floor(rect.left() * ratio),
        top=math.floor(rect.top() * ratio),
        right=math.ceil((rect.right() + 1) * ratio),
        bottom=math.ceil((rect.bottom() + 1) * ratio),
    )
