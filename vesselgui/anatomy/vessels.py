"""A mask's vessels, and the pixels that marking one of them changes."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.following import Follower
from vesselgui.anatomy.junctions import Junctions
from vesselgui.anatomy.strands import Strands
from vesselgui.imaging.geometry import Floats, Levels, Mask
from vesselgui.imaging.marks import Mark, MarkChange

ARTERY, VEIN, CROSSING, REJECTED = (
    mark.value for mark in (Mark.ARTERY, Mark.VEIN, Mark.CROSSING, Mark.REJECTED)
)


class Vessels:
    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.lines = Centrelines.of(mask)
        self.junctions = Junctions(self.lines)

    @cached_property
    def strands(self) -> Strands:
        return Strands.of(self.lines, self.junctions)

    @cached_property
    def pixels(self) -> Floats:
        """The flat index of every vessel pixel."""
        return np.flatnonzero(self.mask)

    @cached_property
    def territory(self) -> tuple[Floats, Floats]:
        """Flat indices of the pixels on or near a vessel, and the nearest point of each.

        The margin lets a mark cover its vessel at a lower threshold too.
        """
        lines = self.lines
        if not lines.segments.count:
            return np.zeros(0, int), np.zeros(0, int)
        side = 2 * round(lines.smoothing / 2) + 1
        near = cv2.dilate(self.mask.view(np.uint8), np.ones((side, side), np.uint8))
        pixels = np.flatnonzero(near.view(bool))
        point_of = np.full(len(lines.graph.points), -1, np.int32)
        point_of[lines.segments.pixels] = np.arange(len(lines.line))
        ordered = lines.graph.only(point_of >= 0)
        return pixels, point_of[point_of >= 0][ordered.nearest(self.mask.shape).ravel()[pixels]]

    @cached_property
    def _crossing_of_point(self) -> Floats:
        """Which crossing each point lies in, or −1."""
        segments, line = self.lines.segments, self.lines.line
        result = np.full(len(line), -1)
        for number, (arms, bridge) in enumerate(self.junctions.crossings):
            if bridge is not None:
                result[segments.span(bridge)] = number
            for arm in arms:
                span, end = segments.span(arm // 2), segments.ends.flat[arm]
                reach = segments.reaches[segments.junctions.flat[arm]]
                result[span][np.abs(line[span] - line[end]) < 0.7 * reach] = number
        return result

    def kinds(self, marks: Levels) -> Levels:
        """Each segment's mark: that of most of its points."""
        sums, own = self.lines.segments.sums, self.lines.at_points(marks) & CROSSING
        return np.argmax([sums(own == kind) for kind in (0, ARTERY, VEIN)], axis=0).astype(np.uint8)

    def follow(self, segment: int, marks: Levels, disc: Disc | None) -> list[int]:
        """What a click takes. It stops at other marks."""
        kinds = self.kinds(marks)
        allowed = (kinds == 0) | (kinds == kinds[segment])
        return sorted(Follower(self.lines, self.junctions, disc).follow(segment, allowed))

    def marking(self, chosen: list[int], kind: Mark, marks: Levels) -> MarkChange:
        """A crossing gets the marks of both its vessels."""
        kinds, segments = self.kinds(marks), self.lines.segments
        kinds[chosen] = kind
        taken = np.zeros(segments.count, bool)
        taken[chosen] = True
        values, changes = kinds[segments.of_point], taken[segments.of_point]
        if crossings := self.junctions.crossings:
            meeting = np.array([arms for arms, _ in crossings]) // 2
            crossing = self._crossing_of_point
            shared = (crossing >= 0) & taken[meeting].any(1)[crossing]
            values[shared] = np.bitwise_or.reduce(kinds[meeting], axis=1)[crossing[shared]]
            changes |= shared
        pixels, points = self._pixels_of(changes)
        return MarkChange(pixels, values[points] | (marks.reshape(-1)[pixels] & REJECTED))

    def painted(self, by_segment: Levels) -> Levels:
        """A picture in which each vessel has its segment's value."""
        pixels, points = self.territory
        picture = np.zeros(self.mask.shape, np.uint8)
        picture.reshape(-1)[pixels] = by_segment[self.lines.segments.of_point][points]
        return picture

    def _pixels_of(self, chosen: Mask) -> tuple[Floats, Floats]:
        pixels, points = self.territory
        kept = np.flatnonzero(chosen[points])
        return pixels[kept], points[kept]
