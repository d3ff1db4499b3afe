"""The study's rows and chosen columns."""

from vesselgui.gui.state.study import Study
from vesselgui.gui.widgets.grid import Cell, Grid, Heading, number_text
from vesselgui.gui.widgets.theme import QUALITY_LOOKS, STATE_LOOKS
from vesselgui.workflows.study.columns import describe, is_number

SIGNS = {"state": STATE_LOOKS, "quality": QUALITY_LOOKS}
WIDEST = {
    "state": "—— approved",
    "quality": "—— usable",
    "review_reason": "Unusual distance to the fovea",
    "eye": "R",
}
LONGEST_NAME = 26


class StudyGrid(Grid):
    def __init__(self, study: Study, names: list[str]) -> None:
        super().__init__("The study's rows", self._cell, self._is_selected)
        self._study, self._name = study, max(names, key=len)[-LONGEST_NAME:] + "xx"
        self._followed: int | None = None  # the row that was last scrolled to
        self.pointed_at.connect(self._point_at)
        self.opened.connect(study.open_current)
        self.horizontalHeader().sectionClicked.connect(lambda n: study.sort_by(study.columns[n]))
        study.columns_changed.connect(self._show_columns)
        study.rows_changed.connect(self._show_rows)
        study.selection_changed.connect(self._show_current)
        self._show_columns()

    @property
    def current_column(self) -> str:
        return self._study.columns[max(self.currentIndex().column(), 0)]

    def _point_at(self, place: int, extend: bool, toggle: bool) -> None:
        self._study.point_at(int(self._study.shown[place]), extend, toggle)

    def _is_selected(self, place: int) -> bool:
        return self._study.is_selected[self._study.shown[place]]

    def _cell(self, place: int, number: int) -> Cell:
        study = self._study
        if place >= len(study.shown):  # Qt looks at rows as they are removed
            return Cell("")
        table, row, column = study.table, study.shown[place], study.columns[number]
        value, tint = table[column][row], "text"
        if table.is_stale[row] or table["status"][row] == "excluded":
            tint = "off"
        elif column in table["outlier"][row].split():
            tint = "warning"
        if not isinstance(value, str):
            text = f"{value:.1f}" if column == "review_need" and value >= 0 else number_text(value)
            return Cell(text, tint)
        return Cell(value, tint, SIGNS.get(column, {}).get(value))

    def _show_columns(self) -> None:
        self.show_headings([self._heading(name) for name in self._study.columns])
        self._show_rows()

    def _heading(self, name: str) -> Heading:
        _, meaning, unit = describe(name)
        widest = (WIDEST | {"image": self._name}).get(
            name, "0.0000" if is_number(name) else "x" * 12
        )
        return Heading(name, f"{meaning} ({unit})" if unit else meaning, is_number(name), widest)

    def _show_rows(self) -> None:
        study, (column, descending) = self._study, self._study.sorting
        sorting = (study.columns.index(column), descending) if column in study.columns else None
        self.show_rows(len(study.shown), sorting)
        self._show_current()

    def _show_current(self) -> None:
        """Rows that arrive in the background must not scroll the table."""
        current = self._study.current
        self.show_current(self._study.place_of(current), scroll=current != self._followed)
        self._followed = current
