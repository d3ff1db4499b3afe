"""The vessel under the pointer, and the one that was clicked."""

import math

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.state.measuring import Measuring
from vesselgui.gui.state.session import Session
from vesselgui.imaging.geometry import Floats
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.shape import segment_tortuosities
from vesselgui.measure.trunks import Trunk
from vesselgui.measure.wording import MISSING, length_text


class Inspection(QObject):
    pointed_at = Signal(str)  # a few words on the vessel, or none
    changed = Signal()

    def __init__(self, session: Session, measuring: Measuring) -> None:
        super().__init__(session)
        self._session, self._measuring = session, measuring
        self.segment: int | None = None
        self.trunk: Trunk | None = None  # its stretch in zone B, if it has one
        self._place: Floats | None = None  # corrections renumber the segments, but not places
        self._measured: Measurements | None = None
        measuring.changed.connect(self._follow)

    @property
    def description(self) -> str:
        return self._describe(self.segment)

    def point_at(self, segment: int | None) -> None:
        self.pointed_at.emit(self._describe(segment))

    def click(self, segment: int, point: Floats, inverse: bool) -> None:
        if not (measured := self._measured):
            return
        reach = 2 * measured.vessels.lines.segment_widths[segment]
        own = next((trunk for trunk in measured.trunks if trunk.segment == segment), None)
        course = measured.vessels.lines.course(segment)
        trunk = own or measured.trunk_near(point, reach)
        self._choose(segment, trunk, trunk.middle if trunk else course[len(course) // 2])
        if inverse:
            self.toggle_use()

    def choose(self, trunk: Trunk) -> None:
        self._choose(trunk.segment, trunk, trunk.middle)

    def toggle_use(self) -> None:
        """Leave the vessel out of the equivalents, or take it back."""
        if (trunk := self.trunk) and (annotation := self._session.annotation_to_edit()):
            annotation.mark(trunk.leaving_out(not trunk.rejected, annotation.marks))

    def set_width(self, pixels: float | None) -> None:
        """None goes back to the measured width."""
        if self._measured and self.trunk and (annotation := self._session.annotation_to_edit()):
            annotation.set_widths(self._measured.with_width(self.trunk, pixels))

    def _choose(self, segment: int | None, trunk: Trunk | None, place: Floats | None) -> None:
        self.segment, self.trunk, self._place = segment, trunk, place
        self.changed.emit()

    def _follow(self) -> None:
        measured, place = self._measuring.measured, self._place
        if measured is self._measured:
            return
        self._measured = measured
        if not measured or place is None:
            self._choose(None, None, None)
            return
        trunk = measured.trunk_near(place, self.trunk.width) if self.trunk else None
        segment = trunk.segment if trunk else measured.vessels.lines.segment_near(place, 0)
        self._choose(segment, trunk, None if segment is None else place)

    def _describe(self, segment: int | None) -> str:
        if segment is None or not (measured := self._measured):
            return ""
        lines = measured.vessels.lines
        tortuosity = segment_tortuosities(lines)[segment]
        winding = MISSING if math.isnan(tortuosity) else f"{tortuosity:.3f}"
        return f"Width {length_text(lines.segment_widths[segment], measured)}, tortuosity {winding}"
