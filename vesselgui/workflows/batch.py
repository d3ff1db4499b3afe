"""A run over many photographs that can be split into shards, stopped and resumed."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock, Timeout

from vesselgui import __version__
from vesselgui.errors import UsageError, VesselError
from vesselgui.io.files import write_atomically
from vesselgui.io.folders import natural_order, scan_folder
from vesselgui.io.tables import (
    Row,
    append_lines,
    has_headings,
    line_of,
    read_lines,
    write_lines,
)

AnyPath = TypeVar("AnyPath", bound=PurePath)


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


def gather_photographs(paths: Sequence[Path]) -> tuple[dict[str, Path], list[str]]:
    """Photographs by the relative name that their outputs mirror, and what was left out."""
    roots: dict[Path, Path] = {}  # photograph → the folder that its name is relative to
    left_out = []
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100 (links keep their names)
        if path.is_dir():
            listing = scan_folder(path)
            roots = dict.fromkeys(listing.photographs, path) | roots
            left_out += listing.remarks
        else:
            roots.setdefault(path, path.parent)
    if not roots:
        raise VesselError(
            " ".join([f"There are no photographs in {', '.join(map(str, paths))}.", *left_out])
        )
    named = distinct_names(roots)
    return {name: named[name] for name in sorted(named, key=natural_order)}, left_out


def distinct_names(roots: Mapping[AnyPath, AnyPath]) -> dict[str, AnyPath]:
    """Where names would clash, they start from the folder that all share, or else the drive."""
    named = {path.relative_to(root).as_posix(): path for path, root in roots.items()}
    if len(named) == len(roots):
        return named
    levels = zip(*(root.parts for root in set(roots.values())), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
    named = {}
    for path in roots:
        drive = re.sub(r"\W+", "_", path.drive).strip("_")
        named["/".join([drive, *path.parts[1:]][shared:])] = path
    return named


def version_of(*inputs: object) -> str:
    """Rows are made again when their inputs change, or the program does."""
    return f"{__version__}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"


def is_this_version(source_version: str) -> bool:
    return source_version.startswith(f"{__version__}-")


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
