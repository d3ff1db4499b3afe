"""Tell crossings from branch points."""

from __future__ import annotations

import cmath
import math

import numpy as np

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.segments import TIP
from vesselgui.imaging.geometry import Floats

STRAIGHT = math.radians(40)  # the most that a vessel turns at a crossing
UNAMBIGUOUS = math.radians(25)  # by how much the right pairing must beat the next
BRIDGE = 3.0  # thinning splits a crossing into two junctions, up to this many radii each apart
WIDTH_CHANGE = 2.2  # the most that a vessel's width seems to change across a crossing


class Junctions:
    """An *arm* is one end of a segment: 2 × segment for its first point, and + 1 for its last."""

    def __init__(self, lines: Centrelines) -> None:
        segments = lines.segments
        self.junction_of: list[int] = segments.junctions.ravel().tolist()
        self.widths: list[float] = lines.segment_widths.tolist()
        self.headings: list[complex] = _headings(lines).ravel().tolist()
        self.arms: list[list[int]] = [[] for _ in segments.reaches]
        for arm, junction in enumerate(self.junction_of):
            if junction != TIP:
                self.arms[junction].append(arm)
        self.opposite: dict[int, int] = {}  # the arm that goes on beyond a crossing
        self.crossings: list[tuple[list[int], int | None]] = []  # four arms, and their bridge
        # Each junction makes one more vessel for every arm beyond two.
        self.branch_points = np.array([max(len(arms) - 2, 0) for arms in self.arms], int)

        for junction, arms in enumerate(self.arms):
            if len(arms) == 4:
                self._try_crossing([junction], arms, None)
        reaches = np.append(segments.reaches, 0)[segments.junctions].sum(1)
        short = (segments.junctions != TIP).all(1) & (lines.segment_lengths < BRIDGE * reaches)
        for bridge in sorted(np.flatnonzero(short).tolist(), key=lines.segment_lengths.__getitem__):
            both = self.junction_of[2 * bridge : 2 * bridge + 2]
            if both[0] != both[1] and all(self.branch_points[j] == 1 for j in both):
                arms = [arm for j in both for arm in self.arms[j] if arm // 2 != bridge]
                self._try_crossing(both, arms, bridge)

    def beside(self, arm: int) -> list[int]:
        """The other arms of this arm's junction."""
        junction = self.junction_of[arm]
        return [] if junction == TIP else [other for other in self.arms[junction] if other != arm]

    def turn(self, entering: int, leaving: int) -> float:
        return abs(cmath.phase(-self.headings[leaving] / self.headings[entering]))

    def _try_crossing(self, junctions: list[int], arms: list[int], bridge: int | None) -> None:
        a, b, c, d = arms
        pairings = [((a, c), (b, d)), ((a, d), (b, c)), *[((a, b), (c, d))] * (bridge is None)]
        ranked = sorted((sum(self.turn(*pair) for pair in pairs), pairs) for pairs in pairings)
        (cost, pairs), (next_cost, _) = ranked[:2]
        for pair in pairs:
            thin, thick = sorted(self.widths[arm // 2] for arm in pair)
            if self.turn(*pair) > STRAIGHT or thick > WIDTH_CHANGE * thin + 1:
                return
        if next_cost - cost >= UNAMBIGUOUS:
            for one, other in pairs:
                self.opposite[one], self.opposite[other] = other, one
            self.crossings.append((arms, bridge))
            self.branch_points[junctions] = 0


def _headings(lines: Centrelines) -> Floats:
    """Segments × 2: the direction in which each arm leaves, beyond the junction's own pull."""
    segments = lines.segments
    last = np.diff(segments.starts)[:, None] - 1
    reach = np.append(segments.reaches, 0)[segments.junctions]
    near = np.minimum(reach, last / 3).astype(int)
    far = np.minimum(near + 3 * lines.segment_widths[:, None] + 6, last).astype(int)
    inward = np.array([1, -1])
    chords = lines.line[segments.ends + inward * far] - lines.line[segments.ends + inward * near]
    return np.exp(1j * np.angle(chords))
