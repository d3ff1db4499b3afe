"""Random codes in place of names, and a folder in which no name is left beside them."""

import csv
import re
import secrets
from itertools import islice
from pathlib import Path

from vesselgui.errors import UsageError
from vesselgui.io.folders import OUTPUT_MARKER
from vesselgui.io.tables import has_headings, write_table
from vesselgui.project.project import Project

KEY_COLUMNS = ["kind", "code", "value"]
IMAGE_CODE = re.compile(r"image-[0-9a-f]{12}")
CODE = re.compile(r"(image|patient|visit)-[0-9a-f]{12}")
RESTORE = "Put the key back as it was written, or give --key a new name."
SYSTEM_FILES = ".DS_Store", "Thumbs.db", "desktop.ini"

Codes = dict[tuple[str, str], str]  # by kind and value


def default_key_file(out: Path) -> Path:
    out = out.resolve()
    return out.with_name(f"{out.name}-key.csv")


def assign_codes(project: Project, names: list[str], key: Path) -> Codes:
    """Codes in an existing key are used again, so that later exports line up with earlier ones."""
    wanted = [
        (kind, value)
        for name, record in zip(names, map(project.record, names), strict=True)
        for kind, value in (("image", name), ("patient", record.patient), ("visit", record.visit))
        if value
    ]
    codes = _read_key(key) if key.exists() else {}
    unused = codes.keys() - set(wanted)
    for kind, value in wanted:
        if (kind, value) not in codes and unused & {(kind, v) for v in _after_a_spreadsheet(value)}:
            raise UsageError(f"A spreadsheet has changed {value!r} in {key.name}. {RESTORE}")
        codes.setdefault((kind, value), f"{kind}-{secrets.token_hex(6)}")
    rows = [{"kind": kind, "code": code, "value": value} for (kind, value), code in codes.items()]
    write_table(key, KEY_COLUMNS, rows)
    return codes


def _after_a_spreadsheet(value: str) -> list[str]:
    """Without its leading zeros, and saved in Windows' old encoding."""
    return [value.lstrip("0"), value.encode("cp1252", "replace").decode(errors="surrogateescape")]


def _read_key(key: Path) -> Codes:
    """A row that was misread would get a new code without a word, and lose its old one."""
    if not has_headings(key, *KEY_COLUMNS):
        raise UsageError(f"{key} is not a key and would be overwritten. Choose another name.")
    codes = {}
    with key.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        rows = csv.reader(file)
        for row in filter(any, islice(rows, 1, None)):
            if len(row) != len(KEY_COLUMNS) or not CODE.fullmatch(row[1]):
                raise UsageError(f"{key.name}, line {rows.line_num}, has been changed. {RESTORE}")
            codes[row[0], row[2].removeprefix("'")] = row[1]
    return codes


def require_nameless(out: Path, earlier_images: list[str], folders: list[str]) -> None:
    """The folder will be passed on whole, so it may hold nothing but an earlier coded export."""

    def is_allowed(path: Path) -> bool:
        if path.is_symlink():
            return False
        if path.name in SYSTEM_FILES:  # they can list the names of files that were once there
            return bool(earlier_images)
        if path.parent == out and path.name == "manifest.csv":
            return all(map(IMAGE_CODE.fullmatch, earlier_images))
        if path.parent == out:
            return path.is_dir() and path.name in folders
        is_coded = path.suffix == ".png" and IMAGE_CODE.fullmatch(path.stem)
        return path.is_file() and bool(is_coded or path.name == OUTPUT_MARKER)

    if stray := next((path for path in out.rglob("*") if not is_allowed(path)), None):
        raise UsageError(
            f"{out} holds {stray.relative_to(out)}, which is not from a coded export and could "
            "name a patient. Choose an empty folder."
        )
