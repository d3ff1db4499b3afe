"""The ways to show a mask. Each is a list of layers, which also make up the legend."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.annotation import Annotation
from vesselgui.imaging.geometry import Box, Floats, Levels
from vesselgui.imaging.prediction import ADDED, GREY_OF_LEVEL, REMOVED
from vesselgui.imaging.views import BOTH_COLOUR, MARK_COLOURS, VESSEL_COLOUR, WARNING_COLOUR

REMOVED_COLOUR = (70, 40, 190)  # dark, so that it differs from the others in lightness too
MODES = {"mask": "Mask", "outline": "Outline", "heat": "Heat map", "edits": "Edits"}
MEASURED_MODES = {"kinds": "Kind", "width": "Width", "tortuosity": "Tortuosity"}
# Lighter with each band, so that they read without colour too.
BAND_COLOURS = [(50, 40, 190), (30, 140, 240), (40, 215, 190), (190, 245, 90), (255, 255, 255)]
NO_BAND_COLOUR, HIDDEN_COLOUR = (120, 120, 120), (96, 104, 120)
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


class Findings(NamedTuple):
    """What measuring adds to the overlay. Each picture has the photograph's size."""

    kinds: Levels | None = None  # as shown, in the bits of the marks
    bands: dict[str, Bands] = {}  # noqa: RUF012 (never changed) by mode
    under_marks: Levels | None = None  # the kinds wherever the reader has marked none
    hidden: Levels | None = None  # the shade over the part of the field that is not measured


def mask_layers(mode: str, annotation: Annotation, level: int) -> list[Layer]:
    mask = partial(_from_level, annotation, level)
    added = partial(_from_level, annotation, ADDED)

    def removed(box: Box) -> Levels:
        was_vessel = _at_least(annotation.base_levels[box.slices], level)
        return was_vessel & ~_from_level(annotation, REMOVED + 1, box)

    def heat(box: Box) -> Levels:
        return cv2.LUT(annotation.levels[box.slices], GREY_OF_LEVEL)

    if mode == "heat":
        return [Layer("Probability 0", None, heat)]
    if mode == "edits":
        origin = "Imported" if annotation.base and annotation.base.kind == "imported" else "Model"
        return [
            Layer(origin, VESSEL_COLOUR, lambda box: mask(box) & ~added(box)),
            Layer("Added", WARNING_COLOUR, added),
            Layer("Removed", REMOVED_COLOUR, removed),
        ]
    return [Layer("Vessel", VESSEL_COLOUR, mask, outline=mode == "outline")]


def difference_layers(annotation: Annotation, level: int, reference: Levels) -> list[Layer]:
    """`reference` is another mask, as 0 and 255."""
    mask = partial(_from_level, annotation, level)
    return [
        Layer("Both", BOTH_COLOUR, lambda box: mask(box) & reference[box.slices]),
        Layer("Only yours", VESSEL_COLOUR, lambda box: mask(box) & ~reference[box.slices]),
        Layer("Only the other", WARNING_COLOUR, lambda box: reference[box.slices] & ~mask(box)),
    ]


def measured_layers(
    mode: str, annotation: Annotation, level: int, findings: Findings
) -> list[Layer]:
    """Until the findings arrive, the plain mask stands in for them."""

    def having(picture: Levels, value: int, box: Box) -> Levels:
        chosen = cv2.inRange(picture[box.slices], (value,), (value,))
        return _from_level(annotation, level, box) & chosen

    def by_value(picture: Levels, looks: Iterable[tuple[str, Colour]]) -> list[Layer]:
        return [Layer(*look, partial(having, picture, value)) for value, look in enumerate(looks)]

    if mode == "kinds" and findings.kinds is not None:
        layers = by_value(findings.kinds, MARK_COLOURS.items())
    elif bands := findings.bands.get(mode):
        looks = zip(["None", *bands.labels], [NO_BAND_COLOUR, *BAND_COLOURS], strict=True)
        layers = by_value(bands.picture, looks)
    else:
        layers = mask_layers("mask", annotation, level)
    if (hidden := findings.hidden) is not None:
        layers.append(Layer("Not measured", HIDDEN_COLOUR, lambda box: hidden[box.slices]))
    return layers


def _from_level(annotation: Annotation, lowest: int, box: Box) -> Levels:
    return _at_least(annotation.levels[box.slices], lowest)


def _at_least(levels: Levels, lowest: int) -> Levels:
    return cv2.threshold(levels, lowest - 1, 255, cv2.THRESH_BINARY)[1]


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
