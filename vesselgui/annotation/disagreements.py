"""Part two graders' work into what they agree on, slivers, and real disagreements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import Disagreement, Subject
from vesselgui.annotation.kinds import KIND_BITS
from vesselgui.imaging.geometry import Box, Levels, Mask
from vesselgui.imaging.shapes import distance_to
from vesselgui.imaging.skeleton import thin

# In pixels of a field that is 1024 across.
NEAR = 3  # to the other grader's vessel; never less than LEAST_NEAR photograph pixels
SHORTEST = 10  # of centreline
LEAST_NEAR = 2
BULGE = 3  # times NEAR
SAME_DISC = 0.1  # of its diameter, for its centre and for its size


class Opinion(NamedTuple):
    mask: Mask
    kinds: Levels  # 0 outside the mask
    disc: Disc | None


class Parting(NamedTuple):
    mask: Mask  # what both agree on, with the slivers settled
    kinds: Levels  # those that neither contradicts, also of the vessels that only one drew
    disagreements: list[Disagreement]  # the disc, then kinds, then vessels; the largest first


def part(a: Opinion, b: Opinion, field_scale: float) -> Parting:
    """`field_scale` is the field's diameter over 1024."""
    near, shortest = max(NEAR * field_scale, LEAST_NEAR), SHORTEST * field_scale
    disputed = np.zeros(a.mask.shape, bool)
    vessels: list[Disagreement] = []
    for own, other in ((a.mask, b.mask), (b.mask, a.mask)):
        # It reaches back to the vessel that it leaves, so that taking it leaves no gap.
        lone = _grown(_drawn_alone(own, other, near), own > other, near, shortest)
        vessels += _pieces("vessel", lone)
        disputed |= lone > 0

    both, either = a.mask & b.mask, a.mask | b.mask
    is_opposed = (a.kinds ^ b.kinds) == KIND_BITS
    is_opposed &= (a.kinds != 0) & (b.kinds != 0)
    # Where vessels touch or cross, the kinds of their edges differ by chance.
    along = _pieces_touching(is_opposed, _long(is_opposed & thin(both), near, shortest) > 0)
    opposed = _grown(along, either & ((a.kinds & b.kinds) == 0) & ~disputed, near, shortest)
    kinds = (a.kinds | b.kinds) * ((opposed == 0) & ~is_opposed)

    found = [] if discs_agree(a.disc, b.disc) else [_about_the_disc(a.disc, b.disc, a.mask.shape)]
    for pieces in (_pieces("kind", opposed), vessels):
        found += sorted(pieces, key=lambda piece: -len(piece.pixels))
    return Parting(both | _halfway(a.mask, b.mask, either & ~disputed, near), kinds, found)


def discs_agree(a: Disc | None, b: Disc | None) -> bool:
    if not (a and b):
        return not (a or b)
    offsets = float(np.hypot(a.x - b.x, a.y - b.y)), abs(a.diameter - b.diameter)
    return max(offsets) <= SAME_DISC * (a.diameter + b.diameter) / 2


def mean_disc(a: Disc, b: Disc) -> Disc:
    if a[:5] == b[:5]:
        return a._replace(by_reader=True)
    diameter = (a.diameter + b.diameter) / 2
    return Disc((a.x + b.x) / 2, (a.y + b.y) / 2, diameter, diameter, by_reader=True)


def _halfway(a: Mask, b: Mask, undisputed: Mask, near: float) -> Mask:
    """The rule for slivers: an edge goes halfway between the two, and no centreline is cut.

    A speck that only one drew, with nothing of the other's near it, is dropped.
    """

    def depth(mask: Mask) -> np.ndarray:
        return distance_to(~mask).clip(0, 4 * near) - distance_to(mask).clip(0, 4 * near)

    # A sliver one pixel wide lies exactly halfway. Smoothing lets its surroundings decide.
    is_inside = cv2.GaussianBlur(depth(a) + depth(b), (0, 0), 0.5) > 0
    kept = _pieces_touching(undisputed, a) & _pieces_touching(undisputed, b)
    return kept & (is_inside | thin(kept))


def _drawn_alone(own: Mask, other: Mask, near: float) -> Mask:
    """What is far from the other's vessels and has its own centreline, or is a broad bulge."""
    distances = distance_to(other)
    is_far = own & (distances > near)
    return _pieces_touching(is_far, thin(own) | (distances > BULGE * near))


def _pieces_touching(mask: Mask, other: Mask) -> Mask:
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return np.take(np.bincount(pieces[mask & other], minlength=count) > 0, np.asarray(pieces, int))


def _grown(seeds: Mask, within: Mask, reach: float, shortest: float) -> np.ndarray:
    """Numbered pieces of `within` around the seeds that are long enough. 0 is none."""
    return _long(seeds, reach, shortest) * (within & (distance_to(seeds) <= reach + 1))


def _long(seeds: Mask, reach: float, shortest: float) -> np.ndarray:
    """The numbered surroundings of those seeds."""
    # Seeds that only a gap or another vessel's crossing parts are one.
    count, groups = cv2.connectedComponents((distance_to(seeds) <= 2 * reach).view(np.uint8))
    lengths = np.bincount(groups[thin(seeds)], minlength=count)
    across = np.sqrt(np.bincount(groups[seeds], minlength=count))  # a round blot has no length
    is_long = np.take(np.maximum(lengths, across) >= shortest, np.asarray(groups, int))
    return groups * is_long


def _pieces(subject: Subject, numbered: np.ndarray) -> Iterator[Disagreement]:
    pixels = np.flatnonzero(numbered)
    numbers = numbered.reshape(-1)[pixels]
    for number in np.unique(numbers):
        own = pixels[numbers == number]
        box = Box.around(np.column_stack(np.divmod(own, numbered.shape[1])[::-1]))
        yield Disagreement.of(subject, box, own)


def _about_the_disc(a: Disc | None, b: Disc | None, shape: tuple[int, ...]) -> Disagreement:
    outlines = np.vstack([disc.outline() for disc in (a, b) if disc])
    return Disagreement.of("disc", Box.around(outlines).clipped(shape), np.zeros(0, int))
