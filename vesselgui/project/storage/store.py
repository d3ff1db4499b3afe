"""Get every change onto disk at once, from one thread, whatever happens to the disk."""

from __future__ import annotations

import atexit
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock, Timeout

from vesselgui.errors import DamagedProjectError, VesselError
from vesselgui.io.identity import FileStamp
from vesselgui.project.storage import database
from vesselgui.project.storage.database import Changes, Write
from vesselgui.project.storage.entries import EntrySource
from vesselgui.project.storage.mirror import Mirror
from vesselgui.project.storage.recovery import rescue

Value = TypeVar("Value")
Finding = Literal["intact", "removed", "replaced", "damaged"]

RETRY_SECONDS = 1.0
CHECKED_ON_CLOSING = 64_000_000  # bytes; a larger file is checked only when its date changes


class Store:
    """Changes wait in memory until they are written, and are tried again while that fails.

    The file is opened for each transaction, so a share that comes back just works. Each
    transaction stamps the file. If the stamp is not ours, or something else has written to the
    file and it no longer passes its checks, it is put back from the mirror.
    """

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path = path
        self.refusal = "The project was opened read-only." if read_only else ""
        self.problem = ""  # why changes are not on disk
        self.notices: list[str] = []
        self.on_status: Callable[[], None] = lambda: None  # called from the writing thread
        self._pending: Changes = {}
        self._changed = threading.Condition()
        self._attempts = 0
        self._closing = self._has_written = False
        self._lock: FileLock | None = None
        self._mirror = Mirror()
        self._disk_turn = threading.Lock()
        self._checked: tuple[FileStamp, Finding] | None = None
        self._thread = threading.Thread(target=self._run, name="project writer", daemon=True)
        if not read_only:
            self._try_to_lock()
        self.exists = path.exists()
        try:
            self._stamps = {self.read(lambda source: source.stamp())} if self.exists else set()
        except VesselError:
            self._unlock()
            raise
        if not self.refusal:
            self._thread.start()
            atexit.register(self.close)

    @property
    def is_saved(self) -> bool:
        return not self._pending

    def put(self, changes: Changes) -> None:
        """Queue changes for one transaction. A later value for a key replaces a waiting one."""
        if self.refusal:
            raise VesselError(self.refusal)
        with self._changed:
            self._pending |= changes
            self._changed.notify_all()

    def waiting(self, write: Write) -> dict[str, Any]:
        with self._changed:
            return {key: value for (kind, key), value in self._pending.items() if kind is write}

    def read(self, query: Callable[[EntrySource], Value]) -> Value:
        """Run a query on what has been written. Look at `waiting` first."""

        def from_the_file() -> Value:
            with database.reading(self.path) as source:
                return query(source)

        return self._mirror.read(query, otherwise=from_the_file)

    def flush(self) -> None:
        """Wait until every change is on disk, or raise with the reason why it is not."""
        with self._changed:
            enough = self._attempts + 2  # one attempt may have begun before the last change
            while self._pending and self._thread.is_alive():
                if self.problem and self._attempts >= enough:
                    break
                self._changed.notify_all()
                self._changed.wait(RETRY_SECONDS)
            if self._pending:
                raise VesselError(self.problem)

    def move(self, path: Path, changes: Changes) -> None:
        """Go on in a new file, which gets all that the old one held and all that is waiting."""
        if path.exists():
            raise VesselError(f"{path.name} exists already. Choose a new name.")
        with self._disk_turn:
            lock = None
            try:
                lock = self._acquire(path)
                self._copy_to(path, changes)
            except (OSError, sqlite3.Error) as error:
                if lock:
                    lock.release()
                raise VesselError(
                    f"{path.parent} cannot be written to ({error}). Choose another folder."
                ) from error
            self._unlock()
            self.path, self._lock, self._checked = path, lock, None
            self.problem, self.exists = "", True
            self.put(changes)

    def close(self, discard: bool = False) -> None:
        if not discard:
            self.flush()
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join()
        self._mirror.drop()
        self._unlock()
        self.refusal = "The project is closed."
        atexit.unregister(self.close)

    @staticmethod
    def _acquire(path: Path) -> FileLock:
        path.parent.stat()  # FileLock would create a folder that has gone
        lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0, thread_local=False)
        lock.acquire()
        return lock

    def _try_to_lock(self) -> None:
        try:
            self._lock = self._acquire(self.path)
        except Timeout:
            self.refusal = (
                f"{self.path.name} is open in another window or program, so it is read-only here."
            )
        except OSError as error:
            self.problem = self._cannot_write(error)

    def _unlock(self) -> None:
        if self._lock:
            self._lock.release()

    def _cannot_write(self, error: Exception) -> str:
        cause = getattr(error, "strerror", None) or error
        return f"{self.path.name} cannot be written in {self.path.parent} ({cause})."

    def _run(self) -> None:
        while True:
            before = self.problem, len(self.notices)
            with self._disk_turn:
                with self._changed:
                    is_last, batch = self._closing, dict(self._pending)
                problem = self._attempt(batch, is_last)
                with self._changed:
                    if not problem:
                        self._pending = {
                            k: v for k, v in self._pending.items() if batch.get(k) is not v
                        }
                    self.problem = problem
                    self._attempts += 1
                    self._changed.notify_all()
            if batch or before != (problem, len(self.notices)):
                self.on_status()
            with self._changed:
                if is_last:
                    return
                if not self._closing and (problem or not self._pending):
                    self._changed.wait(RETRY_SECONDS)

    def _attempt(self, batch: Changes, is_last: bool) -> str:
        """Return why the file cannot be written, if it cannot."""
        try:
            if is_last and self._has_written and FileStamp.of(self.path).size < CHECKED_ON_CLOSING:
                self._checked = None
            finding = self._inspect()
            if finding == "intact":
                self._mirror.fill(self.path)
            if not (batch or self._has_written or finding == "damaged"):
                return "" if self._lock else self.problem
            self._lock = self._lock or self._acquire(self.path)
            if finding != "intact":
                self._put_back(finding, batch)
            if batch:
                self._write(batch)
        except VesselError as error:
            return str(error)
        except Exception as error:  # whatever it is, the changes must stay and be tried again
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_FULL":
                self._mirror.give_way()
            elif isinstance(error, database.GARBLED) and not name.startswith("SQLITE_READONLY"):
                self._checked = None
            return self._cannot_write(error)
        return ""

    def _inspect(self) -> Finding:
        """The whole file is read only if something else has touched it."""
        self.path.parent.stat()
        if not self.path.exists():
            return "removed"
        seen = FileStamp.of(self.path)
        known = self._checked[1] if self._checked and self._checked[0] == seen else None
        try:
            with database.reading(self.path) as source:
                if source.stamp() not in self._stamps:
                    return "replaced"
                if not known:
                    source.verify()
            finding = known or "intact"
        except DamagedProjectError:
            finding = "damaged"
        self._checked = seen, finding
        return finding

    def _write(self, batch: Changes) -> None:
        if database.upgrade(self.path):
            self._mirror.drop()
        self._mirror.fill(self.path)
        stamp = secrets.token_hex(8)
        self._stamps.add(stamp)  # a commit can fail after it has reached the disk
        with closing(database.connect(self.path)) as db:
            database.apply(db, batch, stamp)
        self._stamps, self._has_written = {stamp}, True
        self._checked = FileStamp.of(self.path), "intact"
        self._mirror.apply(batch, stamp)

    def _put_back(self, finding: Finding, batch: Changes) -> None:
        name = self.path.name
        if self.exists and not self._mirror.is_filled:
            raise VesselError(
                f"{name} has been {finding}, and there is no copy to put back. Keep the project "
                "elsewhere to save all that can be read."
            )
        notice = f"Another program removed {name}. Your work has been put back."
        if finding != "removed":
            label = f"replaced {time.strftime('%Y-%m-%d %H%M%S')} {secrets.token_hex(2)}"
            aside = self.path.rename(self.path.with_stem(f"{self.path.stem} ({label})"))
            notice = (
                f"Another program, such as a sync client, or a failing disk {finding} {name}. Your "
                f"work has been put back, and the other version is kept as {aside.name}."
            )
        if self.exists or finding != "removed":
            self.notices.append(notice)
        self._copy_to(self.path, batch)
        self.exists = self._has_written = True
        self._checked = FileStamp.of(self.path), "intact"

    def _copy_to(self, path: Path, changes: Changes) -> None:
        if self._mirror.is_filled:
            self._mirror.copy_to(path)
            return
        stamp = secrets.token_hex(8)
        self._stamps.add(stamp)
        with self._changed:
            unsaved = self._pending | changes
        if not self.exists:
            database.create(path, unsaved, stamp)
        elif self._is_intact():
            with database.building(path) as new, closing(database.connect(self.path)) as old:
                old.backup(new)
        else:
            self.notices.append(rescue(self.path, path, unsaved, stamp).summary)

    def _is_intact(self) -> bool:
        with suppress(OSError, VesselError):
            return self._inspect() == "intact"
        return False
