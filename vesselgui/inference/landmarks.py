"""Run the landmark model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2

from vesselgui.anatomy.landmarks import Landmarks, landmarks_in
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB

if TYPE_CHECKING:
    from vesselgui.inference.model import Model


def find_landmarks(
    model: Model, pixels: RGB, field: FieldOfView | None = None, field_diameter: float | None = None
) -> Landmarks:
    """The mirror image has an equal say, so that left and right eyes are treated alike."""
    prepared = model.prepare(pixels, field_diameter, field)
    mirrored = replace(prepared, features=cv2.flip(prepared.features, 1))
    logits = (model.outputs(prepared) + model.outputs(mirrored)[:, ::-1]) / 2
    return landmarks_in(logits, prepared.working)
