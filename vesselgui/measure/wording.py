"""Measurements as people read them, in the panel and the report."""

import math

from vesselgui.anatomy.disc import ZONES
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.measure.calibre import RULES
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.regions import QUANTITIES, REGIONS
from vesselgui.measure.scale import ASSUMED_DISC
from vesselgui.measure.trunks import Trunk

MISSING = "–"


def length_text(pixels: float, measured: Measurements) -> str:
    if math.isnan(pixels):
        return MISSING
    scale = measured.scale.micrometres_per_pixel
    return f"{pixels * scale:.0f} µm" if scale else f"{pixels:.1f} px"


def table_of(measured: Measurements, kind: str = "") -> list[list[str]]:
    """A row for each quantity: its name with its unit, and its value in each region."""
    scale = measured.scale.micrometres_per_pixel
    width = ("µm", scale, ".0f") if scale else ("px", 1, ".1f")
    units = {
        "vessel_density": ("%", 100, ".1f"),
        "total_length": ("mm", scale / 1000, ".1f") if scale else ("px", 1, ",.0f"),
        "mean_width": width,
        "area_weighted_width": width,
        "mean_curvature": ("/mm", 1000 / scale, ".2f") if scale else ("/px", 1, ".4f"),
        "branch_points": ("", 1, ".0f"),
    }
    rows = []
    for name, quantity in QUANTITIES.items():
        unit, factor, form = units.get(name, ("", 1, ".3f"))
        values = [
            measured.summaries.get((region, kind), {}).get(name, math.nan) for region in REGIONS
        ]
        cells = [_number(value * factor, form) for value in values]
        rows.append([f"{quantity.label}, {unit}" if unit else quantity.label, *cells])
    shares = [f"{100 * measured.visible[z]:.0f}" if measured.disc else MISSING for z in ZONES]
    return [*rows, ["Visible, %", "", *shares]]


def overall_rows(measured: Measurements, kind: str = "") -> list[tuple[str, str]]:
    """The numbers that belong to no zone: each one's name with its unit, and its value."""
    scale = measured.scale.micrometres_per_pixel
    per_length = ("/mm", 1000 / scale) if scale else ("/1,000 px", 1000)
    distance = ("mm", scale / 1000, ".2f") if scale else ("px", 1, ",.0f")
    lines = {
        "vessel_tortuosity": ("Whole-vessel tortuosity", 1, ".3f"),
        "tortuosity_density": (f"Tortuosity density, {per_length[0]}", per_length[1], ".3f"),
        "bifurcation_angle": ("Bifurcation angle, °", 1, ".0f"),
        "arcade_angle": ("Arcade angle, °", 1, ".0f"),
        "macular_vessel_density": ("Macular density, %", 100, ".1f"),
        "superior_vessel_density": ("Superior density, %", 100, ".1f"),
        "inferior_vessel_density": ("Inferior density, %", 100, ".1f"),
        "disc_fovea_distance": (f"Disc to fovea, {distance[0]}", distance[1], distance[2]),
    }
    return [
        (label, _number(measured.overall.get((kind, name), math.nan) * factor, form))
        for name, (label, factor, form) in lines.items()
        if not kind or name.endswith(("tortuosity", "tortuosity_density", "angle"))
    ]


def equivalents_text(measured: Measurements) -> str:
    return _equivalents(measured, "", measured.ratio)


def temporal_text(measured: Measurements) -> str:
    return "Temporal " + _equivalents(measured, "temporal_", measured.temporal_ratio)


def _equivalents(measured: Measurements, start: str, ratio: float) -> str:
    parts = []
    for name in ("crae", "crve"):
        text = f"{name.upper()} {length_text(measured.value(start + name), measured)}"
        found = measured.equivalents.get(start + name)
        if found and len(found.trunks) < RULES[start + name].most:
            text += f" (of {len(found.trunks)})"
        parts.append(text)
    return "  ·  ".join([*parts, f"AVR {_number(ratio, '.2f')}"])


def trunk_rows(measured: Measurements) -> list[tuple[Trunk, str, str, str]]:
    """The vessels that are used, adjusted or left out, each with its name, width and use."""
    rows = []
    for kind, mark in (KINDS | {"vessel": Mark.NONE}).items():
        listed = [
            trunk
            for trunk in measured.trunks
            if trunk.kind == mark and (trunk.rejected or trunk.adjusted or measured.uses(trunk))
        ]
        for number, trunk in enumerate(listed, 1):
            rules = [RULES[name] for name in measured.uses(trunk)]
            uses = ["temporal" if rule.is_temporal else rule.label for rule in rules]
            uses = uses or ["left out" if trunk.rejected else "not used"]
            if trunk.adjusted:
                uses.append("adjusted")
            width = length_text(trunk.width, measured)
            rows.append((trunk, f"{kind.capitalize()} {number}", width, ", ".join(uses)))
    return rows


def widths_text(measured: Measurements) -> str:
    if measured.width_source == "mask":
        return "Widths are the mask's"
    return "Widths are from the photograph, at half height"


def disc_text(measured: Measurements) -> str:
    disc = measured.disc
    if not disc:
        return "No optic disc"
    origin = "placed by hand" if disc.by_reader else "found by the model"
    if measured.scale.is_assumed:
        return f"Disc {origin}, assumed to be {ASSUMED_DISC:,} µm"
    return f"Disc of {length_text(disc.diameter, measured)}, {origin}"


def _number(value: float, form: str) -> str:
    return MISSING if math.isnan(value) else format(value, form)


def scale_text(measured: Measurements) -> str:
    scale = measured.scale
    if not scale.micrometres_per_pixel:
        return "No scale, so in pixels"
    source = {"user": "as given", "DICOM": "from DICOM"}.get(scale.source, "assumed from the disc")
    return f"{scale.micrometres_per_pixel:.3g} µm/px, {source}"
