"""The canvas with the tools beside it, the image's name above and the legend below."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QToolBar, QWidget

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.panels.legend import Legend
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.toolbox import TOOLS
from vesselgui.gui.widgets.builders import (
    Actions,
    button,
    column,
    holding,
    label,
    reserve,
    row,
    slider,
    tool_button,
    yielding,
)

ROOM_FOR_ZOOM = 640  # in less, the legend needs the room


class ToolRail(QToolBar):
    """The tools of the open tab. A tool bar folds away what a short screen has no room for."""

    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__(orientation=Qt.Orientation.Vertical, iconSize=QSize(22, 22))
        self._state, self._actions = state, actions
        self._groups: list[list[str]] = []
        state.viewer.display_changed.connect(self._refresh)
        state.editing.tool_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        measuring = [name for name, entry in TOOLS.items() if entry.measures]
        correcting = [name for name in TOOLS if name not in [*measuring, "Pan"]]
        if self._state.viewer.tab == "measure":
            groups = [["Pan", *measuring], ["next vessel"]]
            if (in_hand := self._state.editing.entry.label) in correcting:
                groups.append([in_hand])
        else:
            groups = [["Pan", *correcting], ["doubt"]]
        if groups != self._groups:
            self._groups = groups
            self.clear()
            for group in groups:
                self.addActions([self._actions[name] for name in group])
                self.addSeparator()
            self.addAction(self._actions["keys"])


class EditorPane(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.canvas, self.legend = Canvas(state), Legend(state.viewer)
        self.title, self.remark = yielding(label(look="name")), yielding(label())
        self._zoom = reserve(label(look="quiet"), "4800%")
        self.tool_size = slider(1, 300, 1, "Tool size")
        self.tool_size.setFixedWidth(130)
        self._size_text = reserve(label(look="quiet"), "Size 300 px")
        self._sizing = holding(row(self.tool_size, self._size_text))
        self.locked = button("Approved · Backspace reopens", actions["reopen"].trigger, "badge")

        def buttons(*names: str) -> list[QWidget]:
            return [tool_button(actions[name]) for name in names]

        middle_of_head = self.title, self.locked, self._sizing
        head = row(
            *buttons("previous", "next"), *middle_of_head, *buttons("undo", "redo"), margin=4
        )
        self._zooming = holding(row(self._zoom, *buttons("zoom out", "zoom in")))
        foot = row(self.legend, self.remark, self._zooming, *buttons("fit"), margin=4)
        middle = column(head, self.canvas, foot, spacing=0)
        middle.setStretch(1, 1)
        self.setLayout(row(ToolRail(state, actions), middle, spacing=0))
        self.setFocusProxy(self.canvas)

        self.tool_size.valueChanged.connect(state.editing.set_size)
        state.editing.tool_changed.connect(self._show_size)
        state.viewer.view_changed.connect(self._show_zoom)
        for signal in (state.session.shown, state.session.changed, state.comparing.changed):
            signal.connect(self._show_image)
        self._show_size()
        self._show_image()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._zooming.setVisible(self.width() >= ROOM_FOR_ZOOM)

    def _show_size(self) -> None:
        tool = self._state.editing.tool
        self._sizing.setVisible(bool(tool and tool.size))
        if tool and tool.size:
            with QSignalBlocker(self.tool_size):
                self.tool_size.setRange(*tool.size_range)
                self.tool_size.setValue(round(tool.size))
            self._size_text.setText(f"Size {tool.size:.0f} {tool.size_unit}")

    def _show_zoom(self) -> None:
        self._zoom.setText(f"{self._state.viewer.view.zoom:.0%}")

    def _show_image(self) -> None:
        session, remark = self._state.session, self._state.comparing.text
        if session.image and session.problem:
            remark = session.problem
        elif session.image and not session.has_mask:
            remark = "Finding the vessels…"
        self.remark.setText(remark)
        self.title.setText(session.name)
        self.locked.setVisible(session.can_write and session.state_of(session.name) == "approved")
