"""The pages that the window can show of a project. A new one is a widget and one line here.

A page is built when it is first shown. It observes the `ProjectState`, stops its threads on
`state.closing`, and hands an image to the editor with `state.open_image(name)`.
"""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from vesselgui.gui.adjudication_view import adjudication_page
from vesselgui.gui.follow_up_view import FollowUpView
from vesselgui.gui.state.agreement import ADJUDICATION
from vesselgui.gui.state.follow_up import FOLLOW_UP
from vesselgui.gui.state.project_state import EDITOR, ProjectState
from vesselgui.gui.state.study_rows import STUDY
from vesselgui.gui.study_view import StudyView
from vesselgui.gui.widgets.builders import Actions
from vesselgui.gui.workspace import Workspace


class ViewEntry(NamedTuple):
    label: str
    key: str
    build: Callable[[ProjectState, Actions], QWidget]


VIEWS = {
    EDITOR: ViewEntry("Photographs", "Ctrl+1", Workspace),
    STUDY: ViewEntry("Study", "Ctrl+2", StudyView),
    ADJUDICATION: ViewEntry("Adjudication", "Ctrl+3", adjudication_page),
    FOLLOW_UP: ViewEntry("Follow-up", "Ctrl+4", FollowUpView),
}
