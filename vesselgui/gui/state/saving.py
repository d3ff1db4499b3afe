"""Whether the reader's work is on disk, and what to say when it is not."""

from typing import Literal

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.state.session import Session

SaveStatus = Literal["read-only", "not saved", "saving", "saved", "unchanged"]
NAMES_LISTED = 3


class Saving(QObject):
    changed = Signal()
    _reported = Signal()  # from the thread that writes

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._messages = session, session.messages
        self._store = session.project.store
        self._told_replaced: set[str] = set()
        self._told_problem = ""
        self._store.on_status = self._reported.emit
        self._reported.connect(self._refresh)
        session.changed.connect(self._refresh)
        session.edited.connect(self._show_status)
        if self._store.refusal:
            self._messages.notify("read-only", self._store.refusal, "new project")
        if session.project.left_out:
            self._messages.notify("left out", " ".join(session.project.left_out))

    @property
    def status(self) -> SaveStatus:
        store = self._store
        if store.refusal:
            return "read-only"
        if store.problem:
            return "not saved"
        if not store.is_saved or self._session.being_approved:
            return "saving"
        return "saved" if store.exists else "unchanged"

    def close(self) -> None:
        self._store.on_status = lambda: None
        self._reported.disconnect(self._refresh)

    def _refresh(self) -> None:
        self._show_status()
        self._tell_of_replaced_photographs()

    def _show_status(self) -> None:
        store = self._store
        self.changed.emit()
        if store.problem != self._told_problem:
            self._told_problem = store.problem
            if store.problem:
                comfort = "Your edits stay in memory, and are saved as soon as they can be."
                self._messages.notify("disk", f"{store.problem} {comfort}", "keep elsewhere")
            else:
                self._messages.dismiss("disk")
        while store.notices:
            self._messages.notify("project file", store.notices.pop(0))

    def _tell_of_replaced_photographs(self) -> None:
        names = sorted(set(self._session.project.replaced()) - self._told_replaced)
        if not names:
            return
        self._told_replaced.update(names)
        listed = ", ".join(names[:NAMES_LISTED])
        if len(names) > NAMES_LISTED:
            listed += f" and {len(names) - NAMES_LISTED} more"
        self._messages.notify(
            "changed photograph",
            f"Replaced by another photograph: {listed}. The earlier work is kept but not "
            "applied, and comes back if the old photograph does.",
        )
