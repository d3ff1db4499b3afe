"""The state that outlives a project."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.jobs.prefetcher import Prefetcher
from vesselgui.gui.state.messages import Messages
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.project.project import Project


class AppState(QObject):
    project_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.messages = Messages()
        self.prefetcher = Prefetcher()
        self.current: ProjectState | None = None

    def take_project(self, project: Project, opened: Path) -> None:
        self.current = ProjectState(project, self.prefetcher, self.messages)
        self.current.start(opened)
        self.project_changed.emit()

    def close_project(self) -> None:
        if closed := self.current:
            self.current = None
            closed.close()
            self.project_changed.emit()
        self.messages.clear()
