"""Measurements as people read them, in the panel and the report."""

import math

from vesselgui.anatomy.disc import ZONES
from vesselgui.measure.measurements import EQUIVALENTS, Measurements
from vesselgui.measure.regions import QUANTITIES, REGIONS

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
        cells = [MISSING if math.isnan(value) else format(value * factor, form) for value in values]
        rows.append([f"{quantity.label}, {unit}" if unit else quantity.label, *cells])
    shares = [f"{100 * measured.visible[z]:.0f}" if measured.disc else MISSING for z in ZONES]
    return [*rows, ["Visible, %", "", *shares]]


def equivalents_text(measured: Measurements) -> str:
    parts = [
        f"{name.upper()} {length_text(measured.equivalents.get(name, math.nan), measured)}"
        for name in EQUIVALENTS
    ]
    ratio = MISSING if math.isnan(measured.ratio) else f"{measured.ratio:.2f}"
    return "  ·  ".join([*parts, f"AVR {ratio}"])


def disc_text(measured: Measurements) -> str:
    disc = measured.disc
    if not disc:
        return (
            "You marked that there is no optic disc"
            if disc.by_reader
            else "No optic disc was found"
        )
    origin = "placed by hand" if disc.by_reader else "found by the model"
    return f"Disc of {length_text(disc.diameter, measured)}, {origin}"


def scale_text(measured: Measurements) -> str:
    scale = measured.scale
    if not scale.micrometres_per_pixel:
        return "No scale, so in pixels"
    source = {"user": "as given", "DICOM": "from DICOM"}.get(scale.source, "assumed from the disc")
    return f"{scale.micrometres_per_pixel:.3g} µm/px, {source}"
