"""Array types, boxes and resizing. Points are (x, y); shapes are (rows, columns)."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

RGB = NDArray[Any]  # uint8, rows × columns × 3
Mask = NDArray[Any]  # bool, rows × columns
Levels = NDArray[Any]  # uint8, rows × columns; see prediction.py
Floats = NDArray[Any]
Shape = tuple[int, int]


class Box(NamedTuple):
    """A rectangle of pixels. `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Box:
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def around(cls, points: Any) -> Box:
        low, high = np.floor(np.min(points, axis=0)), np.ceil(np.max(points, axis=0))
        return cls(int(low[0]), int(low[1]), int(high[0]) + 1, int(high[1]) + 1)

    @classmethod
    def of_mask(cls, mask: Mask) -> Box:
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
        return cls(x, y, x + width, y + height)

    @property
    def shape(self) -> Shape:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def origin(self) -> Floats:
        return np.array([self.left, self.top])

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def moved(self, x: int, y: int) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def within(self, outer: Box) -> Box:
        """This box in the coordinates of `outer`."""
        return self.moved(-outer.left, -outer.top)

    def overlap(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(left, right), max(top, bottom))

    def union(self, other: Box) -> Box:
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def clipped(self, shape: tuple[int, ...]) -> Box:
        return self.overlap(Box.whole(shape))


def resized(picture: NDArray[Any], shape: Shape, enlarge: int = cv2.INTER_CUBIC) -> NDArray[Any]:
    """Resize without aliasing. `enlarge` is the interpolation used when the picture grows."""
    size = shape[1], shape[0]
    if picture.shape[1] <= size[0]:
        return cv2.resize(picture, size, interpolation=enlarge)
    # Exact halving has a fast path in OpenCV that other ratios lack.
    while picture.shape[1] >= 2 * size[0] and not (picture.shape[0] | picture.shape[1]) & 1:
        picture = halved(picture)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def halved(picture: NDArray[Any]) -> NDArray[Any]:
    """Average each 2×2 block. An odd last row or column is dropped."""
    rows, columns = picture.shape[0] // 2, picture.shape[1] // 2
    return cv2.resize(
        picture[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
    )


def as_bytes(mask: Mask) -> Levels:
    """0 and 255."""
    return mask.view(np.uint8) * np.uint8(255)
