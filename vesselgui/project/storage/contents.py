"""What the entries hold: MessagePack, with pictures as PNG."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cv2
import msgspec
import numpy as np
from msgspec.structs import replace

from vesselgui.annotation.edits import BaseMask, Edit
from vesselgui.annotation.history import History, Snapshot, payloads_of
from vesselgui.imaging.geometry import Box, Levels, as_bytes
from vesselgui.project.records import Approval, ImageRecord, Revision, Settings
from vesselgui.project.storage.entries import Damage, Entries, Entry, EntrySource


class Extent(msgspec.Struct):
    """What a whole edit log must look like."""

    head: int
    token: int
    length: int


class Layers(msgspec.Struct):
    mask: Levels
    marks: Levels | None
    kinds: Levels | None = None


def _to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return cv2.imencode(".png", value)[1].tobytes()
    return value.tolist()  # numpy's other arrays, and its scalars


def _from_png(content: bytes) -> Levels:
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise Damage("a stored picture cannot be decoded")
    return pixels


# So that a thread can decode the levels of the next images before the window needs them.
_levels_from_png = lru_cache(maxsize=8)(_from_png)


def _decode(entry: Entry, kind: Any, picture: Callable[[bytes], Levels] = _from_png) -> Any:
    return msgspec.msgpack.decode(entry.content, type=kind, dec_hook=lambda _, png: picture(png))


def _storable(name: str) -> str:
    """Linux allows file names that are not UTF-8. Their content still links them."""
    return name.encode(errors="backslashreplace").decode()


def _entry(kind: str, owner: str, value: object, position: int = 0, token: int = 0) -> Entry:
    return Entry(kind, owner, position, token, msgspec.msgpack.encode(value, enc_hook=_to_plain))


def round_trip(value: Any) -> Any:
    """The value as it would be read back."""
    return _decode(_entry("", "", value), type(value))


def read_settings(source: EntrySource) -> Settings:
    return _decode(source.get("settings"), Settings)


def write_settings(entries: Entries, _: str, settings: Settings) -> None:
    entries.put(_entry("settings", "", settings))


def record_in(entry: Entry) -> ImageRecord:
    return _decode(entry, ImageRecord)


def read_images(source: EntrySource) -> list[ImageRecord]:
    return [record_in(entry) for entry in source.images()]


def write_image(entries: Entries, image: str, record: ImageRecord) -> None:
    entries.put(_entry("image", image, replace(record, path=_storable(record.path))))


def edit_in(entry: Entry) -> Edit:
    edit = _decode(entry, Edit, _levels_from_png)
    for base in payloads_of([edit], BaseMask):
        box = base.prediction.box
        if box.is_empty or box.overlap(Box.whole(base.prediction.shape)) != box:
            raise Damage("a stored mask does not fit its photograph")
    return edit


def read_history(source: EntrySource, image: str) -> History:
    extent, stored = (
        _decode(source.get("history", image), Extent),
        list(source.select("edit", image)),
    )
    edits = tuple(map(edit_in, stored))
    is_whole = [entry.position for entry in stored] == list(range(extent.length))
    if not (is_whole and 0 <= extent.head <= len(edits)):
        raise Damage("an edit is missing")
    snapshot = None
    for entry in source.select("snapshot", image):
        if 0 < entry.position <= len(edits) and edits[entry.position - 1].token == entry.token:
            snapshot = Snapshot(entry.position, entry.content)
    history = History(edits, extent.head, snapshot)
    if history.token != extent.token:
        raise Damage("an edit is out of place")
    return history


def write_history(entries: Entries, image: str, history: History) -> None:
    """Store the edits that differ from the stored ones."""
    stored = entries.tokens("edit", image)
    for position, edit in enumerate(history.edits):
        if stored.get(position) != edit.token:
            entries.put(_entry("edit", image, edit, position, edit.token))
    entries.delete("edit", image, first_position=len(history.edits))
    entries.put(_entry("history", image, Extent(history.head, history.token, len(history.edits))))
    if history.snapshot:
        position, packed = history.snapshot
        token = history.edits[position - 1].token
        if entries.tokens("snapshot", image) != {position: token}:
            entries.delete("snapshot", image)
            entries.put(Entry("snapshot", image, position, token, packed))


def read_approval(source: EntrySource, approval_id: str) -> Approval:
    return _decode(source.get("approval", approval_id), Approval)


def read_revision(source: EntrySource, approval_id: str) -> Revision:
    layers = _decode(source.get("revision", approval_id), Layers)
    return Revision(read_approval(source, approval_id), layers.mask > 0, layers.marks, layers.kinds)


def write_revision(entries: Entries, approval_id: str, revision: Revision) -> None:
    layers = Layers(as_bytes(revision.mask), revision.marks, revision.kinds)
    entries.put(_entry("approval", approval_id, revision.approval))
    entries.put(_entry("revision", approval_id, layers))


def read_model(source: EntrySource, model_hash: str) -> bytes:
    content = source.get("model", model_hash).content
    if hashlib.sha256(content).hexdigest() != model_hash:
        raise Damage("a model does not match its hash")
    return content


def write_model(entries: Entries, model_hash: str, content: bytes) -> None:
    entries.put(Entry("model", model_hash, 0, 0, content))


def read_rows(source: EntrySource) -> dict[str, bytes]:
    return {entry.owner: entry.content for entry in source.select("row")}


def write_row(entries: Entries, name: str, content: bytes) -> None:
    entries.put(Entry("row", _storable(name), 0, 0, content))
