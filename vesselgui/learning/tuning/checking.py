"""Fit the threshold on what trained the model, and score the model on what did not."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Mask
from vesselgui.imaging.prediction import threshold_level
from vesselgui.imaging.views import VESSEL_COLOUR, WARNING_COLOUR, red_free, tinted
from vesselgui.inference.model import Model
from vesselgui.learning.corpus import best_threshold
from vesselgui.learning.tuning.cases import Case
from vesselgui.learning.tuning.job import Check
from vesselgui.metrics.curves import Curve
from vesselgui.metrics.overlap import Confusion

PICTURE_SIDE = 320  # working pixels


def fit_threshold(model: Model, approved: Sequence[Case]) -> float:
    """The threshold that best gives the approved masks that the model learnt from.

    Corrections alone cannot be fitted: the unreviewed pixels outnumber them, and would move the
    threshold until it undid what was learnt. Their targets put the edge at one half, so training
    has fitted it there.
    """
    curves = [
        Curve.of(
            model.infer(case.prepared).levels(), case.labels()[0], ~case.held()
        ).dice_by_level()
        for case in approved
    ]
    return best_threshold(np.mean(curves, axis=0))[1] if curves else 0.5


def scored_pixels(case: Case, mask: Mask, corrected: Mask) -> Mask:
    if not case.item.approved:
        return case.held() & corrected
    if not case.item.from_model:
        return case.held()
    # Edges that the reader let stand are the old model's to the pixel, which no other model can
    # match. The reader accepted them as near enough, so near enough counts as right there.
    reach = max(1, round(1 / case.prepared.working.pixel_size))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    edges = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, disc).view(bool)
    return case.held() & (corrected | ~edges)


def check(
    model: Model,
    threshold: float,
    cases: Sequence[Case],
    old_threshold: float,
    seen: Collection[str],
) -> tuple[Check, bytes, bytes]:
    """The scores, and before-and-after pictures of the first case."""
    counts = []
    pictures: list[bytes] = []
    for case in cases:
        mask, corrected = case.labels()
        scored = scored_pixels(case, mask, corrected)
        old = case.old_levels() >= threshold_level(old_threshold)
        new = model.infer(case.prepared).mask(threshold)
        counts.append(
            [Confusion.of(m & scored, mask & scored) for m in (old, new)] + [Confusion.of(new, old)]
        )
        pictures = pictures or _pictures(case, [old, new], mask, scored)
    before, after, change = (Confusion(*total) for total in np.sum(counts, axis=0).tolist())
    result = Check(
        images=sum(case.role == "held" for case in cases),
        regions=sum(case.role == "regions" for case in cases),
        partly_reviewed=sum(not case.item.approved for case in cases),
        seen_before=sum(case.candidate.fingerprint in seen for case in cases),
        errors_before=before.false_alarms + before.misses,
        errors_after=after.false_alarms + after.misses,
        dice_before=before.dice,
        dice_after=after.dice,
        agreement=change.dice,
    )
    return result, pictures[0], pictures[1]


def _pictures(case: Case, masks: list[Mask], truth: Mask, scored: Mask) -> list[bytes]:
    """The place with most errors by both models together, which flatters neither."""
    working = case.prepared.working
    errors = [working.coverage((mask ^ truth) & scored) for mask in masks]
    density = cv2.blur(
        errors[0] + errors[1].astype(np.float32),
        (PICTURE_SIDE,) * 2,
        borderType=cv2.BORDER_CONSTANT,
    )
    corner = np.clip(np.array(cv2.minMaxLoc(density)[3]) - PICTURE_SIDE // 2, 0, None)
    corner = np.minimum(corner, np.maximum(np.array(density.shape[::-1]) - PICTURE_SIDE, 0))
    place = Box(*corner, *(corner + PICTURE_SIDE)).slices
    backdrop = red_free(working.pixels[place]) // 2  # yellow would vanish on the optic disc
    pictures = []
    for mask, wrong in zip(masks, errors, strict=True):
        picture = tinted(backdrop, working.coverage(mask)[place] > 127, VESSEL_COLOUR)
        picture[wrong[place] > 127] = WARNING_COLOUR
        pictures.append(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
    return pictures
