"""A run over many photographs that can be split into shards, stopped and resumed."""

import glob
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from vesselgui.errors import UsageError, VesselError
from vesselgui.io.files import write_atomically
from vesselgui.io.folders import find_photographs, natural_order
from vesselgui.io.tables import (
    Row,
    append_lines,
    has_headings,
    line_of,
    read_lines,
    write_lines,
)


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
    lines: dict[str, bytes] = field(default_factory=dict)  # far smaller than their rows
    earlier: dict[str, Row] = field(default_factory=dict)  # from any shard of earlier runs
    found_in: dict[str, Path] = field(default_factory=dict)  # the table of each earlier line

    def record(self, row: Row) -> None:
        line = self.lines[row["image"]] = line_of(self.columns, row)
        append_lines(self.path, [line])

    def rewrite(self) -> None:
        write_lines(
            self.path,
            self.columns,
            map(self.lines.__getitem__, sorted(self.lines, key=natural_order)),
        )


@contextmanager
def open_ledger(
    path: Path,
    columns: Sequence[str],
    settings: Mapping[str, Any],
    shard: Shard,
    remembered: Collection[str],
) -> Iterator[Ledger]:
    """Resume the table at `path`, unless its rows were made under other settings.

    `earlier` holds only the `remembered` columns.
    """
    shards = path.parent.glob(f"{glob.escape(path.stem)}-*-of-*.csv")
    tables = [path] * path.exists() + [t for t in shards if re.search(r"-\d+-of-\d+$", t.stem)]
    if foreign := [table for table in tables if not has_headings(table, *columns[:3])]:
        raise UsageError(
            f"{foreign[0]} is another table and would be overwritten. Choose another name."
        )
    _check_settings(path, settings, resuming=bool(tables))
    ledger = Ledger(path.with_stem(path.stem + shard.label), columns)
    try:
        lock = FileLock(path.with_name(f".{ledger.path.name}.lock"), timeout=0).acquire()
    except Timeout as error:
        raise UsageError(f"Another run is writing {ledger.path} right now.") from error
    with lock:
        for table in sorted(tables, key=lambda table: table.stat().st_mtime):
            for row, line in read_lines(table, columns):
                ledger.earlier[row["image"]] = {key: row.get(key, "") for key in remembered}
                if table == ledger.path or shard.total == 1:  # a whole run gathers the shards
                    ledger.lines[row["image"]], ledger.found_in[row["image"]] = line, table
        ledger.rewrite()
        try:
            yield ledger
        finally:
            ledger.rewrite()


def _check_settings(path: Path, settings: Mapping[str, Any], resuming: bool) -> None:
    recorded = path.with_suffix(".json")
    try:
        before = dict(json.loads(recorded.read_bytes())) if recorded.exists() else dict(settings)
    except (ValueError, TypeError):
        before = {}
    if "model_hash" not in before:
        raise UsageError(
            f"{recorded} is another file and would be overwritten. Choose another name."
        )
    changed = [key for key in settings if before.get(key) != settings[key]]
    if changed and resuming:
        differences = "; ".join(
            f"{key} was {before.get(key)}, now {settings[key]}" for key in changed
        )
        raise UsageError(
            f"{path} holds results made under other settings ({differences}). "
            "Use the same settings to resume, or choose another output."
        )
    if changed or not recorded.exists():
        write_atomically(recorded, json.dumps(settings, indent=2).encode())
