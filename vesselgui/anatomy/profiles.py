"""A vessel's edges in the photograph itself: where its profile is half way to the background.

The profile is the logarithm of green, so neither exposure nor gamma moves an edge. Each side has
its own trough and background, which copes with a central light reflex and with uneven light.
"""

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import sampled
from vesselgui.imaging.geometry import RGB, Box, Floats

SAMPLES = 40  # on each side of the centreline
REACH = 1.6  # of the expected width, on each side
TROUGH = 0.1, 0.5  # widths from the middle; nearer to it lies the reflex, or the other side
SMOOTHING = 2.5  # samples
BACKGROUND = 1.0  # widths from the middle, within which the background is reached
LEAST_CONTRAST = 0.01
ROUNDS = 3
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 1)


def find_edges(
    photograph: RGB, line: Floats, directions: Floats, widths: Floats, stretches: Floats
) -> Floats:
    """Points × 2: the distance to the edge along i × direction, and against it; NaN if unseen.

    Points are x + iy, in order along their vessels. Those of one vessel share a number in
    `stretches`, counted from 0. `widths` are the mask's, and only say where to begin looking.
    """
    if not len(line):
        return np.zeros((0, 2))
    expected = medians(widths, stretches)[stretches]
    units = REACH * (expected + 2) / SAMPLES
    offsets = np.arange(-SAMPLES, SAMPLES + 1, dtype=np.float32)
    box = Box.around(np.column_stack([line.real, line.imag])).grown(int(SAMPLES * units.max()) + 3)
    box = box.clipped(photograph.shape)
    shades = cv2.LUT(cv2.extractChannel(photograph[box.slices], 1), LOGARITHMS)
    origins = line - complex(*box.origin)
    profiles = sampled(shades, origins, 1j * directions * units, offsets, cv2.INTER_CUBIC)
    profiles = _averaged_along(profiles, line, stretches, expected)
    profiles = cv2.GaussianBlur(profiles, (17, 1), SMOOTHING)
    mirrored = np.ascontiguousarray(profiles[:, ::-1])

    # Each round looks where the one before found the vessel, so the mask's own width fades out.
    middles, width = np.zeros(len(line)), expected / units
    for _ in range(ROUNDS):
        left, right = _edge(profiles, middles, width), _edge(mirrored, -middles, width)
        found = medians(left + right, stretches)[stretches]
        width = np.where(np.isnan(found), width, found)
        middles = np.nan_to_num((left - right) / 2).clip(-width / 2, width / 2)
    return np.column_stack([left, right]) * units[:, None]


def medians(values: Floats, groups: Floats, count: int = 0) -> Floats:
    """The median of each group's values, NaN aside; NaN for a group without any."""
    count = max(count, int(groups.max(initial=-1)) + 1)
    known = ~np.isnan(values)
    values, groups = values[known], groups[known]
    ranked = np.append(values[np.lexsort((values, groups))], np.nan)
    sizes = np.bincount(groups, minlength=count)
    starts = sizes.cumsum() - sizes
    middle = (ranked[starts + (sizes - 1) // 2] + ranked[starts + sizes // 2]) / 2
    return np.where(sizes > 0, middle, np.nan)


def _averaged_along(profiles: Floats, line: Floats, stretches: Floats, widths: Floats) -> Floats:
    """Over about one width to either side, against noise."""
    steps = np.abs(np.diff(line, prepend=line[0])) + 1e4 * (np.diff(stretches, prepend=0) != 0)
    travelled = steps.cumsum()
    firsts = np.searchsorted(travelled, travelled - widths)
    stops = np.searchsorted(travelled, travelled + widths, "right")
    sums = np.vstack([np.zeros(profiles.shape[1]), profiles.cumsum(0, float)])
    return ((sums[stops] - sums[firsts]) / (stops - firsts)[:, None]).astype(np.float32)


def _edge(profiles: Floats, middles: Floats, widths: Floats) -> Floats:
    """The edge on the side of rising offsets, in samples from the centreline."""
    rows, places = np.arange(len(profiles)), np.arange(profiles.shape[1], dtype=np.float32)
    outward = places - (SAMPLES + middles[:, None]).astype(np.float32)
    outward /= np.maximum(widths, 4)[:, None].astype(np.float32)
    trough = np.where((outward > TROUGH[0]) & (outward < TROUGH[1]), profiles, np.inf).argmin(1)
    beyond = (places >= trough[:, None]) & (outward < BACKGROUND)
    crest = np.where(beyond, profiles, -np.inf).argmax(1)
    contrast = profiles[rows, crest] - profiles[rows, trough]
    # The outermost crossing, since a bright reflex has crossings of its own.
    level = profiles[rows, crest] - contrast / 2
    within = (places < crest[:, None]) & (profiles < level[:, None])
    last = 2 * SAMPLES - 1 - within[:, -2::-1].argmax(1)
    low, high = profiles[rows, last], profiles[rows, last + 1]
    edges = last + (level - low) / np.maximum(high - low, 1e-6) - SAMPLES
    return np.where(contrast > LEAST_CONTRAST, edges, np.nan)
