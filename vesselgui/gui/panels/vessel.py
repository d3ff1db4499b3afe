"""One vessel: its width and tortuosity under the pointer, and its width along its length."""

import math

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip, QWidget

from vesselgui.annotation.tools.measuring import Inspect
from vesselgui.gui.marking import Marking
from vesselgui.gui.measuring import Measuring
from vesselgui.gui.plot import Plot
from vesselgui.gui.session import Session
from vesselgui.gui.widgets import button, column, label, yielding
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.shape import segment_tortuosities
from vesselgui.measure.trunks import Trunk
from vesselgui.measure.wording import MISSING, length_text

INVITATION = "Press I and click a vessel to plot its width."


class VesselPanel(QWidget):
    def __init__(
        self, session: Session, measuring: Measuring, marking: Marking, tool: Inspect
    ) -> None:
        super().__init__()
        self._session, self._measuring, self._marking = session, measuring, marking
        self._segment: int | None = None
        self._shown: Measurements | None = None
        self.curve = Plot(104)
        self.facts = yielding(label(INVITATION, "quiet", wrap=True))
        self.reject = button("", self._toggle_rejection, "link")
        self.setLayout(column(self.facts, self.curve, self.reject, spacing=3))
        self.curve.hide()
        self.reject.hide()
        tool.on_hover, tool.on_click = self._on_hover, self._on_click
        measuring.changed.connect(self._follow)

    def _on_hover(self, segment: int | None) -> None:
        measured = self._measuring.measured
        text = "" if segment is None or not measured else _describe(measured, segment)
        QToolTip.showText(QCursor.pos(), text)

    def _on_click(self, segment: int, inverse: bool) -> None:
        self._show(segment)
        if inverse:
            self._toggle_rejection()

    def _follow(self) -> None:
        """A correction renumbers the segments, so the vessel is found again by its place."""
        measured, course = self._measuring.measured, self._marking.inspected
        if measured is not self._shown:
            found = None
            if measured and course is not None:
                found = measured.vessels.lines.segment_near(course[len(course) // 2], 0)
            self._show(found)

    def _trunk(self) -> Trunk | None:
        if not (measured := self._shown):
            return None
        return next((t for t in measured.trunks if self._segment == t.segment), None)

    def _toggle_rejection(self) -> None:
        if self._shown and (trunk := self._trunk()) and (image := self._session.image):
            marks = image.annotation.marks
            image.annotation.mark(trunk.leaving_out(not trunk.rejected, marks))

    def _show(self, segment: int | None) -> None:
        measured, self._segment = self._measuring.measured, segment
        self._shown, self._marking.inspected = measured, None
        if measured and segment is not None:
            self._marking.inspected = measured.vessels.lines.course(segment)
            self.facts.setText(_describe(measured, segment))
            self._plot(measured, segment)
        else:
            self.facts.setText(INVITATION)
        self.curve.setVisible(segment is not None)
        trunk = self._trunk()
        self.reject.setVisible(bool(trunk and (trunk.kind or trunk.rejected)))
        self.reject.setText(
            f"{'Use it for' if trunk and trunk.rejected else 'Leave it out of'} CRAE and CRVE"
        )
        self._marking.draw()

    def _plot(self, measured: Measurements, segment: int) -> None:
        lines, scale = measured.vessels.lines, measured.scale.micrometres_per_pixel
        span, size = lines.segments.span(segment), scale or 1
        along, widths = lines.steps[span].cumsum() * size, lines.widths[span] * size
        clear = lines.clear[span]
        self.curve.show_values(along[clear], widths[clear], "µm" if scale else "px")


def _describe(measured: Measurements, segment: int) -> str:
    lines = measured.vessels.lines
    tortuosity = segment_tortuosities(lines)[segment]
    winding = MISSING if math.isnan(tortuosity) else f"{tortuosity:.3f}"
    return f"Width {length_text(lines.segment_widths[segment], measured)}, tortuosity {winding}"
