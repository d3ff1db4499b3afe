"""Find a mask's gaps and islands, from its outlines alone, so that a whole photograph is quick."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import cv2
import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.imaging.geometry import Box, Floats, Levels, halved
from vesselgui.imaging.prediction import ADDED, LEVELS_PER_LOGIT, REMOVED
from vesselgui.imaging.shapes import capsule

# Lengths are in working pixels. The limits were set on training photographs.
TIP_SPANS = 7, 18  # along the outline to either side of a thin tip, and of a thick one
LONGEST_GAP = 32
WIDEST_BRIDGE = 8  # its radius
TURNS = np.radians(np.arange(-36, 37, 9))
TURN_COST = 4  # for a turn of one radian
FAINTEST = 4  # logits under the threshold; a drawn mask's background counts as this
DEAREST_GAP = 60  # its length times one more than its faintness, and more for a turn
LARGEST_ISLAND = 20


def gaps_and_islands(levels: Levels, level: int, scale: float) -> list[Patch]:
    """Patches that close a gap, and patches that drop an island. The reader's own work stands."""
    reduced, factor = cv2.threshold(levels, level - 1, 255, cv2.THRESH_BINARY)[1], 1
    while 2 * factor <= scale:
        reduced, factor = halved(reduced), 2 * factor
    outlines = cv2.findContours(reduced, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        return []
    found = [_tips(outlines, max(2, round(span * scale / factor))) for span in TIP_SPANS]
    points, headings = map(np.concatenate, zip(*found, strict=True))
    gaps, ends = _gaps(levels, level, (points + 0.5) * factor - 0.5, headings, scale)
    boxes = (_island_box(outline, factor, scale) for outline in outlines)
    return gaps + list(_islands(levels, level, list(filter(None, boxes)), ends))


def _tips(outlines: Sequence[Floats], span: int) -> tuple[Floats, Floats]:
    """Where an outline doubles back around the mask: points (x, y), and headings in radians."""
    sizes = np.array([len(outline) for outline in outlines])
    points = np.concatenate(outlines)[:, 0].astype(np.float32).view(np.complex64)[:, 0]
    firsts, lengths = np.repeat(sizes.cumsum() - sizes, sizes), np.repeat(sizes, sizes)

    def shifted(indices: Floats, steps: int | Floats) -> Floats:
        return firsts[indices] + (indices - firsts[indices] + steps) % lengths[indices]

    # Wrapping is slow, so it is only done at the two ends of each outline.
    chords = np.abs(np.roll(points, span) - np.roll(points, -span))
    seams = np.repeat(sizes.cumsum() - sizes, 2 * span)
    seams = shifted(seams, np.tile(np.arange(-span, span), len(sizes)))
    chords[seams] = np.abs(points[shifted(seams, span)] - points[shifted(seams, -span)])
    sharp = np.flatnonzero((chords < span) & (lengths >= 2.5 * span))
    back, on = (points[shifted(sharp, step)] - points[sharp] for step in (-span, span))
    reaches = np.zeros(len(points), np.float32)
    reaches[sharp] = np.abs(back + on) * ((back * on.conj()).imag <= 0)
    around = reaches[shifted(sharp[:, None], np.arange(-(span // 2), span // 2 + 1))]
    best = (around.argmax(1) == span // 2) & (reaches[sharp] > span)
    chosen = sharp[best]
    tips = np.column_stack([points[chosen].real, points[chosen].imag])
    return tips, np.angle(-(back + on)[best])


def _gaps(
    levels: Levels, level: int, tips: Floats, headings: Floats, scale: float
) -> tuple[list[Patch], Floats]:
    """Each tip looks ahead along a fan of rays, for the mask beyond a short, faint stretch."""
    if not len(tips):
        return [], np.zeros((0, 2))
    origins = tips @ (1, 1j)
    strides = scale * np.exp(1j * (headings[:, None] + TURNS))
    seen = _along(levels, origins[:, None] + strides, strides, LONGEST_GAP)
    faintness = np.clip((level - np.arange(256, dtype=np.float32)) / LEVELS_PER_LOGIT, 0, FAINTEST)
    prices = (1 + faintness) * (np.arange(256) < level)
    prices[REMOVED] = np.inf
    costs = prices[seen].cumsum(2)
    arrived = (seen >= level) & (costs > 0)
    arrivals = arrived.argmax(2)
    totals = np.take_along_axis(costs, arrivals[..., None], 2)[..., 0] * (1 + TURN_COST * TURNS**2)
    totals[~arrived.any(2)] = np.inf
    cheapest = totals.min(1)
    chosen = np.argsort(cheapest)[: np.count_nonzero(cheapest <= DEAREST_GAP)]
    rays = chosen, totals.argmin(1)[chosen]
    ends = origins[chosen] + strides[rays] * (arrivals[rays] + 1)

    # A bridge is as wide as its vessel a little way back from the tip.
    ahead = np.exp(1j * headings[chosen])
    starts = origins[chosen] - 2 * scale * ahead
    across = 0.5 * scale * ahead[:, None] * (1j, -1j)
    inside = _along(levels, starts[:, None] + across / 2, across, 2 * WIDEST_BRIDGE) >= level
    radii = np.logical_and.accumulate(inside, axis=2).sum((1, 2)) * scale / 4
    radii = np.maximum(radii, max(0.6 * scale, 0.75))
    # The tip on the far side finds the same gap.
    apart = np.minimum(
        *(np.abs(origins[chosen, None] - other) for other in (origins[chosen], ends))
    )
    first = ~np.tril(apart < 2 * radii[:, None] + 3 * scale, -1).any(1)
    pairs = np.column_stack([starts, ends])[first].view(float).reshape(-1, 2, 2)
    patches = [
        Patch(*capsule(start, end, radius), Correction.VESSEL)
        for (start, end), radius in zip(pairs, radii[first].tolist(), strict=True)
    ]
    return patches, np.vstack([tips[chosen[first]], pairs[:, 1]]).round()


def _along(levels: Levels, starts: Floats, strides: Floats, count: int) -> Levels:
    """The levels at `count` steps along each ray. Points are x + iy."""
    steps = np.arange(count, dtype=np.float32)
    places = (
        starts.astype(np.complex64)[..., None] + strides.astype(np.complex64)[..., None] * steps
    )
    x = np.rint(places.real).astype(np.int32).clip(0, levels.shape[1] - 1)
    y = np.rint(places.imag).astype(np.int32).clip(0, levels.shape[0] - 1)
    return levels[y, x]


def _island_box(outline: Floats, factor: int, scale: float) -> Box | None:
    x, y, width, height = (side * factor for side in cv2.boundingRect(outline))
    if math.hypot(width, height) > LARGEST_ISLAND * scale or cv2.contourArea(outline, True) > 0:
        return None  # the outline of a hole turns the other way
    return Box(x, y, x + width, y + height)


def _islands(levels: Levels, level: int, boxes: list[Box], gap_ends: Floats) -> Iterator[Patch]:
    sides = np.reshape(boxes, (-1, 1, 4))
    bridged = ((gap_ends >= sides[..., :2] - 1) & (gap_ends <= sides[..., 2:])).all(2).any(1)
    for box in compress(boxes, ~bridged):
        # What reaches the window's edge is a neighbour, or goes on beyond the photograph.
        window = box.grown(1).clipped(levels.shape)
        seen = levels[window.slices]
        framed = cv2.copyMakeBorder((seen >= level).view(np.uint8), 1, 1, 1, 1, 0, value=1)
        cv2.floodFill(framed, None, (0, 0), 0, flags=8)
        island = framed[1:-1, 1:-1] > 0
        if island.any() and seen[island].max() < ADDED:
            yield Patch(window, island, Correction.BACKGROUND)
