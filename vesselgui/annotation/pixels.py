"""Changes to the layers of pixels that a reader edits: the corrections and the marks."""

from __future__ import annotations

import zlib
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vesselgui.imaging.geometry import Box, Levels, Mask
from vesselgui.imaging.prediction import ADDED, REMOVED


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
    """Pixels of a layer, by ascending flat index, before and after an edit."""

    indices: NDArray[np.int64]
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
    def filling(cls, layer: Levels) -> PixelChange:
        """The change that makes this layer from an empty one."""
        indices = np.flatnonzero(layer != 0)
        return cls(indices, np.zeros(len(indices), np.uint8), layer.reshape(-1)[indices])

    def reversed(self) -> PixelChange:
        return PixelChange(self.indices, self.after, self.before)

    def apply_to(self, layer: Levels) -> Levels:
        layer.reshape(-1)[self.indices] = self.after
        return layer

    def box(self, columns: int) -> Box:
        xs = self.indices % columns
        top, last = int(self.indices[0]) // columns, int(self.indices[-1]) // columns
        return Box(int(xs.min()), top, int(xs.max()) + 1, last + 1)


def corrected(levels: Levels, corrections: Levels) -> Levels:
    """A prediction's levels with the corrections put beyond every threshold."""
    return np.choose(corrections, [levels, np.uint8(ADDED), np.uint8(REMOVED)])


def corrected_layer(levels: Levels, corrections: Levels) -> Levels:
    """The same for a whole picture, most of which is not corrected."""
    result = levels.copy()
    if cv2.hasNonZero(corrections):
        indices, _, values = PixelChange.filling(corrections)
        result.reshape(-1)[indices] = corrected(levels.reshape(-1)[indices], values)
    return result
