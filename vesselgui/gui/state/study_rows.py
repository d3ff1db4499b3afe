"""Fill the study's table in the background, and keep it in step with the project."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.gui.jobs.prefetcher import describe_failure
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.project_state import EDITOR, ProjectState
from vesselgui.io.identity import FileStamp, lasting_stamps
from vesselgui.project.project import Project
from vesselgui.workflows.study.rows import StudyRow, StudyRows, folder_doubts
from vesselgui.workflows.study.table import StudyTable

STUDY = "study"
GATHER_MS = 400  # new rows are shown in batches, and more seldom in a large study
QUEUED = 2  # so that the thread need not wait for the window between two photographs


class StudyFilling(QObject):
    """It goes on while the reader corrects an eye, but leaves that eye until they are back."""

    changed = Signal()  # the table's cells
    progressed = Signal()

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state, self._project = state, state.project
        self.table: StudyTable | None = None  # until the kept rows have been read
        self.is_cancelled = False
        self.problem = ""
        self._source = StudyRows(self._project)
        self._stamps: dict[str, FileStamp] = {}  # empty while the files are being looked at
        self._doubts: dict[str, str] = {}
        self._corrected: list[int] = []  # rows that are measured first, and even after Cancel
        self._worker = Worker(self._on_done)
        interval = max(GATHER_MS, len(self._project.names) // 10)
        self._gather = QTimer(self, singleShot=True, interval=interval)
        self._gather.timeout.connect(self._publish)
        self._worker.want({("read", None): partial(_read_table, self._project, self._source)})
        state.session.changed.connect(self._follow_session)
        state.session.settings_changed.connect(self.follow_project)
        state.session.shown.connect(self._ask)
        state.view_changed.connect(self._follow_view)
        state.closing.connect(self._close)

    @property
    def waiting(self) -> int:
        return int(self.table.is_stale.sum()) if self.table else len(self._project.names)

    @property
    def is_checked(self) -> bool:
        """Whether the rows have been checked against the files on disk."""
        return bool(self._stamps)

    @property
    def is_complete(self) -> bool:
        return self.is_checked and not (self.waiting or self._gather.isActive())

    def set_cancelled(self, cancelled: bool) -> None:
        self.is_cancelled, self.problem, self._corrected = cancelled, "", []
        self._ask()
        self.progressed.emit()

    def follow_project(self) -> None:
        """Take up the changes of review, details and settings, and mark what needs measuring."""
        if not (table := self.table):
            return
        self._source = StudyRows(self._project)
        before, renewed = table.is_stale.copy(), _bring_up_to_date(table, self._source)
        newly_stale = np.flatnonzero(table.is_stale & ~before).tolist()
        self._corrected += [n for n in newly_stale if self._has_same_settings(n)]
        self._source.keep(renewed)
        if _show_reviews(table, self._project) or renewed or newly_stale:
            self._publish()
        self._ask()

    def _has_same_settings(self, number: int) -> bool:
        row = self.table.rows[number] if self.table else None
        return bool(row and row.version == self._source.version)

    def _follow_session(self) -> None:
        if self._state.view == STUDY and not self._state.session.is_lent:
            self.follow_project()

    def _follow_view(self) -> None:
        if self._state.view == STUDY and self.table:
            self._stamps = {}
            self.follow_project()
            self._publish()

    def _ask(self) -> None:
        table, session = self.table, self._state.session
        if not table:
            return
        if not self._stamps:
            self._worker.want({("stamps", None): partial(_stamps_of, self._project)})
            return
        self._corrected = [number for number in self._corrected if table.is_stale[number]]
        others = [] if self.is_cancelled else np.flatnonzero(table.is_stale)[: QUEUED + 1].tolist()
        in_hand = session.name if self._state.view == EDITOR else ""
        jobs: dict[Any, Any] = {}
        for number in [*self._corrected[: QUEUED + 1], *others]:
            name = table.names[number]
            if name != in_hand and not (session.is_lent or self.problem):
                given = name, self._stamps[name], self._doubts.get(name, "")
                jobs["row", number] = partial(self._source.measure, *given)
        self._worker.want(jobs)

    def _on_done(self, key: tuple[str, Any], answer: Any) -> None:
        if isinstance(answer, Exception):
            self.is_cancelled, self.problem = True, describe_failure(answer)
            self.table = self.table or StudyTable(self._project.names, [None] * self.waiting)
            self._publish()
        elif key[0] == "read":
            self.table = answer
            self.changed.emit()
        elif key[0] == "stamps":
            self._take_stamps(answer)
        else:
            self._take_row(key[1], answer)
        self._ask()
        self.progressed.emit()

    def _take_stamps(self, stamps: dict[str, FileStamp]) -> None:
        assert self.table
        self._stamps = stamps
        if self._mark_stale(
            [bool(r and r.stamp != stamps[r.record.path]) for r in self.table.rows]
        ):
            self.changed.emit()
        self._check_discs()

    def _take_row(self, number: int, measured: StudyRow) -> None:
        assert self.table
        is_same_file = self._stamps.get(measured.record.path) == measured.stamp
        if is_same_file and (row := self._source.brought_up_to_date(measured)):
            self.table.put(number, row)
            self._source.keep([row])
            self._check_discs()
            if self._corrected == [number] or not self.waiting:
                self._publish()
            elif not self._gather.isActive():
                self._gather.start()

    def _check_discs(self) -> None:
        """As `vesselgui measure` does once it has every row."""
        if self.table and not self.waiting:
            rows = [row for row in self.table.rows if row]
            self._doubts = doubts = folder_doubts(rows, self.table.columns)
            self._mark_stale([row.folder_doubt != doubts.get(row.record.path, "") for row in rows])

    def _mark_stale(self, is_stale: list[bool]) -> bool:
        assert self.table
        self.table.is_stale |= is_stale
        return any(is_stale)

    def _publish(self) -> None:
        self._gather.stop()
        if self.table and self._state.view == STUDY:
            self.table.rank()
            self.changed.emit()
            self.progressed.emit()

    def _close(self) -> None:
        self._gather.stop()
        self._worker.stop()


def _read_table(project: Project, source: StudyRows) -> StudyTable:
    table = StudyTable(project.names, source.kept())
    renewed = _bring_up_to_date(table, source)
    if _show_reviews(table, project) or renewed:
        source.keep(renewed)
        table.rank()
    return table


def _bring_up_to_date(table: StudyTable, source: StudyRows) -> list[StudyRow]:
    """Return the rows that could be renewed without measuring. The others are marked stale."""
    renewed = []
    for number in np.flatnonzero(~table.is_stale).tolist():
        old = table.rows[number]
        if not (old and (row := source.brought_up_to_date(old))):
            table.is_stale[number] = True
        elif row is not old:
            table.put(number, row)
            renewed.append(row)
    return renewed


def _show_reviews(table: StudyTable, project: Project) -> bool:
    """A row shows its state while it waits to be measured. Return whether any has changed."""
    stale = np.flatnonzero(table.is_stale)
    records = [project.record(table.names[number]) for number in stale.tolist()]
    states = [record.state for record in records]
    flags = ["yes" if record.flagged else "no" for record in records]
    before = table["state"][stale].tolist(), table["flagged"][stale].tolist()
    table["state"][stale], table["flagged"][stale] = states, flags
    return before != (states, flags)


def _stamps_of(project: Project) -> dict[str, FileStamp]:
    return lasting_stamps({name: project.photograph(name) for name in project.names})
