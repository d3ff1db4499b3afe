"""Hand the pointer to the tool in hand, and show its cursor and preview."""

from __future__ import annotations

from functools import reduce

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QCursor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QResizeEvent,
    QSinglePointEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip

from vesselgui.annotation.edits import Patch
from vesselgui.gui.canvas.figures import Figures, Line, draw_lines, draw_ring
from vesselgui.gui.canvas.image_view import NOTCH, ImageView
from vesselgui.gui.canvas.measured_figures import figures_of
from vesselgui.gui.state.editing import Hand
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.viewport import Circle
from vesselgui.imaging.geometry import Box, Floats

SNAP = 8  # logical pixels by which a click may miss
MARGIN = 12  # device pixels that a pen may cover beside what it draws
HIDE_KEY = Qt.Key.Key_H
Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier


class Canvas(ImageView):
    def __init__(self, state: ProjectState) -> None:
        super().__init__(state.session, state.viewer)
        self._state, self._editing = state, state.editing
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.figures = Figures([])
        self._shown: dict[int, Patch | Floats] = {}  # the tool's previews and lines, by identity
        self._path: list[Box] = []  # around its path, in the photograph
        self._ring: list[Box] = []  # around its cursor, on the screen
        self._button = Button.NoButton  # the one that began the gesture
        self._pan_from: QPoint | None = None
        self._space_held = False
        self._turned = 0  # the wheel's angle that has not yet made a whole notch
        state.editing.tool_changed.connect(self._update_cursor)
        state.editing.gesture_changed.connect(self._update_marks)
        state.inspection.changed.connect(self._update_figures)
        state.inspection.pointed_at.connect(self._show_tip)
        state.vessel_tour.changed.connect(self._update_figures)
        state.doubt_tour.changed.connect(self._repaint_all)
        state.viewer.focus_wanted.connect(self._take_focus)
        self._update_cursor()

    def _hand(self, event: QSinglePointEvent) -> Hand:
        shift = bool(event.modifiers() & Modifier.ShiftModifier)
        return Hand(
            position=self.on_screen(event.position()),
            snap=SNAP * self.devicePixelRatioF(),
            inverse=shift or event.button() == Button.RightButton,
            alone=bool(event.modifiers() & Modifier.ControlModifier),
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        editing, hand = self._editing, self._hand(event)
        if editing.is_drawing:
            return
        pans = event.button() == Button.MiddleButton or self._space_held
        if pans or not editing.takes_press(hand):
            self._pan_from = event.position().toPoint()
            self._update_cursor()
            editing.move(None)
        elif event.button() in (Button.LeftButton, Button.RightButton):
            self._button = event.button()
            editing.press(hand)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is None:
            self._editing.move(self._hand(event))
        else:
            last, self._pan_from = self._pan_from, event.position().toPoint()
            self.viewer.pan_by(self.on_screen(QPointF(self._pan_from - last)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._editing.is_drawing:
            if event.button() == self._button:
                self._editing.release(self._hand(event))
        elif self._pan_from is not None:
            self._pan_from = None
            self._update_cursor()
            self._editing.move(self._hand(event)._replace(inverse=False))
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A touch pad sends parts of a notch, which a tool gets once they add up."""
        hand, turned = self._hand(event), self._turned + event.angleDelta().y()
        notches = int(turned / NOTCH)
        if not hand.alone and self._editing.turn_wheel(hand, notches):
            self._turned = turned - notches * NOTCH
        else:
            self._turned = 0
            super().wheelEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A notice has moved the picture under the pointer, and going on would draw a stray line.
        if self._editing.is_drawing:
            self._editing.end_gesture()
        super().resizeEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._editing.move(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._on_key(event, held=True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._on_key(event, held=False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """The release of a key or button may now go elsewhere."""
        self._space_held, self._pan_from = False, None
        self.viewer.hide_overlay(False)
        if self._editing.is_drawing:
            self._editing.end_gesture()
        self._update_cursor()

    def _on_key(self, event: QKeyEvent, held: bool) -> None:
        if event.isAutoRepeat():
            return
        if event.key() == HIDE_KEY:
            self.viewer.hide_overlay(held)
        elif event.key() == Qt.Key.Key_Space:
            self._space_held = held
            self._update_cursor()
        elif held and event.key() == Qt.Key.Key_Escape:
            self._editing.escape()
        elif held and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._editing.confirm()
        else:
            event.ignore()

    def _take_focus(self) -> None:
        self.setFocus()

    def _show_tip(self, text: str) -> None:
        QToolTip.showText(QCursor.pos(), text)

    def _update_cursor(self) -> None:
        if self._pan_from is not None:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self._space_held or not self._editing.tool:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.setCursor(Qt.CursorShape.CrossCursor)

    def _update_figures(self) -> None:
        lines = figures_of(self._state)
        if lines or self.figures.lines:
            self.figures = Figures(lines)
            self.update()

    def _tip(self) -> Circle | None:
        """The cursor's ring on the screen."""
        tool, hand = self._editing.tool, self._editing.hand
        if tool and tool.cursor_diameter and hand:
            return Circle(hand.position, tool.cursor_diameter * self.viewer.view.zoom / 2)
        return None

    def _update_marks(self) -> None:
        """Repaint only what has come or gone: Tidy shows hundreds of patches that stay."""
        tool, view = self._editing.tool, self.viewer.view
        parts: list[Patch | Floats] = [*tool.previews, *tool.lines] if tool else []
        shown = {id(part): part for part in parts}
        changed = shown.keys() ^ self._shown.keys()
        different = [part for key, part in (shown | self._shown).items() if key in changed]
        path = [Box.around(tool.path)] if tool and tool.path else []
        boxes = [part.box for part in different if isinstance(part, Patch)] + path + self._path
        if lines := [part for part in different if not isinstance(part, Patch)]:
            boxes.append(Box.around(np.vstack(lines)))
        if len(boxes) > 1:
            boxes = [reduce(Box.union, boxes)]
        tip = self._tip()
        ring = [Box.around([tip.centre]).grown(int(tip.radius))] if tip else []
        for area in [*map(view.on_screen, boxes), *ring, *self._ring]:
            self.update_area(area.grown(MARGIN))
        self._shown, self._path, self._ring = shown, path, ring

    def _on_screen(self, circle: Circle) -> Circle:
        view = self.viewer.view
        return Circle(view.to_screen(circle.centre), circle.radius * view.zoom)

    def draw_scene(self, painter: QPainter, area: Box) -> None:
        view, tool = self.viewer.view, self._editing.tool
        super().draw_scene(painter, area)
        if tool and not self.viewer.overlay_hidden:
            self.scene.draw_previews(painter, view, area, tool.previews)
        if bare := self._state.vessel_tour.spotlight:
            (centre, radius), circle = self._on_screen(bare), QPainterPath()
            circle.addEllipse(QPointF(*centre), radius, radius)
            painter.setClipPath(circle)
            self.scene.draw(painter, view, area, overlay=False)
            painter.setClipping(False)

    def draw_marks(self, painter: QPainter, area: Box) -> None:
        state, view, ratio = self._state, self.viewer.view, self.devicePixelRatioF()
        tool, spotlight = self._editing.tool, state.vessel_tour.spotlight
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self.viewer.overlay_hidden:
            spotlight = spotlight or state.doubt_tour.spotlight
            self.figures.draw(painter, view, area, ratio)
            pointed = [Line(points, "accent", 2) for points in (tool.lines if tool else [])]
            draw_lines(painter, view, pointed, ratio)
        if spotlight:
            draw_ring(painter, self._on_screen(spotlight), ratio)
        if tip := self._tip():
            draw_ring(painter, tip, ratio)
        if tool and len(tool.path) == 1:
            draw_ring(painter, Circle(view.to_screen(tool.path[0]), 4 * ratio), ratio)
        elif tool and tool.path:
            path = [*tool.path, tool.path[0]] if tool.loop else tool.path
            draw_lines(painter, view, [Line(np.array(path))], ratio)
