"""The columns that measurements fill, in the table's order, each with its meaning and unit."""

from typing import NamedTuple

from vesselgui.anatomy.disc import ZONES
from vesselgui.imaging.marks import KINDS
from vesselgui.measure.calibre import PLURALS, RULES
from vesselgui.measure.regions import QUANTITIES, REGIONS, has_dimension

UNITS = {"px": "pixels", "dd": "disc diameters", "um": "µm"}
PER_UNITS = {"px": "per pixel", "dd": "per disc diameter", "um": "per µm"}
PLAIN_UNITS = {"vessel_density": "share", "mean_tortuosity": "ratio", "branch_points": "count"}


class Column(NamedTuple):
    name: str
    meaning: str
    unit: str = ""


def in_each_unit(name: str, power: int, meaning: str = "", unit: str = "") -> list[Column]:
    """`power` is that of length in the quantity's unit. With 0 there is one column."""
    if power > 0:
        return [Column(f"{name}_{suffix}", meaning, text) for suffix, text in UNITS.items()]
    if power < 0:
        return [Column(f"{name}_per_{suffix}", meaning, text) for suffix, text in PER_UNITS.items()]
    return [Column(name, meaning, unit)]


def prefix(region: str, kind: str) -> str:
    return "".join(f"{part}_" for part in (region, kind) if part)


def _subject(kind: str) -> str:
    return PLURALS[KINDS[kind]] if kind else "all vessels"


def _equivalents(start: str, vessels: str) -> list[Column]:
    columns = []
    for name, kind in zip((f"{start}crae", f"{start}crve"), KINDS, strict=True):
        meaning = (
            f"Central retinal {kind} equivalent (Knudtson) of {vessels.format(_subject(kind))}"
        )
        columns += in_each_unit(name, 1, meaning)
    return [*columns, Column(f"{start}avr", f"{start}crae over {start}crve", "ratio")]


def _summaries(region: str, kind: str) -> list[Column]:
    where = REGIONS[region].replace("Zone", "zone") if region else "the visible field"
    columns = []
    for name, quantity in QUANTITIES.items():
        meaning = f"{quantity.meaning}: {_subject(kind)} in {where}"
        if name == "fractal_dimension" and not has_dimension(region, bool(kind)):
            meaning = f"Always empty: too few vessels lie in {where} for a fractal dimension"
        unit = PLAIN_UNITS.get(name, "")
        columns += in_each_unit(prefix(region, kind) + name, quantity.power, meaning, unit)
    return columns


def _shapes(kind: str) -> list[Column]:
    start, subject = prefix("", kind), _subject(kind)
    widest = f"the widest {kind or 'vessel'} above the fovea and the widest below"
    return [
        Column(
            f"{start}vessel_tortuosity", f"Arc over chord through junctions: {subject}", "ratio"
        ),
        *in_each_unit(f"{start}tortuosity_density", -1, f"Grisan's tortuosity density: {subject}"),
        Column(f"{start}bifurcation_angle", f"Median angle between branches: {subject}", "degrees"),
        Column(f"{start}arcade_angle", f"Angle at the disc between {widest}", "degrees"),
    ]


_MAIN_NUMBERS = [
    *_equivalents("", "the six widest {} in zone B, or of four or five"),
    *_equivalents("temporal_", "the two widest {} on the temporal side of zone B"),
    *(
        Column(f"{name}_vessels", f"Number of {PLURALS[rule.kind]} behind {rule.label}", "count")
        for name, rule in RULES.items()
        if not rule.is_temporal
    ),
    *_summaries("", ""),
    *_shapes(""),
    Column("macular_vessel_density", "Share of the macula that is vessel", "share"),
    Column("superior_vessel_density", "Vessel density above the disc–fovea line", "share"),
    Column("inferior_vessel_density", "Vessel density below the disc–fovea line", "share"),
    *in_each_unit("disc_fovea_distance", 1, "From the disc's centre to the fovea"),
]
_CONTEXT = [
    Column("width_source", "Where the equivalents' widths come from: photograph or mask"),
    Column("scale_source", "Where micrometres come from: user, DICOM, an assumed disc, or none"),
    Column("micrometres_per_pixel", "The size of a pixel on the retina", "µm"),
    Column("disc_source", "Who placed the optic disc: model, reader, or none"),
    Column("disc_x_px", "The disc's centre, from the left of the upright photograph", "pixels"),
    Column("disc_y_px", "The disc's centre, from the top", "pixels"),
    Column("disc_diameter_px", "Diameter of a circle with the disc's area", "pixels"),
    Column("disc_diameter_um", "Diameter of a circle with the disc's area", "µm"),
    Column("fovea_x_px", "The fovea, from the left of the upright photograph", "pixels"),
    Column("fovea_y_px", "The fovea, from the top", "pixels"),
    *(
        Column(f"{zone}_visible_share", f"Share of zone {zone[-1].upper()} in view", "share")
        for zone in ZONES
    ),
    Column("known_kind_share", "Share of the vessel area known as artery or vein", "share"),
]
_DETAIL = [
    *(column for kind in KINDS for column in _summaries("", kind) + _shapes(kind)),
    *(column for zone in ZONES for kind in ("", *KINDS) for column in _summaries(zone, kind)),
]
VESSEL_COLUMNS = [
    Column("vessel", "The segment's number within its image"),
    Column("kind", "artery, vein or unknown"),
    Column("start_x_px", "Its first point, from the left", "pixels"),
    Column("start_y_px", "Its first point, from the top", "pixels"),
    Column("end_x_px", "Its last point, from the left", "pixels"),
    Column("end_y_px", "Its last point, from the top", "pixels"),
    *in_each_unit("length", 1, "Length of its centreline"),
    *in_each_unit("mean_width", 1, "The mask's width, averaged over its length"),
    Column("tortuosity", "Arc over chord", "ratio"),
    *in_each_unit("mean_curvature", -1, "Mean turning of its centreline, in radians"),
    Column("disc_distance_dd", "Mean distance from the disc's margin", UNITS["dd"]),
    Column("used_for", "crae or crve, if it counts for that"),
    Column("used_for_temporal", "temporal_crae or temporal_crve, if it counts for that"),
    *in_each_unit("used_width", 1, "The width that the equivalents take for it"),
]
IMAGE_COLUMNS = _MAIN_NUMBERS + _CONTEXT + _DETAIL

MAIN, CONTEXT, DETAIL, PER_VESSEL = (
    [column.name for column in group]
    for group in (_MAIN_NUMBERS, _CONTEXT, _DETAIL, VESSEL_COLUMNS)
)
MEASURED = MAIN + DETAIL  # all numbers
