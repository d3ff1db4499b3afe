"""The change between two visits, in numbers."""

from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.follow_up import FollowUp
from vesselgui.gui.state.visit_pair import BANDS
from vesselgui.gui.widgets.builders import button, column, label, row, rule, show_text, yielding
from vesselgui.gui.widgets.choices import Choices
from vesselgui.gui.widgets.side_page import SidePage
from vesselgui.gui.widgets.text_table import Row, TextTable
from vesselgui.imaging.marks import Mark
from vesselgui.measure.change import Change
from vesselgui.measure.wording import MISSING

WIDTH = 248
TITLES = {"artery": "Arteries", "vein": "Veins", "vessel": "All vessels"}
NAMES = {Mark.ARTERY.value: "Artery", Mark.VEIN.value: "Vein"}
NOISE = "Repeat photographs stay within the noise 9 times in 10 or more."


class ChangePanel(QWidget):
    def __init__(self, follow_up: FollowUp) -> None:
        super().__init__()
        self._follow_up = follow_up
        self.summary, self.largest = TextTable(), TextTable()
        self.warning = yielding(label(look="warning", wrap=True))
        self.notes = yielding(label(look="quiet", wrap=True))
        self.layouts = Choices(
            {"beside": "Side by side (S)", "overlaid": "Flicker (Space)"}, self._lay
        )
        self.colours = button("Colour by change (O)", follow_up.toggle_colours, "choice")
        self.colours.setCheckable(True)
        self.carry = button("Carry the earlier marks over (C)", follow_up.carry_marks, "primary")
        self.carry.setToolTip("Give the later visit's unmarked vessels the kinds that you marked")
        self.largest.row_pressed.connect(self._choose)
        legend = (row(_swatch(tint), label(text, "quiet"), None) for text, tint in BANDS.items())
        page = SidePage(
            label("CHANGE IN WIDTH", "heading"),
            self.warning,
            self.summary,
            self.notes,
            self.carry,
            rule(),
            self.layouts,
            self.colours,
            column(*legend, spacing=2),
            rule(),
            label("CLEAREST CHANGES (N)", "heading"),
            self.largest,
        )
        self.setLayout(column(page))
        self.setMinimumWidth(WIDTH)
        follow_up.changed.connect(self._refresh)
        self._refresh()

    def _lay(self, layout: str) -> None:
        if layout == "overlaid":
            self._follow_up.flicker()
        else:
            self._follow_up.set_overlaid(False)

    def _choose(self, number: int) -> None:
        pair = self._follow_up.pair
        if pair and number < len(pair.largest):
            self._follow_up.choose(pair.largest[number])

    def _refresh(self) -> None:
        state, pair = self._follow_up, self._follow_up.pair
        change = pair.change if pair else None
        show_text(self.warning, state.problem)
        head = Row(["" if pair or state.problem else "Aligning…", "Change", "Noise"], "quiet")
        summaries = change.summaries if change else {}
        self.summary.show_rows([head, *(_row(t, summaries.get(g)) for g, t in TITLES.items())])
        rows, notes, chosen = [], "", None
        if pair and change:
            zoom = f"Corrected for a magnification of {change.alignment.magnification:.3f}."
            notes = " ".join(filter(None, [change.notes, NOISE, zoom]))
            kinds = change.kinds
            rows = [_row(NAMES.get(kinds[s], "Vessel"), change.of_segment(s)) for s in pair.largest]
            rows = rows or [Row(["No main vessel is beyond its noise"])]
            chosen = pair.largest.index(state.chosen) if state.chosen in pair.largest else None
        show_text(self.notes, notes)
        self.largest.show_rows(rows, chosen)
        self.carry.setVisible(bool(pair and pair.carried))
        self.layouts.show_chosen("overlaid" if state.is_overlaid else "beside")
        self.layouts.setEnabled(bool(change))
        self.colours.setChecked(state.is_coloured)
        self.colours.setEnabled(bool(change) and not state.is_overlaid)


def _row(title: str, change: Change | None) -> Row:
    if not change:
        return Row([title, MISSING, MISSING])
    tint = "warning" if abs(change.change) > change.noise else "text"
    return Row([title, *str(change).split(" ", 1)], tint)


def _swatch(tint: tuple[int, int, int]) -> QWidget:
    picture, widget = QPixmap(12, 12), label()
    picture.fill(QColor(*tint))
    widget.setPixmap(picture)
    return widget
