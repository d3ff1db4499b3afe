"""A mask's wrong centreline, missed and false, as centreline F1 counts it."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.skeleton import thin

# Lengths are in working pixels.
THINNING_REACH = 14  # a change of the mask moves its centreline no further away than this
JOINED = 30  # errors on one vessel with up to twice this between them are seen as one
DETOUR = 0.12  # what a right pixel on the way costs, where a wrong one gains 1


class WrongLines:
    def __init__(self, truth: Mask, scale: float) -> None:
        self.line, self._margin = thin(truth), round(THINNING_REACH * scale) + 2
        reach = max(1.5, math.hypot(*truth.shape) / 600)
        steps = np.arange(-int(reach), int(reach) + 1)
        self._disc = (np.hypot(steps, steps[:, None]) <= reach).view(np.uint8)
        self._near_line = cv2.dilate(self.line.astype(np.uint8), self._disc) > 0

    def around(self, box: Box, levels: Floats, level: int) -> tuple[Box, Mask, Mask]:
        """The window that a change in the box can touch, with its missed and false pixels."""
        inner = box.grown(self._margin).clipped(levels.shape)
        outer = inner.grown(self._margin).clipped(levels.shape)
        own = np.ascontiguousarray(thin(levels[outer.slices] >= level))
        part = inner.within(outer).slices
        near = cv2.dilate(own.view(np.uint8), self._disc)[part] > 0
        return inner, self.line[inner.slices] & ~near, own[part] & ~self._near_line[inner.slices]


class Error(NamedTuple):
    """A connected part of a centreline, some of whose pixels are wrong."""

    points: Floats  # (x, y); each comes after its parent
    parents: list[int]
    missed: bool

    def worst_course(self, flags: Mask) -> tuple[Floats, Mask]:
        """Given which points are wrong, the way that mends most: its points and their flags."""
        gains = np.where(flags, 1, -DETOUR).tolist()
        arms = [[(0.0, -1), (0.0, -1)] for _ in gains]  # the two best ways down from each point
        for point in range(len(gains) - 1, 0, -1):
            way, parent = (gains[point] + arms[point][0][0], point), self.parents[point]
            if way[0] > arms[parent][1][0]:
                arms[parent] = sorted([arms[parent][0], way], reverse=True)
        top = max(range(len(gains)), key=lambda p: gains[p] + arms[p][0][0] + arms[p][1][0])
        order = [top]
        for _, point in arms[top]:
            order.reverse()
            while point >= 0:
                order.append(point)
                point = arms[point][0][1]
        return self.points[order], flags[order]


def errors_of(line: Mask, wrong: Mask, scale: float, missed: bool) -> list[Error]:
    points, faults = (np.argwhere(mask)[:, ::-1] for mask in (line, wrong))
    if not len(faults):
        return []
    points = points[np.isfinite(KDTree(faults).query(points, 1, 0, 2, JOINED * scale)[0])]
    tree = KDTree(points)
    links = tree.sparse_distance_matrix(tree, 1.5).tocsr()
    labels, errors = csgraph.connected_components(links)[1], []
    for first in np.unique(labels, return_index=True)[1]:
        order, previous = csgraph.breadth_first_order(links, first)
        places = np.empty(len(points), int)
        places[order] = np.arange(len(order))
        errors.append(Error(points[order], [0, *places[previous[order[1:]]].tolist()], missed))
    return errors
