"""The SQL of the project file. Every write can be repeated without harm."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import cv2
import msgspec
import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import BaseMask, Edit, History
from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import Box, Levels, as_bytes
from vesselgui.imaging.prediction import Prediction
from vesselgui.project.records import Approval, ImageRecord, Revision, Settings

APPLICATION_ID = int.from_bytes(b"VGUI")
SCHEMA = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
    "CREATE TABLE project (stamp TEXT NOT NULL, settings TEXT NOT NULL)",
    "INSERT INTO project VALUES ('', '{}')",
    "CREATE TABLE images (id TEXT PRIMARY KEY, record TEXT NOT NULL)",
    """CREATE TABLE edits (
        image TEXT, position INTEGER, token INTEGER NOT NULL, kind TEXT NOT NULL,
        threshold REAL, pixels BLOB, start TEXT, levels BLOB, PRIMARY KEY (image, position))""",
    "CREATE TABLE snapshots (image TEXT PRIMARY KEY, position INTEGER NOT NULL, pixels BLOB)",
    "CREATE TABLE approvals (id TEXT PRIMARY KEY, image TEXT, record TEXT NOT NULL, mask BLOB)",
    "CREATE INDEX approvals_by_image ON approvals (image)",
    "CREATE TABLE models (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
]
# What each format adds to the one before. An old file is read as it is, and changed when written.
MIGRATIONS = [
    [
        "ALTER TABLE edits ADD COLUMN marks BLOB",
        "ALTER TABLE edits ADD COLUMN disc TEXT",
        "ALTER TABLE approvals ADD COLUMN marks BLOB",
    ],
]
VERSION = 1 + len(MIGRATIONS)


def connect(path: Path | str) -> Connection:
    # The default rollback journal stays: WAL is unsafe on network shares.
    return sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)


@contextmanager
def transaction(db: Connection, mode: str = "IMMEDIATE") -> Iterator[Connection]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield db


def is_empty(db: Connection) -> bool:
    return not db.execute("SELECT 1 FROM sqlite_master").fetchone()


def create(db: Connection) -> None:
    for statement in SCHEMA:
        db.execute(statement)
    migrate(db)


def migrate(db: Connection) -> None:
    for number, statements in list(enumerate(MIGRATIONS, 2))[_version(db) - 1 :]:
        for statement in [*statements, f"PRAGMA user_version = {number}"]:
            db.execute(statement)


def _version(db: Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _named_rows(db: Connection, query: str, key: str) -> list[dict[str, Any]]:
    cursor = db.execute(query, [key])
    return [dict(zip((c[0] for c in cursor.description), row, strict=True)) for row in cursor]


def check(path: Path) -> bool:
    """Whether the file holds a project yet. One that this version cannot use is refused."""
    if not path.exists():
        return False
    try:
        with closing(connect(path)) as db:
            if is_empty(db):
                return False
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise VesselError(f"{path.name} is not a VesselGUI project.")
            if _version(db) > VERSION:
                raise VesselError(f"{path.name} is from a newer VesselGUI. Upgrade to open it.")
    except sqlite3.DatabaseError as error:
        raise unreadable(path, error) from error
    return True


def unreadable(path: Path, error: Exception) -> VesselError:
    return VesselError(
        f"{path.name} cannot be read as a project ({error}). It has not been changed."
    )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def to_png(pixels: Levels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def from_png(content: bytes) -> Levels:
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise sqlite3.DatabaseError("a stored mask is damaged")
    return pixels


def read_stamp(db: Connection) -> str | None:
    return None if is_empty(db) else db.execute("SELECT stamp FROM project").fetchone()[0]


def write_stamp(db: Connection, stamp: str) -> None:
    db.execute("UPDATE project SET stamp = ?", [stamp])


def read_settings(db: Connection) -> Settings:
    return msgspec.json.decode(
        db.execute("SELECT settings FROM project").fetchone()[0], type=Settings
    )


def write_settings(db: Connection, _: str, settings: Settings) -> None:
    db.execute("UPDATE project SET settings = ?", [_json(settings)])


def read_images(db: Connection) -> list[ImageRecord]:
    rows = db.execute("SELECT record FROM images ORDER BY rowid").fetchall()
    return [msgspec.json.decode(record, type=ImageRecord) for (record,) in rows]


def write_image(db: Connection, image: str, record: ImageRecord) -> None:
    db.execute("REPLACE INTO images VALUES (?, ?)", [image, _json(record)])


def read_history(db: Connection, record: ImageRecord) -> History:
    edits = tuple(
        Edit(
            row["kind"],
            row["pixels"],
            _decode_start(row["start"], row["levels"]) if row["start"] else None,
            row["threshold"],
            row["token"],
            row.get("marks"),
            msgspec.json.decode(row.get("disc") or "null", type=Disc | None),
        )
        for row in _named_rows(
            db, "SELECT * FROM edits WHERE image = ? ORDER BY position", record.id
        )
    )
    query = "SELECT position, pixels FROM snapshots WHERE image = ?"
    return History(edits, min(record.head, len(edits)), db.execute(query, [record.id]).fetchone())


def write_history(db: Connection, image: str, history: History) -> None:
    """Store the edits that differ from the stored ones."""
    kept = 0
    query = (
        "SELECT position, token FROM edits WHERE image = ? AND position < ? ORDER BY position DESC"
    )
    with closing(db.execute(query, [image, len(history.edits)])) as newest_first:
        for position, token in newest_first:
            if history.edits[position].token == token:
                kept = position + 1
                break
    db.execute("DELETE FROM edits WHERE image = ? AND position >= ?", [image, kept])
    for position, edit in enumerate(history.edits[kept:], kept):
        start = _encode_start(edit.start) if edit.start else (None, None)
        row = [image, position, edit.token, edit.kind, edit.threshold, edit.pixels, *start]
        row += [edit.marks, None if edit.disc is None else _json(edit.disc)]
        db.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    db.execute("DELETE FROM snapshots WHERE image = ? AND position > ?", [image, kept])
    if history.snapshot:
        db.execute(
            """INSERT INTO snapshots VALUES (?, ?, ?) ON CONFLICT (image) DO UPDATE
            SET position = excluded.position, pixels = excluded.pixels
            WHERE position != excluded.position""",
            [image, *history.snapshot],
        )


def _encode_start(start: BaseMask) -> tuple[str, bytes]:
    described = {"kind": start.kind, "model": start.model, "model_hash": start.model_hash}
    placed = {"box": start.prediction.box, "shape": start.prediction.shape}
    return _json(described | placed), to_png(start.prediction.working_levels)


@lru_cache(maxsize=4)  # so that a thread can decode a large one before the window needs it
def _decode_start(text: str, levels: bytes) -> BaseMask:
    start = msgspec.json.decode(text)
    prediction = Prediction(from_png(levels), Box(*start["box"]), tuple(start["shape"]))
    return BaseMask(start["kind"], prediction, start["model"], start["model_hash"])


def read_approvals(db: Connection, image: str) -> list[Approval]:
    rows = db.execute("SELECT record FROM approvals WHERE image = ? ORDER BY rowid", [image])
    return [msgspec.json.decode(record, type=Approval) for (record,) in rows.fetchall()]


def read_approval(db: Connection, approval: str) -> Revision:
    (row,) = _named_rows(db, "SELECT * FROM approvals WHERE id = ?", approval)
    marks = from_png(row["marks"]) if row.get("marks") else None
    return Revision(
        msgspec.json.decode(row["record"], type=Approval), from_png(row["mask"]) > 0, marks
    )


def write_approval(db: Connection, approval: str, revision: Revision) -> None:
    row = [
        approval,
        revision.approval.image,
        _json(revision.approval),
        to_png(as_bytes(revision.mask)),
    ]
    marks = None if revision.marks is None else to_png(revision.marks)
    db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?)", [*row, marks])


def read_model(db: Connection, model_hash: str) -> bytes:
    return db.execute("SELECT content FROM models WHERE hash = ?", [model_hash]).fetchone()[0]


def write_model(db: Connection, model_hash: str, content: bytes) -> None:
    db.execute("INSERT OR IGNORE INTO models VALUES (?, ?)", [model_hash, content])
