"""All measurements of one mask, and the columns that they fill."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.measure import calibre
from vesselgui.measure.calibre import Trunk
from vesselgui.measure.regions import QUANTITIES, REGIONS, Region, Summary, summarise
from vesselgui.measure.scale import Scale, ScaleSources, choose_scale
from vesselgui.measure.shape import segment_tortuosities

UNITS = ["px", "dd", "um"]
EQUIVALENTS = {"crae": Mark.ARTERY, "crve": Mark.VEIN}
PLURALS = {Mark.ARTERY: "arteries", Mark.VEIN: "veins"}
NO_VESSELS, NO_DISC = "The mask holds no vessel.", "No optic disc was found or placed."


def _columns_of(name: str, power: int) -> list[str]:
    return [f"{name}_{'per_' * (power < 0)}{unit}" for unit in UNITS] if power else [name]


def _prefix(region: str, kind: str) -> str:
    return "".join(f"{part}_" for part in (region, kind) if part)


def _summary_columns(kind: str) -> list[str]:
    return [
        column
        for region in REGIONS
        for name, quantity in QUANTITIES.items()
        for column in _columns_of(_prefix(region, kind) + name, quantity.power)
    ]


MEASURED = [
    *_summary_columns(""),
    *(column for name in EQUIVALENTS for column in _columns_of(name, 1)),
    "avr",
    *(column for kind in KINDS for column in _summary_columns(kind)),
]
CONTEXT = [
    *("scale_source", "micrometres_per_pixel", "disc_source", "disc_x_px", "disc_y_px"),
    *("disc_diameter_px", "disc_diameter_um", *(f"{zone}_visible_share" for zone in ZONES)),
]
PER_VESSEL = [
    *("vessel", "kind", "start_x_px", "start_y_px", "end_x_px", "end_y_px"),
    *(column for name in ("length", "mean_width") for column in _columns_of(name, 1)),
    *("tortuosity", *_columns_of("mean_curvature", -1), "disc_distance_dd", "used_for"),
]


@dataclass
class Measurements:
    """Lengths are held in pixels. `reasons` says why any value is missing."""

    vessels: Vessels
    marks: Levels
    disc: Disc
    scale: Scale
    summaries: dict[tuple[str, str], Summary] = field(default_factory=dict)  # by region and kind
    visible: dict[str, float] = field(default_factory=dict)  # by zone
    trunks: list[Trunk] = field(default_factory=list)
    equivalents: dict[str, float] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    calibre_reason: str = ""

    @property
    def ratio(self) -> float:
        return self.equivalents.get("crae", math.nan) / self.equivalents.get("crve", math.nan)

    @property
    def used(self) -> list[Trunk]:
        return [trunk for kind in KINDS.values() for trunk in calibre.widest(self.trunks, kind)]

    @property
    def notes(self) -> str:
        parts = [self.scale.question, *self.reasons, self.calibre_reason]
        return " ".join(dict.fromkeys(filter(None, parts)))

    def row(self) -> dict[str, Any]:
        disc, scale = self.disc, self.scale
        row: dict[str, Any] = {"scale_source": scale.source, "disc_source": "none"}
        row |= {"micrometres_per_pixel": scale.micrometres_per_pixel, "avr": self.ratio}
        if disc:
            row |= {"disc_source": "reader" if disc.by_reader else "model"}
            row |= {"disc_x_px": disc.x, "disc_y_px": disc.y}
            row |= self._in_units("disc_diameter", disc.diameter, 1)
        row |= {f"{zone}_visible_share": share for zone, share in self.visible.items()}
        for key, summary in self.summaries.items():
            for name, value in summary.items():
                row |= self._in_units(_prefix(*key) + name, value, QUANTITIES[name].power)
        for name, value in self.equivalents.items():
            row |= self._in_units(name, value, 1)
        return row

    def vessel_rows(self) -> Iterator[dict[str, Any]]:
        """One for each segment that is long enough to have a width of its own."""
        lines, segments = self.vessels.lines, self.vessels.lines.segments
        kinds, tortuosities = self.vessels.kinds(self.marks), segment_tortuosities(lines)
        clear = segments.sums(lines.steps * lines.clear)
        bends = segments.sums(lines.steps * lines.clear * lines.curvatures)
        name_of = {mark: name for name, mark in KINDS.items()}
        used = {
            trunk.segment: name
            for name in self.equivalents
            for trunk in calibre.widest(self.trunks, EQUIVALENTS[name])
        }
        for number, segment in enumerate(np.flatnonzero(clear).tolist(), 1):
            points = lines.course(segment)
            row = {"vessel": number, "kind": name_of.get(kinds[segment], "unknown")}
            row |= zip(PER_VESSEL[2:6], points[[0, -1]].round(1).ravel().tolist(), strict=True)
            row |= self._in_units("length", lines.segment_lengths[segment], 1)
            row |= self._in_units("mean_width", lines.segment_widths[segment], 1)
            row |= self._in_units("mean_curvature", bends[segment] / clear[segment], -1)
            if self.disc:
                row["disc_distance_dd"] = self.disc.distances(points).mean() - 0.5
            yield row | {"tortuosity": tortuosities[segment], "used_for": used.get(segment)}

    def _in_units(self, name: str, pixels: float, power: int) -> dict[str, float]:
        sizes = [1, 1 / self.disc.diameter if self.disc else None, self.scale.micrometres_per_pixel]
        columns = zip(_columns_of(name, power), sizes, strict=False)
        return {column: pixels * size**power for column, size in columns if size}


def measure(
    vessels: Vessels,
    field_of_view: Mask,
    disc: Disc = Disc(),  # noqa: B008
    marks: Levels | None = None,
    scales: ScaleSources = ScaleSources(),  # noqa: B008
) -> Measurements:
    marks = np.zeros(field_of_view.shape, np.uint8) if marks is None else marks
    result = Measurements(vessels, marks, disc, choose_scale(scales, disc))
    regions = {"": Region.whole(vessels, field_of_view)}
    for zone in ZONES if disc else ():
        regions[zone] = Region.zone(zone, disc, vessels, field_of_view)
        result.visible[zone] = regions[zone].share
    present = vessels.lines.at_points(marks)
    kinds = {"": 0} | {name: mark.value for name, mark in KINDS.items() if (present == mark).any()}
    for name, region in regions.items():
        for kind, bits in kinds.items():
            result.summaries[name, kind] = summarise(vessels, region, marks, bits)

    if not result.summaries["", ""]:
        result.reasons.append(NO_VESSELS)
    elif empty := [REGIONS[name] for name in regions if not result.summaries[name, ""]]:
        result.reasons.append(f"No vessel is visible in {' or '.join(empty)}.")
    elif any(math.isnan(value) for part in result.summaries.values() for value in part.values()):
        result.reasons.append("Some vessels are too short for every measurement.")
    if disc:
        _add_equivalents(result)
    else:
        result.reasons.append(NO_DISC)
        result.calibre_reason = "CRAE and CRVE need the optic disc."
    return result


def _add_equivalents(result: Measurements) -> None:
    result.trunks = calibre.find_trunks(result.vessels, result.disc, result.marks)
    if (share := result.visible["zone_b"]) < calibre.LEAST_VISIBLE:
        result.calibre_reason = (
            f"CRAE and CRVE need {calibre.LEAST_VISIBLE:.0%} of zone B, "
            f"and {math.floor(100 * share)}% is visible."
        )
        return
    lacking = []
    for name, kind in EQUIVALENTS.items():
        widths = [trunk.width for trunk in calibre.widest(result.trunks, kind)]
        if len(widths) == calibre.NEEDED:
            result.equivalents[name] = calibre.equivalent(widths, kind)
        else:
            lacking.append(f"{len(widths)} of the {calibre.NEEDED} {PLURALS[kind]}")
    if lacking:
        result.calibre_reason = f"Too few are marked in zone B: {' and '.join(lacking)}."
