"""Save what is intact in a damaged project file into a new one, and say what is lost."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from msgspec.structs import replace

from vesselgui.annotation import edits
from vesselgui.annotation.history import History
from vesselgui.annotation.pixels import PixelChange
from vesselgui.errors import VesselError
from vesselgui.project.records import ImageRecord, ReviewEvent, Revision, Settings, now
from vesselgui.project.storage import contents, database
from vesselgui.project.storage.database import GARBLED
from vesselgui.project.storage.entries import COLUMNS, PAGE_SIZE, SCHEMA, Entries, Entry
from vesselgui.project.storage.older_formats import TABLES, OlderEntries

LOST_EDITS = "Some of this image's work was lost when the project file was damaged."
SMALLEST_ROW, LONGEST_GAP = 40, 50_000  # bytes; rows in a row that cannot be read
NAMES_LISTED = 10


@dataclass
class Recovery:
    path: Path  # the new file
    whole: int = 0  # images
    partial: list[str] = field(default_factory=list)  # the names of those that lost work
    losses: list[str] = field(default_factory=list)  # sentences

    @property
    def summary(self) -> str:
        sentences = [f"{self.path.name} holds the whole work on {self.whole} images."]
        if self.partial:
            names = ", ".join(self.partial[:NAMES_LISTED])
            sentences.append(f"{len(self.partial)} lost some work and are flagged: {names}.")
        sentences += self.losses
        if len(sentences) == 1:
            sentences.append("No work was lost.")
        return " ".join(sentences)


def recover(path: Path, target: Path | None = None) -> Recovery:
    """The damaged file is left as it is."""
    if target is None:
        labels = (" (recovered)" if n == 1 else f" (recovered {n})" for n in count(1))
        target = next(p for each in labels if not (p := path.with_stem(path.stem + each)).exists())
    elif target.exists():
        raise VesselError(f"{target.name} exists already. Choose a new name.")
    recovery = rescue(path, target, {}, secrets.token_hex(8))
    if not (recovery.whole or recovery.partial) and recovery.losses:
        target.unlink()
        raise VesselError(
            f"No work can be read in {path.name}. Put a backup in its place, or move it away to "
            "start afresh."
        )
    return recovery


def rescue(path: Path, target: Path, unsaved: database.Changes, stamp: str) -> Recovery:
    recovery = Recovery(target)
    with database.building(target) as db, database.creating(db, stamp) as entries:
        with _scratch_copy(path, target) as copy:
            is_whole = _copy_older(copy, entries) if _is_older(copy) else _copy(copy, entries)
        for (write, key), value in unsaved.items():
            write(entries, key, value)
        if not is_whole:
            recovery.losses.append(
                "All record of some images may be lost: look through those that now count as new."
            )
        _mend_images(entries, recovery)
        _mend_settings(entries, recovery)
    return recovery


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


def _forgiving(path: Path) -> Connection:
    db = database.connect(path)
    db.execute("PRAGMA writable_schema = ON")  # also opens a file that is cut short
    return db


def _is_older(copy: Path) -> bool:
    with suppress(*GARBLED), closing(_forgiving(copy)) as db:
        return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'images'").fetchone())
    return False


def _readable_rows(copy: Path, table: str, columns: str = "*") -> Iterator[tuple]:
    """Row by row, so that one that cannot be read costs only itself."""
    longest_gap = min(1000 + copy.stat().st_size // SMALLEST_ROW, LONGEST_GAP)
    query, rowid, last_found = f"SELECT {columns} FROM {table} WHERE rowid = ?", 0, 0
    with closing(_forgiving(copy)) as db:
        while (rowid := rowid + 1) - last_found <= longest_gap:
            row = None
            with suppress(*GARBLED, MemoryError):
                row = db.execute(query, [rowid]).fetchone()
            if row:
                last_found = rowid
                yield row


def _copy(copy: Path, entries: Entries) -> bool:
    """Return whether the record of every image was found."""
    # The first page holds only the schema, so a fresh one can stand in for it.
    with closing(database.connect(":memory:")) as fresh, copy.open("r+b") as file:
        fresh.executescript(SCHEMA)
        first_page = bytearray(fresh.serialize()[:PAGE_SIZE])
        first_page[28:32] = bytes(4)  # no page count: SQLite then goes by the file's length
        file.write(first_page)
    for row in _readable_rows(copy, "entries", COLUMNS):
        try:
            entry = Entry.checked(row)
        except GARBLED:
            continue
        entries.put(entry)
    with suppress(*GARBLED):
        entries.images()
        return True
    return False


def _copy_older(copy: Path, entries: Entries) -> bool:
    with closing(database.connect("")) as clean:
        for table, columns in TABLES.items():
            width = len(columns.split(","))
            clean.execute(f"CREATE TABLE {table} ({columns})")
            for key in {"id", "image"} & set(columns.split(", ")):
                clean.execute(f"CREATE INDEX {table}_by_{key} ON {table} ({key})")
            for row in _readable_rows(copy, table):
                padded = (*row, *[None] * width)[:width]
                clean.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", padded)
        older = OlderEntries(clean)
        for place in older.places():
            found = []
            with suppress(*GARBLED):
                found = older.entries_at(*place)
            for entry in found:
                entries.put(entry)
    return False  # without checksums nobody can tell


def _mend_images(entries: Entries, recovery: Recovery) -> None:
    for entry in list(entries.select("image")):
        try:
            record = contents.record_in(entry)
        except GARBLED:
            entries.delete("image", entry.owner)
            continue
        mended, is_whole = _mend_image(entries, record)
        if is_whole:
            recovery.whole += 1
        else:
            recovery.partial.append(record.path)
            flag = ReviewEvent("flag", "", now(), LOST_EDITS)
            note = f"{record.note} {LOST_EDITS}".strip()
            mended = replace(mended, reviews=(*mended.reviews, flag), note=note)
        contents.write_image(entries, record.id, mended)


def _mend_image(entries: Entries, record: ImageRecord) -> tuple[ImageRecord, bool]:
    """An approval stays in force only if the very mask that was approved can be read."""
    reviews, signed = [], None
    for event in record.reviews:
        try:
            if event.approval:
                revision = contents.read_revision(entries, event.approval)
                signed = revision if event is record.signature else signed
        except GARBLED:
            event = replace(event, approval="", token=-1)
        reviews.append(event)
    history = _readable_history(entries, record)
    is_whole = history.token == record.token and bool(signed) == bool(record.signature)
    if signed and history.token != record.token:
        history = _history_of(signed, record.token)
    contents.write_history(entries, record.id, history)
    mended = replace(record, reviews=tuple(reviews), token=history.token, pinned=bool(history.base))
    return mended, is_whole


def _readable_history(entries: Entries, record: ImageRecord) -> History:
    """The edits up to the first that is lost."""
    with suppress(*GARBLED):
        return contents.read_history(entries, record.id)
    found: list[edits.Edit] = []
    with suppress(*GARBLED):
        for entry in entries.select("edit", record.id):
            if entry.position == len(found):
                found.append(contents.edit_in(entry))
    tokens = [0, *(edit.token for edit in found)]
    head = tokens.index(record.token) if record.token in tokens else len(found)
    return History(tuple(found), head)


def _history_of(revision: Revision, token: int) -> History:
    payloads: list[edits.Payload] = [edits.BaseMask.imported(revision.mask)]
    if revision.marks is not None and np.any(revision.marks):
        payloads.append(edits.Marked(PixelChange.filling(revision.marks).pack()))
    if disc := revision.approval.disc:
        payloads.append(edits.PlacedDisc(disc))
    return History((edits.Edit("import", tuple(payloads), token),), 1)


def _mend_settings(entries: Entries, recovery: Recovery) -> None:
    try:
        settings = contents.read_settings(entries)
    except GARBLED:
        # Showing a blind reader the model's masks could not be taken back.
        first_edits = (entry for entry in entries.select("edit") if entry.position == 0)
        bases = (History((contents.edit_in(entry),), 1).base for entry in first_edits)
        settings = Settings(blind=any(base and base.kind == "blank" for base in bases))
        recovery.losses.append("The reader's name, model, thresholds, scale and lock are lost.")
    lost = set()
    for version in settings.versions:
        try:
            contents.read_model(entries, version.hash)
        except GARBLED:
            lost.add(version.hash)
            recovery.losses.append(f"The model {version.name} is lost.")
    settings = replace(settings, versions=[v for v in settings.versions if v.hash not in lost])
    if settings.model in lost:
        settings = replace(settings, model=Settings().model, locked=False)
    if settings.kinds_model in lost:
        settings = replace(settings, kinds_model="", locked=False)
    contents.write_settings(entries, "", settings)
