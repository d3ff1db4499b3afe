"""The ways to show a mask. Each is a list of layers, which also make up the legend."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.vessels import CROSSING, Vessels
from vesselgui.annotation.annotation import Annotation
from vesselgui.imaging.geometry import Box, Floats, Levels
from vesselgui.imaging.prediction import ADDED, GREY_OF_LEVEL, REMOVED
from vesselgui.imaging.views import BOTH_COLOUR, MARK_COLOURS, VESSEL_COLOUR, WARNING_COLOUR

REMOVED_COLOUR = (70, 40, 190)  # dark, so that it differs from the others in lightness too
MODES = {"mask": "Mask", "outline": "Outline", "heat": "Heat map", "edits": "Edits"}
MEASURED_MODES = {"marks": "Kind", "width": "Width", "tortuosity": "Tortuosity"}
# Lighter with each band, so that they read without colour too.
BAND_COLOURS = [(50, 40, 190), (30, 140, 240), (40, 215, 190), (190, 245, 90), (255, 255, 255)]
Colour = tuple[int, int, int]


class Layer(NamedTuple):
    label: str
    colour: Colour | None  # None is the heat map's scale
    values: Callable[[Box], Levels]  # 0 to 255 within a box, at the photograph's size
    outline: bool = False


class Bands(NamedTuple):
    """Each vessel pixel's band of some measurement, from 1; 0 where there is none."""

    picture: Levels
    labels: list[str]

    @classmethod
    def of(cls, vessels: Vessels, values: Floats, edges: list[float], unit: str = "") -> "Bands":
        bands = np.where(np.isnan(values), 0, np.digitize(values, edges) + 1).astype(np.uint8)
        labels = [f"<{edge:g}" for edge in edges] + [f"≥{edges[-1]:g}{unit}"]
        return cls(vessels.painted(bands), labels)


def layers_of(
    mode: str, annotation: Annotation, level: int, reference: Levels | None, bands: Bands | None
) -> list[Layer]:
    """`reference` is another mask, as 0 and 255, to show the differences from."""

    def from_level(lowest: int, box: Box, levels: Any = None) -> Levels:
        source = annotation.levels if levels is None else levels
        return cv2.threshold(source[box.slices], lowest - 1, 255, cv2.THRESH_BINARY)[1]

    def mask(box: Box) -> Levels:
        return from_level(level, box)

    def added(box: Box) -> Levels:
        return from_level(ADDED, box)

    def removed(box: Box) -> Levels:
        return from_level(level, box, annotation.start_levels) & ~from_level(REMOVED + 1, box)

    def banded(band: int, box: Box) -> Levels:
        assert bands
        return mask(box) & cv2.inRange(bands.picture[box.slices], (band,), (band,))

    def marked(kind: int, box: Box) -> Levels:
        return mask(box) & cv2.inRange(annotation.marks[box.slices] & CROSSING, (kind,), (kind,))

    if mode == "marks":
        kinds = enumerate(MARK_COLOURS.items())
        return [Layer(name, colour, partial(marked, kind)) for kind, (name, colour) in kinds]
    if bands:
        looks = zip(["None", *bands.labels], [(120, 120, 120), *BAND_COLOURS], strict=True)
        return [Layer(*look, partial(banded, band)) for band, look in enumerate(looks)]
    if reference is not None:
        return [
            Layer("Both", BOTH_COLOUR, lambda box: mask(box) & reference[box.slices]),
            Layer("Only yours", VESSEL_COLOUR, lambda box: mask(box) & ~reference[box.slices]),
            Layer("Only the other", WARNING_COLOUR, lambda box: reference[box.slices] & ~mask(box)),
        ]
    if mode == "heat":
        return [
            Layer(
                "Probability 0",
                None,
                lambda box: cv2.LUT(annotation.levels[box.slices], GREY_OF_LEVEL),
            )
        ]
    if mode == "edits":
        origin = "Imported" if annotation.start and annotation.start.kind == "imported" else "Model"
        return [
            Layer(origin, VESSEL_COLOUR, lambda box: mask(box) & ~added(box)),
            Layer("Added", WARNING_COLOUR, added),
            Layer("Removed", REMOVED_COLOUR, removed),
        ]
    return [Layer("Vessel", VESSEL_COLOUR, mask, outline=mode == "outline")]


@cache
def colour_table(colour: Colour | None, opacity: float) -> list[int]:
    """ARGB for each value. Opacity follows coverage, which keeps thin vessels true to width."""
    values = np.arange(256, dtype=np.uint8)
    if colour:
        colours, alpha = np.tile(colour, (256, 1)), values * opacity
    else:
        colours = cv2.applyColorMap(values[:, None], cv2.COLORMAP_VIRIDIS)[:, 0, ::-1]
        alpha = np.minimum(values / 25, 1) * 255 * opacity
    channels = np.column_stack([alpha.round(), colours]).astype(np.int64)
    return (channels @ (1 << 24, 1 << 16, 1 << 8, 1)).tolist()
