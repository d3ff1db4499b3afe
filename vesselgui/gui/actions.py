"""A QAction for each command, enabled and ticked as the state calls for."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.commands import COMMANDS, NEEDS, Command
from vesselgui.gui.state.app_state import AppState
from vesselgui.gui.widgets.theme import icon


class CommandActions(QObject):
    def __init__(self, window: QWidget, app: AppState) -> None:
        super().__init__(window)
        self._window, self._app = window, app
        self.by_name = {command.name: self._action(command) for command in COMMANDS}
        app.project_changed.connect(self._follow_project)
        self._refresh()

    def _action(self, command: Command) -> QAction:
        action = QAction(command.label, self._window, checkable=bool(command.checked))
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setAutoRepeat(command.repeats)
        if command.icon:
            action.setIcon(icon(command.icon))
        if command.keys:
            native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{command.label} ({native})")
        action.triggered.connect(partial(self._run, command))
        return action

    def _run(self, command: Command, checked: bool = False) -> None:
        try:
            command.run(self._window, self._app)
        except VesselError as error:
            self._app.messages.notify("refusal", str(error))
        finally:
            if command.checked:  # Qt has toggled the tick, whatever came of the command
                self._refresh()

    def _follow_project(self) -> None:
        if state := self._app.current:
            session = state.session
            signals = session.shown, session.changed, state.editing.tool_changed, state.view_changed
            for signal in signals:
                signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state = self._app.current
        met = {need for need, condition in NEEDS.items() if state and condition(state)}
        for command in COMMANDS:
            action = self.by_name[command.name]
            action.setEnabled(met.issuperset(command.needs.split()))
            if command.checked:
                action.setChecked(bool(state and command.checked(state)))
