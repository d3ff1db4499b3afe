"""Open, make and convert project files, and tell damage from a disk that is merely away."""

import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import cv2

from vesselgui.errors import DamagedProjectError, VesselError
from vesselgui.project.records import Settings
from vesselgui.project.storage import contents
from vesselgui.project.storage.entries import APPLICATION_ID, FORMAT, SCHEMA, Entries, EntrySource
from vesselgui.project.storage.older_formats import OlderEntries

Write = Callable[[Entries, str, Any], None]
Changes = dict[tuple[Write, str], Any]

# All that reading garbled bytes can raise. Older formats have no checksum to stop them earlier.
GARBLED = sqlite3.Error, ValueError, TypeError, LookupError, AttributeError, zlib.error, cv2.error
NOT_DAMAGE = "BUSY", "LOCKED", "CANTOPEN", "IOERR", "PERM", "READONLY", "FULL"


def connect(path: Path | str) -> Connection:
    # The default rollback journal stays: WAL is unsafe on network shares.
    return sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)


@contextmanager
def transaction(db: Connection, mode: str = "IMMEDIATE") -> Iterator[Connection]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield db


def format_of(db: Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def source_of(db: Connection) -> EntrySource:
    return Entries(db) if format_of(db) >= FORMAT else OlderEntries(db)


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *GARBLED) as error:
        name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        if isinstance(error, OSError) or name.startswith(NOT_DAMAGE):
            raise VesselError(f"{path.name} cannot be read at the moment ({error}).") from error
        cause = error if type(error).__module__ != "builtins" else "its contents are garbled"
        raise DamagedProjectError(path, cause) from error


@contextmanager
def reading(path: Path) -> Iterator[EntrySource]:
    """A file that this version cannot use is refused, and left as it is."""
    with reporting_damage(path):
        if not path.stat().st_size:  # connecting would also create a missing file
            raise DamagedProjectError(path, "it is empty")
        with closing(connect(path)) as db, transaction(db, "DEFERRED"):
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise DamagedProjectError(path, "or else it is not a VesselGUI project")
            if format_of(db) > FORMAT:
                raise VesselError(f"{path.name} is from a newer VesselGUI. Upgrade to open it.")
            yield source_of(db)


def apply(db: Connection, changes: Changes, stamp: str) -> None:
    db.execute("PRAGMA secure_delete = ON")  # or recovery could find old entries in freed pages
    with transaction(db):
        entries = Entries(db)
        for (write, key), value in changes.items():
            write(entries, key, value)
        entries.seal(stamp)


@contextmanager
def building(path: Path) -> Iterator[Connection]:
    """A new file that appears only when it is whole, so an empty one always means damage."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(connect(partial)) as db:
            db.execute("PRAGMA journal_mode = MEMORY")
            yield db
        if target.exists():
            shutil.copymode(target, partial)
        # A journal that another file left behind would be played back into this one.
        target.with_name(f"{target.name}-journal").unlink(missing_ok=True)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def creating(db: Connection, stamp: str) -> Iterator[Entries]:
    db.executescript(SCHEMA)
    db.execute("PRAGMA secure_delete = ON")
    with transaction(db):
        entries = Entries(db)
        yield entries
        entries.seal(stamp, afresh=True)


def create(path: Path, changes: Changes, stamp: str) -> None:
    with building(path) as db, creating(db, stamp) as entries:
        contents.write_settings(entries, "", Settings())
        for (write, key), value in changes.items():
            write(entries, key, value)


def upgrade(path: Path) -> bool:
    """Convert a file of an older format, and say whether it was one."""
    with closing(connect(path)) as old:
        if format_of(old) == FORMAT:
            return False
    with building(path) as db, closing(connect(path)) as old:
        older = OlderEntries(old)
        with creating(db, older.stamp()) as entries:
            for place in older.places():
                with reporting_damage(path):
                    found = older.entries_at(*place)
                for entry in found:
                    entries.put(entry)
    return True
