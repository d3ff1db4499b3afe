"""The numbers that the verdict is learnt from."""

import math

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Levels, Mask, halved
from vesselgui.imaging.prediction import LEVELS_PER_LOGIT, LOGIT_OF_LEVEL, OUTSIDE, Prediction
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.quality.picture import Picture
from vesselgui.quality.views import square, view_of, without_margin

DIAMETER = 512
OCTAVES = 4
LOGITS = -4, -2, 0, 2, 5
CELLS = 8  # across the field
LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 4)

Features = dict[str, float]


def describe(
    picture: Picture, prediction: Prediction | None, field_diameter: float | None
) -> Features:
    """Names that start with `vessel` need the prediction. Those with `colour` tell no damage."""
    diameter = field_diameter or picture.field.diameter
    # Of an ultra-widefield picture, the ordinary field at its centre stands for the whole.
    box = Box.around(picture.field.outline).clipped(picture.pixels.shape)
    centre = box.origin + np.array(box.shape[::-1]) / 2
    box = box.overlap(Box.around([centre - 0.55 * diameter, centre + 0.55 * diameter]))
    view = view_of(picture.pixels, picture.field, box, DIAMETER / diameter)
    shape = view.inside.shape
    hidden = _carried(picture.hidden.view(np.uint8), picture.overview.box, box, shape).view(bool)
    seen = view.inside & ~hidden if picture.visible_share > 0.1 else view.inside
    levels = None
    if prediction is not None:
        levels = _carried(
            prediction.working_levels, prediction.box, box, (2 * shape[0], 2 * shape[1])
        )
    features = {
        "coarseness": math.log(max(2 * DIAMETER / diameter, 1)),
        "hidden": 1 - picture.visible_share,
        "lost": picture.lost_share,
    }
    features |= _light(view, seen)
    features |= _detail(picture.for_models(view.pixels[..., 1]), seen, levels)
    return features if levels is None else features | _vessels(levels, seen)


def _carried(layer: Levels, covers: Box, box: Box, shape: tuple[int, ...]) -> Levels:
    """The part of a layer that lies in `box` of the photograph, at `shape`."""
    scale = np.divide(layer.shape, covers.shape)[::-1]
    left, top, right, bottom = (np.tile(scale, 2) * box.within(covers)).round().astype(int).tolist()
    part = layer[
        Box(left, top, max(right, left + 1), max(bottom, top + 1)).clipped(layer.shape).slices
    ]
    return cv2.resize(part, shape[::-1], interpolation=cv2.INTER_NEAREST)


def _ranks(values: Floats, *shares: float) -> Floats:
    ordered = np.sort(values, axis=None) if values.size else np.zeros(1)
    return ordered[(np.array(shares) * (len(ordered) - 1)).astype(int)]


def _log(value: float, floor: float = 1e-3) -> float:
    return math.log(max(float(value), 0) + floor)


def _light(view: WorkingImage, seen: Mask) -> Features:
    samples = view.pixels[::6, ::6][seen[::6, ::6]].astype(np.float32)
    red, green, blue = samples.T if len(samples) else np.zeros((3, 1))
    dim, typical, bright = _ranks(green, 0.05, 0.5, 0.95)
    warmth, redness = (red - blue) / (red + blue + 20), (red - green) / (red + green + 20)
    return {
        "light": _log(typical, 4),
        "dim": _log(dim, 4) - _log(typical, 4),
        "bright": _log(bright, 4) - _log(typical, 4),
        "burnt": float(np.mean(green > 245)),
        "colour_warmth": float(warmth.mean()),
        "colour_redness": float(redness.mean()),
        "colour_warmth_spread": float(warmth.std()),
        "colour_redness_spread": float(redness.std()),
    }


def _detail(green: Levels, seen: Mask, levels: Levels | None) -> Features:
    """Contrast at each octave: of the ground, of the darkest lines, and on the vessels."""
    shades = cv2.LUT(np.ascontiguousarray(green), LOGARITHM)
    clear = without_margin(seen, 12)
    vessels = None if levels is None else levels[::2, ::2] >= 128
    near = None if vessels is None else cv2.dilate(vessels.view(np.uint8), square(7)).view(bool)
    features = {}
    for octave in range(OCTAVES):
        blurred = cv2.GaussianBlur(shades, (5, 5), 1.1)
        band = blurred - shades
        step, skip = 2**octave, max(1, 4 >> octave) + (octave == 0)  # 5 avoids JPEG's blocks
        grid = (
            slice(0, band.shape[0] * step, step * skip),
            slice(0, band.shape[1] * step, step * skip),
        )
        sample, where = band[::skip, ::skip], clear[grid]
        lightest, low, high, darkest = _ranks(sample[where], 0.01, 0.25, 0.75, 0.99)
        features[f"ground_{octave}"] = _log(high - low)
        features[f"dark_{octave}"] = _log(darkest)
        features[f"light_{octave}"] = _log(-lightest)
        if vessels is not None and near is not None:
            on = sample[where & vessels[grid]]
            features[f"vessel_contrast_{octave}"] = _log(_ranks(on, 0.7)[0])
            off = np.abs(sample[where & ~near[grid]])
            features[f"vessel_clutter_{octave}"] = _log(_ranks(off, 0.97)[0])
        if octave == 1:
            features |= _directions(blurred, clear[::2, ::2])
        shades = np.ascontiguousarray(blurred[::2, ::2])
    return features


def _directions(shades: Floats, clear: Mask) -> Features:
    """Motion, layers and ruled lines favour one direction or two. Vessels run in all."""
    x, y = (cv2.Sobel(shades, -1, *order)[::2, ::2][clear[::2, ::2]] for order in ((1, 0), (0, 1)))
    slopes = x + 1j * y
    sizes = np.abs(slopes)
    turns, total = (slopes / (sizes + 1e-6)) ** 2, sizes.sum() + 1e-6
    return {
        "one_direction": float(abs((sizes * turns).sum()) / total),
        "two_directions": float(abs((sizes * turns**2).sum()) / total),
        "edges": _log(_ranks(sizes, 0.99)[0], 0.01),
    }


def _vessels(levels: Levels, seen: Mask) -> Features:
    """How much vessel the model found, how sure it was, and how much like a tree it is."""
    where = seen.view(np.uint8)
    coarse = np.ascontiguousarray(levels[::2, ::2])
    counts = cv2.calcHist([coarse], [0], where, [256], [0, 256]).ravel()
    counts[: OUTSIDE + 1] = 0
    area = max(float(counts.sum()), 1)
    features = {
        f"vessel_over_{logit}": _log(counts[128 + logit * LEVELS_PER_LOGIT :].sum() / area)
        for logit in LOGITS
    }
    features["vessel_sureness"] = float(
        counts[128:] @ LOGIT_OF_LEVEL[128:] / (counts[128:].sum() + 1)
    )
    cover = cv2.copyTo(halved(cv2.compare(levels, np.array([128.0]), cv2.CMP_GE)), where)
    mask = (cover > 0).view(np.uint8)
    for side in (2, 3, 5, 7):
        eroded = cv2.erode(mask, square(side))
        features[f"vessel_wider_{side}"] = _log(cv2.countNonZero(eroded) / area, 3e-4)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    lengths = np.array([len(outline) for outline in outlines] or [0])
    features["vessel_length"] = _log(lengths.sum() / area)
    features["vessel_pieces"] = _log(np.sum(lengths < 40) / (lengths.sum() + 1), 1e-4)
    features["vessel_in_long"] = float(lengths[lengths > 300].sum() / (lengths.sum() + 1))
    features["vessel_in_short"] = float(lengths[lengths < 80].sum() / (lengths.sum() + 1))
    filled, present = (
        cv2.resize(
            layer[: len(layer) // CELLS * CELLS, : layer.shape[1] // CELLS * CELLS],
            (CELLS, CELLS),
            interpolation=cv2.INTER_AREA,
        )
        for layer in (mask * np.uint8(255), where * np.uint8(255))
    )
    shares = filled[present > 127] / present[present > 127]
    for share, value in zip((10, 30, 90), _ranks(shares, 0.1, 0.3, 0.9), strict=True):
        features[f"vessel_cell_{share}"] = _log(value, 0.01)
    return features
