"""All measurements of one image."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.anatomy.reader_widths import ReaderWidth
from vesselgui.anatomy.vessels import CROSSING, Vessels
from vesselgui.imaging.geometry import RGB, Floats, Levels, Mask
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.measure import landmarks, shape
from vesselgui.measure.calibre import RULES, Equivalent, find_equivalent
from vesselgui.measure.columns import PER_VESSEL, in_each_unit, prefix
from vesselgui.measure.regions import QUANTITIES, REGIONS, Region, Summary, summarise
from vesselgui.measure.scale import Scale, ScaleSources, choose_scale
from vesselgui.measure.trunks import Trunk, find_trunks, trunk_near

NO_VESSELS, NO_DISC = "The mask holds no vessel.", "No optic disc was found or placed."
NO_FOVEA = "No fovea was found or placed."
LEAST_KNOWN = 0.8  # of a region's vessel area; with less, a kind's numbers describe the marking
DOUBTFUL = 0.25
POWERS = {"tortuosity_density": -1, "disc_fovea_distance": 1}
Point = Sequence[float] | Floats


@dataclass
class Measurements:
    """Lengths are held in pixels. `notes` says why any value is missing."""

    vessels: Vessels
    marks: Levels
    disc: Disc | None
    fovea: Point | None
    scale: Scale
    width_source: str
    reader_widths: tuple[ReaderWidth, ...]
    summaries: dict[tuple[str, str], Summary] = field(default_factory=dict)  # by region and kind
    overall: dict[tuple[str, str], float] = field(default_factory=dict)  # by kind and quantity
    visible: dict[str, float] = field(default_factory=dict)  # by zone
    known_share: float = 0
    trunks: list[Trunk] = field(default_factory=list)
    equivalents: dict[str, Equivalent] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    calibre_reason: str = ""

    def value(self, equivalent: str) -> float:
        return self.equivalents[equivalent].value if equivalent in self.equivalents else math.nan

    @property
    def ratio(self) -> float:
        return self.value("crae") / self.value("crve")

    @property
    def temporal_ratio(self) -> float:
        return self.value("temporal_crae") / self.value("temporal_crve")

    @property
    def used(self) -> list[Trunk]:
        return [trunk for trunk in self.trunks if self.uses(trunk)]

    @property
    def notes(self) -> str:
        parts = [self.scale.question, *self.reasons, self.calibre_reason]
        return " ".join(dict.fromkeys(filter(None, parts)))

    def uses(self, trunk: Trunk) -> list[str]:
        """The equivalents that it counts for."""
        return [name for name, found in self.equivalents.items() if trunk in found.trunks]

    def trunk_near(self, point: Point, snap: float) -> Trunk | None:
        return trunk_near(self.trunks, point, snap)

    def with_width(self, trunk: Trunk, width: float | None) -> tuple[ReaderWidth, ...]:
        """The reader's widths once this vessel has that one, or its measured width again."""
        others = [w for w in self.reader_widths if self.trunk_near(w[:2], 1) is not trunk]
        x, y = trunk.middle.tolist()
        return (*others, ReaderWidth(x, y, width)) if width else tuple(others)

    def to_check(self, doubts: Floats | None = None, kinds: Levels | None = None) -> list[Trunk]:
        """The vessels of unknown or doubtful kind that are wide enough to count, widest first.

        `doubts` has a value from 0 to 1 for each segment, and `kinds` each segment's mark if the
        reader has changed any since this was measured.
        """
        wider, found = Counter[int](), []
        for trunk in self.trunks:
            enough = all(wider[kind] >= RULES["crae"].most for kind in KINDS.values())
            if trunk.rejected or (enough and not self.uses(trunk)):
                continue
            kind = trunk.kind if kinds is None else kinds[trunk.segment]
            if not kind or (doubts is not None and doubts[trunk.segment] > DOUBTFUL):
                found.append(trunk)
            wider[kind] += 1
        return found

    def row(self) -> dict[str, Any]:
        disc, scale = self.disc, self.scale
        row: dict[str, Any] = {"scale_source": scale.source, "disc_source": "none"}
        row |= {"micrometres_per_pixel": scale.micrometres_per_pixel}
        row |= {"avr": self.ratio, "temporal_avr": self.temporal_ratio}
        row |= {"width_source": self.width_source, "known_kind_share": self.known_share}
        if disc:
            row |= {"disc_source": "reader" if disc.by_reader else "model"}
            row |= {"disc_x_px": disc.x, "disc_y_px": disc.y}
            row |= self._in_units("disc_diameter", disc.diameter, 1)
            del row["disc_diameter_dd"]
        if self.fovea is not None:
            row |= {"fovea_x_px": float(self.fovea[0]), "fovea_y_px": float(self.fovea[1])}
        row |= {f"{zone}_visible_share": share for zone, share in self.visible.items()}
        for key, summary in self.summaries.items():
            for name, value in summary.items():
                row |= self._in_units(prefix(*key) + name, value, QUANTITIES[name].power)
        for (kind, name), value in self.overall.items():
            row |= self._in_units(prefix("", kind) + name, value, POWERS.get(name, 0))
        for name, found in self.equivalents.items():
            row |= self._in_units(name, found.value, 1)
            if not RULES[name].is_temporal:
                row[f"{name}_vessels"] = len(found.trunks)
        return row

    def vessel_rows(self) -> Iterator[dict[str, Any]]:
        """One for each segment that is long enough to have a width of its own, or that is used."""
        lines, segments = self.vessels.lines, self.vessels.lines.segments
        kinds, tortuosities = self.vessels.kinds(self.marks), shape.segment_tortuosities(lines)
        clear = segments.sums(lines.steps * lines.clear)
        bends = segments.sums(lines.steps * lines.clear * lines.curvatures)
        name_of = {mark: name for name, mark in KINDS.items()}
        used: dict[int, dict[str, Any]] = {}
        for name, found in self.equivalents.items():
            column = "used_for_temporal" if RULES[name].is_temporal else "used_for"
            for trunk in found.trunks:
                cells = {column: name} | self._in_units("used_width", trunk.width, 1)
                used.setdefault(trunk.segment, {}).update(cells)
        for number, segment in enumerate(sorted({*np.flatnonzero(clear).tolist(), *used}), 1):
            points = lines.course(segment)
            row = {"vessel": number, "kind": name_of.get(kinds[segment], "unknown")}
            row |= zip(PER_VESSEL[2:6], points[[0, -1]].round(1).ravel().tolist(), strict=True)
            row |= self._in_units("length", lines.segment_lengths[segment], 1)
            if clear[segment]:
                row |= self._in_units("mean_width", lines.segment_widths[segment], 1)
                row |= self._in_units("mean_curvature", bends[segment] / clear[segment], -1)
            if self.disc:
                row["disc_distance_dd"] = self.disc.distances(points).mean() - 0.5
            yield row | {"tortuosity": tortuosities[segment]} | used.get(segment, {})

    def _in_units(self, name: str, pixels: float, power: int) -> dict[str, float]:
        sizes = [1, 1 / self.disc.diameter if self.disc else None, self.scale.micrometres_per_pixel]
        columns = zip(in_each_unit(name, power), sizes, strict=False)
        return {column.name: pixels * size**power for column, size in columns if size}


def measure(
    vessels: Vessels,
    field_of_view: Mask,
    disc: Disc | None = None,
    marks: Levels | None = None,
    scales: ScaleSources = ScaleSources(),  # noqa: B008
    *,
    photograph: RGB | None = None,
    fovea: Point | None = None,
    temporal: Point | None = None,
    widths: Sequence[ReaderWidth] = (),
    kinds_reason: str = "",
) -> Measurements:
    """`marks` are the kinds as shown, and `kinds_reason` says why there are none.

    The equivalents take their widths from `photograph` if it is given, and else from the mask.
    `temporal` is the direction from the disc to the fovea, for when the fovea is out of view.
    """
    result = Measurements(
        vessels=vessels,
        marks=np.zeros(field_of_view.shape, np.uint8) if marks is None else marks,
        disc=disc,
        fovea=fovea,
        scale=choose_scale(scales, disc),
        width_source="mask" if photograph is None else "photograph",
        reader_widths=tuple(widths),
    )
    point_marks = vessels.lines.at_points(result.marks)
    _add_regions(result, field_of_view, point_marks, kinds_reason)
    _add_shapes(result, point_marks)
    if not disc:
        result.reasons.append(NO_DISC)
        result.calibre_reason = "CRAE and CRVE need the optic disc."
        return result
    centre, direction = complex(disc.x, disc.y), None if temporal is None else complex(*temporal)
    if fovea is None or disc.distances(np.array(fovea)) < 0.5:
        result.reasons.append(NO_FOVEA if fovea is None else "The fovea lies within the disc.")
    else:
        direction = (complex(*fovea) - centre) / abs(complex(*fovea) - centre)
        _add_macula(result, field_of_view, point_marks, centre, complex(*fovea))
    if direction:
        halves = landmarks.hemifield_densities(vessels, field_of_view, centre, direction)
        for name, density in zip(("superior", "inferior"), halves, strict=True):
            result.overall["", f"{name}_vessel_density"] = density
    result.trunks = find_trunks(vessels, disc, result.marks, photograph, widths)
    _add_equivalents(result, field_of_view, disc, direction)
    return result


def _add_regions(result: Measurements, field: Mask, point_marks: Levels, kinds_reason: str) -> None:
    vessels, disc = result.vessels, result.disc
    regions = [Region.whole(vessels, field, result.marks)]
    if disc:
        regions += [Region.zone(zone, disc, vessels, field, result.marks) for zone in ZONES]
    result.visible = {region.name: region.share for region in regions[1:]}
    result.known_share = regions[0].share_of(CROSSING)
    for region in regions:
        result.summaries[region.name, ""] = summarise(vessels, region, point_marks)
        if region.share_of(CROSSING) >= LEAST_KNOWN:
            for kind, mark in KINDS.items():
                summary = summarise(vessels, region, point_marks, mark.value)
                result.summaries[region.name, kind] = summary

    if not result.summaries["", ""]:
        result.reasons.append(NO_VESSELS)
        return
    if empty := [REGIONS[each.name] for each in regions if not result.summaries[each.name, ""]]:
        result.reasons.append(f"No vessel is visible in {' or '.join(empty)}.")
    elif any(math.isnan(value) for part in result.summaries.values() for value in part.values()):
        result.reasons.append("Some vessels are too short for every measurement.")
    if result.known_share < LEAST_KNOWN:
        result.reasons.append(
            kinds_reason
            or f"Only {math.floor(100 * result.known_share)}% of the vessel area is known as "
            f"artery or vein, and their own numbers need {LEAST_KNOWN:.0%}."
        )


def _points_by_kind(result: Measurements, point_marks: Levels) -> dict[str, Mask]:
    """The centrelines' points outside the disc, for all vessels and each kind that is measured."""
    outside = np.ones(len(point_marks), bool)
    if result.disc:
        outside = result.disc.distances(result.vessels.lines.points) > 0.5
    chosen = {"": outside}
    if result.known_share >= LEAST_KNOWN:
        chosen |= {kind: outside & (point_marks & mark.value > 0) for kind, mark in KINDS.items()}
    return chosen


def _add_shapes(result: Measurements, point_marks: Levels) -> None:
    if not result.summaries["", ""]:
        return
    vessels = result.vessels
    kinds = vessels.kinds(result.marks)
    if result.known_share < LEAST_KNOWN:
        kinds[:] = Mark.NONE
    for kind, chosen in _points_by_kind(result, point_marks).items():
        tortuosity, density = shape.whole_vessel_tortuosity(vessels, chosen, kinds)
        result.overall[kind, "vessel_tortuosity"] = tortuosity
        result.overall[kind, "tortuosity_density"] = density
        result.overall[kind, "bifurcation_angle"] = shape.bifurcation_angle(vessels, chosen, kinds)
    if any(map(math.isnan, result.overall.values())):
        result.reasons.append("Some vessels are too short for every measurement.")


def _add_macula(
    result: Measurements, field: Mask, point_marks: Levels, disc: complex, fovea: complex
) -> None:
    vessels = result.vessels
    result.overall["", "disc_fovea_distance"] = abs(fovea - disc)
    density = landmarks.macular_density(vessels, field, disc, fovea)
    result.overall["", "macular_vessel_density"] = density
    if math.isnan(density):
        result.reasons.append("Too little of the macula is visible.")
    for kind, chosen in _points_by_kind(result, point_marks).items():
        angle = landmarks.arcade_angle(vessels, chosen, field, disc, fovea)
        result.overall[kind, "arcade_angle"] = angle
        if math.isnan(angle):
            result.reasons.append("Too little of the arcades is visible.")


def _add_equivalents(
    result: Measurements, field: Mask, disc: Disc, temporal: complex | None
) -> None:
    lacking: dict[str, list[str]] = {}  # by reason
    for name, rule in RULES.items():
        found: Equivalent | str = "the temporal side is not known"
        if temporal or not rule.is_temporal:
            found = find_equivalent(rule, result.trunks, disc, field, temporal or 1)
        if isinstance(found, str):
            lacking.setdefault(found, []).append(rule.label)
        else:
            result.equivalents[name] = found
    result.calibre_reason = " ".join(
        f"No {' or '.join(labels)}: {reason}." for reason, labels in lacking.items()
    )
