"""Which of the study's rows and columns are shown, plotted and selected."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from vesselgui.gui.state import preferences
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.study_rows import StudyFilling
from vesselgui.imaging.geometry import Floats
from vesselgui.workflows.study.columns import ALL, USUAL
from vesselgui.workflows.study.table import READY_FILTERS, Condition, StudyTable

MOST_GROUPS = 6
BY_NEED = "review_need", True


class Axes(NamedTuple):
    """Columns. The histogram is of `x`."""

    x: str = "temporal_avr"  # which pictures centred on the macula have too
    y: str = "vessel_density"
    colour: str = "quality"  # empty for one colour


class Study(QObject):
    """Rows go by their numbers in the table, which are those of `project.names`."""

    rows_changed = Signal()  # their cells, which are shown, or their order
    columns_changed = Signal()
    plots_changed = Signal()
    selection_changed = Signal()

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state, names = state, state.project.names
        self.filling = StudyFilling(state)
        self.table = StudyTable(names[:1], [None])  # none of it is shown
        self.columns = [name for name in preferences.study_columns() if name in ALL] or USUAL
        self.sorting = BY_NEED  # a column, and whether it descends
        self.ready_filter, self.search = "all", ""
        self.conditions: list[Condition] = []
        self.axes = Axes()
        self.counts = dict.fromkeys(READY_FILTERS, 0)
        self.shown: Floats = np.zeros(0, int)  # in order
        self.groups: dict[str, Floats] = {}  # the rows shown, by their colour in the plots
        self.is_selected = np.zeros(len(names), bool)
        self.current: int | None = None
        self._anchor: int | None = None  # where a range that Shift extends began
        self._passes = np.zeros(1, bool)
        self.filling.changed.connect(self._follow_table)

    @property
    def selected(self) -> Floats:
        return self.shown[self.is_selected[self.shown]]

    @property
    def selected_names(self) -> list[str]:
        return self.table["image"][self.selected].tolist()

    def place_of(self, row: int | None) -> int | None:
        """Among the rows shown."""
        places = np.flatnonzero(self.shown == row)
        return int(places[0]) if len(places) else None

    # What is shown

    def set_columns(self, columns: Iterable[str]) -> None:
        self.columns = list(dict.fromkeys(["image", *columns]))
        preferences.set_study_columns(self.columns)
        self.columns_changed.emit()

    def sort_by(self, column: str) -> None:
        """Sorting by the same column again turns the order round."""
        is_again = column == self.sorting[0]
        self.set_sorting(column, not self.sorting[1] if is_again else column == BY_NEED[0])

    def set_sorting(self, column: str, descending: bool) -> None:
        self.sorting = column, descending
        self._arrange()
        self.rows_changed.emit()

    def rank_by_need(self) -> None:
        self.set_sorting(*BY_NEED)
        self.select(self.shown[:1])

    def set_ready_filter(self, key: str) -> None:
        self.ready_filter = key
        self._filter()

    def set_search(self, text: str) -> None:
        self.search = text
        self._filter()

    def add_condition(self, condition: Condition) -> None:
        condition.passes(self.table)  # one that makes no sense raises
        self.conditions = list(dict.fromkeys([*self.conditions, condition]))
        self._filter()

    def remove_condition(self, condition: Condition) -> None:
        self.conditions = [other for other in self.conditions if other != condition]
        self._filter()

    def set_axes(self, **columns: str) -> None:
        self.axes = self.axes._replace(**columns)
        self._group()

    # What is selected

    def select(self, rows: Floats, add: bool = False) -> None:
        if not add:
            self.is_selected[:] = False
        self.is_selected[rows] = True
        if len(selected := self.selected) and not (add and self.current in selected):
            self.current = self._anchor = int(selected[0])
        self.selection_changed.emit()

    def select_all(self) -> None:
        self.select(self.shown, add=True)

    def select_none(self) -> None:
        self.select(self.shown[:0])

    def point_at(self, row: int, extend: bool = False, toggle: bool = False) -> None:
        """A click or an arrow key, with Shift or Ctrl."""
        here, anchor = self.place_of(row), self.place_of(self._anchor)
        if not toggle:
            self.is_selected[:] = False
        if extend and here is not None and anchor is not None:
            self.is_selected[self.shown[min(here, anchor) : max(here, anchor) + 1]] = True
        else:
            self.is_selected[row], self._anchor = not self.is_selected[row], row
        self.current = row
        self.selection_changed.emit()

    def set_current(self, row: int) -> None:
        """One among the selected, which stay so."""
        self.current = row
        self.selection_changed.emit()

    def open_current(self) -> None:
        if self.current is not None:
            self._state.selection.follow_order(
                "As in Study", self.table["image"][self.shown].tolist()
            )
            self._state.open_image(self.table.names[self.current])

    def _follow_table(self) -> None:
        self.table = self.filling.table or self.table
        self.counts = {k: int(each.passes(self.table).sum()) for k, each in READY_FILTERS.items()}
        self._filter()

    def _filter(self) -> None:
        if not self.filling.table:
            return
        passes, place = (
            READY_FILTERS[self.ready_filter].passes(self.table),
            self.place_of(self.current),
        )
        search = [Condition("image", "contains", self.search)] if self.search else []
        for condition in self.conditions + search:
            passes &= condition.passes(self.table)
        self._passes = passes
        self.is_selected &= passes  # nothing is done to a row that cannot be seen
        self._arrange()
        if self.current is not None and not passes[self.current]:
            self.current = None
            if len(self.shown) and place is not None:  # the keys go on from where it was
                self.current = int(self.shown[min(place, len(self.shown) - 1)])
        self.rows_changed.emit()
        self._group()
        self.selection_changed.emit()

    def _arrange(self) -> None:
        order = self.table.order(*self.sorting)
        self.shown = order[self._passes[order]]

    def _group(self) -> None:
        colour, rows = self.axes.colour, self.shown[self.table["status"][self.shown] != ""]
        self.groups = self.table.groups(colour, rows, MOST_GROUPS) if colour else {"": rows}
        self.plots_changed.emit()
