"""Scores of the photograph itself, to filter a study's rows on."""

import cv2
import numpy as np

from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.imaging.working_scale import to_working_scale

DIAMETER = 512  # within the reach of every camera, so that scores compare
WELL_LIT = 25, 240  # green levels


def quality_scores(
    image: RGB, field_diameter: float | None = None, field: FieldOfView | None = None
) -> dict[str, float]:
    working = to_working_scale(image, DIAMETER, field_diameter, field=field)
    green = working.pixels[..., 1].astype(np.float32)
    inner = cv2.erode(working.inside.view(np.uint8), np.ones((33, 33), np.uint8))

    def detail(sigma: float) -> float:
        band = cv2.GaussianBlur(green, (0, 0), sigma) - cv2.GaussianBlur(green, (0, 0), 2 * sigma)
        return cv2.mean(np.abs(band), inner)[0]

    lit = green[working.inside]
    return {
        "focus_score": detail(1) / max(detail(4), 1e-6),
        "exposure_score": float(np.mean((lit >= WELL_LIT[0]) & (lit <= WELL_LIT[1]))),
    }
