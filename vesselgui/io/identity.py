"""Tell whether a file is still the same one."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vesselgui.errors import naming


class FileStamp(NamedTuple):
    """Changes when the file does, and is known without reading it."""

    size: int = 0
    modified_ns: int = 0
    inode: int = 0

    @classmethod
    def of(cls, path: Path | str) -> "FileStamp":
        """All zeros if the file cannot be reached. Reading it will give the message."""
        try:
            status = os.stat(path)  # noqa: PTH116 (making 20,000 paths takes longer than this)
        except OSError:
            return cls()
        return cls(status.st_size, status.st_mtime_ns, status.st_ino % 2**63)


def lasting_stamps(paths: Mapping[str, Path]) -> dict[str, FileStamp]:
    """Stamps that can be compared with those of another day.

    Inodes change with a copy or a new mount, so one is kept only where size and time are shared
    by several files, which could otherwise swap names unnoticed.
    """
    stamps = {name: FileStamp.of(path) for name, path in paths.items()}
    counts = Counter(stamp[:2] for stamp in stamps.values())
    return {
        name: stamp if counts[stamp[:2]] > 1 else stamp._replace(inode=0)
        for name, stamp in stamps.items()
    }


def hash_file(path: Path) -> str:
    with naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
