"""A study's rows as columns, so that 20,000 of them are sorted and filtered in a moment."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vesselgui.errors import UsageError
from vesselgui.imaging.geometry import Floats, Mask
from vesselgui.io.tables import has_headings, write_table
from vesselgui.measure.columns import Column
from vesselgui.workflows.study.columns import NUMBERS, TEXTS, describe, is_number
from vesselgui.workflows.study.ranking import rank
from vesselgui.workflows.study.rows import SEPARATOR, StudyRow, packed

DIGITS = re.compile(r"(\d+)")


class StudyTable:
    """A row that has not been measured has its name, and else empty cells."""

    def __init__(self, names: Sequence[str], rows: Sequence[StudyRow | None]) -> None:
        self.names, self.rows = list(names), list(rows)
        self.is_stale = np.array([row is None for row in rows])  # its cells, if any, are old ones
        empty = packed({})
        numbers = bytearray().join(row.numbers if row else empty["numbers"] for row in rows)
        texts = SEPARATOR.join(row.texts if row else empty["texts"] for row in rows)
        self._numbers = np.frombuffer(numbers, "<f8").reshape(len(rows), -1)
        self._texts = np.array(texts.split(SEPARATOR), object).reshape(len(rows), -1)
        self.columns: dict[str, Floats] = dict(zip(NUMBERS, self._numbers.T, strict=True))
        self.columns |= zip(TEXTS, self._texts.T, strict=True)
        self.columns["image"][:] = self.names
        self.rank()

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, column: str) -> Floats:
        return self.columns[column]

    def put(self, number: int, row: StudyRow) -> None:
        """Call `rank` after the last of several."""
        self._numbers[number] = np.frombuffer(row.numbers, "<f8")
        self._texts[number] = row.texts.split(SEPARATOR)
        self.rows[number], self.is_stale[number] = row, False  # last, as a thread may be saving

    def rank(self) -> None:
        self.columns |= rank(self.columns)

    def is_empty(self, column: str) -> Mask:
        return np.isnan(self[column]) if is_number(column) else self[column] == ""

    def order(self, column: str, descending: bool = False) -> Floats:
        """Row numbers. Empty cells come last either way, and equal ones go by name."""
        if column == "image":
            keys = np.arange(len(self))
        elif is_number(column):
            keys = self[column]
        else:
            texts = self[column].tolist()
            places = {text: n for n, text in enumerate(naturally(set(texts) - {""}))}
            keys = np.array([places.get(text, math.nan) for text in texts])
        return np.argsort(-keys if descending else keys, kind="stable")

    def groups(self, column: str, rows: Floats, most: int) -> dict[str, Floats]:
        """These rows by their text in the column. Beyond the `most` commonest they are pooled.

        The groups are the whole table's, so that a filter changes no colour.
        """
        counts = Counter(self[column].tolist())
        common = [text for text, _ in counts.most_common(most)]
        texts, rest = self[column][rows], np.ones(len(rows), bool)
        groups = {}
        for text in sorted(naturally(common), key=lambda text: not text):
            is_member = texts == text
            groups[text or "(empty)"], rest = rows[is_member], rest & ~is_member
        return groups | ({"(others)": rows[rest]} if len(counts) > most else {})


def naturally(texts: Iterable[str]) -> list[str]:
    """2 before 10. The folder listing's key would take too long for 20,000 patients."""

    def key(text: str) -> str:
        parts = DIGITS.split(text.casefold())
        parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
        return "".join(parts)

    return sorted(texts, key=key)


class ReadyFilter(NamedTuple):
    label: str
    passes: Callable[[StudyTable], Mask]


READY_FILTERS = {
    "all": ReadyFilter("All", lambda t: np.ones(len(t), bool)),
    "ungradable": ReadyFilter("Ungradable", lambda t: t["status"] == "ungradable"),
    "no disc": ReadyFilter("No disc", lambda t: t["disc_source"] == "none"),
    "no avr": ReadyFilter("No AVR", lambda t: (t["status"] == "ok") & t.is_empty("avr")),
    "outlier": ReadyFilter("Outlier", lambda t: t["outlier"] != ""),
    "not reviewed": ReadyFilter(
        "Not reviewed", lambda t: (t["state"] != "approved") & (t["state"] != "excluded")
    ),
    "flagged": ReadyFilter("Flagged", lambda t: t["flagged"] == "yes"),
    "excluded": ReadyFilter("Excluded", lambda t: t["state"] == "excluded"),
    "failed": ReadyFilter("Unreadable", lambda t: t["status"] == "failed"),
}
EMPTINESS = ["is empty", "is not empty"]
NUMBER_TESTS = ["≥", "≤", *EMPTINESS]
TEXT_TESTS = ["is", "is not", "contains", *EMPTINESS]


class Condition(NamedTuple):
    column: str
    test: str
    value: str = ""

    def __str__(self) -> str:
        return " ".join(self).strip()

    def passes(self, table: StudyTable) -> Mask:
        cells = table[self.column]
        if self.test in EMPTINESS:
            return table.is_empty(self.column) == (self.test == EMPTINESS[0])
        if self.test in NUMBER_TESTS:
            return cells >= self._number() if self.test == "≥" else cells <= self._number()
        wanted = self.value.casefold()
        if self.test == "contains":
            return np.array([wanted in text.casefold() for text in cells.tolist()])
        is_equal = np.array([wanted == text.casefold() for text in cells.tolist()])
        return is_equal if self.test == "is" else ~is_equal

    def _number(self) -> float:
        try:
            return float(self.value.replace(",", "."))
        except ValueError:
            raise UsageError(f"{self.column} needs a number; {self.value!r} is none.") from None


def dictionary_file(table: Path) -> Path:
    return table.with_stem(f"{table.stem}-dictionary")


def save_table(table: StudyTable, rows: Floats, columns: Sequence[str], path: Path) -> None:
    """Write the data dictionary beside it. A stale row gets its name alone, never old numbers."""
    dictionary, headings = dictionary_file(path), ["column", *Column._fields[1:]]
    if dictionary.exists() and not has_headings(dictionary, *headings):
        raise UsageError(f"{dictionary} is another table and would be overwritten.")

    def cells_of(number: int) -> dict[str, Any]:
        if table.is_stale[number]:
            return {"image": table.names[number], "status": "not measured"}
        return {column: _plain(table[column][number]) for column in columns}

    write_table(path, columns, map(cells_of, rows))
    entries = (dict(zip(headings, describe(column), strict=True)) for column in columns)
    write_table(dictionary, headings, entries)


def _plain(cell: Any) -> Any:
    """Counts keep all their digits."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
