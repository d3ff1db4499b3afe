"""The same few numbers for the whole field and each zone, for all vessels and each kind."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.measure.shape import fractal_dimension, runs


class Quantity(NamedTuple):
    label: str
    power: int  # of length in its unit


QUANTITIES = {
    "vessel_density": Quantity("Density", 0),
    "total_length": Quantity("Length", 1),
    "mean_width": Quantity("Mean width", 1),
    "area_weighted_width": Quantity("Width by area", 1),
    "mean_tortuosity": Quantity("Tortuosity", 0),
    "mean_curvature": Quantity("Curvature", -1),
    "branch_points": Quantity("Branch points", 0),
    "fractal_dimension": Quantity("Fractal dimension", 0),
}
REGIONS = {"": "Whole", "zone_b": "Zone B", "zone_c": "Zone C"}
Summary = dict[str, float]  # by quantity, in pixels


@dataclass(frozen=True)
class Region:
    box: Box
    visible: Mask  # within the box
    share: float  # of the region that is visible
    points: Mask  # which of the centrelines' points lie in it

    @classmethod
    def whole(cls, vessels: Vessels, field: Mask) -> Region:
        return cls(Box.whole(field.shape), field, 1, np.ones(len(vessels.lines.line), bool))

    @classmethod
    def zone(cls, name: str, disc: Disc, vessels: Vessels, field: Mask) -> Region:
        inner, outer = (radius * disc.diameter for radius in ZONES[name])
        box = Box.around([disc.centre]).grown(int(outer) + 1).clipped(field.shape)
        x = (np.arange(box.left, box.right, dtype=np.float32) - disc.x) ** 2
        y = (np.arange(box.top, box.bottom, dtype=np.float32)[:, None] - disc.y) ** 2
        visible = (x >= inner**2 - y) & (x < outer**2 - y) & field[box.slices]
        share = np.count_nonzero(visible) / (math.pi * (outer**2 - inner**2))
        return cls(box, visible, min(round(share, 3), 1), disc.in_zone(name, vessels.lines.points))


def summarise(vessels: Vessels, region: Region, marks: Levels, kind: int = 0) -> Summary:
    """Empty where the region holds no such vessel: that is no measurement, and never a zero."""
    lines, segments = vessels.lines, vessels.lines.segments
    chosen = region.points & (lines.at_points(marks) & kind > 0) if kind else region.points
    area = np.count_nonzero(region.visible)
    if not (area and lines.steps[chosen].any()):
        return {}
    covered = vessels.mask[region.box.slices] & region.visible
    if kind:
        covered = covered.view(np.uint8) * np.uint8(kind) & marks[region.box.slices]
    clear = lines.steps * (chosen & lines.clear)
    arcs, tortuosities = runs(lines, chosen)
    # A junction counts where most of its arms do.
    arms = segments.junctions.ravel()
    inside = np.bincount(arms + 1, chosen[segments.ends.ravel()] - 0.5, len(segments.reaches) + 1)
    return {
        "vessel_density": cv2.countNonZero(covered.view(np.uint8)) / area,
        "total_length": float(lines.steps[chosen].sum()),
        "mean_width": weighted_mean(lines.widths, clear),
        "area_weighted_width": weighted_mean(lines.widths, clear * lines.widths),
        "mean_tortuosity": weighted_mean(tortuosities, arcs),
        "mean_curvature": weighted_mean(lines.curvatures, clear),
        "branch_points": int(vessels.junctions.branch_points[inside[1:] > 0].sum()),
        "fractal_dimension": fractal_dimension(lines.graph.points[segments.pixels[chosen]]),
    }


def weighted_mean(values: Floats, weights: Floats) -> float:
    weights = np.where(np.isnan(values), 0, weights)
    total = float(weights.sum())
    return float((np.nan_to_num(values) * weights).sum()) / total if total else math.nan
