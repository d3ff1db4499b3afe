"""The vessels that the equivalents come from, and the one that was clicked."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import (
    button,
    column,
    holding,
    label,
    row,
    yielding,
)
from vesselgui.gui.widgets.plots import LinePlot
from vesselgui.gui.widgets.text_table import Row, TextTable
from vesselgui.measure import wording
from vesselgui.measure.trunks import Trunk

INVITATION = "Click a vessel, here or in the photograph, to plot its width or adjust it."
KIND_TINTS = {"Artery": "#ff8a80", "Vein": "#8ab8ff"}
DIAMETERS_SHOWN = 1.6


class VesselList(TextTable):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self._trunks: list[Trunk] = []
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.row_pressed.connect(self._on_pressed)
        state.inspection.changed.connect(self._refresh)
        self._refresh()

    def _on_pressed(self, number: int) -> None:
        trunk, measured = self._trunks[number], self._state.measuring.measured
        self._state.inspection.choose(trunk)
        if measured and measured.disc:
            self._state.viewer.look_around(trunk.middle, DIAMETERS_SHOWN * measured.disc.diameter)

    def _refresh(self) -> None:
        measured, chosen = self._state.measuring.measured, self._state.inspection.trunk
        listed = wording.trunk_rows(measured) if measured else []
        self._trunks = [trunk for trunk, *_ in listed]
        rows = [
            Row(
                [name, use, width],
                tint="off" if trunk.rejected else "text",
                first_tint=KIND_TINTS.get(name.split()[0], "quiet"),
            )
            for trunk, name, width, use in listed
        ]
        self.show_rows(rows, self._trunks.index(chosen) if chosen in self._trunks else None)


class VesselPanel(QWidget):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._session, self._measuring = state.session, state.measuring
        inspection = self._inspection = state.inspection
        self.facts = yielding(label(look="quiet", wrap=True))
        self.curve = LinePlot(lines_high=7, from_zero=True)
        self.width_field = QDoubleSpinBox()
        self.width_field.setKeyboardTracking(False)
        self.width_field.setToolTip("Its width in zone B")
        self.width_field.editingFinished.connect(state.viewer.focus_wanted)
        self.width_field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.width_field.valueChanged.connect(self._on_width)
        self.reset = button("Reset", lambda: inspection.set_width(None), "link")
        self.use = button("", inspection.toggle_use, "link")
        self._controls = holding(
            row(label("Counts as", "quiet"), self.width_field, self.reset, None, self.use)
        )
        self.setLayout(column(self.facts, self._controls, self.curve, spacing=3))
        inspection.changed.connect(self._refresh)
        self._refresh()

    @property
    def _micrometres_per_pixel(self) -> float | None:
        measured = self._measuring.measured
        return measured.scale.micrometres_per_pixel if measured else None

    def _on_width(self, width: float) -> None:
        self._inspection.set_width(width / (self._micrometres_per_pixel or 1))

    def _refresh(self) -> None:
        measured, inspection = self._measuring.measured, self._inspection
        segment, trunk = inspection.segment, inspection.trunk
        scale = self._micrometres_per_pixel
        unit, size = ("µm", scale) if scale else ("px", 1.0)
        self.facts.setText(
            f"In the mask: {inspection.description.lower()}"
            if inspection.description
            else INVITATION
        )
        self.facts.setVisible(measured is not None)
        self.curve.setVisible(segment is not None)
        self._controls.setVisible(trunk is not None)
        self._controls.setEnabled(not self._session.refusal)
        if measured and segment is not None:
            lines = measured.vessels.lines
            span = lines.segments.span(segment)
            along, clear = lines.steps[span].cumsum() * size, lines.clear[span]
            labels = f"Along it, {unit}", f"Width, {unit}"
            self.curve.show_values(along[clear], lines.widths[span][clear] * size, labels)
        if measured and measured.disc and trunk:
            with QSignalBlocker(self.width_field):
                self.width_field.setDecimals(0 if scale else 1)
                self.width_field.setSingleStep(2 if scale else 0.2)
                self.width_field.setRange(size, max(trunk.width, measured.disc.diameter / 2) * size)
                self.width_field.setSuffix(f" {unit}")
                self.width_field.setValue(trunk.width * size)
            self.reset.setVisible(trunk.adjusted)
            self.use.setText("Use it again" if trunk.rejected else "Leave it out")
