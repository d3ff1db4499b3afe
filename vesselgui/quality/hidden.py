"""The parts of the field in which no vessel could be seen: shadows, flare, lashes and labels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vesselgui.imaging.field_of_view import find_name_strips
from vesselgui.imaging.geometry import Floats, Mask
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.quality.views import local_mean, square, without_margin

SIDE = 224  # pixels across the field; every size below is in these
SHADOW = 0.2  # of the field's typical light
FLARE = 45  # levels of white above the field's typical
FLAT = 0.4  # of the field's typical detail
LASH = 0.68  # of the red beside it; vessels are much fainter in red
LEAST_AT_EDGE, LEAST_WITHIN = 0.012, 0.03  # of the field; the fovea and the cup are smaller


def find_hidden(view: WorkingImage, bright_vessels: bool = False) -> Mask:
    inner = without_margin(view.inside, 2)
    if np.count_nonzero(inner) < 100:
        return np.zeros_like(inner)
    red, green, blue = cv2.split(view.pixels.astype(np.float32))
    light = local_mean(green, inner, 5)
    detail = local_mean(np.abs(green - light), inner, 13) / (light + 5)
    flat = detail < FLAT * _typical(detail, inner)

    # The macula of a dark eye is dim in green alone, and an angiogram's ground is dim throughout.
    glow = local_mean(red + green, inner, 5)
    shadow = glow < SHADOW * _typical(glow, inner, 75)
    if bright_vessels:
        shadow &= flat
    white = local_mean(cv2.min(green, blue), inner, 5)
    flare = flat & ((white > _typical(white, inner, 30) + FLARE) | (light > 240))

    edge = view.inside & ~without_margin(view.inside, 7)
    hidden = _large_regions((shadow | flare) & view.inside, view.inside, edge)
    if _typical(red, inner) > 1.05 * _typical(blue, inner):
        hidden |= _lashes(red, inner & ~hidden, edge)
        hidden |= find_name_strips(view.pixels, blue > 40)
    return cv2.dilate(hidden.view(np.uint8), square(5)).view(bool) & view.inside


def _typical(values: Floats, where: Mask, percentile: int = 50) -> float:
    sample = values[::3, ::3][where[::3, ::3]]
    rank = len(sample) * percentile // 100
    return float(np.partition(sample, rank)[rank])


def _regions(found: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    _, regions, facts, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
    return np.asarray(regions, np.int32), np.asarray(facts, np.int32)


def _large_regions(found: Mask, inside: Mask, edge: Mask) -> Mask:
    opened = cv2.morphologyEx(found.view(np.uint8), cv2.MORPH_OPEN, square(5))
    if not opened.any():
        return opened.view(bool)
    regions, facts = _regions(opened.view(bool))
    least = np.full(len(facts), LEAST_WITHIN)
    least[regions[edge]], least[0] = LEAST_AT_EDGE, np.inf
    return (facts[:, cv2.CC_STAT_AREA] > least * np.count_nonzero(inside))[regions]


def _lashes(red: Floats, clear: Mask, edge: Mask) -> Mask:
    """Dark lines that reach in from the edge, and the gaps between neighbouring ones."""
    shades = red.astype(np.uint8)
    beside = cv2.morphologyEx(shades, cv2.MORPH_CLOSE, square(11))
    dark = (red < LASH * beside) & (beside > 40) & clear
    if not (dark & edge).any():
        return np.zeros_like(dark)
    regions, facts = _regions(dark)
    is_lash = np.zeros(len(facts), bool)
    is_lash[regions[edge & dark]] = True
    is_lash &= np.hypot(facts[:, cv2.CC_STAT_WIDTH], facts[:, cv2.CC_STAT_HEIGHT]) > 16
    return cv2.morphologyEx(is_lash[regions].view(np.uint8), cv2.MORPH_CLOSE, square(9)).view(bool)
