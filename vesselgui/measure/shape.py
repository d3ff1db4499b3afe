"""How winding and how space-filling vessels are."""

import math

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.imaging.geometry import Floats, Mask

SHORTEST_RUN = 6  # smoothing lengths; anything shorter is straight whatever it was
MOST_TORTUOUS = 10  # beyond this it is a closed loop
FEWEST_BOXES, MOST_BOXES = 8, 128  # across the vessels' extent


def runs(lines: Centrelines, chosen: Mask) -> tuple[Floats, Floats]:
    """The length and arc over chord of each unbroken run of chosen points in a segment.

    A run that is too short or is a closed loop has no tortuosity: NaN.
    """
    opens, closes = chosen & ~np.roll(chosen, 1), chosen & ~np.roll(chosen, -1)
    firsts, lasts = lines.segments.ends.T
    opens[firsts], closes[lasts] = chosen[firsts], chosen[lasts]
    travelled = lines.steps.cumsum()
    arcs = travelled[closes] - travelled[opens]
    chords = np.abs(lines.line[closes] - lines.line[opens])
    usable = (arcs >= SHORTEST_RUN * lines.smoothing) & (arcs < MOST_TORTUOUS * chords)
    return arcs, np.divide(arcs, chords, out=np.full(len(arcs), np.nan), where=usable)


def segment_tortuosities(lines: Centrelines) -> Floats:
    return runs(lines, np.ones(len(lines.line), bool))[1]


def fractal_dimension(points: Floats) -> float:
    """Box counting. The boxes divide the points' extent, so the picture's size does not matter."""
    extent = int(np.ptp(points, axis=0).max()) + 1 if len(points) else 0
    across = 2 ** np.arange(int(math.log2(FEWEST_BOXES)), int(math.log2(MOST_BOXES)) + 1)
    across = across[across <= extent / 2]
    if len(across) < 3:
        return math.nan
    finest = int(across[-1])
    columns, rows = ((points - points.min(0)) * finest // extent).T
    filled = np.zeros((finest, finest), bool)
    filled[rows, columns] = True
    counts = [filled.reshape(n, finest // n, n, -1).any((1, 3)).sum() for n in across]
    return float(np.polyfit(np.log(across), np.log(counts), 1)[0])
