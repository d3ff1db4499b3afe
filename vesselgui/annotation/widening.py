"""Draw one branch of a mask afresh, at another width."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.profiles import find_edges
from vesselgui.annotation.branches import branch_surroundings, pixels_of_branch, vessel_pixel_near
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask
from vesselgui.imaging.shapes import normals_of, placed, ribbon, smoothed

THINNEST = 1.0  # photograph pixels
WIDEST = 40  # working pixels
LEAST_SEEN = 0.3  # of the branch's length, along which the photograph must show both edges


@dataclass(frozen=True)
class Branch:
    """In photograph pixels."""

    line: Floats
    widths: Floats
    clear: Mask  # of junctions and tips, so that a width is the vessel's own
    box: Box  # with room to grow
    others: Mask  # the rest of the mask there, which stays as it is

    @classmethod
    def at(
        cls, levels: Levels, level: int, point: Floats, snap: float, scale: float
    ) -> Branch | None:
        if (seed := vessel_pixel_near(levels, level, point, snap)) is None:
            return None
        near, connected = branch_surroundings(levels, level, seed, scale)
        lines = Centrelines.of(connected)
        segment = lines.segment_near(seed - near.origin, np.inf)
        if segment is None or len(line := lines.course(segment) + near.origin) < 3:
            return None
        span = lines.segments.span(segment)
        clear, widths = lines.clear[span], np.full(len(line), lines.segment_widths[segment])
        if clear.any():
            widths = _filled_in(lines.widths[span], clear, 2 * scale)
        box = near.union(Box.around(line).grown(round(WIDEST * scale / 2))).clipped(levels.shape)
        branches = lines.graph.branches
        points = branches == branches[lines.segments.pixels[span]].max()
        own = placed(near, pixels_of_branch(connected, lines.graph, points), box)
        return cls(line, widths, clear, box, (levels[box.slices] >= level) & ~own)

    @property
    def width(self) -> float:
        return float(self.widths.mean())

    def drawn(self) -> Mask:
        return placed(*ribbon(self.line, self.widths / 2), self.box)

    def edges(self) -> list[Floats]:
        across = normals_of(self.line, 2) * self.widths[:, None] / 2
        return [self.line + across, self.line - across]

    def widened(self, change: float, scale: float) -> Branch:
        widest = max(WIDEST * scale - 2, THINNEST)
        return replace(self, widths=(self.widths + change).clip(THINNEST, widest))

    def snapped(self, pixels: RGB, scale: float) -> Branch | None:
        """With the photograph's half-height edges. None where it shows too little of them."""
        normals = normals_of(self.line, 2)
        left, right = find_edges(
            pixels,
            self.line @ (1, 1j),
            normals @ (-1j, 1),
            self.widths,
            np.zeros(len(self.line), int),
        ).T
        seen = ~np.isnan(left + right) & self.clear
        if seen.sum() <= LEAST_SEEN * self.clear.sum():
            return None
        # Where a neighbour touches, its far edge is found instead.
        typical = np.median((left + right)[seen])
        seen &= np.abs(left + right - typical) <= 0.35 * typical
        if not seen.any():
            return None
        sigma = max(typical, 3 * scale)
        shifts = _filled_in((left - right) / 2, seen, sigma)
        moved = replace(self, line=self.line + normals * shifts[:, None])
        return replace(moved, widths=_filled_in(left + right, seen, sigma)).widened(0, scale)


def _filled_in(values: Floats, known: Mask, sigma: float) -> Floats:
    places = np.arange(len(values))
    return smoothed(np.interp(places, places[known], values[known]), sigma)
