"""A project's photographs, settings and records, and the tie of each record to its content."""

from __future__ import annotations

import getpass
import os
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from vesselgui.annotation.history import History
from vesselgui.errors import UsageError, VesselError
from vesselgui.io.folders import find_photographs, scan_folder
from vesselgui.io.identity import FileStamp, hash_file
from vesselgui.project import linking
from vesselgui.project.records import ImageRecord, Settings, State
from vesselgui.project.rules import StudyRules
from vesselgui.project.storage import contents
from vesselgui.project.storage.database import Changes
from vesselgui.project.storage.store import Store

Stored = TypeVar("Stored", ImageRecord, Settings)


class Catalogue:
    """Images go by their `names`: paths relative to `folder`, with forward slashes."""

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
        self.on_record: Callable[[str], None] = lambda name: None  # may come from any thread
        self.settings = Settings()
        self._records: dict[str, ImageRecord] = {}
        self._seen: dict[str, tuple[FileStamp, str]] = {}  # each file, as it was last read
        self._turn = threading.RLock()
        try:
            self._read(scope)
        except BaseException:
            self.store.close(discard=True)
            raise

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

    @property
    def rules(self) -> StudyRules:
        return StudyRules(locked=self.settings.locked, blind=self.settings.blind)

    def configure(self, **changes: Any) -> None:
        """Change the fields of `settings`."""
        with self._turn:
            changed = [
                key for key, value in changes.items() if getattr(self.settings, key) != value
            ]
            self.rules.check_change(changed)
            if changed:
                settings = _checked(replace(self.settings, **changes))
                self.store.put({(contents.write_settings, ""): settings})
                self.settings = settings

    def move_file(self, path: Path) -> None:
        """Keep the project in another file from now on."""
        settings = replace(self.settings, folder=linking.folder_setting(self.folder, path))
        self.store.move(path, {(contents.write_settings, ""): settings})
        self.settings = settings
        # If the old file was damaged, the new one knows which images lost work.
        self.store.flush()
        saved = {record.id: record for record in self.store.read(contents.read_images)}
        for record in list(self._records.values()):
            if saved.get(record.id, record) != record:
                self._records[record.path] = saved[record.id]
                self.on_record(record.path)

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
        records = self._records.copy()  # another thread may add one
        states = Counter(record.state for name, record in records.items() if name in self._known)
        states["new"] += len(self.names) - states.total()
        return states

    def replaced(self) -> list[str]:
        """Photographs that changed under their old name. The old work is kept but not applied."""
        names = {record.path for record in self.unlinked if record.path in self._known}
        return sorted(name for name in names if not self.record(name).content_hash)

    def history(self, name: str) -> History:
        record = self.record(name)
        waiting = self.store.waiting(contents.write_history).get(record.id)
        if waiting or not record.has_edits:
            return waiting or History()
        return self.store.read(lambda source: contents.read_history(source, record.id))

    def set_note(self, name: str, note: str) -> None:
        self._update(name, note=note)

    def describe(self, name: str, **details: Any) -> None:
        """Set `patient`, `eye`, `visit`, `micrometres_per_pixel` or `field_diameter`."""
        record = self.record(name)
        self.rules.check_change(k for k, value in details.items() if getattr(record, k) != value)
        self._update(name, **details)

    def cached_rows(self) -> dict[str, bytes]:
        """What `cache_rows` was given, by name. The caller tells whether a row is still true."""
        waiting = self.store.waiting(contents.write_row)
        return (self.store.read(contents.read_rows) if self.store.exists else {}) | waiting

    def cache_rows(self, rows: Mapping[str, bytes]) -> None:
        if not self.store.refusal:
            self._put({(contents.write_row, name): row for name, row in rows.items()})

    def _read(self, scope: Path | None) -> None:
        store = self.store
        if store.exists:
            self.settings = store.read(contents.read_settings)
        self.folder = Path(os.path.normpath(store.path.parent / self.settings.folder))
        if scope and not (store.exists and scope.is_relative_to(self.folder)):
            self.folder = scope
            self.settings = replace(self.settings, folder=linking.folder_setting(scope, store.path))
        self.scope = scope or self.folder
        listing = scan_folder(self.scope)
        self.names = self._names_of(listing.photographs)
        self.left_out = listing.remarks  # sentences on the picture files that are not read
        if not self.names:
            raise VesselError(
                " ".join([f"There are no photographs in {self.scope}.", *self.left_out])
            )
        self._known = set(self.names)
        self._link(store.read(contents.read_images) if store.exists else [])

    def _names_of(self, photographs: list[Path]) -> list[str]:
        start = len(str(self.folder / "x")) - 1  # relative_to is slow for 20,000 files
        return [str(path)[start:].replace(os.sep, "/") for path in photographs]

    def _other_names(self) -> list[str]:
        if self.scope == self.folder:
            return []
        # The open sub-folder may have been typed in another letter case than the disk's.
        own = {linking.folded(name): name for name in self.names}
        return [
            name
            for name in self._names_of(find_photographs(self.folder))
            if not (twin := own.get(linking.folded(name)))
            or FileStamp.of(self.folder / name) != FileStamp.of(self.folder / twin)
        ]

    def _link(self, records: list[ImageRecord], hashes: Mapping[str, str] = {}) -> None:
        is_writable = not (self.store.refusal or self.store.problem)
        linker = linking.Linker(self.folder, self._known, self._other_names, dict(hashes))
        linker.link(records, bind=is_writable)
        self._records, self.unlinked = linker.records, linker.unlinked
        self._by_content = {record.content_hash: record for record in self.all_records()}
        if linker.changed and is_writable:
            self.store.put({(contents.write_image, record.id): record for record in linker.changed})

    def _follow(self, name: str, stamp: FileStamp, content_hash: str) -> None:
        """The photograph has just been read. Link again if files have changed since opening."""
        with self._turn:
            self._seen[name] = stamp, content_hash
            own, owner = self.record(name).content_hash, self._by_content.get(content_hash)
            has_moved = owner and FileStamp.of(self.folder / owner.path)[:2] != owner.stamp[:2]
            if own == content_hash or not (own or has_moved):
                return
            before = self._records
            self._link([*self.unlinked, *before.values()], {name: content_hash})
            for other in before.keys() | self._records.keys():
                if other not in before or before[other].id != self.record(other).id:
                    if other != name:
                        self._seen.pop(other, None)
                    self.on_record(other)

    def _update(self, name: str, also: Changes | None = None, **changes: Any) -> None:
        with self._turn:
            record = replace(self._bound_record(name), path="", **changes)
            record = replace(_checked(record), path=name)
            self._put({(contents.write_image, record.id): record, **(also or {})})
            self._records[name] = self._by_content[record.content_hash] = record
        self.on_record(name)

    def _bound_record(self, name: str) -> ImageRecord:
        """The image's record, tied from now on to the photograph's content."""
        path = self.photograph(name)
        record = self._records.get(name) or ImageRecord(uuid.uuid4().hex, name)
        if not record.content_hash:
            stamp, content_hash = self._seen.get(name) or (FileStamp.of(path), hash_file(path))
            record = self._records[name] = replace(record, content_hash=content_hash, stamp=stamp)
        return record

    def _put(self, changes: Changes) -> None:
        if not self.store.exists:
            changes[contents.write_settings, ""] = self.settings
        self.store.put(changes)


def _checked(value: Stored) -> Stored:
    """Refuse now what could not be read back from the file later."""
    try:
        return contents.round_trip(value)
    except (msgspec.ValidationError, TypeError, AttributeError, UnicodeError) as error:
        raise VesselError(f"This cannot be stored in the project: {error}") from error
