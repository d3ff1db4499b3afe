"""Thin a mask to its centrelines."""

import numpy as np

from vesselgui.imaging.geometry import Floats, Mask

# Anticlockwise from east, as (row, column).
NEIGHBOURS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def _removable(turn: int) -> Mask:
    """For each of the 256 neighbourhoods, whether this half of an iteration removes its centre."""
    x = np.roll((np.arange(256) >> np.arange(8)[:, None]) & 1, turn, axis=0).astype(bool)
    sides, corners, next_sides = x[::2], x[1::2], np.roll(x[::2], -1, axis=0)
    joins_nothing = (~sides & (corners | next_sides)).sum(0) == 1
    support = np.minimum((sides | corners).sum(0), (corners | next_sides).sum(0))
    return joins_nothing & (support >= 2) & (support <= 3) & ~((x[1] | x[2] | ~x[7]) & x[0])


REMOVABLE = _removable(0), _removable(4)


def neighbour_steps(columns: int) -> Floats:
    """The offsets of the eight neighbours in a flattened picture."""
    return NEIGHBOURS @ (columns, 1)


def thin(mask: Mask) -> Mask:
    """Guo and Hall's thinning (1989), which unlike Zhang's keeps diagonal vessels whole.

    The result is that of `skimage.morphology.thin`, but the time grows with the vessels' area,
    not with the picture's times their width.
    """
    padded = np.ascontiguousarray(np.pad(mask, 1))
    flat, steps = padded.reshape(-1).view(np.uint8), neighbour_steps(padded.shape[1])
    interior = padded.copy()
    interior[1:-1, 1:-1] &= (
        padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    )
    rim = np.flatnonzero(padded ^ interior)
    hidden = interior.reshape(-1)
    turn = idle = 0
    while idle < 2:
        neighbourhood = np.zeros(len(rim), np.uint8)
        for bit, step in enumerate(steps):
            neighbourhood |= flat[rim + step] << bit
        goes = REMOVABLE[turn][neighbourhood]
        gone = rim[goes]
        flat[gone] = 0
        exposed = [rim[~goes]]
        for step in steps[::2]:
            beside = gone + step
            exposed.append(beside[hidden[beside]])
            hidden[exposed[-1]] = False
        rim = np.concatenate(exposed)
        turn, idle = 1 - turn, 0 if len(gone) else idle + 1
    return padded[1:-1, 1:-1]
