"""Files of formats 1 and 2, seen as the entries of format 3. Format 1 lacks marks and discs.

They have no checksums, but zlib and PNG have their own, and the tables must agree.
"""

import zlib
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any

import msgspec

from vesselgui.project.storage.entries import Damage, Entry, check_structure

TABLES = {
    "project": "stamp, settings",
    "images": "id, record",
    "edits": "image, position, token, kind, threshold, pixels, start, levels, marks, disc",
    "snapshots": "image, position, pixels",
    "approvals": "id, image, record, mask, marks",
    "models": "hash, content",
}
KEPT_FIELDS = "id", "path", "content_hash", "token", "pinned", "note", "patient", "eye", "visit"
ACTIONS = {"flagged": "flag", "excluded": "exclude"}
Row = dict[str, Any]
encode = msgspec.msgpack.encode


class OlderEntries:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def stamp(self) -> str:
        return self._row("project")["stamp"]

    def images(self) -> list[Entry]:
        images = list(self.select("image"))
        known = {image.owner for image in images}
        owners = self._db.execute("SELECT DISTINCT image FROM edits")
        if any(owner not in known for (owner,) in owners):
            raise Damage("the record of an image is missing")
        return images

    def select(self, kind: str, owner: str | None = None) -> Iterator[Entry]:
        if kind == "image":
            for row in self._rows("images", "id", owner):
                yield Entry(kind, row["id"], 0, 0, encode(self._record(row)))
        elif kind == "edit":
            for row in sorted(self._rows("edits", "image", owner), key=lambda r: r["position"]):
                yield Entry(kind, row["image"], row["position"], row["token"], encode(_edit(row)))

    def get(self, kind: str, owner: str = "", position: int = 0) -> Entry:
        if kind == "model":
            return Entry(kind, owner, position, 0, self._row("models", "hash", owner)["content"])
        if kind == "settings":
            content = msgspec.json.decode(self._row("project")["settings"])
        elif kind == "history":
            record = msgspec.json.decode(self._row("images", "id", owner)["record"])
            (length,) = self._db.execute(
                "SELECT count(*) FROM edits WHERE image = ?", [owner]
            ).fetchone()
            content = {"head": record.get("head", 0), "token": record.get("token", 0)}
            content["length"] = length
        elif kind == "approval":
            content = _approval(self._row("approvals", "id", owner)["record"])
        else:
            row = self._row("approvals", "id", owner)
            content = {"mask": row["mask"], "marks": row.get("marks")}
        return Entry(kind, owner, position, 0, encode(content))

    def verify(self) -> None:
        check_structure(self._db)
        self.images()

    def places(self) -> Iterator[tuple[str, str]]:
        """The kind and owner of everything that the file holds."""
        yield "settings", ""
        for kinds, query in (
            (("image", "history", "edit"), "SELECT id FROM images ORDER BY rowid"),
            (("approval", "revision"), "SELECT id FROM approvals"),
            (("model",), "SELECT hash FROM models"),
        ):
            for (owner,) in self._db.execute(query).fetchall():
                yield from ((kind, owner) for kind in kinds)

    def entries_at(self, kind: str, owner: str) -> list[Entry]:
        is_several = kind in ("image", "edit")
        found = list(self.select(kind, owner)) if is_several else [self.get(kind, owner)]
        if any(tuple(map(type, entry)) != (str, str, int, int, bytes) for entry in found):
            raise Damage("a row is garbled")
        return found

    def _rows(self, table: str, column: str = "", key: str | None = None) -> list[Row]:
        where, keys = ("", []) if key is None else (f"WHERE {column} = ?", [key])
        cursor = self._db.execute(f"SELECT * FROM {table} {where} ORDER BY rowid", keys)
        names = [description[0] for description in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def _row(self, table: str, column: str = "", key: str | None = None) -> Row:
        if not (rows := self._rows(table, column, key)):
            raise Damage(f"a row of the table {table!r} is missing")
        return rows[0]

    def _record(self, row: Row) -> Row:
        old = msgspec.json.decode(row["record"])
        if old["id"] != row["id"]:
            raise Damage("the record of an image is out of place")
        author = {"reader": old.get("reader", ""), "time": old.get("time", "")}
        record = {key: old[key] for key in KEPT_FIELDS if key in old} | {
            "stamp": (old.get("size", 0), old.get("modified_ns", 0), 0),
            "has_edits": bool(old.get("content_hash")),
            "edited_by": author["reader"],
            "edited_at": author["time"],
            "micrometres_per_pixel": old.get("micrometres_per_pixel"),
        }
        reviews, query = [], "SELECT record FROM approvals WHERE image = ? ORDER BY rowid"
        for (text,) in self._db.execute(query, [old["id"]]) if old.get("approval") else ():
            approval = _approval(text)
            event = {"reader": approval["reader"], "time": approval["time"]}
            event |= {"approval": approval["id"], "token": old.get("approved_token", 0)}
            reviews.append({"action": "approve"} | event)
            if (disc := approval["disc"]) and not disc[5]:
                record["signed_disc"] = disc
        if old.get("approval") and not (reviews and reviews[-1]["approval"] == old["approval"]):
            raise Damage("an approval is missing")
        if reviews and old.get("verdict") != "approved":
            reviews.append({"action": "reopen"} | author)
        if action := ACTIONS.get(old.get("verdict")):
            reviews.append({"action": action, "reason": old.get("reason", "")} | author)
        return record | {"reviews": reviews}


def _disc(disc: list[float] | None) -> list[float] | None:
    return disc if disc and disc[2] > 0 else None


def _approval(text: str) -> Row:
    approval = msgspec.json.decode(text)
    return approval | {"disc": _disc(approval.get("disc"))}


def _edit(row: Row) -> Row:
    payloads = []
    if row["start"]:
        base = msgspec.json.decode(row["start"])
        placed = {"working_levels": row["levels"], "box": base["box"], "shape": base["shape"]}
        # The model's own threshold was not kept. The one in force at the time stands in for it.
        payloads.append(
            base | {"type": "base", "prediction": placed, "threshold": row["threshold"]}
        )
    if row["threshold"] is not None:
        payloads.append({"type": "threshold", "value": row["threshold"] or None})
    for column, tag in (("pixels", "corrected"), ("marks", "marked")):
        if packed := row.get(column):
            zlib.decompress(packed)  # raises if its own checksum is wrong
            payloads.append({"type": tag, "packed": packed})
    if row.get("disc"):
        payloads.append({"type": "disc", "disc": _disc(msgspec.json.decode(row["disc"]))})
    if not payloads:
        raise Damage("an edit is empty")
    return {"kind": row["kind"], "payloads": payloads, "token": row["token"]}
