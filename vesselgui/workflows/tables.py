"""CSV files that open correctly in Excel, with users' text kept as text."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vesselgui.imaging.files import write_atomically

Row = Mapping[str, Any]
GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")  # a spreadsheet would run these as formulas


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return f"'{value}" if isinstance(value, str) and value.startswith(GUARDED) else value


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="surrogateescape")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    write_atomically(path, "\N{BYTE ORDER MARK}".encode() + _lines(cells))


def append_row(path: Path, columns: Sequence[str], row: Row) -> None:
    with path.open("ab") as file:
        file.write(_lines([[row.get(column, "") for column in columns]]))


def read_table(path: Path) -> list[dict[str, str]]:
    """Read back a table from `write_table`. A last row that a crash cut short is left out."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        rows = [row for row in csv.DictReader(file) if None not in (*row, *row.values())]
    return [{column: cell.removeprefix("'") for column, cell in row.items()} for row in rows]
