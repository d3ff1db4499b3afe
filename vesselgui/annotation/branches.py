"""Find the branch under the pointer, without thinning more of the mask than it takes."""

import cv2
import numpy as np

from vesselgui.anatomy.graph import VesselGraph
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.imaging.shapes import pooled

# Lengths are in working pixels.
FIRST_REACH = 90
SMALL_PIECE = 48  # one that is shorter is taken whole
MARGIN = 10  # nearer to a window's edge than this, a centreline is not to be trusted
ARM = 3  # in radii of a junction


def vessel_pixel_near(levels: Levels, level: int, point: Floats, snap: float) -> Floats | None:
    near = Box.around([point]).grown(int(snap)).clipped(levels.shape)
    candidates = np.argwhere(levels[near.slices] >= level)[:, ::-1] + near.origin
    return candidates[np.hypot(*(candidates - point).T).argmin()] if len(candidates) else None


def branch_surroundings(levels: Levels, level: int, seed: Floats, scale: float) -> tuple[Box, Mask]:
    """The piece of the mask that holds the seed, in a box that holds the seed's whole branch.

    The box is found at about working scale, since that takes several tries.
    """
    step, reach = max(1, round(scale)), round(FIRST_REACH * scale)
    needed = Box.around([seed])
    while True:
        window = needed.grown(reach).clipped(levels.shape)
        mask = (levels[window.slices] >= level).view(np.uint8)
        place = (seed - window.origin) // step
        piece = _piece_holding(pooled(mask, step), place)
        extent = Box.of_mask(piece)
        if max(extent.shape) * step >= SMALL_PIECE * scale:
            graph = VesselGraph.of(piece[extent.slices])
            own = nearest_branch(graph, place - extent.origin)
            # A vessel that it meets must go on far enough not to be taken for a bump.
            margin = round(ARM * graph.radii[own].max())
            extent = Box.around([place, *(graph.points[own] + extent.origin)]).grown(margin)
        found = Box(*(side * step for side in extent)).moved(window.left, window.top)
        found = found.grown(round(MARGIN * scale)).clipped(levels.shape)
        if found.overlap(window) == found:
            return found, _piece_holding(mask[found.within(window).slices], seed - found.origin)
        needed = needed.union(found)


def is_small(box: Box, piece: Mask, shape: tuple[int, ...], scale: float) -> bool:
    """Whether the piece is short, and ends within its box."""
    extent = Box.of_mask(piece).moved(box.left, box.top)
    framed = extent.grown(1).clipped(shape)
    return max(extent.shape) < SMALL_PIECE * scale and framed.overlap(box) == framed


def nearest_branch(graph: VesselGraph, point: Floats) -> Mask:
    """Which of the graph's points lie on the branch that is nearest."""
    distances = np.where(graph.branches < 0, np.inf, np.hypot(*(graph.points - point).T))
    return graph.branches == graph.branches[distances.argmin()]


def pixels_of_branch(mask: Mask, graph: VesselGraph, own: Mask) -> Mask:
    """The pixels nearest to the `own` points. The vessels that it meets keep their full width."""
    piece = (mask & own[graph.nearest(mask.shape)]).view(np.uint8)
    for point, radius in zip(graph.points[~own].tolist(), graph.radii[~own].tolist(), strict=True):
        cv2.circle(piece, point, max(0, round(radius - 0.5)), 0, cv2.FILLED)
    return piece.view(bool)


def _piece_holding(mask: Levels, seed: Floats) -> Mask:
    flooded = mask.copy()
    cv2.floodFill(flooded, None, seed.tolist(), 2, flags=8)
    return flooded == 2
