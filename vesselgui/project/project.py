"""A folder of photographs and one reader's work on them."""

from __future__ import annotations

import getpass
import os
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from msgspec.structs import replace

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import BaseMask, History
from vesselgui.errors import UsageError, VesselError, naming
from vesselgui.imaging.geometry import RGB, Mask, Shape
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import find_disc, predict
from vesselgui.io.folders import find_photographs
from vesselgui.io.photographs import read_image
from vesselgui.project import database, linking
from vesselgui.project.models import ProjectModels
from vesselgui.project.records import Approval, ImageRecord, Revision, Settings, State, now
from vesselgui.project.result import Result
from vesselgui.project.store import Changes, Store


class Project:
    """Open a folder, a photograph or a project file. Every change is saved as it is made.

    Images go by their `names`: paths relative to `folder`, with forward slashes.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        project_file: str | os.PathLike[str] | None = None,
        read_only: bool = False,
    ) -> None:
        path = Path(os.path.abspath(path))  # noqa: PTH100 (links keep their names)
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
        if path.suffix.lower() == linking.SUFFIX and path.is_file():
            file, scope = path, None
        else:
            scope = path if path.is_dir() else path.parent
            file = Path(os.path.abspath(project_file or linking.default_project_file(scope)))  # noqa: PTH100
        self.store = Store(file, read_only)
        self.models = ProjectModels(self)
        self.on_record: Callable[[str], None] = lambda name: None
        self._annotations: WeakValueDictionary[str, Annotation] = WeakValueDictionary()
        self._hashes: dict[str, str] = {}
        try:
            self._read(scope)
        except BaseException:
            self.store.close(discard=True)
            raise

    def _read(self, scope: Path | None) -> None:
        store = self.store
        self.settings = store.read(database.read_settings) if store.exists else Settings()
        self.folder = Path(os.path.normpath(store.path.parent / self.settings.folder))
        if scope and not (store.exists and scope.is_relative_to(self.folder)):
            self.folder = scope
            self.settings = replace(self.settings, folder=linking.folder_setting(scope, store.path))
        self.scope = scope or self.folder
        start = len(str(self.folder / "x")) - 1  # relative_to is slow for 20,000 files
        self.names = [str(p)[start:].replace(os.sep, "/") for p in find_photographs(self.scope)]
        if not self.names:
            raise VesselError(f"There are no photographs in {self.scope}.")
        self._known = set(self.names)
        links = linking.link(store.read(database.read_images) if store.exists else [], self.folder)
        self._records, self.unlinked = links.records, links.unlinked
        if links.changed and not store.refusal:
            store.put({(database.write_image, record.id): record for record in links.changed})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish writing and release the project. Raises if some work could not be saved."""
        self.store.close()

    @property
    def reader(self) -> str:
        return self.settings.reader or getpass.getuser()

    def configure(self, **changes: Any) -> None:
        """Change the fields of `settings`."""
        settings = replace(self.settings, **changes)
        if settings != self.settings:
            self.store.put({(database.write_settings, ""): settings})
            self.settings = settings

    def move_file(self, path: Path) -> None:
        """Keep the project in another file from now on."""
        settings = replace(self.settings, folder=linking.folder_setting(self.folder, path))
        self.store.move(path, {(database.write_settings, ""): settings})
        self.settings = settings

    def photograph(self, name: str) -> Path:
        if name not in self._known:
            raise VesselError(f"There is no photograph {name!r} in {self.scope}.")
        return self.folder / name

    def record(self, name: str) -> ImageRecord:
        return self._records.get(name) or ImageRecord("", name)

    def all_records(self) -> list[ImageRecord]:
        """Also those outside the sub-folder that is open, and those whose photograph has gone."""
        return [*self._records.values(), *self.unlinked]

    def state(self, name: str) -> State:
        self.photograph(name)
        return self.record(name).state

    def count_states(self) -> Counter[State]:
        states = Counter(r.state for name, r in list(self._records.items()) if name in self._known)
        states["new"] += len(self.names) - states.total()
        return states

    def replaced(self) -> list[str]:
        """Photographs that changed under their old name. The old work is kept but not applied."""
        names = {record.path for record in self.unlinked if record.path in self._known}
        return sorted(name for name in names if not self.record(name).content_hash)

    def history(self, name: str) -> History:
        record = self.record(name)
        waiting = self.store.waiting(database.write_history).get(record.id)
        if waiting or not record.content_hash or not self.store.exists:
            return waiting or History()
        return self.store.read(lambda db: database.read_history(db, record))

    def open_annotation(self, name: str, shape: Shape, content_hash: str) -> Annotation:
        """The image's work, for a caller that has read the photograph and will `offer` a start."""
        record = self.record(name)
        if record.content_hash not in ("", content_hash):
            self.unlinked.append(self._records.pop(name))
            self.on_record(name)
        if self._hashes.get(name) != content_hash:
            self._annotations.pop(name, None)
        self._hashes[name] = content_hash
        if not (annotation := self._annotations.get(name)):
            annotation = self._annotations[name] = Annotation(shape, self.history(name))
            annotation.approved_disc = self._approved_disc(name)
            annotation.on_history = lambda history: self._save_history(name, history)
        annotation.refusal = self.store.refusal
        return annotation

    def offer(
        self, annotation: Annotation, prediction: Prediction | None, model: ModelFile
    ) -> None:
        """Give an image the start that the project's settings call for."""
        if self.settings.blind:
            annotation.offer(BaseMask.blank(annotation.shape))
        else:
            start = (
                BaseMask("model", prediction, model.info.name, model.hash) if prediction else None
            )
            annotation.offer(start, self.models.threshold_of(model), self.settings.locked)

    def annotation(self, name: str, pixels: RGB | None = None, predict: bool = True) -> Annotation:
        """The image's mask, corrections and undo. The model runs if nothing is pinned yet."""
        path = self.photograph(name)
        pixels = read_image(path) if pixels is None else pixels
        annotation = self.open_annotation(
            name, (len(pixels), pixels.shape[1]), linking.hash_file(path)
        )
        runs = predict and not (annotation.history.start or self.settings.blind)
        if predict or not annotation.offered:
            prediction = self.predict(name, pixels) if runs else None
            self.offer(annotation, prediction, self.models.current)
        return annotation

    def predict(self, name: str, pixels: RGB) -> Prediction:
        with naming(self.photograph(name)):
            return predict(self.models.current, pixels, self.settings.field_diameter)

    def disc(self, name: str, pixels: RGB | None = None) -> Disc:
        """The reader's disc, or else the one found. It is false if there is none."""
        pixels = read_image(self.photograph(name)) if pixels is None else pixels
        annotation = self.annotation(name, pixels, predict=False)
        if (disc := annotation.disc) is None:
            with naming(self.photograph(name)):
                disc = annotation.found_disc = find_disc(pixels, self.settings.field_diameter)
        return disc

    def scale(self, name: str) -> float | None:
        """Micrometres per pixel, as the user gave them."""
        return self.record(name).micrometres_per_pixel or self.settings.micrometres_per_pixel

    def mask(self, name: str) -> Mask:
        """The mask as the reader sees it. `state` tells whether anyone has reviewed it."""
        return self.result(name).mask

    def result(self, name: str, pixels: RGB | None = None) -> Result:
        """An approved image's history is not read: its approval holds all that is needed."""
        record = self.record(name)
        if record.state == "approved" and record.content_hash == linking.hash_file(
            self.photograph(name)
        ):
            approval, mask, marks = self.approval(record.approval)
            return Result(mask, marks, approval.provenance)
        return Result.of(self.annotation(name, pixels))

    def approve(self, name: str, annotation: Annotation | None = None) -> None:
        """Store the mask as it stands, as a new revision."""
        if not annotation:
            annotation = self.annotation(name)
            self.disc(name)
        annotation.pin()
        record = self.record(name)
        if record.state == "approved":
            return
        mask, marks, provenance = Result.of(annotation)
        approval = Approval(
            *(uuid.uuid4().hex, record.id, self.reader, now(), annotation.shape, provenance),
            *(self.scale(name), annotation.disc),
        )
        record = replace(
            record, verdict="approved", approved_token=record.token, approval=approval.id
        )
        self._save(
            self._signed(replace(record, reason="")),
            {(database.write_approval, approval.id): Revision(approval, mask, marks)},
        )
        if annotation.history.disc is None:
            annotation.approved_disc = annotation.disc

    def approvals(self, name: str) -> list[Approval]:
        """Every revision that was approved, oldest first."""
        image, store = self.record(name).id, self.store
        waiting = [
            revision.approval for revision in store.waiting(database.write_approval).values()
        ]
        stored = store.read(lambda db: database.read_approvals(db, image)) if store.exists else []
        return stored + [a for a in waiting if a.image == image and a not in stored]

    def approval(self, approval_id: str) -> Revision:
        waiting = self.store.waiting(database.write_approval).get(approval_id)
        return waiting or self.store.read(lambda db: database.read_approval(db, approval_id))

    def signature(self, name: str) -> tuple[str, str]:
        """Who approved the image or last worked on it, and when."""
        record = self.record(name)
        if record.state == "new":
            return "", ""
        signed = self.approvals(name)[-1] if record.state == "approved" else record
        return signed.reader, signed.time

    def flag(self, name: str) -> None:
        self._judge(name, "flagged")

    def exclude(self, name: str, reason: str) -> None:
        """Mark the image ungradable: it is never exported, compared or trained on."""
        if not reason.strip():
            raise VesselError("Give the reason for excluding this image.")
        self._judge(name, "excluded", reason.strip())

    def reopen(self, name: str) -> None:
        """Lift an approval, flag or exclusion. Approved revisions are kept."""
        self._judge(name, "")

    def set_note(self, name: str, note: str) -> None:
        self._save(replace(self._bound_record(name), note=note))

    def describe(self, name: str, **details: Any) -> None:
        """Set `patient`, `eye`, `visit` or `micrometres_per_pixel`."""
        self._save(replace(self._own_record(name), **details))

    def _approved_disc(self, name: str) -> Disc | None:
        """The model's disc as it was last approved. A reader's is in the history."""
        discs = [a.disc for a in self.approvals(name)] if self.record(name).approval else []
        return next((d for d in reversed(discs) if d is not None and not d.by_reader), None)

    def _judge(self, name: str, verdict: str, reason: str = "") -> None:
        self._save(self._signed(replace(self._bound_record(name), verdict=verdict, reason=reason)))

    def _save_history(self, name: str, history: History) -> None:
        record = replace(
            self._bound_record(name),
            head=history.head,
            token=history.token,
            pinned=bool(history.start),
        )
        record = self._signed(record) if record.state == "edited" else record
        self._save(record, {(database.write_history, record.id): history})

    def _signed(self, record: ImageRecord) -> ImageRecord:
        return replace(record, reader=self.reader, time=now())

    def _own_record(self, name: str) -> ImageRecord:
        self.photograph(name)
        return self._records.get(name) or ImageRecord(uuid.uuid4().hex, name)

    def _bound_record(self, name: str) -> ImageRecord:
        """The image's record, tied from now on to the photograph's content."""
        record, path = self._own_record(name), self.photograph(name)
        if record.content_hash:
            return record
        return linking.bound_to(record, path, self._hashes.get(name) or linking.hash_file(path))

    def _save(self, record: ImageRecord, also: Changes | None = None) -> None:
        changes: Changes = {(database.write_image, record.id): record, **(also or {})}
        if not self.store.exists:
            changes[database.write_settings, ""] = self.settings
        self.store.put(changes)
        self._records[record.path] = record
        self.on_record(record.path)
