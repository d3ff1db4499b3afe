"""Two visits of one eye, side by side or flickering, with the change in each vessel's width."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QStackedLayout, QWidget

from vesselgui.gui.canvas.image_view import ZOOM_PER_NOTCH
from vesselgui.gui.canvas.visit_pane import VisitPane
from vesselgui.gui.panels.visit_change import ChangePanel
from vesselgui.gui.state.follow_up import FollowUp
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import (
    Actions,
    Picker,
    button,
    column,
    holding,
    label,
    row,
    yielding,
)
from vesselgui.gui.widgets.invitation import invitation
from vesselgui.project.records import ImageRecord

LIST_WIDTH = 176
NO_VISITS = (
    "Follow-up compares two visits of one eye. Give the photographs their patient and visit, and "
    "each later visit is listed here."
)


class FollowUpView(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self.follow_up = follow_up = FollowUp(state)
        self._names: list[tuple[str, str]] = []
        self.visits = QListWidget()
        self.visits.setObjectName("photographs")
        self.visits.setAccessibleName("Later visits")
        self.visits.setFixedWidth(LIST_WIDTH)
        self.visits.setStyleSheet("QListView::item { padding: 5px 8px; }")
        self.visits.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.visits.currentRowChanged.connect(lambda number: follow_up.show(self._names[number][0]))
        self.earlier = Picker(lambda name: follow_up.show(follow_up.later, name), "Earlier visit")
        self.titles = label("Earlier", "name"), label("Later", "name")
        self.later = yielding(label())
        self.panes = VisitPane(follow_up, is_later=False), VisitPane(follow_up, is_later=True)
        self.panel = ChangePanel(follow_up)

        first = row(self.titles[0], self.earlier, self._editor_link(is_later=False), margin=6)
        first.setStretch(1, 1)
        second = row(self.titles[1], self.later, self._editor_link(is_later=True), margin=6)
        heads, panes = row(holding(first), holding(second)), row(*self.panes, spacing=2)
        for place in (0, 1):
            heads.setStretch(place, 1)
        stage = column(heads, panes, spacing=0)
        stage.setStretch(1, 1)
        visits = column(row(label("LATER VISITS", "heading"), margin=10), self.visits, spacing=0)
        whole = row(visits, stage, self.panel, spacing=0)
        whole.setStretch(1, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(holding(whole))
        self._pages.addWidget(invitation(NO_VISITS, [actions["table"], actions["pattern"]]))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.visits)
        self._add_keys()
        follow_up.changed.connect(self._refresh)
        self._refresh()

    def _editor_link(self, is_later: bool) -> QWidget:
        def open_it() -> None:
            pair = self.follow_up.pair
            if is_later or pair:
                name = pair.earlier.name if pair and not is_later else self.follow_up.later
                self.follow_up.open_in_editor(name)

        return button("Open", open_it, "link", tip="Correct this photograph in the editor")

    def _add_keys(self) -> None:
        follow_up = self.follow_up
        keys: dict[str, Callable[[], None]] = {
            "Space": follow_up.flicker,
            "S": partial(follow_up.set_overlaid, False),
            "O": follow_up.toggle_colours,
            "N": follow_up.next_change,
            "C": follow_up.carry_marks,
            "Return": lambda: follow_up.open_in_editor(follow_up.later),
            "0": follow_up.fit,
            "+": partial(follow_up.zoom_by, ZOOM_PER_NOTCH),
            "=": partial(follow_up.zoom_by, ZOOM_PER_NOTCH),
            "-": partial(follow_up.zoom_by, 1 / ZOOM_PER_NOTCH),
            "Right": partial(follow_up.step, 1),
            "Left": partial(follow_up.step, -1),
        }
        for key, run in keys.items():
            QShortcut(QKeySequence(key), self, run)

    def _refresh(self) -> None:
        follow_up, record = self.follow_up, self.follow_up.project.record
        self._pages.setCurrentIndex(0 if follow_up.later else 1)
        if not follow_up.later:
            return
        names = [(name, _entry(record(name))) for name in follow_up.earlier_of]
        with QSignalBlocker(self.visits):
            if names != self._names:
                self._names = names
                self.visits.clear()
                self.visits.addItems([text for _, text in names])
            self.visits.setCurrentRow(list(follow_up.earlier_of).index(follow_up.later))
        choices = {name: _heading(record(name)) for name in follow_up.earlier_of[follow_up.later]}
        self.earlier.show_choices(choices, follow_up.pair and follow_up.pair.earlier.name)
        self.later.setText(_heading(record(follow_up.later)))
        self.panes[0].setHidden(follow_up.is_overlaid)
        for is_later, title in enumerate(self.titles):
            title.setEnabled(not follow_up.is_overlaid or is_later == follow_up.shows_later)


def _entry(record: ImageRecord) -> str:
    return " · ".join(filter(None, [record.patient, record.eye, record.visit]))


def _heading(record: ImageRecord) -> str:
    return f"{record.visit} · {record.path}"
