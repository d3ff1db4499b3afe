"""Format 3: one table of entries, each with a checksum. Every write can be repeated unharmed."""

import hashlib
import sqlite3
from collections.abc import Iterator
from functools import reduce
from operator import xor
from sqlite3 import Connection
from typing import NamedTuple, Protocol

import msgspec

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"VGUI")
PAGE_SIZE = 4096
SCHEMA = f"""
    PRAGMA page_size = {PAGE_SIZE};
    PRAGMA auto_vacuum = NONE;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE entries (
        kind TEXT, owner TEXT, position INTEGER, token INTEGER, checksum INTEGER, content BLOB,
        UNIQUE (kind, owner, position));
"""
COLUMNS = "kind, owner, position, token, content, checksum"


class Damage(sqlite3.DatabaseError):
    """Something in the file is not as it was written."""


class Entry(NamedTuple):
    kind: str
    owner: str  # the id of the image, approval or model that it belongs to
    position: int
    token: int  # tells versions of an entry apart without reading its content
    content: bytes

    @property
    def checksum(self) -> int:
        digest = hashlib.sha256(f"{self.kind} {self.owner} {self.position} {self.token} ".encode())
        digest.update(self.content)
        return int.from_bytes(digest.digest()[:8], signed=True)

    @classmethod
    def checked(cls, row: tuple) -> "Entry":
        entry = cls(*row[:5])
        if not isinstance(entry.content, bytes) or entry.checksum != row[5]:
            raise Damage("a checksum does not match")
        return entry


class Header(msgspec.Struct):
    stamp: str  # the writer's, new with each transaction
    digest: int  # the XOR of the checksums of all images, which shows if one has gone missing


class EntrySource(Protocol):
    """A project file of any format, seen as entries."""

    def stamp(self) -> str: ...
    def images(self) -> list[Entry]: ...
    def select(self, kind: str, owner: str | None = None) -> Iterator[Entry]: ...
    def get(self, kind: str, owner: str = "", position: int = 0) -> Entry: ...
    def verify(self) -> None: ...


def check_structure(db: Connection) -> None:
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise Damage("its pages do not fit together")


class Entries:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._digest_change = 0

    def stamp(self) -> str:
        return self._header().stamp

    def images(self) -> list[Entry]:
        images = list(self.select("image"))
        if self._digest(images) != self._header().digest:
            raise Damage("the record of an image is missing")
        return images

    def select(self, kind: str, owner: str | None = None) -> Iterator[Entry]:
        """One owner's by position, or everyone's in the order in which they were first written."""
        if owner is None:
            # Or SQLite would sort the entries together with their contents.
            own = "rowid IN (SELECT rowid FROM entries WHERE kind = ?)"
            query = f"SELECT {COLUMNS} FROM entries WHERE {own} ORDER BY rowid"
            rows = self._db.execute(query, [kind])
        else:
            query = f"SELECT {COLUMNS} FROM entries WHERE kind = ?"
            rows = self._db.execute(f"{query} AND owner = ? ORDER BY position", [kind, owner])
        for entry in map(Entry.checked, rows):
            if entry.kind != kind or owner not in (None, entry.owner):
                raise Damage("an entry is out of place")
            yield entry

    def get(self, kind: str, owner: str = "", position: int = 0) -> Entry:
        query = f"SELECT {COLUMNS} FROM entries WHERE kind = ? AND owner = ? AND position = ?"
        row = self._db.execute(query, [kind, owner, position]).fetchone()
        if not row or row[:3] != (kind, owner, position):
            raise Damage(f"an entry of the kind {kind!r} is missing")
        return Entry.checked(row)

    def verify(self) -> None:
        """Read the whole file."""
        check_structure(self._db)
        self.images()
        for row in self._db.execute(f"SELECT {COLUMNS} FROM entries"):
            Entry.checked(row)

    def tokens(self, kind: str, owner: str) -> dict[int, int]:
        """By position."""
        query = "SELECT position, token FROM entries WHERE kind = ? AND owner = ?"
        return dict(self._db.execute(query, [kind, owner]))

    def put(self, entry: Entry) -> None:
        checksum = entry.checksum
        if entry.kind == "image":
            query = "SELECT checksum FROM entries WHERE kind = 'image' AND owner = ?"
            (before,) = self._db.execute(query, [entry.owner]).fetchone() or (0,)
            self._digest_change ^= before ^ checksum
        self._db.execute(
            f"""INSERT INTO entries ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT
            (kind, owner, position) DO UPDATE SET
            token = excluded.token, content = excluded.content, checksum = excluded.checksum""",
            [*entry, checksum],
        )

    def delete(self, kind: str, owner: str, first_position: int = 0) -> None:
        query = "DELETE FROM entries WHERE kind = ? AND owner = ? AND position >= ?"
        self._db.execute(query, [kind, owner, first_position])

    def seal(self, stamp: str, afresh: bool = False) -> None:
        """End a transaction. `afresh` vouches for whichever images the file now holds."""
        if afresh:
            digest = self._digest(list(self.select("image")))
        else:
            digest = self._header().digest ^ self._digest_change
        self._digest_change = 0
        self.put(Entry("header", "", 0, 0, msgspec.msgpack.encode(Header(stamp, digest))))

    def _header(self) -> Header:
        return msgspec.msgpack.decode(self.get("header").content, type=Header)

    @staticmethod
    def _digest(images: list[Entry]) -> int:
        return reduce(xor, (image.checksum for image in images), 0)
