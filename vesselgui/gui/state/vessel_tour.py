"""Step through the vessels that count for the equivalents and whose kind is in doubt."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from vesselgui.anatomy.branches import with_branches
from vesselgui.annotation.tools.measuring import MarkArtery
from vesselgui.gui.state.editing import Editing
from vesselgui.gui.state.measuring import Measuring
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.viewer import Viewer
from vesselgui.gui.state.viewport import Circle
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.marks import Mark
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.trunks import Trunk

DIAMETERS_SHOWN = 4
SPOTLIGHT = 0.3  # its radius, in disc diameters
ASK = "The vessel between the two lines: press Q for artery, W for vein, or N to skip it."


class Stop(NamedTuple):
    measured: Measurements
    trunk: Trunk
    passed: tuple[Floats, ...]  # a point of this vessel, and of each one before it


class VesselTour(QObject):
    changed = Signal()

    def __init__(
        self, session: Session, viewer: Viewer, measuring: Measuring, editing: Editing
    ) -> None:
        super().__init__(session)
        self._session, self._viewer = session, viewer
        self._measuring, self._editing = measuring, editing
        self.stop: Stop | None = None
        self._answered: list[tuple[int, Stop]] = []  # each with the history's head after its mark
        self._is_waiting = False
        measuring.changed.connect(self._on_measured)
        session.moved.connect(self.end)
        session.edited.connect(self._step_back_after_undo)
        editing.escaped.connect(self.end)

    @property
    def spotlight(self) -> Circle | None:
        """No overlay is drawn in it, so that the vessel's own colour shows."""
        if not (self.stop and (disc := self.stop.measured.disc)):
            return None
        return Circle(self.stop.trunk.middle, SPOTLIGHT * disc.diameter)

    def step(self) -> None:
        self._viewer.set_tab("measure")
        self._viewer.set_mode("kinds")
        measuring, say = self._measuring, self._session.messages.set_hint
        measured = measuring.measured
        passed = self.stop.passed if self.stop else ()
        trunk = next((each for each in self._still_doubtful() if not _touches(each, passed)), None)
        if measured and trunk:
            self._go_to(Stop(measured, trunk, (*passed, trunk.middle)))
            return
        if measuring.is_busy:  # the last answer may bring another vessel into the count
            self._is_waiting = True
            return
        self._leave_stop()
        if not measured:
            say(measuring.problem or "This picture is ungradable, so no vessel counts.")
        elif not measured.disc:
            say("Zone B needs the optic disc. Press C and click on its middle.")
        elif measuring.doubtful:
            say("That was the last doubtful vessel. N starts again with those that you skipped.")
        else:
            say("No vessel that counts for CRAE or CRVE is in doubt.")

    def choose_tool(self, name: str) -> None:
        """The artery and vein keys also answer for the vessel that is pointed out."""
        self._editing.choose(name)
        if self.stop and isinstance(tool := self._editing.tool, MarkArtery):
            self._answer(tool.kind)

    def end(self) -> None:
        self._answered = []
        self._leave_stop()

    def _still_doubtful(self) -> list[Trunk]:
        """The reader's keys may be faster than the measuring."""
        measured, result = self._measuring.measured, self._measuring.result
        shown = self._viewer.findings.kinds
        if not (measured and result) or shown is None:
            return []
        return measured.to_check(result.kind_doubts, measured.vessels.kinds(shown))

    def _answer(self, kind: Mark) -> None:
        if self._is_waiting or not (
            self.stop and (annotation := self._session.annotation_to_edit())
        ):
            return  # no vessel is pointed out yet, so the key says nothing about one
        vessels, shown = self.stop.measured.vessels, self._viewer.findings.kinds
        kinds = vessels.kinds(annotation.marks if shown is None else shown)
        chosen = with_branches(vessels, self.stop.trunk.segment, kinds, annotation.disc)
        head = annotation.history.head
        annotation.mark(vessels.marking(chosen, kind, annotation.marks))
        if annotation.history.head > head:
            self._answered.append((annotation.history.head, self.stop))
        self.step()

    def _go_to(self, stop: Stop) -> None:
        viewer, disc, middle = self._viewer, stop.measured.disc, stop.trunk.middle
        assert disc
        if not self.stop:
            viewer.look_around(disc.centre, DIAMETERS_SHOWN * disc.diameter)
        if (np.abs(viewer.view.to_screen(middle) / viewer.screen_size - 0.5) > 0.45).any():
            viewer.look_at(middle, viewer.view.zoom)
        self.stop, self._is_waiting = stop, False
        self._session.messages.set_hint(ASK)
        self.changed.emit()

    def _leave_stop(self) -> None:
        self._is_waiting = False
        if self.stop:
            self.stop = None
            self.changed.emit()

    def _step_back_after_undo(self) -> None:
        image, undone = self._session.image, None
        while image and self._answered and self._answered[-1][0] > image.annotation.history.head:
            undone = self._answered.pop()[1]
        if undone:
            self._go_to(undone)

    def _on_measured(self) -> None:
        if not self._measuring.is_active:
            self.end()
        elif self._is_waiting and not self._measuring.is_busy:
            self._is_waiting = False
            self.step()


def _touches(trunk: Trunk, points: tuple[Floats, ...]) -> bool:
    reach = max(2, trunk.width / 2)
    return any(np.hypot(*(trunk.course - point).T).min() < reach for point in points)
