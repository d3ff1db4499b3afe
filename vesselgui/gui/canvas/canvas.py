"""Hand the pointer to the chosen tool, and show its cursor and preview."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication

from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.edits import Patch
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.tools.measuring import Inspect
from vesselgui.gui.canvas.figures import Line, draw_lines
from vesselgui.gui.canvas.view import ImageView
from vesselgui.gui.session import OpenImage
from vesselgui.gui.theme import colour
from vesselgui.imaging.geometry import Box, Floats

SNAP = 8  # logical pixels by which a click may miss
HIDE_KEY = Qt.Key.Key_H
Button = Qt.MouseButton


class Canvas(ImageView):
    refused = Signal(str)
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.tool: Tool | None = None  # None pans
        self.spotlight: tuple[Floats, float] | None = None  # a point and a radius to ring
        self.vessels: Vessels | None = None
        self.lines: list[Line] = []
        self._position: Floats | None = None
        self._marked: Box | None = None
        self._button = Button.NoButton  # the one that holds a gesture
        self._inverse = False
        self._pan_from: QPoint | None = None
        self._space_held = False
        self._update_cursor()

    @property
    def preview(self) -> Patch | None:
        return self.tool.preview if self.tool else None

    def set_tool(self, tool: Tool | None) -> None:
        self.end_gesture()
        self.tool = tool
        self._update_cursor()
        self.hover()

    def set_image(self, image: OpenImage | None, message: str = "") -> None:
        if image is not self.image:
            self.end_gesture()
        super().set_image(image, message)

    def fit(self) -> None:
        self.spotlight = self.bare
        super().fit()

    def set_lines(self, lines: list[Line]) -> None:
        if lines or self.lines:
            self.lines = lines
            self.update()

    def end_gesture(self) -> None:
        """Keep what a stroke has painted so far, and ignore the rest of it."""
        if self.tool:
            if self.image:
                self.image.annotation.finish_stroke(self.tool.name)
            self.tool.reset()
        self._button = Button.NoButton
        self._update_marks()

    def hover(self) -> None:
        if self.tool and self._button == Button.NoButton:
            self.tool.preview, self.tool.lines = None, []
            if self._position is not None and self._pan_from is None and not self._obstacle():
                modifiers = QApplication.keyboardModifiers()
                self.tool.hover(self._pointer(bool(modifiers & Qt.KeyboardModifier.ShiftModifier)))
        self._update_marks()

    def _obstacle(self) -> str:
        if not (self.image and self.image.annotation.start):
            return "There is no mask to correct yet."
        if self.tool and self.tool.needs_model and not self.image.guide:
            return "This tool follows the model, which has no answer to show for this image."
        if self.tool and self.tool.needs_vessels and not self.vessels:
            return "The vessels are still being measured."
        return "" if isinstance(self.tool, Inspect) else self.image.annotation.refusal

    def _pointer(self, inverse: bool) -> Pointer:
        assert self.image and self._position is not None
        snap = SNAP * self.devicePixelRatioF() / self.view.zoom
        point = self.view.to_photograph(self._position)
        alone = bool(QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier)
        annotation, guide = self.image.annotation, self.image.guide
        return Pointer(point, annotation, guide, inverse, max(snap, 1), self.vessels, alone)

    def _send(self, step: Callable[[Pointer], Response]) -> None:
        assert self.image and self.tool
        if self._obstacle():  # the model was switched in mid-stroke
            self.end_gesture()
            return
        step(self._pointer(self._inverse)).apply(self.image.annotation, self.tool.name)
        self._update_marks()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._position = self.on_screen(event.position())
        if self._button != Button.NoButton:
            return
        beside_vessels = isinstance(self.tool, Inspect) and not (
            self.vessels and self.tool.under(self._pointer(False))
        )
        if (
            event.button() == Button.MiddleButton
            or self._space_held
            or not self.tool
            or beside_vessels
        ):
            self._pan_from = event.position().toPoint()
            self._update_cursor()
            self.hover()
        elif obstacle := self._obstacle():
            self.refused.emit(obstacle)
        elif event.button() in (Button.LeftButton, Button.RightButton):
            shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._button, self._inverse = (
                event.button(),
                shift or event.button() == Button.RightButton,
            )
            self._send(self.tool.press)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._position = self.on_screen(event.position())
        if self._pan_from is not None:
            shift, self._pan_from = (
                event.position().toPoint() - self._pan_from,
                event.position().toPoint(),
            )
            self.pan_by(shift.x(), shift.y())
        elif self.tool and self._button != Button.NoButton:
            self._send(self.tool.drag)
        else:
            self.hover()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        moved = (
            self._position is not None
            and (self._position != self.on_screen(event.position())).any()
        )
        self._position = self.on_screen(event.position())
        if self.tool and event.button() == self._button:
            if moved:
                self._send(self.tool.drag)
            self._button = Button.NoButton
            self._send(self.tool.release)
        elif self._pan_from is not None:
            self._pan_from = None
            self._update_cursor()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A notice has moved the picture under the pointer, and going on would draw a stray line.
        if self._button != Button.NoButton:
            self.end_gesture()
        super().resizeEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        if self._button == Button.NoButton:
            self._position = None
            self.hover()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._on_key(event, held=True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._on_key(event, held=False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """The release of a key or button may now go elsewhere."""
        self._space_held, self._pan_from = False, None
        self.hide_overlay(False)
        self.end_gesture()
        self._update_cursor()

    def _on_key(self, event: QKeyEvent, held: bool) -> None:
        if event.isAutoRepeat():
            return
        if event.key() == HIDE_KEY:
            self.hide_overlay(held)
        elif event.key() == Qt.Key.Key_Space:
            self._space_held = held
            self._update_cursor()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return) and held:
            self.end_gesture()
            self.escaped.emit()
        else:
            event.ignore()

    def _update_cursor(self) -> None:
        if self._pan_from is not None:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        else:
            pans = self._space_held or not self.tool
            self.setCursor(Qt.CursorShape.OpenHandCursor if pans else Qt.CursorShape.CrossCursor)

    def _tip(self) -> tuple[Floats, float] | None:
        """The cursor's ring on the screen: its centre and radius."""
        if (
            self.tool
            and self.tool.cursor_diameter
            and self._position is not None
            and self._pan_from is None
        ):
            return self._position, self.tool.cursor_diameter * self.view.zoom / 2
        return None

    def _update_marks(self) -> None:
        boxes = [self.view.on_screen(self.preview.box)] if self.preview else []
        if tip := self._tip():
            boxes.append(Box.around([tip[0]]).grown(int(tip[1])))
        if self.tool and (points := [*self.tool.path, *self.tool.lines]):
            boxes.append(Box.around(self.view.to_screen(np.vstack(points))).grown(10))
        previous, self._marked = self._marked, None
        for box in boxes:
            self._marked = box.grown(6).union(self._marked or box)
        for area in filter(None, (previous, self._marked)):
            self.update_area(area)

    def draw_marks(self, painter: QPainter) -> None:
        ratio = self.devicePixelRatioF()
        rings = [tip] if (tip := self._tip()) else []
        if self.spotlight and (self.lines or not self.overlay_hidden):
            rings.append(
                (self.view.to_screen(self.spotlight[0]), self.spotlight[1] * self.view.zoom)
            )
        path = self.view.to_screen(np.reshape(self.tool.path if self.tool else [], (-1, 2)))
        if len(path) == 1:
            rings.append((path[0], 4 * ratio))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self.overlay_hidden:
            pointed = [
                Line(points, "accent", 2) for points in (self.tool.lines if self.tool else [])
            ]
            draw_lines(painter, self.view, self.lines + pointed, ratio)
        # Light on dark, so that a mark shows on any part of a photograph.
        for tint, width in (("#a0000000", 3), ("#ffffff", 1)) if rings or len(path) else ():
            painter.setPen(QPen(colour(tint), width * ratio))
            for centre, radius in rings:
                painter.drawEllipse(QPointF(*centre), radius, radius)
            if len(path) > 1:
                painter.drawPolygon(QPolygonF([QPointF(*point) for point in path]))
