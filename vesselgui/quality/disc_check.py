"""Whether a disc that a model found fits the vessels, the fovea and the rest of the folder."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import cv2
import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.prediction import Prediction, threshold_level

FOVEA_DISTANCE = 2.6  # disc diameters
WIDE_VESSEL = 0.075  # disc diameters: the wider vessels near the disc
# How many times too large or too small the disc must be, by one witness or by both.
FAR_BY_ONE, FAR_BY_BOTH = 1.8, 1.4
LEAST_VESSEL_SHARE = 0.02  # of the retina near the disc
LEAST_WIDTH_SHARE = 0.85
FAR_IN_FOLDER = 1.45
LEAST_IN_FOLDER = 8  # pictures of one camera
ADVICE = "Check it, and place it again or approve the image."


def disc_doubt(
    disc: Disc, fovea: Sequence[float] | Floats | None, prediction: Prediction | None
) -> str:
    """Why this disc is implausible, or nothing if it is not."""
    sizes = {}  # the disc's size over what each witness suggests
    if fovea is not None:
        sizes["the fovea"] = FOVEA_DISTANCE / max(float(disc.distances(np.array(fovea))), 0.1)
    if prediction is not None:
        width = wide_vessels_near(disc, prediction)
        if width is None:
            return f"No main vessel lies near the optic disc that was found. {ADVICE}"
        sizes["the vessels"] = WIDE_VESSEL * disc.diameter / width
    for word, sign in ("larger", 1), ("smaller", -1):
        excess = {witness: size**sign for witness, size in sizes.items()}
        far = [witness for witness, times in excess.items() if times > FAR_BY_BOTH]
        if len(far) == 2 or (far and excess[far[0]] > FAR_BY_ONE and min(excess.values()) > 1):
            return f"The optic disc is much {word} than expected from {' and '.join(far)}. {ADVICE}"
    return ""


def wide_vessels_near(disc: Disc, prediction: Prediction) -> float | None:
    """The width of the wider vessels around the disc, in photograph pixels.

    None if they are few, or finer than the picture's others: the widest all leave the disc.
    """
    levels, level = prediction.working_levels, threshold_level(0.5)
    centre, reach = prediction.to_working(disc.centre), 1.5 * disc.diameter / prediction.scale
    near = (
        levels[Box.around([centre - reach, centre + reach]).clipped(levels.shape).slices] >= level
    )
    if np.count_nonzero(near) <= LEAST_VESSEL_SHARE * near.size:
        return None
    if _width(near[::2, ::2]) < LEAST_WIDTH_SHARE * _width(levels[::2, ::2] >= level):
        return None
    return _width(near) * prediction.scale


def _width(vessels: Mask) -> float:
    """Depths across a vessel spread evenly to half its width, so this favours the wide ones."""
    depth = cv2.distanceTransform(np.ascontiguousarray(vessels).view(np.uint8), cv2.DIST_L2, 3)
    return 3 * cv2.norm(depth, cv2.NORM_L2SQR) / max(cv2.norm(depth, cv2.NORM_L1), 1)


def unusual_discs(discs: Mapping[str, tuple[Hashable, float]]) -> dict[str, str]:
    """Why some discs are implausible, given each image's camera and disc diameter in pixels."""
    by_camera: dict[Hashable, dict[str, float]] = defaultdict(dict)
    for name, (camera, diameter) in discs.items():
        by_camera[camera][name] = math.log(diameter)
    doubts = {}
    for sizes in by_camera.values():
        if len(sizes) < LEAST_IN_FOLDER:
            continue
        low, typical, high = np.percentile(list(sizes.values()), [15, 50, 85])
        # One camera may have been used at two field angles, so a size that is common is spared.
        for name, size in sizes.items():
            is_rare = not low - 0.15 < size < high + 0.15
            if is_rare and abs(size - typical) > math.log(FAR_IN_FOLDER):
                doubts[name] = (
                    f"The optic disc is {math.exp(size - typical):.1f} times the usual size in "
                    f"this folder. {ADVICE}"
                )
    return doubts
