"""The view of one photograph: the list, the canvas and the side panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from vesselgui.gui.panels.editor_pane import EditorPane
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.panels.side import SidePanel
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import Actions, row
from vesselgui.gui.widgets.deferred import Deferred
from vesselgui.gui.widgets.plots import plot_library

LIST_WIDTH, SIDE_WIDTH = 224, 296  # in a wide font, they take what more they need


class SideColumn(Deferred):
    """It has its width before it is built, so that the canvas need not move."""

    def __init__(self, build: Callable[[], QWidget], width: int) -> None:
        super().__init__(build)
        self._width = width
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(max(self._width, super().minimumSizeHint().width()), 0)


class Workspace(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._session = state.session
        editor = EditorPane(state, actions)
        images = SideColumn(partial(ImageList, state), LIST_WIDTH)
        side = SideColumn(partial(SidePanel, state, actions), SIDE_WIDTH)
        self.setLayout(row(images, editor, side, spacing=0))
        # A click on anything but a text field gives the keys back to the canvas.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(editor)
        state.session.changed.connect(self._load_plots)
        state.editing.gesture_changed.connect(plot_library().postpone)
        state.viewer.mask_changed.connect(plot_library().postpone)
        state.viewer.view_changed.connect(plot_library().postpone)

    def _load_plots(self) -> None:
        if self._session.has_mask:
            plot_library().load_in_a_pause()
