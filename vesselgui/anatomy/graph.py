"""The vessel graph: a mask's centrelines, cut into branches at their junctions."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.shapes import distance_to
from vesselgui.imaging.skeleton import neighbour_steps, thin


@dataclass(frozen=True)
class VesselGraph:
    """One entry per centreline pixel."""

    points: Floats  # (x, y)
    radii: Floats  # the distance to the nearest background pixel
    branches: Floats  # which branch each pixel lies on; −1 at a junction
    links: Floats  # pairs of neighbouring pixels

    @classmethod
    def of(cls, mask: Mask) -> "VesselGraph":
        skeleton = np.pad(thin(mask), 1)
        columns = skeleton.shape[1]
        pixels = np.flatnonzero(skeleton)
        points = np.column_stack(np.divmod(pixels, columns)[::-1]) - 1
        radii = distance_to(~mask)[points[:, 1], points[:, 0]].clip(0, max(mask.shape))
        # Each pair of neighbours once. A diagonal is no link where two straight steps make it.
        flat, steps = skeleton.reshape(-1), neighbour_steps(columns)
        links = []
        for direction in range(4):
            linked = flat[pixels + steps[direction]]
            if direction % 2:
                linked &= (
                    ~flat[pixels + steps[direction - 1]] & ~flat[pixels + steps[direction + 1]]
                )
            ends = np.searchsorted(pixels, pixels[linked] + steps[direction])
            links.append(np.column_stack([np.flatnonzero(linked), ends]))
        kept, pairs = _without_spurs(np.vstack(links), radii)
        return cls(points, radii, _branches(pairs, len(points))[0], pairs).only(kept)

    def within(self, box: Box) -> "VesselGraph":
        """The part inside the box, in the box's coordinates."""
        points = self.points - box.origin
        return replace(self, points=points).only(
            np.all((points >= 0) & (points < box.shape[::-1]), axis=1)
        )

    def only(self, kept: Mask) -> "VesselGraph":
        links = (kept.cumsum() - 1)[self.links[both(kept, self.links)]]
        return VesselGraph(self.points[kept], self.radii[kept], self.branches[kept], links)

    def nearest(self, shape: tuple[int, ...]) -> Floats:
        """For every pixel, the index of the nearest centreline pixel."""
        away = np.ones(shape, np.uint8)
        away[self.points[:, 1], self.points[:, 0]] = 0
        # OpenCV numbers the zero pixels in row order, which is the order of `points`.
        labels = cv2.distanceTransformWithLabels(
            away, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        return labels[1] - 1


def both(chosen: Mask, links: Floats) -> Mask:
    """Which links join two chosen items."""
    return chosen[links[:, 0]] & chosen[links[:, 1]]


def adjacency(links: Floats, count: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(links)), links.reshape(-1, 2).T), shape=(count, count))


def components(links: Floats, count: int) -> Floats:
    """Number the groups that the links join `count` items into."""
    from scipy.sparse import csgraph

    return csgraph.connected_components(adjacency(links, count), directed=False)[1]


def _branches(links: Floats, count: int) -> tuple[Floats, Floats]:
    """Each pixel's branch (−1 at a junction) and its number of neighbours."""
    degrees = np.bincount(links.ravel(), minlength=count)
    plain = links[both(degrees < 3, links)]
    return np.where(degrees < 3, components(plain, count), -1), degrees


def _without_spurs(links: Floats, radii: Floats) -> tuple[Mask, Floats]:
    """Drop twigs that barely leave their vessel: they are bumps of its edge, not branches."""
    count = len(radii)
    branches, degrees = _branches(links, count)
    lengths = np.bincount(branches[branches >= 0], minlength=count)
    has_tip = np.bincount(branches[degrees == 1], minlength=count) > 0
    root_radius = np.zeros(count)
    for junction, twig in (links.T, links.T[::-1]):
        rooted = (branches[junction] < 0) & (branches[twig] >= 0)
        root_radius[branches[twig[rooted]]] = radii[junction[rooted]]
    kept = (branches < 0) | ~(has_tip & (lengths < 1.5 * root_radius))[branches]
    return kept, links[both(kept, links)]
