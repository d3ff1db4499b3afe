"""Find what one click should take out of a mask."""

import math
from itertools import combinations

import cv2
import numpy as np

from vesselgui.anatomy.graph import VesselGraph
from vesselgui.annotation.branches import (
    branch_surroundings,
    is_small,
    nearest_branch,
    pixels_of_branch,
    vessel_pixel_near,
)
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.imaging.prediction import threshold_level
from vesselgui.imaging.shapes import distance_to, placed, ribbon

SURROUND = 5  # working pixels
FAINT = threshold_level(0.01)


def piece_at(
    levels: Levels, level: int, point: Floats, snap: float, scale: float
) -> tuple[Box, Mask] | None:
    """The small piece, or the branch up to its junctions, within `snap` pixels of the point."""
    if (seed := vessel_pixel_near(levels, level, point, snap)) is None:
        return None
    box, connected = branch_surroundings(levels, level, seed, scale)
    if is_small(box, connected, levels.shape, scale):
        return box, connected
    graph = VesselGraph.of(connected)
    own = nearest_branch(graph, seed - box.origin)
    pairs = np.vstack([graph.links, graph.links[:, ::-1]])
    junctions = pairs[own[pairs[:, 0]] & ~own[pairs[:, 1]], 1]
    window = box.grown(int(4 * graph.radii[junctions].max(initial=0)) + 10).clipped(levels.shape)
    piece = placed(box, pixels_of_branch(connected, graph, own), window)
    mask = levels[window.slices] >= level
    for centre in graph.points[junctions]:
        radius = graph.radii[np.hypot(*(graph.points - centre).T) < 3].max()
        _level_junction(piece, mask, centre + box.origin - window.origin, radius)
    tight = Box.of_mask(piece)
    if tight.is_empty:
        return Box.around([seed]), np.ones((1, 1), bool)
    return tight.moved(window.left, window.top), piece[tight.slices]


def _level_junction(piece: Mask, mask: Mask, centre: Floats, radius: float) -> None:
    """Add to `piece` the knob that it would leave on the vessel that runs through the junction.

    That vessel is drawn afresh from the two most opposite arms, beyond the junction's swelling.
    """
    inner, depth = 2 * radius + 2, max(2 * radius, 6)
    window = Box.around([centre]).grown(int(inner + depth) + 1).clipped(mask.shape)
    places = np.indices(window.shape)[::-1].transpose(1, 2, 0) + window.origin
    distances = np.hypot(*np.moveaxis(places - centre, 2, 0))
    taken, near = piece[window.slices], mask[window.slices] & (distances < inner + depth)
    staying = _touching(near & ~taken, distances <= radius)
    labels = cv2.connectedComponents((staying & (distances >= inner)).view(np.uint8))[1]
    reaching_out = np.unique(labels[(labels > 0) & (distances > inner + depth - 1.5)])
    if len(reaching_out) < 2:
        return
    pairs = combinations([labels == label for label in reaching_out], 2)
    arms = max(pairs, key=lambda pair: math.dist(*(places[arm].mean(0) for arm in pair)))
    along = np.concatenate([-distances[arms[0]], distances[arms[1]]])
    curve = np.polynomial.polynomial.polyfit(along, np.vstack([places[arm] for arm in arms]), 2)
    steps = np.linspace(-inner, inner, 15)
    first, second = (arm.sum() / (2 * depth) + 0.15 for arm in arms)
    line = np.polynomial.polynomial.polyval(steps, curve).T
    through = placed(*ribbon(line, np.linspace(first, second, len(steps))), window)
    beside = near & (distances < inner) & ~through
    further_arms = np.isin(labels, reaching_out) & ~(arms[0] | arms[1])
    beside &= ~_touching((beside & ~taken) | further_arms, further_arms)
    taken[:] = (taken & ~through) | _touching(beside, distance_to(taken) < 1.5)


def _touching(mask: Mask, other: Mask) -> Mask:
    """The pieces of the mask that share a pixel with the other."""
    labels = cv2.connectedComponents(mask.view(np.uint8))[1]
    return np.isin(labels, labels[mask & other])


def with_surround(
    levels: Levels, level: int, box: Box, piece: Mask, scale: float
) -> tuple[Box, Mask]:
    """Add the piece's faint halo, which a lower threshold would show as an outline.

    Pixels that lie nearer to a vessel that stays are that vessel's halo, and are spared.
    """
    reach = SURROUND * scale
    window = box.grown(int(2 * reach) + 1).clipped(levels.shape)
    piece, seen = placed(box, piece, window), levels[window.slices]
    to_piece = distance_to(piece)
    halo = (to_piece <= reach) & ((seen >= FAINT) | (to_piece <= scale))
    return window, piece | (halo & (to_piece < distance_to((seen >= level) & ~piece)))
