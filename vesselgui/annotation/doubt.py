"""Where the model is unsure whether there is a vessel at all."""

from collections.abc import Sequence

import cv2
import numpy as np

from vesselgui.imaging.geometry import Floats, Levels
from vesselgui.imaging.prediction import LEVELS_PER_LOGIT, Prediction, threshold_level

PLACE = 32  # the side of a place, in working pixels
SURE = 2 * LEVELS_PER_LOGIT  # this far from the threshold, there is no doubt


def _doubt_map(prediction: Prediction, threshold: float) -> Floats:
    levels, level = prediction.working_levels, threshold_level(threshold)
    nearness = np.clip(1 - np.abs(np.arange(256, dtype=np.float32) - level) / SURE, 0, 1)
    # The edge of a sure vessel passes through the threshold too, so judge by the nearby peak.
    peaks = cv2.dilate(levels, np.ones((5, 5), np.uint8))
    return cv2.LUT(peaks, nearness) * (peaks - levels < LEVELS_PER_LOGIT)


def doubt_score(prediction: Prediction, threshold: float) -> float:
    """The doubtful share of the vessel area, from 0 to 1. Finding no vessel at all counts as 1."""
    doubtful = float(_doubt_map(prediction, threshold).sum())
    sure = np.count_nonzero(prediction.working_levels >= threshold_level(threshold))
    return (doubtful + 1) / (doubtful + sure + 1)


def doubtful_places(
    prediction: Prediction, threshold: float, corrections: Levels, count: int = 30
) -> Floats:
    """Separate places (x, y), the most doubtful first. Corrected pixels are settled."""
    doubt = _doubt_map(prediction, threshold)
    settled = cv2.resize(
        corrections[prediction.box.slices], doubt.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    doubt[cv2.dilate(settled, np.ones((5, 5), np.uint8)) > 0] = 0
    density = cv2.GaussianBlur(
        cv2.resize(doubt, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
        (0, 0),
        PLACE / 16,
        borderType=cv2.BORDER_CONSTANT,
    )
    places: list[Sequence[int]] = []
    while len(places) < count and (peak := cv2.minMaxLoc(density))[1] > 0.02:
        places.append(peak[3])
        cv2.circle(density, peak[3], PLACE * 3 // 8, 0, cv2.FILLED)
    return prediction.to_photograph(np.array(places).reshape(-1, 2) * 4 + 1.5)
