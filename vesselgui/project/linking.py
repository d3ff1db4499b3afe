"""Match a project's records to the photographs that are on disk now."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from vesselgui.errors import naming
from vesselgui.io.folders import find_photographs
from vesselgui.project.records import ImageRecord

SUFFIX = ".vesselgui"
DEFAULT_NAME = f"annotations{SUFFIX}"


def default_project_file(folder: Path) -> Path:
    """The nearest default project in or above the folder, or else where a new one would go."""
    candidates = (parent / DEFAULT_NAME for parent in (folder, *folder.parents))
    return next((file for file in candidates if file.exists()), folder / DEFAULT_NAME)


def folder_setting(folder: Path, project_file: Path) -> str:
    """Relative while the file lies among the photographs, so that the whole folder can move."""
    if not project_file.parent.is_relative_to(folder):
        return str(folder)
    return "/".join([".."] * len(project_file.parent.relative_to(folder).parts)) or "."


def hash_file(path: Path) -> str:
    with naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bound_to(record: ImageRecord, path: Path, content_hash: str) -> ImageRecord:
    try:
        status = path.stat()
    except OSError:  # the share is away, and the edit must still be kept
        return replace(record, content_hash=content_hash)
    return replace(
        record, content_hash=content_hash, size=status.st_size, modified_ns=status.st_mtime_ns
    )


@dataclass
class Links:
    records: dict[str, ImageRecord] = field(default_factory=dict)  # by the photograph's name
    changed: list[ImageRecord] = field(default_factory=list)
    unlinked: list[ImageRecord] = field(default_factory=list)  # kept, in case the file comes back


def link(records: list[ImageRecord], folder: Path) -> Links:
    """Files are only hashed when their size fits and their name or date does not."""
    hash_of = cache(hash_file)
    links = Links()

    def attach(record: ImageRecord, path: Path) -> bool:
        name = path.relative_to(folder).as_posix()
        if name in links.records or not path.is_file():
            return False
        status = path.stat()
        if record.content_hash and (name, status.st_size, status.st_mtime_ns) != (
            record.path,
            record.size,
            record.modified_ns,
        ):
            if record.size not in (0, status.st_size) or hash_of(path) != record.content_hash:
                return False
            record = bound_to(replace(record, path=name), path, record.content_hash)
            links.changed.append(record)
        links.records[name] = record
        return True

    orphans = [r for r in reversed(records) if r.content_hash and not attach(r, folder / r.path)]
    by_size = defaultdict(list)
    for path in find_photographs(folder) if orphans else []:
        if path.is_file():
            by_size[path.stat().st_size].append(path)
    for record in orphans:
        # Among identical copies, the one that kept its file name is the one that moved.
        candidates = sorted(by_size[record.size], key=lambda p: p.name != Path(record.path).name)
        if not any(attach(record, path) for path in candidates):
            links.unlinked.append(record)
    for record in reversed(records):
        if not record.content_hash:
            attach(record, folder / record.path)
    return links
