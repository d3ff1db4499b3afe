"""What can be seen, and whether it can be measured."""

from vesselgui.annotation.edits import BaseMask, ProposedQuality, ProposedVisibleField
from vesselgui.measure.quality import quality_scores
from vesselgui.quality.picture import Picture
from vesselgui.quality.verdict import judge
from vesselgui.quality.visible import visible_field


def propose_visible_field(picture: Picture) -> ProposedVisibleField:
    return ProposedVisibleField.of(visible_field(picture))


def score_picture(picture: Picture, field_size: float | None) -> dict[str, float]:
    return quality_scores(picture.pixels, field_size, picture.field)


def propose_quality(
    picture: Picture, vessels: BaseMask, field_size: float | None
) -> ProposedQuality:
    verdict = judge(picture, vessels.prediction if vessels.kind == "model" else None, field_size)
    return ProposedQuality(
        quality=verdict.quality,
        reason=verdict.reason,
        picture_kind=verdict.picture_kind,
        model_hash=vessels.model_hash,
    )
