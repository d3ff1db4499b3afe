"""One visit's photograph. All panes share one zoom and position."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from vesselgui.gui.canvas.image_view import NOTCH, ZOOM_PER_NOTCH
from vesselgui.gui.canvas.scene import Scene
from vesselgui.gui.state.follow_up import FollowUp
from vesselgui.gui.state.visit_pair import VisitPair
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Box, Floats

SNAP = 6  # device pixels


class VisitPane(QWidget):
    """When the visits are overlaid, the later one's pane shows both in turn."""

    def __init__(self, follow_up: FollowUp, is_later: bool) -> None:
        super().__init__()
        self.setMinimumSize(200, 200)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._follow_up, self._is_later = follow_up, is_later
        self._scenes = Scene(), Scene()
        self._pair: VisitPair | None = None
        self._held: Floats = np.zeros(2)
        follow_up.changed.connect(self._refresh)
        follow_up.display_changed.connect(self._refresh)

    def _refresh(self) -> None:
        pair = self._follow_up.pair
        if pair is not self._pair:
            self._pair, self._scenes = pair, (Scene(), Scene())
            for scene, sizes in zip(self._scenes, pair.pyramids if pair else (), strict=False):
                scene.set_photograph(sizes)
                scene.set_layers(list(pair.layers) if pair else [])
        self.update()

    def _on_screen(self, position: QPointF) -> Floats:
        return np.array([position.x(), position.y()]) * self.devicePixelRatioF()

    def paintEvent(self, event: QPaintEvent) -> None:
        state, pair, ratio = self._follow_up, self._pair, self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("canvas"))
            if not pair:
                return
            painter.scale(1 / ratio, 1 / ratio)
            area = Box(0, 0, int(self.width() * ratio) + 1, int(self.height() * ratio) + 1)
            is_later = state.shows_later if state.is_overlaid else self._is_later
            # Colours would hide the very change that flickering is to show.
            is_coloured = self._is_later and state.is_coloured and not state.is_overlaid
            self._scenes[is_later].draw(painter, state.view, area, is_coloured)
            if pair.change and state.chosen is not None:
                course = state.view.to_screen(pair.change.before.vessels.lines.course(state.chosen))
                radius = float(np.hypot(*np.ptp(course, axis=0))) / 2 + 12 * ratio
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(colour("accent"), 1.5 * ratio))
                painter.drawEllipse(QPointF(*(course.min(0) + course.max(0)) / 2), radius, radius)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_later:
            self._follow_up.set_screen(self._on_screen(QPointF(self.width(), self.height())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = ZOOM_PER_NOTCH ** (event.angleDelta().y() / NOTCH)
        self._follow_up.zoom_by(factor, self._on_screen(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._on_screen(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, view = self._on_screen(event.position()), self._follow_up.view
        if event.buttons():
            self._follow_up.pan_by(position - self._held)
            self._held = position
        elif self._pair and (change := self._pair.change):
            lines = change.before.vessels.lines
            segment = lines.segment_near(view.to_photograph(position), SNAP / view.zoom)
            text = "" if segment is None else str(change.of_segment(segment) or "Not measured")
            QToolTip.showText(event.globalPosition().toPoint(), text, self)
