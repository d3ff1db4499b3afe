"""Find what one click should take out of a mask."""

import cv2
import numpy as np

from vesselgui.anatomy.graph import VesselGraph
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.imaging.prediction import threshold_level
from vesselgui.imaging.shapes import distance_to, placed

# Lengths are in working pixels.
FIRST_REACH = 56
SMALL_PIECE = 48
SURROUND = 5
FAINT = threshold_level(0.01)


def piece_at(
    levels: Levels, level: int, point: Floats, snap: float, scale: float
) -> tuple[Box, Mask] | None:
    """The small piece, or the branch up to its junctions, within `snap` pixels of the point."""
    near = Box.around([point]).grown(int(snap)).clipped(levels.shape)
    candidates = np.argwhere(levels[near.slices] >= level)[:, ::-1] + near.origin
    if not len(candidates):
        return None
    seed = candidates[np.hypot(*(candidates - point).T).argmin()]
    reach = int(FIRST_REACH * scale)
    window = Box.around([seed]).grown(reach).clipped(levels.shape)
    while True:
        box, piece = _piece_within(levels, level, seed, window, scale)
        # Near the window's edge the centreline is not to be trusted.
        needed = box.grown(int(SURROUND * scale) + 2).clipped(levels.shape)
        if needed.overlap(window) == needed:
            return box, piece
        window = box.union(Box.around([seed])).grown(reach).clipped(levels.shape).union(needed)
        reach += reach // 2


def _piece_within(
    levels: Levels, level: int, seed: Floats, window: Box, scale: float
) -> tuple[Box, Mask]:
    flooded = (levels[window.slices] >= level).view(np.uint8)
    x, y, width, height = cv2.floodFill(flooded, None, (seed - window.origin).tolist(), 2, flags=8)[
        3
    ]
    inner = Box(x, y, x + width, y + height).grown(1).clipped(flooded.shape)
    box, connected = inner.moved(window.left, window.top), flooded[inner.slices] == 2
    if max(width, height) < SMALL_PIECE * scale:
        return box, connected
    graph = VesselGraph.of(connected)
    distances = np.hypot(*(graph.points + box.origin - seed).T)
    own = graph.branches == graph.branches[np.where(graph.branches < 0, np.inf, distances).argmin()]
    part = (
        Box.around(graph.points[own])
        .grown(int(3 * graph.radii[own].max()) + 3)
        .clipped(connected.shape)
    )
    shown = graph.within(part)
    own = shown.branches == graph.branches[own][0]
    piece = (connected[part.slices] & own[shown.nearest(part.shape)]).view(np.uint8)
    # The vessel that it leaves keeps its full width at the junction.
    for point, radius in zip(shown.points[~own].tolist(), shown.radii[~own].tolist(), strict=True):
        cv2.circle(piece, point, max(0, round(radius - 0.5)), 0, cv2.FILLED)
    tight = Box.of_mask(piece.view(bool))
    if tight.is_empty:
        return Box.around([seed]), np.ones((1, 1), bool)
    return tight.moved(*(part.origin + box.origin).tolist()), piece.view(bool)[tight.slices]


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
