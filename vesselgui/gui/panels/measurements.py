"""The numbers of the open image."""

import math

from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import Actions, button, column, label, row, show_text, yielding
from vesselgui.gui.widgets.choices import Choices
from vesselgui.gui.widgets.text_table import Row, TextTable
from vesselgui.measure import wording
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.regions import REGIONS


class EquivalentsPanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._measuring, self._session = state.measuring, state.session
        self.table = TextTable()
        self.notes = yielding(label(look="quiet", wrap=True))
        self.warning = yielding(label(look="warning", wrap=True))
        self.overrule = button(
            "Measure it anyway", lambda: state.review.overrule_quality("usable"), "link"
        )
        self.confirm = button("The disc is right", state.review.confirm_disc, "link")
        self.check = button("", actions["next vessel"].trigger)
        self.setLayout(
            column(
                self.table,
                self.warning,
                row(self.overrule, self.confirm, None),
                self.notes,
                self.check,
            )
        )
        self._measuring.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        measuring = self._measuring
        measured, result = measuring.measured, measuring.result
        head = Row(["Measuring…" if measuring.is_busy else "", "CRAE", "CRVE", "AVR"], "quiet")
        rows = [
            _equivalents(measured, "All round", ""),
            _equivalents(measured, "Temporal", "temporal_"),
        ]
        self.table.show_rows([head, *rows])
        is_ungradable = bool(result and not measured)
        if result and is_ungradable:
            reason = result.quality.reason
            show_text(self.warning, f"Ungradable, so it gets no numbers: {reason}.")
        else:
            question = measured.scale.question if measured else measuring.problem
            show_text(self.warning, measuring.disc_doubt or question)
        self.confirm.setVisible(bool(measuring.disc_doubt) and not self._session.refusal)
        self.overrule.setVisible(is_ungradable and not self._session.refusal)
        show_text(self.notes, measured.notes if measured else "")
        doubtful = len(measuring.doubtful)
        self.check.setEnabled(doubtful > 0)
        if self._session.project.rules.blind:
            self.check.setText("Mark arteries and veins (N)")
        elif measured and measured.disc and not doubtful:
            self.check.setText("No vessel that counts is in doubt")
        elif doubtful > 1:
            self.check.setText(f"Check {doubtful} doubtful vessels (N)")
        else:
            self.check.setText(
                f"Check {'1 doubtful vessel' if doubtful else 'doubtful vessels'} (N)"
            )


def _equivalents(measured: Measurements | None, title: str, prefix: str) -> Row:
    if not measured:
        return Row([title, "", "", ""])
    ratio = measured.temporal_ratio if prefix else measured.ratio
    widths = [wording.length_text(measured.value(prefix + n), measured) for n in ("crae", "crve")]
    return Row([title, *widths, wording.MISSING if math.isnan(ratio) else f"{ratio:.2f}"])


class NumbersPanel(QWidget):
    """Density, length, width and shape, of all vessels or of one kind."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._measuring, self._kind = state.measuring, ""
        self.kinds = Choices({"": "All", "artery": "Arteries", "vein": "Veins"}, self._show_kind)
        self.by_region, self.overall = TextTable(), TextTable()
        self.setLayout(column(self.kinds, self.by_region, self.overall))
        self._measuring.changed.connect(self._refresh)
        self._refresh()

    def _show_kind(self, kind: str) -> None:
        self._kind = kind
        self._refresh()

    def _refresh(self) -> None:
        by_region, overall = list[Row](), list[Row]()
        if measured := self._measuring.measured:
            by_region.append(Row(["", *REGIONS.values()], "quiet"))
            by_region += map(Row, wording.table_of(measured, self._kind))
            overall += map(Row, wording.overall_rows(measured, self._kind))
        self.by_region.show_rows(by_region)
        self.overall.show_rows(overall)
