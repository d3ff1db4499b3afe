"""All the state of one open project."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.jobs.prefetcher import Prefetcher
from vesselgui.gui.state.adjudicating import Adjudicating
from vesselgui.gui.state.comparison import Comparing
from vesselgui.gui.state.doubts import DoubtTour
from vesselgui.gui.state.editing import Editing
from vesselgui.gui.state.inspection import Inspection
from vesselgui.gui.state.measuring import Measuring
from vesselgui.gui.state.messages import Messages
from vesselgui.gui.state.review import Review
from vesselgui.gui.state.saving import Saving
from vesselgui.gui.state.selection import Selection
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.threshold import Threshold
from vesselgui.gui.state.thumbnails import Thumbnails
from vesselgui.gui.state.tuning import TuningState
from vesselgui.gui.state.vessel_tour import VesselTour
from vesselgui.gui.state.viewer import Viewer
from vesselgui.project.project import Project

EDITOR = "photographs"  # the view that a project opens in


class ProjectState(QObject):
    """Each part observes only those that are made before it."""

    view_changed = Signal()
    closing = Signal()  # whatever has a thread stops it now

    def __init__(self, project: Project, prefetcher: Prefetcher, messages: Messages) -> None:
        super().__init__()
        self.project, self.messages = project, messages
        self.view = EDITOR
        session = self.session = Session(project, prefetcher, messages)
        session.setParent(self)
        self.saving = Saving(session)
        self.selection = Selection(session)
        self.thumbnails = Thumbnails(session)
        viewer = self.viewer = Viewer(session)
        self.threshold = Threshold(session, viewer)
        self.comparing = Comparing(session, viewer)
        measuring = self.measuring = Measuring(session, viewer)
        self.inspection = Inspection(session, measuring)
        self.editing = Editing(session, viewer, measuring, self.inspection)
        session.moved.connect(self._show_editors_hint)
        self.doubt_tour = DoubtTour(session, viewer, self.editing)
        self.vessel_tour = VesselTour(session, viewer, measuring, self.editing)
        self.review = Review(session, self.selection, self.threshold, measuring)
        self.adjudicating = Adjudicating(session, viewer, self.selection, self.review)
        self.tuning = TuningState(session, self.review)

    def start(self, opened: Path) -> None:
        """Go to the photograph that was opened, or else to where the reader left off."""
        project, wishes = self.project, []
        if opened.is_relative_to(project.folder):
            wishes.append(opened.relative_to(project.folder).as_posix())
        if project.settings.view:
            wishes.append(project.settings.view.image)
        self.session.show(next((n for n in wishes if n in project.names), project.names[0]))

    def set_view(self, view: str) -> None:
        if view != self.view:
            self.settle()
            self.view = view
            self.messages.set_hint("")  # each view gives its own
            self._show_editors_hint()
            self.view_changed.emit()

    def _show_editors_hint(self) -> None:
        if self.view == EDITOR:
            self.editing.show_hint()

    def open_image(self, name: str) -> None:
        """From any view."""
        self.set_view(EDITOR)
        if name != self.session.name:
            self.session.show(name)
        self.viewer.focus_wanted.emit()

    def settle(self) -> None:
        """Hand the project all that the reader has done so far."""
        self.session.leaving.emit()
        self.review.complete_approvals()

    def close(self) -> None:
        """The caller has made sure that the work is saved, or given up."""
        self.closing.emit()
        for part in (self.tuning, self.review, self.measuring, self.comparing, self.viewer):
            part.close()
        self.thumbnails.close()
        self.selection.close()
        self.saving.close()
        self.session.close()
        self.project.store.close(discard=True)  # after one last attempt
        self.deleteLater()
