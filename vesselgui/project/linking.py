"""Find a folder's projects, and match a project's records to the photographs on disk now."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from vesselgui.errors import VesselError
from vesselgui.io.identity import FileStamp, hash_file, lasting_stamps
from vesselgui.project.records import ImageRecord, Settings
from vesselgui.project.storage import contents, database

SUFFIX = ".vesselgui"
DEFAULT_NAME = f"annotations{SUFFIX}"
SET_ASIDE = " (replaced "  # in the names of the copies that the writer keeps


class ProjectFile(NamedTuple):
    path: Path
    reader: str
    blind: bool
    is_default: bool


def default_project_file(folder: Path) -> Path:
    """The nearest default project in or above the folder, or else where a new one would go."""
    candidates = (parent / DEFAULT_NAME for parent in (folder, *folder.parents))
    return next((file for file in candidates if file.exists()), folder / DEFAULT_NAME)


def projects_in(folder: Path) -> list[ProjectFile]:
    """The projects that cover this folder: those in it and above it."""
    folder, found = folder.absolute(), []
    default = default_project_file(folder)
    for parent in (folder, *folder.parents):
        for path in sorted(parent.glob(f"[!.]*{SUFFIX}")):
            is_hidden = path.name == DEFAULT_NAME and path != default
            if is_hidden or not path.is_file() or SET_ASIDE in path.name:
                continue
            settings = Settings()
            with suppress(VesselError), database.reading(path) as source:  # opening will say why
                settings = contents.read_settings(source)
            covered = (parent / settings.folder).resolve()
            if parent == folder or folder.resolve().is_relative_to(covered):
                found.append(ProjectFile(path, settings.reader, settings.blind, path == default))
    return found


def folder_setting(folder: Path, project_file: Path) -> str:
    """Relative while the file lies among the photographs, so that the whole folder can move."""
    if not project_file.parent.is_relative_to(folder):
        return str(folder)
    return "/".join([".."] * len(project_file.parent.relative_to(folder).parts)) or "."


def folded(name: str) -> str:
    """The same for names that Windows or macOS would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


@dataclass
class Linker:
    """Work follows content. A file is hashed only when its size fits and its stamp does not."""

    folder: Path
    names: Collection[str]  # those that are open
    other_names: Callable[[], list[str]]  # in the rest of the folder
    hashes: dict[str, str] = field(default_factory=dict)  # by name, where known already
    records: dict[str, ImageRecord] = field(default_factory=dict)  # by name
    changed: list[ImageRecord] = field(default_factory=list)
    unlinked: list[ImageRecord] = field(default_factory=list)  # kept, in case the file comes back

    def link(self, records: list[ImageRecord], bind: bool = False) -> None:
        """`bind` ties the details that an older version tied to a name to the content too."""
        newest_first = records[::-1]
        orphans = [r for r in newest_first if r.content_hash and not self._attach(r, r.path)]
        for record in orphans:
            candidates = sorted(self._by_size[record.stamp.size], key=_likeness_to(record.path))
            if not any(self._attach(record, name) for name in candidates):
                self.unlinked.append(record)
        for record in newest_first:
            if not record.content_hash:
                self._attach_by_name(record, bind)

    def _attach(self, record: ImageRecord, name: str) -> bool:
        # The listing decides, since a disk may also open a name in another letter case.
        if name in self.records or not (name in self.names or name in self._every_stamp):
            return False
        stamp = FileStamp.of(f"{self.folder}/{name}")
        if name in self.hashes or name != record.path or not self._is_unchanged(record, stamp):
            if record.stamp.size not in (0, stamp.size) or self._hash(name) != record.content_hash:
                return False
            if (name, stamp) != (record.path, record.stamp):
                record = replace(record, path=name, stamp=stamp)
                self.changed.append(record)
        self.records[name] = record
        return True

    def _attach_by_name(self, record: ImageRecord, bind: bool) -> None:
        name = record.path if record.path in self.names else self._by_fold.get(folded(record.path))
        if name is None or name in self.records:
            return
        record = replace(record, path=name)
        if bind and (content_hash := self._hash(name)):
            stamp = FileStamp.of(self.folder / name)
            record = replace(record, content_hash=content_hash, stamp=stamp)
            self.changed.append(record)
        self.records[name] = record

    def _is_unchanged(self, record: ImageRecord, stamp: FileStamp) -> bool:
        if stamp == record.stamp:
            return True
        return stamp[:2] == record.stamp[:2] and not self._every_stamp[record.path].inode

    def _hash(self, name: str) -> str:
        if name not in self.hashes:
            with suppress(VesselError):  # opening it will say why it cannot be read
                self.hashes[name] = hash_file(self.folder / name)
        return self.hashes.get(name, "")

    @cached_property
    def _every_stamp(self) -> dict[str, FileStamp]:
        return lasting_stamps({n: self.folder / n for n in (*self.names, *self.other_names())})

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        by_size = defaultdict(list)
        for name, stamp in self._every_stamp.items():
            by_size[stamp.size].append(name)
        return by_size

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {folded(name): name for name in self._every_stamp}


def _likeness_to(old: str) -> Callable[[str], tuple[bool, bool]]:
    """Among identical copies, the one that kept most of its name is the one that moved."""
    old_path = PurePosixPath(folded(old))

    def differences(name: str) -> tuple[bool, bool]:
        path = PurePosixPath(folded(name))
        return path != old_path, path.name != old_path.name

    return differences
