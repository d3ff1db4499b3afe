"""A private copy of the open project, from which a lost or damaged file is put back."""

import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from vesselgui.project.storage import database
from vesselgui.project.storage.entries import EntrySource

Value = TypeVar("Value")
RETRY_SECONDS = 30
SPARE_BYTES = 50_000_000  # left free for the project file, which may be on the same disk


class Mirror:
    """An anonymous database in the temporary folder, which SQLite deletes when the program ends.

    Saving never needs it. If anything goes wrong with it, it is dropped and made again later.
    """

    def __init__(self) -> None:
        self._db: Connection | None = None
        self._turn = threading.RLock()
        self._next_try = 0.0

    @property
    def is_filled(self) -> bool:
        return self._db is not None

    def fill(self, path: Path) -> None:
        if self._db or time.monotonic() < self._next_try:
            return
        self._next_try = time.monotonic() + RETRY_SECONDS
        with suppress(sqlite3.Error, OSError):
            if shutil.disk_usage(tempfile.gettempdir()).free > path.stat().st_size + SPARE_BYTES:
                mirror = database.connect("")
                with closing(database.connect(path)) as db:
                    db.backup(mirror)
                self._db, self._next_try = mirror, 0

    def apply(self, changes: database.Changes, stamp: str) -> None:
        with self._turn:
            try:
                if self._db:
                    database.apply(self._db, changes, stamp)
            except (OSError, *database.GARBLED):
                self.give_way()

    def read(self, query: Callable[[EntrySource], Value], otherwise: Callable[[], Value]) -> Value:
        with self._turn, suppress(*database.GARBLED):
            if self._db:
                return query(database.source_of(self._db))
        return otherwise()

    def copy_to(self, path: Path) -> None:
        with self._turn, database.building(path) as db:
            assert self._db
            self._db.backup(db)

    def give_way(self) -> None:
        """A disk is full, and the room that the mirror takes may be what saving needs."""
        self.drop()
        self._next_try = time.monotonic() + RETRY_SECONDS

    def drop(self) -> None:
        with self._turn:
            if self._db:
                self._db.close()
            self._db = None
