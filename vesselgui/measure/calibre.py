"""The central retinal artery and vein equivalents (Knudtson et al., Curr. Eye Res. 27, 2003).

They are worked out on each of many circles through zone B, and the median circle counts. A fork
or a crossing then spoils a few circles at most, and never drops a vessel.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import sampled
from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.imaging.geometry import Floats, Mask
from vesselgui.imaging.marks import Mark
from vesselgui.measure.trunks import Trunk

BRANCHING = {Mark.ARTERY: 0.88, Mark.VEIN: 0.95}
PLURALS = {Mark.ARTERY: "arteries", Mark.VEIN: "veins"}
CIRCLES, FEWEST_CIRCLES = 21, 7
LEAST_VISIBLE = 0.9  # of a circle, or of its temporal arc
UNKNOWN_EFFECT = 1.1  # an equivalent is withheld if vessels of unknown kind could raise it so


class Rule(NamedTuple):
    label: str
    kind: Mark
    fewest: int
    most: int
    half_arc: float = math.pi  # to each side of the temporal direction

    @property
    def is_temporal(self) -> bool:
        return self.half_arc < math.pi


TEMPORAL_ARC = math.radians(95)
RULES = {
    "crae": Rule("CRAE", Mark.ARTERY, 4, 6),
    "crve": Rule("CRVE", Mark.VEIN, 4, 6),
    "temporal_crae": Rule("temporal CRAE", Mark.ARTERY, 2, 2, TEMPORAL_ARC),
    "temporal_crve": Rule("temporal CRVE", Mark.VEIN, 2, 2, TEMPORAL_ARC),
}


class Equivalent(NamedTuple):
    value: float  # pixels
    trunks: list[Trunk]  # those on the median circle, the widest first
    radius: float  # of that circle, in pixels


def equivalent(widths: Iterable[float], kind: Mark) -> float:
    """Pair the widest with the narrowest and carry the middle one, until one is left."""
    left = sorted(widths)
    while (count := len(left)) > 1:
        pairs = [BRANCHING[kind] * math.hypot(left[i], left[-1 - i]) for i in range(count // 2)]
        left = sorted(pairs + left[count // 2 : (count + 1) // 2])
    return left[0]


def find_equivalent(
    rule: Rule, trunks: list[Trunk], disc: Disc, field: Mask, temporal: complex = 1
) -> Equivalent | str:
    """The equivalent, or why there is none. `trunks` go from wide to thin."""
    inner, outer = ZONES["zone_b"]
    radii = (inner + (outer - inner) * (np.arange(CIRCLES) + 0.5) / CIRCLES) * disc.diameter
    turns = temporal * np.exp(1j * np.linspace(-rule.half_arc, rule.half_arc, 120))
    centres = np.full(len(turns), complex(disc.x, disc.y))
    visible = sampled(field.view(np.uint8), centres, turns, radii, cv2.INTER_NEAREST, 0).mean(0)
    radii = radii[visible >= LEAST_VISIBLE]
    if len(radii) < FEWEST_CIRCLES:
        part = "the temporal side of zone B" if rule.is_temporal else "zone B"
        return f"only {math.floor(100 * visible.mean())}% of {part} is visible"

    middles = np.array([trunk.middle for trunk in trunks]).reshape(-1, 2)
    bearings = np.angle((middles - disc.centre) @ (1, 1j) / temporal).tolist()
    eligible = [
        trunk
        for trunk, bearing in zip(trunks, bearings, strict=True)
        if abs(bearing) <= rule.half_arc and not trunk.rejected
    ]
    found = _median_circle(rule, [t for t in eligible if t.kind == rule.kind], radii)
    where = "on the temporal side of zone B" if rule.is_temporal else "in zone B"
    if not found:
        return f"fewer than {rule.fewest} {PLURALS[rule.kind]} are known {where}"
    at_most = _median_circle(rule, [t for t in eligible if t.kind in (rule.kind, Mark.NONE)], radii)
    if at_most and at_most.value > UNKNOWN_EFFECT * found.value:
        return f"a wide vessel {where} is of unknown kind"
    return found


def _median_circle(rule: Rule, trunks: list[Trunk], radii: Floats) -> Equivalent | None:
    circles = []
    for radius in radii.tolist():
        widest = [t for t in trunks if t.radii[0] < radius <= t.radii[1]][: rule.most]
        if len(widest) >= rule.fewest:
            value = equivalent([trunk.width for trunk in widest], rule.kind)
            circles.append(Equivalent(value, widest, radius))
    if len(circles) < FEWEST_CIRCLES:
        return None
    return sorted(circles, key=lambda circle: circle.value)[len(circles) // 2]
