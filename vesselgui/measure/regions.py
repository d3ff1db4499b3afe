"""The same few numbers for the whole field and each zone, for all vessels and each kind."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.measure.shape import fractal_dimension, runs


class Quantity(NamedTuple):
    label: str
    power: int  # of length in its unit
    meaning: str


QUANTITIES = {
    "vessel_density": Quantity("Density", 0, "Share of the area that is vessel"),
    "total_length": Quantity("Length", 1, "Length of the centrelines"),
    "mean_width": Quantity("Mean width", 1, "The mask's width, averaged over length"),
    "area_weighted_width": Quantity("Width by area", 1, "The mask's width, averaged over area"),
    "mean_tortuosity": Quantity("Tortuosity", 0, "Arc over chord, from junction to junction"),
    "mean_curvature": Quantity("Curvature", -1, "Mean turning of the centrelines, in radians"),
    "branch_points": Quantity("Branch points", 0, "Number of junctions that are not crossings"),
    "fractal_dimension": Quantity("Fractal dimension", 0, "Box-counting dimension"),
}
REGIONS = {"": "Whole", "zone_b": "Zone B", "zone_c": "Zone C"}
Summary = dict[str, float]  # by quantity, in pixels


def has_dimension(region: str, of_one_kind: bool) -> bool:
    """In a ring with few vessels, box counting describes the ring and gives about 1 for any eye."""
    return not region or (region == "zone_c" and not of_one_kind)


def ring(centre: Floats, inner: float, outer: float, shape: tuple[int, ...]) -> tuple[Box, Mask]:
    """The pixels of a picture that lie between two distances from the centre."""
    box = Box.around([centre]).grown(int(outer) + 1).clipped(shape)
    x = (np.arange(box.left, box.right, dtype=np.float32) - float(centre[0])) ** 2
    y = (np.arange(box.top, box.bottom, dtype=np.float32)[:, None] - float(centre[1])) ** 2
    return box, (x >= inner**2 - y) & (x < outer**2 - y)


@dataclass(frozen=True)
class Region:
    name: str
    area: int  # of what is visible, in pixels
    share: float  # of the region that is visible
    points: Mask  # which of the centrelines' points lie in it
    marks: Levels  # of each of its vessel pixels

    @classmethod
    def whole(cls, vessels: Vessels, field: Mask, marks: Levels) -> Region:
        pixels = vessels.pixels[field.reshape(-1)[vessels.pixels]]
        points = np.ones(len(vessels.lines.line), bool)
        return cls("", int(np.count_nonzero(field)), 1, points, marks.reshape(-1)[pixels])

    @classmethod
    def zone(cls, name: str, disc: Disc, vessels: Vessels, field: Mask, marks: Levels) -> Region:
        inner, outer = (radius * disc.diameter for radius in ZONES[name])
        box, visible = ring(disc.centre, inner, outer, field.shape)
        visible &= field[box.slices]
        area = int(np.count_nonzero(visible))
        share = min(round(area / (math.pi * (outer**2 - inner**2)), 3), 1)
        covered = marks[box.slices][visible & vessels.mask[box.slices]]
        return cls(name, area, share, disc.in_zone(name, vessels.lines.points), covered)

    def share_of(self, bits: int) -> float:
        """Of its vessel pixels, those with one of these marks."""
        return np.count_nonzero(self.marks & bits) / max(len(self.marks), 1)


def summarise(vessels: Vessels, region: Region, point_marks: Levels, kind: int = 0) -> Summary:
    """Empty where the region holds no such vessel: that is no measurement, and never a zero."""
    lines, segments = vessels.lines, vessels.lines.segments
    chosen = region.points & (point_marks & kind > 0) if kind else region.points
    if not (region.area and lines.steps[chosen].any()):
        return {}
    clear = np.flatnonzero(chosen & lines.clear)
    steps, widths = lines.steps[clear], lines.widths[clear]
    arcs, tortuosities = runs(lines, chosen)
    # A junction counts where most of its arms do.
    arms = segments.junctions.ravel()
    inside = np.bincount(arms + 1, chosen[segments.ends.ravel()] - 0.5, len(segments.reaches) + 1)
    summary = {
        "vessel_density": (region.share_of(kind) if kind else 1) * len(region.marks) / region.area,
        "total_length": float(lines.steps @ chosen),
        "mean_width": weighted_mean(widths, steps),
        "area_weighted_width": weighted_mean(widths, steps * widths),
        "mean_tortuosity": weighted_mean(tortuosities, arcs),
        "mean_curvature": weighted_mean(lines.curvatures[clear], steps),
        "branch_points": int(vessels.junctions.branch_points[inside[1:] > 0].sum()),
    }
    if has_dimension(region.name, bool(kind)):
        summary["fractal_dimension"] = fractal_dimension(*lines.pixels[:, chosen])
    return summary


def weighted_mean(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    total = float(weights[known].sum())
    return float(values[known] @ weights[known]) / total if total else math.nan
