"""Thin a mask to its centrelines."""

from functools import reduce

import cv2
import numpy as np

from vesselgui.imaging.geometry import Floats, Mask

# Anticlockwise from east, as (row, column).
NEIGHBOURS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def neighbour_steps(columns: int) -> Floats:
    """The offsets of the eight neighbours in a flattened picture."""
    return NEIGHBOURS @ (columns, 1)


def thin(mask: Mask) -> Mask:
    """Guo and Hall's thinning (1989), which unlike Zhang's keeps diagonal vessels whole.

    The result is that of `skimage.morphology.thin`, but 64 pixels are tested at once as the bits
    of a word, and only in the words near which something has just changed.
    """
    rows, columns = mask.shape
    packed = np.zeros((rows + 2, 8 * (columns // 64 + 3)), np.uint8)
    content = packed[1:-1, 8 : 8 + (columns + 7) // 8]
    content[:] = np.packbits(mask, axis=1, bitorder="little")
    words, row = packed.view("<u8").reshape(-1), packed.shape[1] // 8
    # A word is looked at in both halves of an iteration after each change beside it.
    turns_left = np.full((rows + 2, row), 2, np.uint8)
    is_second_half = False
    while len(places := np.flatnonzero((turns_left.reshape(-1) > 0) & (words != 0))):
        around = _neighbours(words, places, row)
        gone = words[places] & _removable(around[4:] + around[:4] if is_second_half else around)
        words[places] ^= gone
        changed = np.zeros_like(turns_left)
        changed.reshape(-1)[places[gone != 0]] = 2
        turns_left = np.maximum(cv2.dilate(changed, np.ones((3, 3), np.uint8)), turns_left >> 1)
        is_second_half = not is_second_half
    return np.unpackbits(content, axis=1, count=columns, bitorder="little").view(bool)


def _neighbours(words: Floats, places: Floats, row: int) -> list[Floats]:
    """For each of `NEIGHBOURS`, words whose bits say whether each pixel has it."""
    corners = places - row - 1

    def west_here_east(start: int) -> tuple[Floats, Floats, Floats]:
        before, here, after = (words[start + shift :].take(corners) for shift in range(3))
        return here << 1 | before >> 63, here, here >> 1 | after << 63

    north_west, north, north_east = west_here_east(0)
    west, _, east = west_here_east(row)
    south_west, south, south_east = west_here_east(2 * row)
    return [east, north_east, north, north_west, west, south_west, south, south_east]


def _removable(x: list[Floats]) -> Floats:
    sides, corners, next_sides = x[::2], x[1::2], x[2::2] + x[:1]
    before = [side | corner for side, corner in zip(sides, corners, strict=True)]
    after = [corner | side for corner, side in zip(corners, next_sides, strict=True)]
    pieces = [~side & rest for side, rest in zip(sides, after, strict=True)]
    joins_nothing = (pieces[0] | pieces[1] | pieces[2] | pieces[3]) & ~_at_least_two(*pieces)
    is_enclosed = reduce(np.bitwise_and, before + after)
    is_no_tip = _at_least_two(*before) & _at_least_two(*after)
    return joins_nothing & is_no_tip & ~(is_enclosed | (after[0] | ~x[7]) & x[0])


def _at_least_two(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    return a & b | c & d | (a | b) & (c | d)
