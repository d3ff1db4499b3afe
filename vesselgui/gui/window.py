"""The main window: menus, notices, and either the welcome page or a view of the open project."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QToolButton, QWidget

from vesselgui.gui.actions import CommandActions
from vesselgui.gui.commands import MENUS
from vesselgui.gui.dialogs import projects
from vesselgui.gui.panels.notices import Notices
from vesselgui.gui.panels.status import StatusBar
from vesselgui.gui.panels.welcome import Welcome
from vesselgui.gui.state.app_state import AppState
from vesselgui.gui.views import VIEWS
from vesselgui.gui.widgets.builders import column, holding, row
from vesselgui.gui.widgets.deferred import Deferred


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() * 0.95).boundedTo(QSize(1600, 1000)))
        self.app = AppState()
        self.commands = CommandActions(self, self.app).by_name
        for title, commands in MENUS.items():
            menu = self.menuBar().addMenu(title)
            for command in commands:
                if command:
                    menu.addAction(self.commands[command.name])
                else:
                    menu.addSeparator()
        self._view_tabs = holding(row(*map(self._view_tab, VIEWS), spacing=2))
        self.menuBar().setCornerWidget(self._view_tabs)
        self._pages: dict[str, QWidget] = {}  # by view
        self._stack = QStackedWidget()
        notices = Notices(self.app.messages, self.commands)
        self.setCentralWidget(holding(column(notices, self._stack, spacing=0)))
        self.setStatusBar(StatusBar(self.app))
        self._painted = False
        self.app.project_changed.connect(self._follow_project)
        self._follow_project()

    def open(self, path: Path, project_file: Path | None = None) -> None:
        """Open a folder, a photograph or a project file, in place of the one that is open."""
        projects.open_path(self, self.app, path, project_file)

    def _view_tab(self, view: str) -> QToolButton:
        tab = QToolButton()
        tab.setProperty("look", "view")
        tab.setDefaultAction(self.commands[f"view {view}"])
        return tab

    def _follow_project(self) -> None:
        self._view_tabs.setVisible(bool(self.app.current))
        for page in self._pages.values():
            self._stack.removeWidget(page)
            page.deleteLater()
        if state := self.app.current:
            self._pages = {}
            names = state.project.scope.name, state.project.store.path.stem, "VesselGUI"
            self.setWindowTitle(" – ".join(names))
            state.view_changed.connect(self._show_view)
            self._show_view()
        else:
            self._pages = {"": Deferred(partial(Welcome, self.commands))}
            self._stack.addWidget(self._pages[""])
            self.setWindowTitle("VesselGUI")

    def _show_view(self) -> None:
        state = self.app.current
        assert state
        if state.view not in self._pages:
            self._pages[state.view] = VIEWS[state.view].build(state, self.commands)
            self._stack.addWidget(self._pages[state.view])
        self._stack.setCurrentWidget(self._pages[state.view])
        self._pages[state.view].setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self.app.prefetcher, self.app.prefetcher.start_models)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = next(url for url in event.mimeData().urls() if url.isLocalFile())
        self.open(Path(dropped.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if projects.close_project(self, self.app):
            self.hide()
            self.app.prefetcher.stop()
        else:
            event.ignore()
