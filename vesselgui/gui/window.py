"""The main window: menus, notices, and either the welcome page or an open project."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, QTimer
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from vesselgui.errors import VesselError
from vesselgui.gui.commands import COMMANDS, MENUS, Command
from vesselgui.gui.dialogs import projects
from vesselgui.gui.dialogs.jobs import JobDialog, wait_for
from vesselgui.gui.panels.notices import Notices
from vesselgui.gui.panels.status import StatusBar
from vesselgui.gui.panels.welcome import Welcome
from vesselgui.gui.prefetcher import Prefetcher
from vesselgui.gui.session import Session
from vesselgui.gui.theme import icon
from vesselgui.gui.widgets import column, holding
from vesselgui.gui.workspace import Workspace
from vesselgui.project.project import Project


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("VesselGUI")
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() * 0.95).boundedTo(QSize(1600, 1000)))
        self.prefetcher = Prefetcher()
        self.workspace: Workspace | None = None
        self.commands: dict[str, QAction] = {}
        for title, commands in MENUS.items():
            menu = self.menuBar().addMenu(title)
            for command in commands:
                menu.addAction(self._action(command)) if command else menu.addSeparator()
        self.notices, self.status, self.welcome = Notices(), StatusBar(), Welcome(self)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.setCentralWidget(holding(column(self.notices, self.pages, spacing=0)))
        self.setStatusBar(self.status)
        self.prefetcher.device_known.connect(self.status.show_device)
        self._painted = False
        self._enable_commands()

    def open(self, path: Path, project_file: Path | None = None) -> None:
        """Open a folder, a photograph or a project file, in place of the one that is open."""
        if not self._close_project():
            return
        try:
            opening = partial(Project, path, project_file or projects.remembered_file(path))
            project = wait_for(self, "Opening", opening, Project.close)
            try:
                session = Session(project, self.prefetcher)
            except VesselError:
                project.store.close(discard=True)
                raise
        except VesselError as error:
            self.notices.show_notice("refusal", str(error))
            return
        self.workspace = Workspace(self, session)
        # Building the page and laying it out each take most of a tenth of a second.
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        self.pages.setCurrentIndex(self.pages.addWidget(self.workspace))
        self.setWindowTitle(f"{project.scope.name} – {project.store.path.stem} – VesselGUI")
        session.changed.connect(self._enable_commands)
        session.shown.connect(self._enable_commands)
        self.workspace.start(path.absolute())
        self._enable_commands()
        projects.remember_opened(path, project_file)

    def _action(self, command: Command) -> QAction:
        action = self.commands[command.name] = QAction(
            command.label, self, checkable=command.checkable
        )
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        # Holding a key must not approve a whole folder.
        action.setAutoRepeat(command.name not in ("approve", "flag", "exclude", "Artery", "Vein"))
        if command.icon:
            action.setIcon(icon(command.icon))
        if command.keys:
            native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{command.label} ({native})")
        action.triggered.connect(lambda: command.run(self))
        return action

    def _enable_commands(self) -> None:
        session = self.workspace.session if self.workspace else None
        met = {
            "nothing": True,
            "project": bool(session),
            "writable": bool(session and session.can_write),
            "editable": bool(session and session.can_edit),
            "sighted": bool(session and not session.project.settings.blind),
        }
        for command in COMMANDS:
            self.commands[command.name].setEnabled(met[command.needs])
        self.commands["lock"].setChecked(bool(session and session.project.settings.locked))

    def _close_project(self) -> bool:
        if self.workspace:
            if not self.workspace.finish():
                return False
            self.pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
            self.workspace = None
        self.notices.clear()
        self.status.clear()
        self.setWindowTitle("VesselGUI")
        self._enable_commands()
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self.prefetcher, self.prefetcher.warm_up)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(
            Path(next(url for url in event.mimeData().urls() if url.isLocalFile()).toLocalFile())
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if all(job.is_over for job in self.findChildren(JobDialog)) and self._close_project():
            self.hide()
            self.prefetcher.stop()
        else:
            event.ignore()
