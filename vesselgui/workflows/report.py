"""One page about one image."""

import textwrap
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.imaging.geometry import RGB, Box, Levels, as_bytes, resized
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.imaging.views import MARK_COLOURS, VESSEL_COLOUR
from vesselgui.measure import wording
from vesselgui.measure.calibre import PLURALS
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.regions import REGIONS
from vesselgui.workflows.measured_image import MeasuredImage
from vesselgui.workflows.plots import save_figure

A4 = 8.27, 11.69  # inches
LEFT, RIGHT, LINE = 0.07, 0.93, 0.0138  # shares of the page
BESIDE = 0.39  # where the text beside the close-up begins
PICTURE_SIDE = 900
LABEL_RADII = {Mark.ARTERY: 0.88, Mark.VEIN: 0.7}  # disc diameters; apart, as the two run together
CLOSE_UP = 1.7  # disc diameters from the disc's centre to the close-up's edge
LISTED = 10  # vessels in each column of the list
EDGE_COLOUR = "#fae23c"
QUIET = "#555555"
# For names in Chinese, Japanese and Korean, which matplotlib's own font lacks.
SYSTEM_FONTS = "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP"


def write_report(path: Path, reading: MeasuredImage) -> None:
    measured, facts = reading.measured, reading.facts
    with rc_context({"text.parse_math": False, "font.family": _fonts(), "font.size": 8.5}):
        page = Figure(A4)
        title = _printable(facts["image"])
        title = title if len(title) < 110 else f"…{title[-108:]}"
        page.text(LEFT, 0.955, title, size=min(14, 760 / len(title)), weight="bold")
        page.text(LEFT, 0.937, _details(facts), color=QUIET)
        if facts["state"] == "approved":
            signed = (
                f"Approved by {_printable(facts['reader'])}, {facts['time'][:16].replace('T', ' ')}"
            )
            page.text(LEFT, 0.915, signed, size=10, color="#0b6b4a", weight="bold")
        else:
            draft = "DRAFT: this mask has not been approved."
            if facts["reader"]:
                draft += f" Last worked on by {_printable(facts['reader'])}."
            page.text(LEFT, 0.915, draft, size=10, color="#b3261e", weight="bold")
        _draw_pictures(page, reading)
        page.text(BESIDE, 0.625, wording.equivalents_text(measured), size=9.5, weight="bold")
        page.text(BESIDE, 0.605, wording.temporal_text(measured), size=9.5)
        _draw_trunks(page, measured, top=0.575)
        bottom = _draw_table(page, measured, top=0.405)
        lines = [
            f"{wording.disc_text(measured)}. {wording.scale_text(measured)}.",
            f"{_origin(facts)} {wording.widths_text(measured)}.",
            reading.row["notes"],
        ]
        text = "\n".join(textwrap.fill(line, 112) for line in lines)
        page.text(LEFT, bottom - LINE, text, va="top", color=QUIET, linespacing=1.3)
        page.text(LEFT, 0.035, "VesselGUI: for research, not a medical device.", weight="bold")
        save_figure(page, path)


@cache
def _fonts() -> list[str]:
    return ["DejaVu Sans", *sorted(set(SYSTEM_FONTS) & set(font_manager.get_font_names()))]


def _printable(text: str) -> str:
    """A character that no font has is written as its code, so that names stay distinct."""
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in _fonts()]
    return "".join(
        c if any(font.get_char_index(ord(c)) for font in fonts) else f"[U+{ord(c):04X}]"
        for c in text
    )


def _details(facts: dict[str, Any]) -> str:
    eye = {"L": "Left eye", "R": "Right eye"}.get(facts["eye"])
    parts = [
        facts["patient"] and f"Patient {facts['patient']}",
        f"{eye} (estimated)" if eye and facts["eye_source"] == "estimated" else eye,
        facts["visit"] and f"Visit {facts['visit']}",
        f"Quality: {facts['quality']}",
        f"Focus {facts['focus_score']:.2f}",
        f"Exposure {facts['exposure_score']:.2f}",
    ]
    return _printable("  ·  ".join(filter(None, parts)))


def _origin(facts: dict[str, Any]) -> str:
    source = facts["kinds_source"]
    kinds = "" if source == "none" else f" Arteries and veins told apart by the {source}."
    if facts["starting_point"] != "model":
        return f"The mask was drawn or imported.{kinds}"
    model = f"{_printable(facts['model'])} ({facts['model_hash'][:8]})"
    return f"Model {model}, threshold {facts['threshold']:g}.{kinds}"


def _draw_pictures(page: Figure, reading: MeasuredImage) -> None:
    """The photograph as it is, then with its vessels, then zone B with the measured edges."""
    measured, pixels = reading.measured, reading.photograph.pixels
    half = (RIGHT - LEFT - 0.01) / 2
    plain, marked = (page.add_axes((left, 0.668, half, 0.237)) for left in (LEFT, RIGHT - half))
    close = page.add_axes((LEFT, 0.428, 0.3, 0.3 * A4[0] / A4[1]))
    # Dark margins would leave the retina small on the page.
    lit = Box.of_mask(pixels[..., 0] > 12)
    box = Box.whole(pixels.shape) if lit.is_empty else lit
    picture = _shrunk(pixels, box)
    _show(plain, picture, box)

    kinds = measured.marks & Mark.CROSSING.value
    colours = MARK_COLOURS if kinds.any() else {"Vessel": VESSEL_COLOUR}
    tinted = picture.astype(np.float32)
    for kind, colour in enumerate(colours.values()):
        cover = _shrunk(as_bytes(measured.vessels.mask & (kinds == kind)), box)[..., None]
        tinted += (np.array(colour, np.float32) - tinted) * (cover * np.float32(0.8 / 255))
    _show(marked, tinted.astype(np.uint8), box)
    if measured.fovea is not None:
        marked.plot(*measured.fovea, "+", color="white", markersize=7)
    key = [Patch(fc=np.divide(c, 255), ec=QUIET, label=name) for name, c in colours.items()]
    if measured.used:
        key.append(Patch(fc=EDGE_COLOUR, ec=QUIET, label="Measured edges"))
    page.legend(
        handles=key, loc="upper right", bbox_to_anchor=(RIGHT, 0.67), ncols=5, frameon=False
    )

    close.set_axis_off()
    if disc := measured.disc:
        _draw_zones(marked, disc)
        box = Box.around([disc.centre]).grown(int(CLOSE_UP * disc.diameter)).clipped(pixels.shape)
        _show(close, _shrunk(pixels, box), box)
        _draw_zones(close, disc)
        for trunk, name, *_ in wording.trunk_rows(measured):
            if measured.uses(trunk):
                close.plot(*trunk.edges.reshape(-1, 2).T, ".", color=EDGE_COLOUR, ms=0.7, mew=0)
                x, y = disc.centre + (trunk.middle - disc.centre) * LABEL_RADII[
                    trunk.kind
                ] / disc.distances(trunk.middle)
                short = name[0] + name.split()[-1]
                close.text(x, y, short, c="white", size=5, ha="center", va="center", clip_on=True)


def _shrunk(picture: Levels, box: Box) -> Levels:
    scale = min(1, PICTURE_SIDE / max(box.shape))
    return resized(picture[box.slices], (round(box.shape[0] * scale), round(box.shape[1] * scale)))


def _show(axes: Axes, picture: RGB, box: Box) -> None:
    left, top, right, bottom = np.array(box) - 0.5
    axes.imshow(picture, extent=(left, right, bottom, top), interpolation="none")
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()


def _draw_zones(axes: Axes, disc: Disc) -> None:
    axes.plot(*disc.outline().T, color="white", linewidth=0.6)
    for radius in {radius for radii in ZONES.values() for radius in radii}:
        ring = Circle((disc.x, disc.y), radius * disc.diameter, fill=False, color="white")
        axes.add_patch(ring).set(linestyle="--", linewidth=0.4)


def _draw_trunks(page: Figure, measured: Measurements, top: float) -> None:
    rows = wording.trunk_rows(measured)
    for left, kind in zip((BESIDE, 0.67), KINDS.values(), strict=True):
        own = [cells for trunk, *cells in rows if trunk.kind == kind]
        if len(own) > LISTED + 1:
            own[LISTED:] = [[f"and {len(own) - LISTED} more", "", ""]]
        for line, (name, width, use) in enumerate(own):
            page.text(left, top - line * LINE, name)
            page.text(left + 0.135, top - line * LINE, width, ha="right")
            page.text(left + 0.145, top - line * LINE, use, size=6.5, color=QUIET)


def _draw_table(page: Figure, measured: Measurements, top: float) -> float:
    """Return where it ends."""
    titles = {"": "All vessels"} | {
        kind: PLURALS[mark].capitalize() for kind, mark in KINDS.items()
    }
    first, step = 0.335, (RIGHT - 0.335) / 8
    for group, (kind, title) in enumerate(titles.items()):
        if not any((region, kind) in measured.summaries for region in REGIONS):
            continue
        page.text(first + (3 * group + 0.6) * step, top, title, ha="center", weight="bold")
        overall = wording.overall_rows(measured, kind)
        table = [["", *REGIONS.values()], *wording.table_of(measured, kind), *map(list, overall)]
        for line, (name, *cells) in enumerate(table, 1):
            height = top - line * LINE
            if not kind:
                page.text(LEFT, height, name)
                bottom = height
            for column, cell in enumerate(cells, 3 * group):
                colour = QUIET if line == 1 else "black"
                page.text(first + column * step, height, cell, ha="right", color=colour)
    return bottom
