"""The disc, the fovea and the temporal direction, from the landmark model's answers."""

from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.disc import Disc, disc_in
from vesselgui.imaging.geometry import Box, Floats
from vesselgui.imaging.prediction import Prediction
from vesselgui.imaging.working_scale import WorkingImage

Point = tuple[float, float]

LEAST_FOVEA = 0.2  # the probability at the peak of its blot
FOVEA_DISTANCES = 1.5, 4.2  # from the disc's centre, in its diameters
FOVEA_MARGIN = 5  # working pixels; a blot that peaks nearer the field's edge lies beyond it
LEAST_SIDEDNESS = 0.25  # 1 if the temporal side is quite plain
BLOT_REACH = 16  # working pixels


class Landmarks(NamedTuple):
    """In photograph pixels. What cannot be made out is None."""

    disc: Disc | None
    fovea: Point | None
    temporal: Point | None  # of length 1; it is known also where the fovea is out of the picture


def landmarks_in(logits: Floats, working: WorkingImage) -> Landmarks:
    """`logits` are rows × columns × (disc, fovea, temporal side, …)."""
    frame = Prediction.from_logits(logits[..., 0], working)
    disc = disc_in(frame) or None
    blot, side = (0.5 + 0.5 * np.tanh(logits[..., n] / 2) for n in (1, 2))
    blot *= working.inside
    temporal = None
    if disc:
        rows, columns = np.indices(blot.shape, np.float32)
        centre = complex(*frame.to_working(disc.centre))
        offsets = np.asarray(columns + 1j * rows - centre) / (disc.diameter / frame.scale)
        distances = np.abs(offsets)
        blot *= (distances > FOVEA_DISTANCES[0]) & (distances < FOVEA_DISTANCES[1])
        near = working.inside & (distances < 1.2)
        # The answer is (1 + cos) / 2 of the angle from the temporal direction.
        temporal = 4 * np.mean((side[near] - 0.5) * np.exp(1j * np.angle(offsets[near])))
    fovea = _centre_of_blot(blot, working)
    if fovea is not None:
        fovea = frame.to_photograph(fovea)
        if disc:
            temporal = complex(*(fovea - disc.centre))
    direction = None
    if temporal is not None and abs(temporal) > LEAST_SIDEDNESS:
        direction = float(temporal.real / abs(temporal)), float(temporal.imag / abs(temporal))
    return Landmarks(disc, None if fovea is None else (float(fovea[0]), float(fovea[1])), direction)


def _centre_of_blot(blot: Floats, working: WorkingImage) -> Floats | None:
    smooth = cv2.GaussianBlur(blot, (0, 0), 2)
    _, peak, _, place = cv2.minMaxLoc(smooth)
    margin = Box.around([place]).grown(FOVEA_MARGIN)
    is_inside = margin == margin.clipped(blot.shape) and working.inside[margin.slices].all()
    if peak < LEAST_FOVEA or not is_inside:
        return None
    window = Box.around([place]).grown(BLOT_REACH).clipped(blot.shape)
    moments = cv2.moments(np.maximum(smooth[window.slices] - peak / 2, 0))
    return window.origin + np.array([moments["m10"], moments["m01"]]) / moments["m00"]
