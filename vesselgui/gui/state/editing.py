"""The tool in hand, and the gesture that is being made with it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.tools.measuring import Inspect
from vesselgui.gui.state.inspection import Inspection
from vesselgui.gui.state.measuring import Measuring
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.toolbox import TOOLS
from vesselgui.gui.state.viewer import Viewer
from vesselgui.imaging.geometry import Floats

SIZE_STEP = 0.15
USUAL_FIELD = 1024  # pixels across; the tools' lengths are given for it


class Hand(NamedTuple):
    """Where the pointer is on the canvas, and which keys are held."""

    position: Floats  # in device pixels
    snap: float = 8  # device pixels by which a click may miss
    inverse: bool = False
    alone: bool = False


class Editing(QObject):
    tool_changed = Signal()  # or its size
    gesture_changed = Signal()  # the tool's cursor, path or preview
    escaped = Signal()

    def __init__(
        self, session: Session, viewer: Viewer, measuring: Measuring, inspection: Inspection
    ) -> None:
        super().__init__(session)
        self._session, self._viewer, self._measuring = session, viewer, measuring
        self.tools = {name: entry.tool() if entry.tool else None for name, entry in TOOLS.items()}
        self.tools["Inspect"] = Inspect(inspection.point_at, inspection.click)
        self.entry = TOOLS["Pan"]
        self.hand: Hand | None = None  # None while the pointer is elsewhere, or pans
        self.is_drawing = False
        self._status = ""
        self._tab = viewer.tab
        session.leaving.connect(self.end_gesture)
        viewer.display_changed.connect(self._follow_tab)
        viewer.view_changed.connect(self._renew_preview)
        session.shown.connect(self._renew_preview)

    @property
    def tool(self) -> Tool | None:
        """None pans."""
        return self.tools[self.entry.label]

    @property
    def obstacle(self) -> str:
        """Why the tool cannot be used now."""
        image, tool = self._session.image, self.tool
        only_looks = isinstance(tool, Inspect) and self._session.has_mask
        if not only_looks and (refusal := self._session.refusal):
            return refusal
        if image and tool and tool.needs_model and not image.guide:
            return "This tool follows the model, which has no answer to show for this image."
        if tool and tool.needs_vessels and not self._measuring.vessels:
            return self._measuring.problem or "The vessels are still being measured."
        return ""

    def choose(self, name: str) -> None:
        """Choosing the tool in hand once more is the same as Enter."""
        if name == self.entry.label and self.tool and self.tool.status and not self.is_drawing:
            self.confirm()
            return
        if TOOLS[name].measures:
            self._viewer.set_tab("measure")
        self.end_gesture()
        self.entry = TOOLS[name]
        if self.tool and self.tool.shows_kinds:
            self._viewer.set_mode("kinds")
        self.show_hint()
        self.tool_changed.emit()
        self._viewer.focus_wanted.emit()
        self._renew_preview()
        self.move(self.hand)

    def set_size(self, size: int) -> None:
        if (tool := self.tool) and tool.size:
            smallest, largest = tool.size_range
            tool.size = min(max(size, smallest), largest)
            self.tool_changed.emit()
            self.move(self.hand)

    def resize(self, direction: int) -> None:
        if self.tool and (size := self.tool.size):
            self.set_size(round(size) + direction * max(1, round(size * SIZE_STEP)))

    def show_hint(self) -> None:
        self._session.messages.set_hint(self.entry.hint)

    def takes_press(self, hand: Hand) -> bool:
        """If not, the press pans."""
        self.hand, tool = hand, self.tool
        if isinstance(tool, Inspect):
            return not self.obstacle and bool(tool.under(self._pointer()))
        return tool is not None

    def press(self, hand: Hand) -> None:
        self.hand = hand
        if obstacle := self.obstacle:
            self._session.messages.set_hint(obstacle)
        elif self.tool:
            self.is_drawing = True
            self._send(self.tool.press)

    def move(self, hand: Hand | None) -> None:
        tool = self.tool
        if tool and self.is_drawing:
            if hand and self.hand:  # a stroke stays what it began as
                self.hand = hand._replace(inverse=self.hand.inverse)
                self._send(tool.drag)
            return
        self.hand = hand
        if tool and hand and not self.obstacle:
            tool.hover(self._pointer())
        elif tool:
            tool.leave()
        self._report()

    def release(self, hand: Hand) -> None:
        if self.is_drawing and self.hand and (hand.position != self.hand.position).any():
            self.move(hand)
        if self.is_drawing and self.tool:
            self.is_drawing = False
            self._send(self.tool.release)

    def turn_wheel(self, hand: Hand, notches: int) -> bool:
        """Whether the tool took it. If not, the wheel zooms."""
        if not self.tool or self.is_drawing or self.obstacle:
            return False
        if not notches:  # part of a notch, from a touch pad
            return self.entry.uses_wheel and bool(self.tool.status)
        self.hand = hand
        response = self.tool.wheel(self._pointer(), notches)
        if response is not None:
            self._send(lambda pointer: response)
        return response is not None

    def confirm(self) -> None:
        if self.tool and not self.is_drawing and not self.obstacle:
            self._send(self.tool.confirm)

    def escape(self) -> None:
        self.end_gesture()
        self.escaped.emit()

    def end_gesture(self) -> None:
        """Keep what a stroke has painted so far, and ignore the rest of it."""
        self.is_drawing = False
        if self.tool:
            if image := self._session.image:
                image.annotation.finish_stroke(self.tool.name)
            self.tool.reset()
        self._report()

    def undo(self) -> None:
        self._step_history(Annotation.undo)

    def redo(self) -> None:
        self._step_history(Annotation.redo)

    def _step_history(self, step: Callable[[Annotation], object]) -> None:
        self.end_gesture()
        if annotation := self._session.annotation_to_edit():
            step(annotation)
            if self.tool and not self.tool.cursor_diameter:  # a brush would hide what has changed
                self._renew_preview()
                self.move(self.hand)

    def _renew_preview(self) -> None:
        """Enter must do what is shown, also after a zoom."""
        if self.tool and not (self.is_drawing or self.obstacle):
            self.tool.begin(self._pointer())
            self._report()

    def _pointer(self) -> Pointer:
        image, viewer = self._session.image, self._viewer
        assert image
        hand = self.hand or Hand(viewer.screen_size / 2)
        field, dark_vessels = image.analysis.ready("field"), image.analysis.ready("model_pixels")
        return Pointer(
            point=viewer.view.to_photograph(hand.position),
            annotation=image.annotation,
            guide=image.guide,
            inverse=hand.inverse,
            snap=max(hand.snap / viewer.view.zoom, 1),
            vessels=self._measuring.vessels,
            kinds=viewer.findings.kinds,
            alone=hand.alone,
            pixels=image.pixels if dark_vessels is None else dark_vessels,
            view=viewer.box_in_view,
            field_scale=field.diameter / USUAL_FIELD if field else None,
        )

    def _send(self, step: Callable[[Pointer], Response]) -> None:
        if self.obstacle:  # the model was switched in mid-stroke
            self.end_gesture()
            return
        assert self._session.image and self.tool
        step(self._pointer()).apply(self._session.image.annotation, self.tool.name)
        self._report()

    def _report(self) -> None:
        status = self.tool.status if self.tool else ""
        if status != self._status:
            self._status = status
            self._session.messages.set_hint(status or self.entry.hint)
        self.gesture_changed.emit()

    def _follow_tab(self) -> None:
        """An eraser left in hand would turn a click meant to inspect into an edit."""
        if self._viewer.tab != self._tab:
            self._tab = self._viewer.tab
            if self._tab == "measure" or self.entry.measures:
                self.choose("Inspect" if self._tab == "measure" else "Pan")
