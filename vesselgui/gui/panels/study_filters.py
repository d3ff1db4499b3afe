"""The study's progress and its filters."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QProgressBar, QPushButton, QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.study import BY_NEED, Study
from vesselgui.gui.widgets.builders import (
    Actions,
    button,
    column,
    label,
    link_to,
    row,
    rule,
    show_text,
    yielding,
)
from vesselgui.gui.widgets.side_page import SidePage
from vesselgui.gui.widgets.theme import icon
from vesselgui.workflows.study.table import READY_FILTERS, Condition

LONGEST_CONDITION = 150  # pixels


class StudyFilters(SidePage):
    def __init__(self, state: ProjectState, study: Study, actions: Actions) -> None:
        filling = study.filling
        self.progress, self._bar = yielding(label(look="quiet")), QProgressBar()
        self.cancel = button("", lambda: filling.set_cancelled(not filling.is_cancelled), "link")
        self._problem = label(look="warning", wrap=True)
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.addAction(icon("magnify", "quiet"), QLineEdit.ActionPosition.LeadingPosition)
        rank = actions["rank"]
        self.rank = button(rank.text(), rank.trigger, "", "sort-descending", rank.toolTip())
        self.rank.setCheckable(True)
        self.ready: dict[str, QPushButton] = {}
        self._counts = {key: label(look="quiet") for key in READY_FILTERS}
        for number, (key, each) in enumerate(READY_FILTERS.items(), 1):
            entry = button(each.label, actions[key].trigger, "entry", tip=f"Key {number}")
            entry.setCheckable(True)
            entry.setLayout(row(None, self._counts[key]))
            entry.layout().setContentsMargins(0, 0, 8, 0)  # type: ignore[union-attr]
            self.ready[key] = entry
        self._chips, self._conditions = column(spacing=4), list[Condition]()
        super().__init__(
            yielding(label(state.project.scope.name, "name")),
            row(self.progress, self.cancel),
            self._bar,
            self._problem,
            self.search,
            self.rank,
            rule(),
            label("SHOW", "heading"),
            column(*self.ready.values(), spacing=1),
            self._chips,
            row(link_to("Filter by a column…", actions["filter"]), None),
        )
        self._study, self._total = study, len(state.project.names)
        self.search.textChanged.connect(study.set_search)
        filling.progressed.connect(self._show_progress)
        study.rows_changed.connect(self._show_filters)
        self._show_progress()
        self._show_filters()

    def _show_progress(self) -> None:
        filling = self._study.filling
        done = self._total - filling.waiting
        text = f"{done:,} of {self._total:,} measured"
        self.progress.setText(text if filling.table else "Reading the rows…")
        self._bar.setRange(0, self._total)
        self._bar.setValue(done)
        self.cancel.setText("Go on" if filling.is_cancelled else "Cancel")
        self.cancel.setVisible(bool(filling.table and filling.waiting))
        show_text(self._problem, filling.problem)

    def _show_filters(self) -> None:
        study = self._study
        self.rank.setChecked(study.sorting == BY_NEED)
        for key, entry in self.ready.items():
            entry.setChecked(key == study.ready_filter)
            self._counts[key].setText(f"{study.counts[key]:,}")
        if study.conditions != self._conditions:
            self._conditions = study.conditions
            while (item := self._chips.takeAt(0)) and (chip := item.widget()):
                chip.deleteLater()
            for condition in study.conditions:
                self._chips.addWidget(self._chip(condition))

    def _chip(self, condition: Condition) -> QWidget:
        elision = Qt.TextElideMode.ElideMiddle
        text = self.fontMetrics().elidedText(str(condition), elision, LONGEST_CONDITION)
        remove = partial(self._study.remove_condition, condition)
        return button(text.replace("&", "&&"), remove, "chip", "close", "Remove this filter")
