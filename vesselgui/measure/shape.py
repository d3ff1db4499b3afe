"""How winding and how space-filling vessels are."""

import math

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Floats, Mask

SHORTEST_RUN = 6  # smoothing lengths; anything shorter is straight whatever it was
MOST_TORTUOUS = 10  # beyond this it is a closed loop
SHORTEST_VESSEL = 20  # smoothing lengths
SHORTEST_ARM = 3  # of its own widths; a shorter one has no direction
FEWEST_FORKS = 3
LEAST_DIMENSION = 0.95  # a line's, less the error; below it the vessels are mere scraps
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


def whole_vessel_tortuosity(vessels: Vessels, chosen: Mask, kinds: Floats) -> tuple[float, float]:
    """Arc over chord, and Grisan's tortuosity density per pixel, of vessels through junctions.

    `chosen` are points of the centrelines, and `kinds` the segments'. A vessel ends where its kind
    changes, and weighs as much as its area.
    """
    lines, strands = vessels.lines, vessels.strands
    line, travelled = strands.line, strands.travelled
    on_run = chosen[strands.source]
    segments = lines.segments.of_point[strands.source]
    changes_kind = kinds[segments] != np.roll(kinds[segments], 1)
    firsts, lasts = strands.runs(on_run, changes_kind)
    arcs, chords = travelled[lasts] - travelled[firsts], np.abs(line[lasts] - line[firsts])
    usable = (arcs >= SHORTEST_VESSEL * lines.smoothing) & (arcs < MOST_TORTUOUS * chords)
    if not usable.any():
        return math.nan, math.nan
    widths = lines.segment_widths[segments].cumsum()
    areas = (widths[lasts] - widths[firsts])[usable]

    starts, ends = strands.runs(on_run, changes_kind | strands.inflections)
    run_of_bend = np.searchsorted(firsts, starts, "right") - 1
    ends = np.minimum(ends + 1, lasts[run_of_bend])
    spans = np.abs(line[ends] - line[starts])
    excess = (travelled[ends] - travelled[starts] - spans) / np.maximum(spans, 1)
    bends, excess = np.bincount(run_of_bend)[usable], np.bincount(run_of_bend, excess)[usable]
    densities = (bends - 1) / bends * excess / arcs[usable]
    # Averaging chord over arc keeps one vessel that was followed round a loop from ruling the mean.
    return (
        1 / float(np.average(chords[usable] / arcs[usable], weights=areas)),
        float(np.average(densities, weights=areas)),
    )


def bifurcation_angle(vessels: Vessels, chosen: Mask, kinds: Floats) -> float:
    """The median, in degrees, over the forks whose three arms are chosen and of one kind.

    `chosen` are points of the centrelines, and `kinds` the segments'. The branches are the two arms
    that lie closest together.
    """
    lines, junctions = vessels.lines, vessels.junctions
    forks = np.flatnonzero(junctions.branch_points == 1).tolist()
    arms = np.array([junctions.arms[fork] for fork in forks], int).reshape(-1, 3)
    segments = arms // 2
    usable = lines.segment_lengths >= SHORTEST_ARM * lines.segment_widths + 2 * lines.smoothing
    usable &= lines.segments.sums(chosen) > np.diff(lines.segments.starts) / 2
    arms = arms[(usable[segments] & (kinds[segments] == kinds[segments[:, :1]])).all(1)]
    if len(arms) < FEWEST_FORKS:
        return math.nan
    headings = np.array(junctions.headings)[arms]
    return float(np.median(np.abs(np.angle(headings / np.roll(headings, 1, 1), deg=True)).min(1)))


def fractal_dimension(x: Floats, y: Floats) -> float:
    """Box counting. The boxes divide the points' extent, so the picture's size does not matter."""
    extent = int(max(np.ptp(x), np.ptp(y))) + 1 if len(x) else 0
    across = 2 ** np.arange(int(math.log2(FEWEST_BOXES)), int(math.log2(MOST_BOXES)) + 1)
    across = across[across <= extent / 2]
    if len(across) < 3:
        return math.nan
    finest = int(across[-1])
    filled = np.zeros((finest, finest), bool)
    filled[(y - y.min()) * finest // extent, (x - x.min()) * finest // extent] = True
    counts = []
    for _ in across:
        counts.append(np.count_nonzero(filled))
        filled = filled[::2] | filled[1::2]
        filled = filled[:, ::2] | filled[:, 1::2]
    slope = float(np.polyfit(np.log(across[::-1]), np.log(counts), 1)[0])
    return slope if slope >= LEAST_DIMENSION else math.nan
