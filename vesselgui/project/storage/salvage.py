"""Find the entries that can still be read in a damaged file. All work is on a scratch copy."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection

from vesselgui.project.storage import database
from vesselgui.project.storage.database import GARBLED
from vesselgui.project.storage.entries import COLUMNS, PAGE_SIZE, SCHEMA, Entry
from vesselgui.project.storage.older_formats import TABLES, OlderEntries

TABLE_LEAF = 13  # the first byte of a page that holds rows
SMALLEST_ROW = 30  # bytes
LONGEST_GAP = 50_000  # rows that cannot be read, after which the table has ended


def readable_entries(path: Path, beside: Path) -> Iterator[Entry]:
    with _scratch_copy(path, beside) as copy:
        yield from _older_entries(copy) if _is_older(copy) else _checked_entries(copy)


@contextmanager
def _scratch_copy(path: Path, beside: Path) -> Iterator[Path]:
    copy = beside.with_name(f".{beside.name}.damaged.partial")
    try:
        if os.access(path, os.R_OK):
            shutil.copyfile(path, copy)
        with copy.open("ab") as file:
            file.write(bytes(-file.tell() % PAGE_SIZE))
        yield copy
    finally:
        copy.unlink(missing_ok=True)


def _forgiving(copy: Path) -> Connection:
    db = database.connect(copy)
    db.execute("PRAGMA writable_schema = ON")  # also opens a file that is cut short
    return db


def _checked_entries(copy: Path) -> Iterator[Entry]:
    """Each page of rows is read as a table of its own, so a lost page costs only its own rows."""
    with closing(database.connect(":memory:")) as fresh:
        fresh.executescript(SCHEMA)
        fresh.execute("PRAGMA writable_schema = ON")
        for page in _pages_of_rows(copy):
            # The first page holds only the schema, so one that points at this page can stand in.
            fresh.execute("UPDATE sqlite_master SET rootpage = ? WHERE type = 'table'", [page])
            first_page = bytearray(fresh.serialize()[:PAGE_SIZE])
            first_page[28:32] = bytes(4)  # no page count: SQLite then goes by the file's length
            with copy.open("r+b") as file:
                file.write(first_page)
            yield from _rows_of_page(copy)


def _pages_of_rows(copy: Path) -> list[int]:
    with copy.open("rb") as file:
        pages = enumerate(iter(lambda: file.read(PAGE_SIZE), b""), 1)
        return [number for number, page in pages if number > 1 and page[0] == TABLE_LEAF]


def _rows_of_page(copy: Path) -> list[Entry]:
    found, query = [], f"SELECT {COLUMNS} FROM entries NOT INDEXED LIMIT 1 OFFSET ?"
    with closing(_forgiving(copy)) as db:
        for offset in range(PAGE_SIZE // SMALLEST_ROW):
            with suppress(*GARBLED, MemoryError):
                if not (row := db.execute(query, [offset]).fetchone()):
                    break
                found.append(Entry.checked(row))
    return found


def _is_older(copy: Path) -> bool:
    with suppress(*GARBLED), closing(_forgiving(copy)) as db:
        return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'images'").fetchone())
    return False


def _older_entries(copy: Path) -> Iterator[Entry]:
    with closing(database.connect("")) as clean:
        for table, columns in TABLES.items():
            names = columns.split(", ")
            clean.execute(f"CREATE TABLE {table} ({columns})")
            for key in {"id", "image"}.intersection(names):
                clean.execute(f"CREATE INDEX {table}_by_{key} ON {table} ({key})")
            for row in _rows_by_id(copy, table):
                padded = (*row, *[None] * len(names))[: len(names)]  # format 1 has fewer columns
                clean.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", padded)
        older = OlderEntries(clean)
        for place in older.places():
            found = []
            with suppress(*GARBLED):
                found = older.entries_at(*place)
            yield from found


def _rows_by_id(copy: Path, table: str) -> Iterator[tuple]:
    longest_gap = min(1000 + copy.stat().st_size // SMALLEST_ROW, LONGEST_GAP)
    rowid = last_found = 0
    with closing(_forgiving(copy)) as db:
        while (rowid := rowid + 1) - last_found <= longest_gap:
            row = None
            with suppress(*GARBLED, MemoryError):
                row = db.execute(f"SELECT * FROM {table} WHERE rowid = ?", [rowid]).fetchone()
            if row:
                last_found = rowid
                yield row
