"""Random codes in place of names, and a folder in which no name is left beside them."""

import re
import secrets
from pathlib import Path

from vesselgui.errors import UsageError
from vesselgui.io.folders import OUTPUT_MARKER
from vesselgui.io.tables import has_headings, read_table, write_table
from vesselgui.project.project import Project

KEY_COLUMNS = ["kind", "code", "value"]
IMAGE_CODE = re.compile(r"image-[0-9a-f]{12}")
SYSTEM_FILES = ".DS_Store", "Thumbs.db", "desktop.ini"

Codes = dict[tuple[str, str], str]  # by kind and value


def default_key_file(out: Path) -> Path:
    out = out.resolve()
    return out.with_name(f"{out.name}-key.csv")


def assign_codes(project: Project, names: list[str], key: Path) -> Codes:
    """Codes in an existing key are used again, so that later exports line up with earlier ones."""
    if key.exists() and not has_headings(key, *KEY_COLUMNS):
        raise UsageError(f"{key} is not a key and would be overwritten. Choose another name.")
    earlier = read_table(key) if key.exists() else []
    codes = {(row["kind"], row["value"]): row["code"] for row in earlier}
    for name in names:
        record = project.record(name)
        for kind, value in (("image", name), ("patient", record.patient), ("visit", record.visit)):
            if value:
                codes.setdefault((kind, value), f"{kind}-{secrets.token_hex(6)}")
    rows = [{"kind": kind, "code": code, "value": value} for (kind, value), code in codes.items()]
    write_table(key, KEY_COLUMNS, rows)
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
