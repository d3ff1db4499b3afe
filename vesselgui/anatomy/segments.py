"""Put the vessel graph's pixels in order: one run of points for each branch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vesselgui.anatomy.graph import VesselGraph, adjacency, components
from vesselgui.imaging.geometry import Floats

TIP = -1  # in place of a junction, at a free end


@dataclass(frozen=True)
class Segments:
    """Each segment runs from junction centre to junction centre, or to a free tip."""

    pixels: Floats  # of every point, its index in the graph
    starts: Floats  # where each segment begins among the points, and the total at the end
    junctions: Floats  # segments × 2: the junction at its first and its last point
    centres: Floats  # (x, y) of each junction
    reaches: Floats  # each junction's radius

    @property
    def count(self) -> int:
        return len(self.junctions)

    @cached_property
    def of_point(self) -> Floats:
        return np.repeat(np.arange(self.count), np.diff(self.starts))

    @cached_property
    def ends(self) -> Floats:
        """Segments × 2: the index of its first and its last point."""
        return np.column_stack([self.starts[:-1], self.starts[1:] - 1])

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.of_point, values, self.count)

    def span(self, segment: int) -> slice:
        return slice(self.starts[segment], self.starts[segment + 1])

    @classmethod
    def of(cls, graph: VesselGraph) -> Segments:
        at_junction = graph.branches < 0
        touching = at_junction[graph.links[:, 0]].astype(int) + at_junction[graph.links[:, 1]]
        clusters = components(graph.links[touching == 2], len(at_junction))
        junction_of = np.full(len(at_junction), TIP)
        _, members, sizes = np.unique(
            clusters[at_junction], return_inverse=True, return_counts=True
        )
        junction_of[at_junction] = members
        centres, reaches = np.zeros((len(sizes), 2)), np.zeros(len(sizes))
        np.add.at(centres, members, graph.points[at_junction] / sizes[members, None])
        np.maximum.at(reaches, members, graph.radii[at_junction])

        order = _in_order(graph.branches, graph.links[touching == 0])
        _, firsts, counts = np.unique(graph.branches[order], return_index=True, return_counts=True)
        segment_of = np.zeros(len(at_junction), int)
        segment_of[order] = np.repeat(np.arange(len(firsts)), counts)

        joints = graph.links[touching == 1]
        roots, twigs = np.where(at_junction[joints[:, :1]], joints, joints[:, ::-1]).T
        # A segment of one pixel has both its junctions on that pixel.
        is_last = np.ones(len(twigs), int)
        is_last[np.unique(twigs, return_index=True)[1]] = 0
        is_last |= twigs != order[firsts[segment_of[twigs]]]
        end_pixels = np.full((len(firsts), 2), TIP)
        end_pixels[segment_of[twigs], is_last] = roots

        joined = end_pixels != TIP
        places = np.column_stack([firsts, firsts + counts])
        pixels = np.insert(order, places[joined], end_pixels[joined])
        starts = np.concatenate([[0], np.cumsum(counts + joined.sum(1))])
        return cls(pixels, starts, np.where(joined, junction_of[end_pixels], TIP), centres, reaches)


def _in_order(branches: Floats, links: Floats) -> Floats:
    """The branches' pixels, each branch from one end to the other."""
    from scipy.sparse import csgraph

    count = len(branches)
    degrees = np.bincount(links.ravel(), minlength=count)
    tips_first = np.argsort(degrees == 2, kind="stable")
    tips_first = tips_first[branches[tips_first] >= 0]
    heads = tips_first[np.unique(branches[tips_first], return_index=True)[1]]
    # A closed ring has no end, so it is cut at its first pixel.
    for head in heads[degrees[heads] == 2]:
        links = np.delete(links, np.argmax((links == head).any(1)), axis=0)
    from_root = np.column_stack([np.full(len(heads), count), heads])
    matrix = adjacency(np.vstack([links, from_root]), count + 1)
    visited = csgraph.breadth_first_order(matrix, count, False, return_predecessors=False)[1:]
    return visited[np.argsort(branches[visited], kind="stable")]
