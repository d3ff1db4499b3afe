"""The cheapest way across a picture whose costs depend on the direction of travel."""

import math

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.shapes import pooled

# The search holds the GIL, so a picture of more pixels than this is first searched coarsely.
SEARCH_PIXELS = 150**2
DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1)])  # (x, y), as the evidence has them
LENGTHS = np.hypot(*DIRECTIONS.T)
DEAREST = 9  # in log cost


def cheapest_path(evidence: Floats, start: Floats, goals: Mask) -> Floats:
    """Pixels (x, y) from `start` to whichever goal is cheapest to reach."""
    step = math.ceil(math.sqrt(goals.size / SEARCH_PIXELS))
    if step == 1:
        return _search(evidence, start, goals, np.ones(goals.shape, bool))

    coarse_goals = pooled(goals.view(np.uint8), step) > 0
    everywhere = np.ones(coarse_goals.shape, bool)
    best = np.stack([pooled(layer, step) for layer in evidence])
    coarse = _search(best, start // step, coarse_goals, everywhere)
    coarse = np.vstack([start, coarse * step + step // 2])
    window = Box.around(coarse).grown(2 * step).clipped(goals.shape)
    corridor = np.zeros(window.shape, np.uint8)
    cv2.polylines(corridor, [(coarse - window.origin).astype(np.int32)], False, 1, 3 * step)
    rows, columns = window.slices
    part = evidence[:, rows, columns]
    return _search(part, start - window.origin, goals[rows, columns], corridor > 0) + window.origin


def _search(evidence: Floats, start: Floats, goals: Mask, allowed: Mask) -> Floats:
    from scipy.sparse import csgraph, csr_array

    rows, columns = np.nonzero(allowed)
    own, width = np.arange(len(rows), dtype=np.int32), allowed.shape[1] + 2
    places = (rows + 1) * width + columns + 1
    nodes = np.full((allowed.shape[0] + 2) * width, -1, np.int32)
    nodes[places] = own
    steps = DIRECTIONS @ (1, width)
    neighbours = nodes[places[:, None] + np.concatenate([steps, -steps])]
    # A step that is not allowed, or leaves a goal, stays where it is, so that every node has eight.
    is_goal = goals[rows, columns]
    neighbours = np.where((neighbours < 0) | is_goal[:, None], own[:, None], neighbours)
    # The 1 prices length itself. Without it, any detour along a clear vessel would be free.
    costs = (1 + np.exp(np.minimum(-evidence[:, rows, columns].T, DEAREST))) * LENGTHS
    graph = csr_array(
        (
            np.tile(costs, 2).ravel(),
            neighbours.ravel(),
            np.arange(len(own) + 1, dtype=np.int32) * 8,
        ),
        shape=(len(own), len(own)),
    )
    first = nodes[(start[1] + 1) * width + start[0] + 1]
    distances, previous = csgraph.dijkstra(graph, indices=first, return_predecessors=True)
    path = [np.where(is_goal, distances, np.inf).argmin()]
    while path[-1] != first:
        path.append(previous[path[-1]])
    return np.column_stack([columns[path], rows[path]])[::-1]
