"""The entries of an image's edit log. Each holds its result, never the gesture that made it."""

from __future__ import annotations

import secrets
import zlib
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask, Shape
from vesselgui.imaging.prediction import ADDED, OUTSIDE, Prediction


class Correction(IntEnum):
    NONE = 0
    VESSEL = 1
    BACKGROUND = 2


class Patch(NamedTuple):
    """Pixels that a tool wants to correct."""

    box: Box
    mask: Mask  # of the box's shape
    correction: Correction


class PixelChange(NamedTuple):
    """Pixels of the corrections or the marks, by ascending flat index, before and after an edit."""

    indices: Floats
    before: Levels
    after: Levels

    def pack(self) -> bytes:
        gaps = np.diff(self.indices, prepend=0).astype("<u4")
        return zlib.compress(gaps.tobytes() + self.before.tobytes() + self.after.tobytes(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> PixelChange:
        raw = zlib.decompress(packed)
        count = len(raw) // 6
        values = np.frombuffer(raw, np.uint8, offset=4 * count)
        indices = np.frombuffer(raw, "<u4", count).cumsum(dtype=np.int64)
        return cls(indices, values[:count], values[count:])

    @classmethod
    def filling(cls, corrections: Levels) -> PixelChange:
        """The change that makes this layer from an empty one."""
        indices = np.flatnonzero(corrections != 0)
        return cls(indices, np.zeros(len(indices), np.uint8), corrections.reshape(-1)[indices])

    def reversed(self) -> PixelChange:
        return PixelChange(self.indices, self.after, self.before)

    def box(self, columns: int) -> Box:
        xs = self.indices % columns
        top, last = int(self.indices[0]) // columns, int(self.indices[-1]) // columns
        return Box(int(xs.min()), top, int(xs.max()) + 1, last + 1)


@dataclass(frozen=True, eq=False)
class BaseMask:
    """What the corrections lie on. Drawn masks take a prediction's form, sure of every pixel."""

    kind: Literal["model", "imported", "blank"]
    prediction: Prediction
    model: str = ""
    model_hash: str = ""

    @classmethod
    def imported(cls, mask: Mask) -> BaseMask:
        levels = np.where(mask, np.uint8(ADDED - 1), np.uint8(OUTSIDE))
        return cls(
            "imported", Prediction(levels, Box.whole(mask.shape), (len(mask), mask.shape[1]))
        )

    @classmethod
    def blank(cls, shape: Shape) -> BaseMask:
        return cls("blank", Prediction(np.full((1, 1), OUTSIDE, np.uint8), Box(0, 0, 1, 1), shape))


@dataclass(frozen=True, eq=False)
class Edit:
    """One step of undo. It may change several things at once."""

    kind: str
    pixels: bytes | None = None  # a packed PixelChange
    start: BaseMask | None = None
    threshold: float | None = None  # 0 goes back to following the project's default
    token: int = field(default_factory=lambda: secrets.randbits(63))
    marks: bytes | None = None  # a packed PixelChange
    disc: Disc | None = None


class History(NamedTuple):
    """An image's edits. Those from `head` on have been undone and can be redone."""

    edits: tuple[Edit, ...] = ()
    head: int = 0
    snapshot: tuple[int, bytes] | None = None  # the corrections after this many edits, packed

    @property
    def token(self) -> int:
        """Identifies the mask as it stands: the last edit that is in force."""
        return self.edits[self.head - 1].token if self.head else 0

    @property
    def start(self) -> BaseMask | None:
        return next((e.start for e in reversed(self.edits[: self.head]) if e.start), None)

    @property
    def threshold(self) -> float | None:
        latest_first = (edit.threshold for edit in reversed(self.edits[: self.head]))
        return next((value for value in latest_first if value is not None), None) or None

    @property
    def disc(self) -> Disc | None:
        latest_first = (edit.disc for edit in reversed(self.edits[: self.head]))
        return next((disc for disc in latest_first if disc is not None), None)

    def marks(self, shape: Shape) -> Levels:
        layer = np.zeros(shape, np.uint8)
        for edit in self.edits[: self.head]:
            if edit.marks:
                change = PixelChange.unpack(edit.marks)
                layer.reshape(-1)[change.indices] = change.after
        return layer

    def then(self, edit: Edit) -> History:
        still_true = self.snapshot and self.snapshot[0] <= self.head
        return History(
            (*self.edits[: self.head], edit), self.head + 1, self.snapshot if still_true else None
        )

    def corrections(self, shape: Shape) -> Levels:
        layer = np.zeros(shape, np.uint8)
        position, packed = self.snapshot or (0, None)
        forward = [packed, *(edit.pixels for edit in self.edits[position : self.head])]
        backward = [edit.pixels for edit in reversed(self.edits[self.head : position])]
        for change in map(PixelChange.unpack, filter(None, forward)):
            layer.reshape(-1)[change.indices] = change.after
        for change in map(PixelChange.unpack, filter(None, backward)):
            layer.reshape(-1)[change.indices] = change.before
        return layer
