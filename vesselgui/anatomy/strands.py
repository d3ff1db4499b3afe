"""Whole vessels: segments joined through their crossings and along the main branch of each fork."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.junctions import STRAIGHT, Junctions
from vesselgui.anatomy.segments import TIP
from vesselgui.imaging.geometry import Floats, Mask

SHARPEST_TURN = math.radians(70)
WIDTH_COST = 1.5  # radians of turn that weigh as much as a change of width by a factor of e
LEAST_BEND = math.radians(15)  # a smaller swing is the pixel grid's


@dataclass(frozen=True)
class Strands:
    """Arrays have one entry for each point. A strand's points follow one another, evenly spaced."""

    line: Floats  # x + iy
    number: Floats  # of the point's strand
    source: Floats  # the index of the nearest point in the centrelines
    clear: Mask  # false where the strand passes a junction or a gap, and at its tips

    @classmethod
    def of(cls, lines: Centrelines, junctions: Junctions, gap: float = 0) -> Strands:
        """Free ends that face one another are joined too, if at most `gap` pixels apart."""
        onward = _through_junctions(junctions)
        if gap:
            onward |= _across_gaps(lines, junctions, gap)
        bridges = {bridge for _, bridge in junctions.crossings}
        arms, numbers = _chains(onward, set(range(lines.segments.count)) - bridges)
        points, number = _points_along(lines, np.array(arms, int), np.array(numbers, int))
        if not len(points):
            return cls(np.zeros(0, complex), number, points, np.zeros(0, bool))

        line = lines.line[points]
        firsts = np.flatnonzero(np.diff(number, prepend=-1))
        steps = np.abs(np.diff(line, prepend=line[0]))
        steps[firsts] = 1
        travelled, lasts = steps.cumsum(), np.append(firsts[1:], len(line)) - 1
        lengths = travelled[lasts] - travelled[firsts]
        counts = np.ceil(2 * lengths / lines.smoothing).astype(int) + 1
        each = np.repeat(np.arange(len(firsts)), counts)
        places = travelled[firsts][each] + _ranks(counts) * (lengths / (counts - 1).clip(1))[each]
        nearest = np.interp(places, travelled, np.arange(len(line))).round().astype(int)
        clear = lines.clear[points[nearest]] & (np.abs(travelled[nearest] - places) < 1)
        return cls(np.interp(places, travelled, line), each, points[nearest], clear)

    @cached_property
    def points(self) -> Floats:
        """(x, y)."""
        return np.column_stack([self.line.real, self.line.imag])

    @cached_property
    def opens(self) -> Mask:
        """Which points are the first of their strand."""
        return np.diff(self.number, prepend=-1) > 0

    @cached_property
    def travelled(self) -> Floats:
        """Its difference between two points of a strand is the distance along it."""
        return np.where(self.opens, 0, np.abs(self.line - np.roll(self.line, 1))).cumsum()

    @cached_property
    def directions(self) -> Floats:
        """Of length 1."""
        here = np.arange(len(self.line))
        before = np.maximum(here - 2, np.searchsorted(self.number, self.number))
        after = np.minimum(here + 2, np.searchsorted(self.number, self.number, "right") - 1)
        return np.exp(1j * np.angle(self.line[after] - self.line[before]))

    @cached_property
    def inflections(self) -> Mask:
        """Where a bend to one side gives way to a bend to the other."""
        turns = np.angle(self.directions * np.roll(self.directions, 1).conj())
        rising = turns > 0
        closes = np.roll(self.opens, -1)
        extremes = np.flatnonzero((rising != np.roll(rising, -1)) | self.opens | closes)
        found = np.zeros(len(turns), bool)
        headings, opens = turns.cumsum()[extremes].tolist(), self.opens[extremes].tolist()
        sense = lowest = highest = 0
        for place, heading in enumerate(headings):
            if opens[place]:
                sense, lowest, highest = 0, place, place
            lowest = place if heading < headings[lowest] else lowest
            highest = place if heading > headings[highest] else highest
            if sense <= 0 and heading - headings[lowest] > LEAST_BEND:
                found[extremes[lowest]] = sense < 0
                sense, highest = 1, place
            elif sense >= 0 and headings[highest] - heading > LEAST_BEND:
                found[extremes[highest]] = sense > 0
                sense, lowest = -1, place
        return found

    def runs(self, chosen: Mask, cuts: Mask | None = None) -> tuple[Floats, Floats]:
        """The first and last point of each unbroken run of chosen points. A cut opens a new one."""
        opens = self.opens if cuts is None else self.opens | cuts
        firsts = chosen & (opens | ~np.roll(chosen, 1))
        lasts = chosen & np.roll(opens | ~chosen, -1)
        return np.flatnonzero(firsts), np.flatnonzero(lasts)


def _ranks(counts: Floats) -> Floats:
    """0, 1, … up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)


def _paired(candidates: list[tuple[float, int, int]]) -> dict[int, int]:
    """Join arms two by two, the cheapest first."""
    onward: dict[int, int] = {}
    for _, one, other in sorted(candidates):
        if one not in onward and other not in onward:
            onward[one], onward[other] = other, one
    return onward


def _through_junctions(junctions: Junctions) -> dict[int, int]:
    crossed = {junctions.junction_of[arm] for arm in junctions.opposite}
    candidates = []
    for junction, arms in enumerate(junctions.arms):
        if junction in crossed:
            continue
        widths = {arm: junctions.widths[arm // 2] for arm in arms}
        for one, other in combinations(arms, 2):
            if (turn := junctions.turn(one, other)) < SHARPEST_TURN:
                narrowing = math.log(max(widths.values()) / min(widths[one], widths[other]))
                candidates.append((turn + WIDTH_COST * narrowing, one, other))
    return _paired(candidates) | junctions.opposite


def _across_gaps(lines: Centrelines, junctions: Junctions, gap: float) -> dict[int, int]:
    tips = np.flatnonzero(lines.segments.junctions.ravel() == TIP)
    headings, widths = np.array(junctions.headings)[tips], lines.segment_widths[tips // 2]
    # Where another vessel cuts it off aslant, the very tip points astray.
    places = lines.line[lines.segments.ends.ravel()[tips]]
    behind = places + headings * widths
    astray = np.abs(np.angle((behind[:, None] - behind) * headings[:, None].conj()))
    distances = np.abs(places[:, None] - places)
    fits = (distances < gap) & (astray < STRAIGHT) & (widths[:, None] < 2 * widths)
    fits &= fits.T & (tips[:, None] // 2 < tips // 2)
    costs = (distances / gap + astray + astray.T)[fits]
    return _paired(list(zip(costs.tolist(), *tips[np.argwhere(fits).T].tolist(), strict=True)))


def _chains(onward: dict[int, int], segments: set[int]) -> tuple[list[int], list[int]]:
    """The arm by which each segment is entered, chain after chain, and its chain's number."""
    arms: list[int] = []
    numbers: list[int] = []
    every = [2 * segment + end for segment in sorted(segments) for end in (0, 1)]
    # Free ends come first, so that only a closed ring is entered in the middle.
    for number, first in enumerate(sorted(every, key=onward.__contains__)):
        arm: int | None = first
        while arm is not None and arm // 2 in segments:
            segments.remove(arm // 2)
            arms.append(arm)
            numbers.append(number)
            arm = onward.get(arm ^ 1)
    return arms, numbers


def _points_along(lines: Centrelines, arms: Floats, numbers: Floats) -> tuple[Floats, Floats]:
    """A junction pulls the centreline aside, so a chain goes straight across it."""
    counts = np.diff(lines.segments.starts)[arms // 2]
    entries = np.repeat(lines.segments.ends.ravel()[arms], counts)
    points = entries + _ranks(counts) * np.repeat(1 - 2 * (arms % 2), counts)
    number, kept = np.repeat(numbers, counts), lines.clear[points]
    kept |= (np.diff(number, prepend=-1) != 0) | (np.diff(number, append=-1) != 0)
    return points[kept], number[kept]
