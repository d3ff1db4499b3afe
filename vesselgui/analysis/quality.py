"""What can be seen, and whether it can be measured."""

from vesselgui.annotation.edits import BaseMask, ProposedQuality, ProposedVisibleField
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB, Box
from vesselgui.measure.quality import quality_scores


def propose_visible_field(pixels: RGB, field: FieldOfView) -> ProposedVisibleField:
    return ProposedVisibleField.of(field.mask(Box.whole(pixels.shape)))


def score_picture(
    pixels: RGB, field: FieldOfView, field_diameter: float | None
) -> dict[str, float]:
    return quality_scores(pixels, field_diameter, field)


def propose_quality(vessels: BaseMask) -> ProposedQuality:
    return ProposedQuality("good", "", "colour", vessels.model_hash)  # TRANSITION
