"""Tell the reader whether their work is on disk, and what to do when it is not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs import projects
from vesselgui.gui.session import Session
from vesselgui.gui.widgets import tell

if TYPE_CHECKING:
    from vesselgui.gui.window import Window

ELSEWHERE, DISCARD, STAY = "Keep the project elsewhere…", "Discard the changes", "Stay"


class SaveStatus(QObject):
    def __init__(self, main: Window, session: Session) -> None:
        super().__init__(session)
        self._main, self._session, self._store = main, session, session.project.store
        self._told_replaced: set[str] = set()
        self._told_problem = ""
        session.save_status_changed.connect(self._refresh)
        session.edited.connect(self._show_status)
        session.changed.connect(self._refresh)
        if self._store.refusal:
            offer = "Start my own project…", lambda: projects.new_project(main)
            main.notices.show_notice("read-only", self._store.refusal, offer)

    def secure(self) -> bool:
        """Whether the project may close: its work is saved, or the reader has given it up."""
        while True:
            try:
                self._store.flush()
            except VesselError as error:
                text = f"{error}\n\nYour latest changes are not saved."
                choice = tell(self._main, "Unsaved work", text, choices=[ELSEWHERE, DISCARD, STAY])
                if choice != ELSEWHERE:
                    return choice == DISCARD
                self._move()
            else:
                return True

    def _move(self) -> None:
        projects.keep_elsewhere(self._main, self._session.project)

    def _show_status(self) -> None:
        store, status = self._store, self._main.status
        if store.refusal:
            status.show_saving("lock-outline", "Read-only")
        elif store.problem:
            status.show_saving("alert", "Not saved", "warning")
        elif not store.is_saved:
            status.show_saving("sync", "Saving…")
        else:
            status.show_saving("check", "All changes saved" if store.exists else "No changes yet")

    def _refresh(self) -> None:
        store, notices = self._store, self._main.notices
        if not self._main.workspace or self._main.workspace.session is not self._session:
            return
        self._show_status()
        if store.problem != self._told_problem:
            self._told_problem = store.problem
            text = (
                f"{store.problem} Your edits stay in memory, and are saved as soon as they can be."
            )
            notices.show_notice("disk", store.problem and text, (ELSEWHERE, self._move))
        while store.notices:
            notices.show_notice("replaced project", store.notices.pop(0))
        if names := sorted(set(self._session.project.replaced()) - self._told_replaced):
            self._told_replaced.update(names)
            listed = ", ".join(names[:3]) + (
                f" and {len(names) - 3} more" if len(names) > 3 else ""
            )
            notices.show_notice(
                "replaced photograph",
                f"Replaced by another photograph: {listed}. The earlier work is kept but not "
                "applied, and comes back if the old photograph does.",
            )
