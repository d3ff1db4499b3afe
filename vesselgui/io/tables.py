"""CSV files that open correctly in Excel, with users' text kept as text."""

import codecs
import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from vesselgui.io.files import write_atomically

Row = Mapping[str, Any]
GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")  # a spreadsheet would run these as formulas


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return f"'{value}" if isinstance(value, str) and value.startswith(GUARDED) else value


def _line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode(errors="surrogateescape")


def line_of(columns: Sequence[str], row: Row) -> bytes:
    return _line(_cell(row.get(column, "")) for column in columns)


def write_lines(path: Path, columns: Sequence[str], lines: Iterable[bytes]) -> None:
    write_atomically(path, chain([codecs.BOM_UTF8 + _line(columns)], lines))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_lines(path, columns, (line_of(columns, row) for row in rows))


def append_lines(path: Path, lines: Iterable[bytes]) -> None:
    with path.open("ab") as file:
        file.writelines(lines)


def has_headings(path: Path, *first: str) -> bool:
    with path.open("rb") as file:
        return file.read(1000).removeprefix(codecs.BOM_UTF8).startswith(",".join(first).encode())


def read_lines(path: Path, columns: Sequence[str] = ()) -> Iterator[tuple[dict[str, str], bytes]]:
    """Each row of a table of ours, with the line that holds it under these columns.

    A last row that a crash cut short is left out.
    """
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for row in csv.DictReader(file):
            if None not in row and None not in row.values():
                plain = {column: cell.removeprefix("'") for column, cell in row.items()}
                yield plain, _line(row.get(column, "") for column in columns)


def read_table(path: Path) -> list[dict[str, str]]:
    return [row for row, _ in read_lines(path)]
