"""Follow a vessel through crossings and into its branches, as far as that is unambiguous.

Much that looks like a branch is another vessel that touches, or a crossing whose far side the mask
lacks. The limits were set on the training photographs of HRF, against artery and vein labels.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Literal

from vesselgui.anatomy.centrelines import Centrelines
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.junctions import STRAIGHT, Junctions
from vesselgui.anatomy.segments import TIP
from vesselgui.imaging.geometry import Mask

NEAR_DISC = 0.8  # diameters from its centre, within which all vessels meet
TANGLE = 3  # widths; with another junction this near, two vessels may share both
SAME_WIDTH = 1.15
SIDE_BRANCH = 0.7  # of the width of the vessel that it leaves
SIDE_TURNS = math.radians(50), math.radians(110)
FORK_ANGLES = math.radians(45), math.radians(100)
FORK_TURN = math.radians(60)

Flow = Literal["unknown", "inward", "outward"]
Step = tuple[int, Flow]


class Follower:
    def __init__(self, lines: Centrelines, junctions: Junctions, disc: Disc | None) -> None:
        self._lengths, self._junctions = lines.segment_lengths, junctions
        self._distances = (
            disc.distances(lines.points[lines.segments.ends.ravel()]) if disc else None
        )

    def follow(self, segment: int, allowed: Mask) -> set[int]:
        found, ends = {segment}, (2 * segment, 2 * segment + 1)
        # A stretch that forks at both ends is two vessels running together.
        is_bridge = any(segment == bridge for _, bridge in self._junctions.crossings)
        if is_bridge or all(self._trunk(arm) == arm for arm in ends):
            return found
        waiting: list[Step] = [(arm, self._flow_towards(arm)) for arm in ends]
        while waiting:
            for arm, flow in self._onward(*waiting.pop()):
                if arm // 2 not in found and allowed[arm // 2]:
                    found.add(arm // 2)
                    waiting.append((arm ^ 1, flow))
        return found

    def _flow_towards(self, arm: int) -> Flow:
        if self._distances is None:
            return "unknown"
        return "outward" if self._distances[arm] > self._distances[arm ^ 1] else "inward"

    def _onward(self, arm: int, flow: Flow) -> Iterator[Step]:
        """Vessels fork outward and merge inward. Doing both means that another one has joined."""
        junctions, others = self._junctions, self._junctions.beside(arm)
        if self._distances is not None and self._distances[arm] < NEAR_DISC:
            return
        if arm in junctions.opposite or len(others) == 1:
            if self._same_width(arm, beyond := junctions.opposite.get(arm, others[0])):
                yield beyond, flow
        elif (side := self._side_branch(arm)) is not None:
            if side != arm and self._same_width(arm, onward := sum(others) - side):
                yield onward, flow
                is_square = all(_within(junctions.turn(a, side), SIDE_TURNS) for a in (arm, onward))
                if is_square and flow != "inward" and self._is_alone(arm):
                    yield side, "outward"
        elif (trunk := self._trunk(arm)) is not None and self._is_alone(arm):
            if trunk == arm and flow != "inward":
                yield from ((other, "outward") for other in others)
            elif trunk != arm and flow != "outward":
                yield trunk, "inward"

    def _width(self, arm: int) -> float:
        return self._junctions.widths[arm // 2]

    def _same_width(self, *arms: int) -> bool:
        thin, thick = sorted(map(self._width, arms))
        return thick <= SAME_WIDTH * thin + 0.7

    def _is_alone(self, arm: int) -> bool:
        return all(
            self._junctions.junction_of[each ^ 1] == TIP
            or self._lengths[each // 2] > TANGLE * self._width(each)
            for each in (arm, *self._junctions.beside(arm))
        )

    def _side_branch(self, arm: int) -> int | None:
        """The thin arm, where the other two of three run straight on."""
        arms = sorted([arm, *self._junctions.beside(arm)], key=self._width)
        if len(arms) != 3 or self._junctions.turn(arms[1], arms[2]) > STRAIGHT:
            return None
        return arms[0] if self._width(arms[0]) < SIDE_BRANCH * self._width(arms[1]) else None

    def _trunk(self, arm: int) -> int | None:
        """The stem of a Y."""
        junctions, arms = self._junctions, sorted([arm, *self._junctions.beside(arm)])
        if len(arms) != 3 or arm in junctions.opposite or self._side_branch(arm) is not None:
            return None
        fork = max(combinations(arms, 2), key=lambda pair: junctions.turn(*pair))
        trunk = sum(arms) - sum(fork)
        is_typical = _within(math.pi - junctions.turn(*fork), FORK_ANGLES) and all(
            junctions.turn(trunk, each) < FORK_TURN and self._width(each) < 1.1 * self._width(trunk)
            for each in fork
        )
        return trunk if is_typical else None


def _within(value: float, limits: tuple[float, float]) -> bool:
    return limits[0] <= value <= limits[1]
