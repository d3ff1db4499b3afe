"""Read a study's table of images and patients, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from vesselgui.errors import VesselError, naming

MAX_BYTES = 50 * 2**20
HEADINGS = {
    "image": "image|imagename|imagefile|file|filename|photograph|photo|path",
    "patient": "patient|patientid|subject|subjectid|participant|participantid",
    "eye": "eye|laterality|side",
    "visit": "visit|visitid|visitdate",
    "micrometres_per_pixel": "scale|(scale)?(μm|um|microns|micromet(re|er)s)(per)?(px|pixel)",
}
# These count only in a table that has none of the above for the same detail.
OTHER_HEADINGS = {
    "image": "(image|img|file|photo|picture)(id|name|path|filename)?",
    "patient": "(patient|pat|pt|subject|participant)(id|no|nr|num|number|code)|pid|mrn",
    "eye": "eyeside|eyelaterality|odos|osod",
    "visit": "visit(no|nr|num|number|name)|timepoint",
}
SAVE_AS_UTF_8 = "Save it as “CSV UTF-8”."

Rows = list[tuple[int, dict[str, str]]]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def read_patient_table(table: Path) -> tuple[Rows, list[str]]:
    """The filled cells of each row with its line number, and the headings that were not used."""
    from charset_normalizer import from_path

    with naming(table):
        if table.stat().st_size > MAX_BYTES:
            raise VesselError(f"{table.name} is over 50 MB, too large for a table of images.")
        text = from_path(table, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise VesselError(f"{table.name} is not text in a known encoding. {SAVE_AS_UTF_8}")
    rows, unused = _parse(str(text), table.name)
    for line, cells in rows if text.encoding == "cp1252" else []:
        if not all(map(_is_western, cells.values())):
            raise VesselError(
                f"{table.name}, line {line}: its letters could belong to several encodings. "
                + SAVE_AS_UTF_8
            )
    return rows, unused


def _is_western(cell: str) -> bool:
    """Any bytes decode as cp1252. Only accents within ordinary words show that it was meant."""
    for word in re.split(r"[\x00-@\[-`{-\x7f]+", cell):
        if not word.isascii() and not (
            re.fullmatch(r"[A-Za-zÀ-ÖØ-öø-ÿ]+", word)
            and re.search(r"[A-Za-z]", word)
            and not re.search(r"[À-ÿ]{3}|[a-zß-ÿ][À-Þ]|^[ß-ÿ]", word)
        ):
            return False
    return True


def _parse(text: str, name: str) -> tuple[Rows, list[str]]:
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = [(reader.line_num, row) for row in reader]
        except csv.Error:
            continue
        for position, (_, headings) in enumerate(rows[:30]):
            columns = _columns(headings)
            known = [column for column in columns if column]
            if "image" not in known or len(known) < 2:
                continue
            if len(set(known)) < len(known):
                raise VesselError(f"{name} has two columns for the {max(known, key=known.count)}.")
            body = [(line, row) for line, row in rows[position + 1 :] if row != headings]
            if overlong := [line for line, row in body if any(row[len(columns) :])]:
                raise VesselError(
                    f"{name}, line {overlong[0]}: it has more cells than there are headings."
                )
            filled = [(line, _filled(columns, row)) for line, row in body]
            unused = [h.strip() for h, key in zip(headings, columns, strict=True) if not key]
            return [(line, cells) for line, cells in filled if cells], list(filter(None, unused))
    raise VesselError(
        f"{name} needs to be a CSV file with a column named image, and one or more of patient, "
        f"eye, visit and scale. {SAVE_AS_UTF_8}"
    )


def _filled(columns: list[str | None], row: list[str]) -> dict[str, str]:
    cells = zip(columns, (cell.strip("\0") for cell in row), strict=False)  # fixed-width padding
    return {key: " ".join(cell.split()) for key, cell in cells if key and cell.strip()}


def _columns(headings: list[str]) -> list[str | None]:
    first = [_column(heading, HEADINGS) for heading in headings]
    missing = {key: names for key, names in OTHER_HEADINGS.items() if key not in first}
    return [key or _column(heading, missing) for heading, key in zip(headings, first, strict=True)]


def _column(heading: str, spellings: dict[str, str]) -> str | None:
    letters = re.sub(r"[\W_]", "", plain(heading))
    return next((key for key, names in spellings.items() if re.fullmatch(names, letters)), None)
