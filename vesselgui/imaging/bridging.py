"""Join a mask's pieces along the faint ridges of its levels, and drop the specks that remain."""

from functools import reduce

import cv2
import numpy as np

from vesselgui.imaging.geometry import Floats, Levels, Mask, as_bytes, resized
from vesselgui.imaging.prediction import ADDED, LEVELS_PER_LOGIT, OUTSIDE
from vesselgui.imaging.skeleton import NEIGHBOURS

# Lengths and areas are in working pixels. The values were chosen on training photographs.
FAINTEST = 4 * LEVELS_PER_LOGIT  # below the threshold
LONGEST = 16  # steps from either side of a gap
COSTLIEST = 26  # a step costs its length × (1 + its depth below the threshold in logits)
SPECK = 45
RAISED = LEVELS_PER_LOGIT  # how far a bridge lies above the threshold
COST_AT_THE_START = np.array([np.inf] + [0] * 255, np.float32)  # outside a piece, and in one


def mended(levels: Levels, level: int, pixel_size: float = 1) -> Levels:
    """Levels whose mask at `level` has its gaps bridged, and has no specks.

    A photograph's pixels that are coarser than the working ones can break a thin vessel by
    themselves, so then the gaps are sought at the photograph's size.
    """
    scale = max(pixel_size, 1)
    shape = round(levels.shape[0] / scale), round(levels.shape[1] / scale)
    seen = cv2.resize(levels, shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT)
    joins, specks = _joins_and_specks(seen, level, scale)
    if scale > 1:
        full = len(levels), levels.shape[1]
        joins, specks = (resized(as_bytes(m), full, cv2.INTER_LINEAR) > 90 for m in (joins, specks))
    result = levels.copy()
    np.minimum(result, level - 1, out=result, where=specks)
    _raise(result, joins, level)
    return result


def bridges(levels: Levels, level: int) -> Mask:
    """Lines, one pixel wide, that join pieces of the mask `levels >= level`."""
    return _joins_and_specks(levels, level, 1)[0]


def _raise(levels: Levels, lines: Mask, level: int) -> None:
    """The pixels beside a line rise nearly to the threshold, so that enlarging keeps it whole."""
    flat, middle = levels.reshape(-1), np.flatnonzero(lines)
    beside = (middle[:, None] + NEIGHBOURS[::2] @ (levels.shape[1], 1)).clip(0, flat.size - 1)
    for pixels, floor in ((beside, level - RAISED // 2), (middle, level + RAISED)):
        pixels = pixels[flat[pixels] > OUTSIDE]
        flat[pixels] = np.maximum(flat[pixels], np.clip(floor, OUTSIDE + 1, ADDED - 1))


def _joins_and_specks(levels: Levels, level: int, scale: float) -> tuple[Mask, Mask]:
    padded = cv2.copyMakeBorder(levels, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(OUTSIDE,))
    mask = padded >= level
    # Enlarging parts pixels that only touch at a corner.
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=8 if scale > 1 else 4)
    vessel = np.flatnonzero(mask)
    piece_of_vessel: Floats = labels.reshape(-1)[vessel]
    faint = np.flatnonzero(_ridges(padded) & (padded >= max(level - FAINTEST, OUTSIDE + 1)) & ~mask)
    depths = (level - padded.reshape(-1)[faint].astype(np.float32)) / LEVELS_PER_LOGIT
    paths = _Paths(labels, faint, scale * (1 + depths), round(LONGEST / scale))

    # The cheapest joins come first, and none closes a loop.
    group, joins = list(range(count)), np.zeros(padded.shape, bool)

    def root(piece: int) -> int:
        while group[piece] != piece:
            group[piece] = group[group[piece]]
            piece = group[piece]
        return piece

    for one, other, *ends in paths.meetings():
        if root(one) != root(other):
            group[root(one)] = root(other)
            joins.reshape(-1)[[pixel for end in ends for pixel in paths.back_from(end)]] = True

    roots = np.array([root(piece) for piece in range(count)])
    small = np.bincount(roots[piece_of_vessel], minlength=count) * scale**2 < SPECK
    specks, joined = np.zeros(padded.shape, bool), np.flatnonzero(joins)
    specks.reshape(-1)[vessel[small[roots[piece_of_vessel]]]] = True
    joins.reshape(-1)[joined[small[roots[paths.piece[joined]]]]] = False
    return joins[2:-2, 2:-2], specks[2:-2, 2:-2]


def _ridges(levels: Levels) -> Mask:
    """Pixels above those two away on both sides, which the flank of a vessel is not."""
    middle = levels[2:-2, 2:-2]

    def moved(rows: int, columns: int) -> Levels:
        return levels[2 + rows :, 2 + columns :][: len(middle), : middle.shape[1]]

    flanks = reduce(cv2.min, (cv2.max(moved(y, x), moved(-y, -x)) for y, x in 2 * NEIGHBOURS[:4]))
    return np.pad(cv2.subtract(middle, flanks) > 2, 2)


class _Paths:
    """The cheapest way from each faint pixel to a piece. Pixels are flat indices."""

    def __init__(self, labels: Floats, faint: Floats, tolls: Floats, steps: int) -> None:
        self.piece, self._faint = labels.reshape(-1), faint
        in_piece = (labels > 0).view(np.uint8)
        self._cost = cv2.LUT(in_piece, COST_AT_THE_START).reshape(-1)
        self._from = np.zeros(labels.size, np.int32)  # pixel 0 is padding, so it is no source
        self._steps = NEIGHBOURS @ (labels.shape[1], 1)
        lengths = np.hypot(*NEIGHBOURS.T).astype(np.float32)
        beside_a_piece = cv2.dilate(in_piece, np.ones((3, 3), np.uint8))
        stirred = beside_a_piece.reshape(-1).view(bool)
        for _ in range(steps):
            active = np.flatnonzero(stirred[faint])
            pixels = faint[active]
            stirred[pixels] = False
            costs = self._cost[pixels[:, None] + self._steps] + tolls[active, None] * lengths
            best = costs.argmin(1)
            costs = costs[np.arange(len(best)), best]
            better = costs < np.minimum(self._cost[pixels], COSTLIEST)
            pixels = pixels[better]
            sources = pixels + self._steps[best[better]]
            self._cost[pixels], self._from[pixels] = costs[better], sources
            self.piece[pixels] = self.piece[sources]
            stirred[pixels[:, None] + self._steps] = True

    def meetings(self) -> list[list[int]]:
        """Two pieces and a pixel of each one's path, for the cheapest join of each pair."""
        here = self._faint[self.piece[self._faint] > 0]
        around = here[:, None] + self._steps
        theirs = self.piece[around]
        rows, sides = np.nonzero((theirs > 0) & (theirs != self.piece[here, None]))
        ends = np.column_stack([here[rows], around[rows, sides]])
        costs = self._cost[ends].sum(1)
        ends = ends[np.argsort(costs, kind="stable")[: np.count_nonzero(costs < COSTLIEST)]]
        pieces = np.sort(self.piece[ends], axis=1)
        firsts = np.unique(pieces @ np.array([len(self.piece), 1]), return_index=True)[1]
        return np.column_stack([pieces, ends])[np.sort(firsts)].tolist()

    def back_from(self, pixel: int) -> list[int]:
        path = []
        while self._from[pixel]:
            path.append(pixel)
            pixel = int(self._from[pixel])
        return path
