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

from vesselgui.anatomy.disc import ZONES
from vesselgui.imaging.geometry import as_bytes, resized
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.imaging.views import MARK_COLOURS, VESSEL_COLOUR
from vesselgui.measure import wording
from vesselgui.measure.measurements import PLURALS
from vesselgui.measure.regions import REGIONS
from vesselgui.workflows.plots import save_figure
from vesselgui.workflows.readings import MeasuredImage

A4 = 8.27, 11.69  # inches
LEFT, RIGHT, LINE = 0.07, 0.93, 0.0185  # shares of the page
PICTURE_SIDE = 1100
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
            reader = f" Last worked on by {_printable(facts['reader'])}." * bool(facts["reader"])
            draft = f"DRAFT: this mask has not been approved.{reader}"
            page.text(LEFT, 0.915, draft, size=10, color="#b3261e", weight="bold")
        _draw_picture(page.add_axes((LEFT, 0.455, RIGHT - LEFT, 0.445)), reading)
        page.text(LEFT, 0.405, wording.equivalents_text(measured), size=12, weight="bold")
        bottom = _draw_table(page, reading, top=0.372)
        lines = [
            f"{wording.disc_text(measured)}. {wording.scale_text(measured)}.",
            _origin(facts),
            measured.notes,
        ]
        text = "\n".join(textwrap.fill(line, 112) for line in lines)
        page.text(LEFT, bottom - LINE, text, va="top", color=QUIET, linespacing=1.5)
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
    parts = [
        facts["patient"] and f"Patient {facts['patient']}",
        {"L": "Left eye", "R": "Right eye"}.get(facts["eye"]),
        facts["visit"] and f"Visit {facts['visit']}",
        f"Focus {facts['focus_score']:.2f}",
        f"Exposure {facts['exposure_score']:.2f}",
    ]
    return _printable("  ·  ".join(filter(None, parts)))


def _origin(facts: dict[str, Any]) -> str:
    if facts["starting_point"] != "model":
        return "The mask was drawn or imported."
    model = f"{_printable(facts['model'])} ({facts['model_hash'][:8]})"
    return f"Model {model}, threshold {facts['threshold']:g}."


def _draw_picture(axes: Axes, reading: MeasuredImage) -> None:
    measured, (rows, columns) = reading.measured, reading.photograph.pixels.shape[:2]
    scale = min(1, PICTURE_SIDE / max(rows, columns))
    shape = round(rows * scale), round(columns * scale)
    picture = resized(reading.photograph.pixels, shape).astype(np.float32)
    kinds = measured.marks & Mark.CROSSING.value
    colours = MARK_COLOURS if kinds.any() else {"Vessel": VESSEL_COLOUR}
    for kind, colour in enumerate(colours.values()):
        cover = resized(as_bytes(measured.vessels.mask & (kinds == kind)), shape)[..., None]
        picture += (np.array(colour, np.float32) - picture) * (cover * np.float32(0.8 / 255))
    extent = -0.5, columns - 0.5, rows - 0.5, -0.5
    axes.imshow(picture.astype(np.uint8), extent=extent, interpolation="none")
    key = [Patch(fc=np.divide(c, 255), ec=QUIET, label=name) for name, c in colours.items()]
    if disc := measured.disc:
        axes.plot(*disc.outline().T, color="white", linewidth=0.9)
        for radius in {radius for radii in ZONES.values() for radius in radii}:
            ring = Circle((disc.x, disc.y), radius * disc.diameter, fill=False, color="white")
            axes.add_patch(ring).set(linestyle="--", linewidth=0.7)
        for zone, (_, outer) in ZONES.items():
            side = 1 if disc.x < columns / 2 else -1
            place = disc.x + side * (outer - 0.25) * disc.diameter, disc.y
            axes.text(*place, REGIONS[zone][-1], color="white", ha="center", size=11, clip_on=True)
    for trunk in measured.used:
        axes.plot(
            *measured.vessels.lines.points[trunk.points].T, ".", color="#fae23c", markersize=0.5
        )
    key += [Patch(fc="#fae23c", ec=QUIET, label="For CRAE and CRVE")] * bool(measured.used)
    axes.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=5, frameon=False)
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.set_axis_off()


def _draw_table(page: Figure, reading: MeasuredImage, top: float) -> float:
    """Return where it ends."""
    titles = {"": "All vessels"} | {
        kind: PLURALS[mark].capitalize() for kind, mark in KINDS.items()
    }
    first, step = 0.305, (RIGHT - 0.305) / 8
    for group, (kind, title) in enumerate(titles.items()):
        if ("", kind) not in reading.measured.summaries:
            continue
        page.text(first + (3 * group + 0.6) * step, top, title, ha="center", weight="bold")
        table = [["", *REGIONS.values()], *wording.table_of(reading.measured, kind)]
        for line, (name, *cells) in enumerate(table, 1):
            bottom = top - line * LINE
            page.text(LEFT, bottom, name * (not group))
            for column, cell in enumerate(cells, 3 * group):
                page.text(
                    first + column * step,
                    bottom,
                    cell,
                    ha="right",
                    color=QUIET if line == 1 else "black",
                )
    return bottom
