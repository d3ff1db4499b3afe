"""A width that the reader gave a vessel, in place of the one measured."""

from typing import NamedTuple


class ReaderWidth(NamedTuple):
    """In photograph pixels. It holds for whichever vessel of zone B runs through (x, y)."""

    x: float
    y: float
    width: float
