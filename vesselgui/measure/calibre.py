"""The central retinal artery and vein equivalents (Knudtson et al., Curr. Eye Res. 27, 2003)."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.graph import components
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Floats, Levels
from vesselgui.imaging.marks import Mark

NEEDED = 6  # vessels of each kind
LEAST_VISIBLE = 0.9  # of zone B
BRANCHING = {Mark.ARTERY: 0.88, Mark.VEIN: 0.95}
SHORTEST = 0.04  # disc diameters of clear vessel that a width is taken from


@dataclass(frozen=True, eq=False)
class Trunk:
    """A vessel in zone B, from where it enters to where it first branches."""

    points: Floats  # indices into the centrelines
    segment: int  # the one that holds most of it
    width: float
    kind: Mark
    rejected: bool


def equivalent(widths: Iterable[float], kind: Mark) -> float:
    """Pair the widest with the narrowest and carry the middle one, until one is left."""
    left = sorted(widths)
    while (count := len(left)) > 1:
        pairs = [BRANCHING[kind] * math.hypot(left[i], left[-1 - i]) for i in range(count // 2)]
        left = sorted(pairs + left[count // 2 : (count + 1) // 2])
    return left[0]


def widest(trunks: list[Trunk], kind: Mark) -> list[Trunk]:
    return [trunk for trunk in trunks if trunk.kind == kind and not trunk.rejected][:NEEDED]


def still_to_mark(trunks: list[Trunk], kinds: Levels) -> tuple[list[Trunk], bool]:
    """The unmarked trunks that could be among the widest, and whether enough are marked.

    `kinds` are the segments' marks now, which may be newer than the trunks' own.
    """
    wider, unmarked = Counter[int](), []
    for trunk in trunks:
        if not trunk.rejected:
            wider[kinds[trunk.segment]] += 1
            unmarked += [trunk] * (not kinds[trunk.segment])
        if all(wider[kind] >= NEEDED for kind in BRANCHING):
            return unmarked, True
    return unmarked, False


def find_trunks(vessels: Vessels, disc: Disc, marks: Levels) -> list[Trunk]:
    """Each vessel of zone B once, the widest first."""
    lines, junctions, segments = vessels.lines, vessels.junctions, vessels.lines.segments
    in_zone, distances = disc.in_zone("zone_b", lines.points), disc.distances(lines.points)
    kinds, point_marks = vessels.kinds(marks), lines.at_points(marks)
    ends = segments.ends.ravel()

    # A chain is a vessel through its crossings, up to a branch point.
    across = [
        (arm // 2, other // 2)
        for arm, other in junctions.opposite.items()
        if in_zone[ends[arm]] and kinds[arm // 2] | kinds[other // 2] != Mark.CROSSING
    ]
    chain_of = components(np.array(across, int), segments.count)
    bridges = {bridge for _, bridge in junctions.crossings}
    chains = defaultdict(list)
    for segment in set(segments.of_point[in_zone].tolist()) - bridges:
        chains[chain_of[segment]].append(segment)
    zone = np.flatnonzero(in_zone)
    chain_of_point = chain_of[segments.of_point[zone]]
    points = {chain: zone[chain_of_point == chain] for chain in chains}

    def course(chain: int) -> tuple[float, float]:
        return distances[points[chain]].min(), distances[points[chain]].mean()

    trunks: list[Trunk] = []
    counted: dict[int, Mark] = {}  # chains that were measured, or that stem from one that was
    for chain in sorted(chains, key=course):
        own = points[chain]
        segment = int(np.bincount(segments.of_point[own]).argmax())
        kind = Mark(int(kinds[segment]))
        forks = [
            arm
            for member in chains[chain]
            for arm in (2 * member, 2 * member + 1)
            if in_zone[ends[arm]] and arm not in junctions.opposite
            # At its far end it only runs into another vessel.
            if distances[ends[arm]] < distances[own].max() - SHORTEST
            or len(own) < SHORTEST * disc.diameter
        ]
        relatives = {chain_of[other // 2] for arm in forks for other in junctions.beside(arm)}
        parents = [counted[relative] for relative in relatives if relative in counted]
        if stems := [parent for parent in parents if kind in (parent, Mark.NONE)]:
            counted[chain] = stems[0]
            continue
        clear = own[lines.clear[own]]
        width = float(np.median(lines.widths[clear])) if len(clear) else math.inf
        if lines.steps[clear].sum() >= max(SHORTEST * disc.diameter, width):
            rejected = np.mean(point_marks[own] & Mark.REJECTED.value > 0) > 0.5
            trunks.append(Trunk(own, segment, width, kind, bool(rejected)))
            counted[chain] = kind
    return sorted(trunks, key=lambda trunk: -trunk.width)
