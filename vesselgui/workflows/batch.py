"""A run over many photographs that can be split into shards, stopped and resumed."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.files import write_atomically
from vesselgui.imaging.folders import find_photographs, natural_order
from vesselgui.workflows.tables import Row, append_row, read_table, write_table


class Shard(NamedTuple):
    """Shard N/N is shard 0/N, so job arrays may count from 0 or from 1."""

    number: int = 1
    total: int = 1

    def of(self, names: Sequence[str]) -> Sequence[str]:
        return names[(self.number - 1) % self.total :: self.total]

    @property
    def label(self) -> str:
        return (
            "" if self.total == 1 else f"-{self.number % self.total or self.total}-of-{self.total}"
        )


def gather_photographs(paths: Sequence[Path]) -> dict[str, Path]:
    """Photographs by the relative name that their outputs mirror."""
    found: dict[Path, Path] = {}  # photograph → the folder that its name is relative to
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100 (links keep their names)
        if path.is_dir():
            found = dict.fromkeys(find_photographs(path), path) | found
        else:
            found.setdefault(path, path.parent)
    if not found:
        raise VesselError(f"There are no photographs in {', '.join(map(str, paths))}.")
    named = {path.relative_to(root).as_posix(): path for path, root in found.items()}
    if len(named) < len(found):
        common = os.path.commonpath(list(found.values()))
        named = {path.relative_to(common).as_posix(): path for path in found}
    return {name: named[name] for name in sorted(named, key=natural_order)}


def version_of(photograph: Path) -> str:
    """Changes when the file does, without reading it."""
    try:
        status = photograph.stat()
    except OSError:
        return ""  # reading it will give the message
    return f"{status.st_size}b{status.st_mtime_ns}"


@dataclass
class Ledger:
    """A CSV with a row per input, which grows as each one is finished."""

    path: Path
    columns: Sequence[str]
    rows: dict[str, Row]
    earlier: dict[str, Row]  # from any shard of earlier runs

    def record(self, row: Row) -> None:
        self.rows[row["image"]] = row
        append_row(self.path, self.columns, row)

    def rewrite(self) -> None:
        names = sorted(self.rows, key=natural_order)
        write_table(self.path, self.columns, (self.rows[name] for name in names))


@contextmanager
def open_ledger(
    path: Path, columns: Sequence[str], settings: Mapping[str, Any], shard: Shard
) -> Iterator[Ledger]:
    """Resume the table at `path`, unless its rows were made under other settings."""
    recorded = path.with_suffix(".json")
    if not recorded.exists():
        write_atomically(recorded, json.dumps(settings, indent=2).encode())
    before = json.loads(recorded.read_bytes())
    if changed := [key for key in settings if before.get(key) != settings[key]]:
        differences = "; ".join(
            f"{key} was {before.get(key)}, now {settings[key]}" for key in changed
        )
        raise UsageError(
            f"{path.parent} holds results made under other settings ({differences}). "
            "Use the same settings to resume, or choose another output folder."
        )
    own = path.with_stem(path.stem + shard.label)
    try:
        lock = FileLock(own.with_name(f".{own.name}.lock"), timeout=0).acquire()
    except Timeout as error:
        raise UsageError(f"Another run is writing {own} right now.") from error
    with lock:
        tables = [t for t in (path, *path.parent.glob(f"{path.stem}-*-of-*.csv")) if t.exists()]
        earlier: dict[str, Row] = {}
        rows: dict[str, Row] = {}
        for table in sorted(tables, key=lambda table: table.stat().st_mtime):
            read = {row["image"]: row for row in read_table(table) if "image" in row}
            earlier |= read
            if table == own:
                rows |= read
        ledger = Ledger(own, columns, rows, earlier)
        ledger.rewrite()
        try:
            yield ledger
        finally:
            ledger.rewrite()
