"""The tabs beside the canvas. A tab is a line in `viewer.TABS` and one in `PAGES`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from vesselgui.gui.panels.adjudicate import AdjudicatePanel
from vesselgui.gui.panels.display import DisplayPanel
from vesselgui.gui.panels.landmarks import LandmarksPanel
from vesselgui.gui.panels.measurements import EquivalentsPanel, NumbersPanel
from vesselgui.gui.panels.model import ModelPanel
from vesselgui.gui.panels.quality import QualityPanel
from vesselgui.gui.panels.review import ApproveButton, ReviewPanel
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.panels.vessel import VesselList, VesselPanel
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.viewer import ADJUDICATE
from vesselgui.gui.widgets.builders import Actions, column, holding, row, rule, tool_button
from vesselgui.gui.widgets.choices import Choices
from vesselgui.gui.widgets.deferred import Deferred
from vesselgui.gui.widgets.side_page import SidePage


def review_page(state: ProjectState, actions: Actions) -> QWidget:
    return SidePage(
        Deferred(partial(ThresholdPanel, state)),
        rule(),
        Deferred(partial(DisplayPanel, state.viewer, "review")),
        rule(),
        Deferred(partial(ReviewPanel, state, actions)),
        rule(),
        Deferred(partial(QualityPanel, state, actions)),
        rule(),
        Deferred(partial(ModelPanel, state, actions)),
    )


def measure_page(state: ProjectState, actions: Actions) -> QWidget:
    details = {
        "Vessels used": Deferred(partial(VesselList, state)),
        "Landmarks": Deferred(partial(LandmarksPanel, state, actions)),
        "More": Deferred(partial(NumbersPanel, state)),
    }

    def show_details(chosen: str) -> None:
        for title, widget in details.items():
            widget.setVisible(title == chosen)

    page = SidePage(
        Deferred(partial(DisplayPanel, state.viewer, "measure")),
        rule(),
        Deferred(partial(EquivalentsPanel, state, actions)),
        Choices({title: title for title in details}, show_details, "tab"),
        *details.values(),
    )
    show_details("Vessels used")
    outputs = [tool_button(actions[name]) for name in ("measure", "report")]
    finish = row(ApproveButton(state, actions), *outputs)
    finish.setStretch(0, 1)
    foot = column(Deferred(partial(VesselPanel, state)), finish, spacing=7, margin=10)
    whole = column(page, rule(), foot, spacing=0)
    whole.setStretch(0, 1)
    return holding(whole)


def adjudicate_page(state: ProjectState, actions: Actions) -> QWidget:
    return SidePage(
        Deferred(partial(AdjudicatePanel, state, actions)),
        rule(),
        Deferred(partial(ReviewPanel, state, actions)),
    )


PAGES: dict[str, Callable[[ProjectState, Actions], QWidget]] = {
    ADJUDICATE: adjudicate_page,
    "review": review_page,
    "measure": measure_page,
}


class SidePanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._viewer = state.viewer
        self.tabs = Choices(state.viewer.tabs, state.viewer.set_tab, "tab")
        self.pages = {
            tab: Deferred(partial(PAGES[tab], state, actions)) for tab in state.viewer.tabs
        }
        self.setLayout(column(self.tabs, *self.pages.values(), spacing=0))
        state.viewer.display_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.tabs.show_chosen(self._viewer.tab)
        for tab, page in self.pages.items():
            if tab != self._viewer.tab:
                page.hide()
        self.pages[self._viewer.tab].show()
