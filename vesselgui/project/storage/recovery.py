"""Save what is intact in a damaged project file into a new one, and say what is lost."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from vesselgui.annotation import edits
from vesselgui.annotation.history import History
from vesselgui.annotation.pixels import PixelChange
from vesselgui.errors import VesselError
from vesselgui.project.records import ImageRecord, ReviewEvent, Revision, Settings, now
from vesselgui.project.storage import contents, database
from vesselgui.project.storage.database import GARBLED
from vesselgui.project.storage.entries import Entries
from vesselgui.project.storage.salvage import readable_entries

LOST_EDITS = "Some of this image's work was lost when the project file was damaged."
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
        for entry in readable_entries(path, beside=target):
            entries.put(entry)
        is_whole = _has_every_image(entries)
        for (write, key), value in unsaved.items():
            write(entries, key, value)
        if not is_whole:
            recovery.losses.append(
                "All record of some images may be lost: look through those that now count as new."
            )
        _mend_images(entries, recovery)
        _mend_settings(entries, recovery)
    return recovery


def _has_every_image(entries: Entries) -> bool:
    """Older formats kept no digest, so with them nobody can tell."""
    with suppress(*GARBLED):
        entries.images()
        return True
    return False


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
        images = list(entries.select("image"))
        bases = (contents.read_history(entries, image.owner).base for image in images)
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
