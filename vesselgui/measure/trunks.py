"""The vessels of zone B, with their widths.

At a fork a vessel runs on along its main branch, and the other branch is a new vessel. Its median
width is the trunk's if it forks beyond the middle of the zone, and else the branch's, so the
vessels on the middle circle have their own widths whichever it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines, to_edge
from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.anatomy.profiles import find_edges, medians
from vesselgui.anatomy.reader_widths import ReaderWidth
from vesselgui.anatomy.strands import Strands
from vesselgui.anatomy.vessels import CROSSING, REJECTED, Vessels
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask, as_bytes
from vesselgui.imaging.marks import Mark, MarkChange
from vesselgui.imaging.shapes import ribbon
from vesselgui.measure.regions import ring

USUAL_DISC = 180  # pixels across
# In disc diameters:
BEYOND = 0.2  # a width is taken this far beyond zone B too, so a crossing cannot spoil most of it
MARGIN = BEYOND + 0.1  # around zone B, so that a vessel's cut ends lie outside all that
GAP = 0.45  # a vessel is followed across another, or across a break in the mask, this far
SHORTEST = 0.04  # of vessel that a width is taken from


@dataclass(frozen=True, eq=False)
class Trunk:
    """Places and widths are in photograph pixels."""

    kind: Mark
    course: Floats  # points × (x, y)
    middle: Floats  # the point of it that is nearest to half way through zone B
    edges: Floats  # cross-sections × 2 × (x, y)
    width: float
    radii: tuple[float, float]  # its least and greatest distance from the disc's centre
    rejected: bool
    lines: Centrelines  # of the whole mask
    adjusted: bool = False

    @cached_property
    def segment(self) -> int:
        """The one of the whole mask's segments that holds most of it."""
        probes = self.course[:: max(1, len(self.course) // 7)] @ (1, 1j)
        nearest = np.abs(self.lines.line - probes[:, None]).argmin(1)
        return int(np.bincount(self.lines.segments.of_point[nearest]).argmax())

    def distance_to(self, point: Sequence[float] | Floats) -> float:
        return float(np.hypot(*(self.course - point).T).min())

    def leaving_out(self, rejected: bool, marks: Levels) -> MarkChange:
        """The change to the reader's marks that leaves this vessel out, or takes it back."""
        # Taking it back must also clear what was left out along a slightly different course.
        reach = self.width / 3 + 1 if rejected else self.width / 2 + self.lines.smoothing
        box, covered = ribbon(self.course, np.full(len(self.course), reach))
        rows, columns = (np.argwhere(covered) + box.origin[::-1]).T
        inside = (rows >= 0) & (rows < marks.shape[0]) & (columns >= 0) & (columns < marks.shape[1])
        pixels = rows[inside] * marks.shape[1] + columns[inside]
        values = marks.reshape(-1)[pixels]
        return MarkChange(pixels, values | REJECTED if rejected else values & ~np.uint8(REJECTED))

    def with_width(self, width: float) -> Trunk:
        middles = self.edges.mean(1, keepdims=True)
        halves = self.edges - middles
        halves *= width / 2 / np.linalg.norm(halves, axis=2, keepdims=True).clip(1e-6)
        return replace(self, width=width, edges=middles + halves, adjusted=True)


def find_trunks(
    vessels: Vessels,
    disc: Disc,
    marks: Levels,
    photograph: RGB | None = None,
    reader_widths: Sequence[ReaderWidth] = (),
) -> list[Trunk]:
    """The widest first. Without the photograph, the widths are the mask's."""
    inner, outer = (radius * disc.diameter for radius in ZONES["zone_b"])
    margin = MARGIN * disc.diameter
    box, near = ring(disc.centre, inner - margin, outer + margin, marks.shape)
    near &= vessels.mask[box.slices]
    if not near.any():
        return []
    zone = _Zone(vessels.lines, disc, box, near, marks[box.slices], photograph)
    trunks = [trunk for kind in (Mark.ARTERY, Mark.VEIN, Mark.NONE) for trunk in zone.trunks(kind)]
    for given in reader_widths:
        if trunk := trunk_near(trunks, given[:2], 1):
            trunks[trunks.index(trunk)] = trunk.with_width(given.width)
    return sorted(trunks, key=lambda trunk: -trunk.width)


def trunk_near(trunks: list[Trunk], point: Sequence[float] | Floats, snap: float) -> Trunk | None:
    """The one whose centreline is nearest, among those whose edge is within `snap` pixels."""
    within = [trunk for trunk in trunks if trunk.distance_to(point) <= trunk.width / 2 + snap]
    return min(within, key=lambda trunk: trunk.distance_to(point), default=None)


@dataclass(frozen=True)
class _Zone:
    """Zone B and its margin. `mask` and `marks` show `box`."""

    lines: Centrelines
    disc: Disc
    box: Box
    mask: Mask
    marks: Levels
    photograph: RGB | None

    def trunks(self, kind: Mark) -> Iterator[Trunk]:
        """Each kind is thinned alone, which parts an artery and a vein that touch."""
        own = self.marks & kind.value > 0 if kind else self.marks & CROSSING == 0
        own &= self.mask
        # The course needs no more pixels than a usual camera's. Widths are taken from all.
        diameter, step = self.disc.diameter, max(1, round(self.disc.diameter / USUAL_DISC))
        if not own[::step, ::step].any():
            return
        part = Vessels(np.ascontiguousarray(own[::step, ::step]))
        strands = Strands.of(part.lines, part.junctions, GAP * diameter / step)
        line, points = strands.line * step, strands.points * step + self.box.origin
        rough = part.lines.widths[strands.source] * step
        spacing = part.lines.smoothing / 2 * step
        in_zone, distances = self.disc.in_zone("zone_b", points), self.disc.distances(points)
        inner, outer = ZONES["zone_b"]
        near = (distances > inner - BEYOND) & (distances < outer + BEYOND)
        firsts, lasts = strands.runs(near)
        stretches = np.searchsorted(firsts, np.arange(len(points)), "right") - 1

        at = np.flatnonzero(near & strands.clear)
        expected = medians(rough[at], stretches[at], len(firsts))
        fewest = np.maximum(SHORTEST * diameter, expected) / spacing
        is_long = np.bincount(stretches[at], minlength=len(firsts)) >= fewest
        at = at[is_long[stretches[at]]]
        offsets = self._offsets(own, line[at], strands.directions[at], rough[at], stretches[at])
        seen = offsets.sum(1) > 0
        at, offsets = at[seen], offsets[seen]
        widths = medians(offsets.sum(1), stretches[at], len(firsts))
        edges = line[at, None] + strands.directions[at, None] * offsets * (1j, -1j)
        edges = np.stack([edges.real, edges.imag], 2) + self.box.origin

        radii = distances * diameter
        rejected = part.lines.at_points(self.marks[::step, ::step])[strands.source] & REJECTED > 0
        for stretch in np.flatnonzero(widths > 0).tolist():
            span = slice(firsts[stretch], lasts[stretch] + 1)
            if in_zone[span].any():
                yield Trunk(
                    kind=kind,
                    course=points[span],
                    middle=points[span][np.abs(distances[span] - (inner + outer) / 2).argmin()],
                    edges=edges[stretches[at] == stretch],
                    width=float(widths[stretch]),
                    radii=(float(radii[span].min()), float(radii[span].max())),
                    rejected=bool(rejected[span].mean() > 0.5),
                    lines=self.lines,
                )

    def _offsets(
        self, own: Mask, line: Floats, directions: Floats, rough: Floats, stretches: Floats
    ) -> Floats:
        """Points × 2: the distance to each edge."""
        if self.photograph is None:
            shades, reach = as_bytes(own), 0.75 * rough + 2
            sides = [to_edge(shades, line, turn * directions, reach) for turn in (1j, -1j)]
            return np.column_stack(sides)
        origin = complex(*self.box.origin)
        return find_edges(self.photograph, line + origin, directions, rough, stretches)
