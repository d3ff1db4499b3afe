"""Whether the vessels of a picture can be measured, and if not, why."""

from typing import Literal, NamedTuple

from vesselgui.imaging.prediction import Prediction
from vesselgui.quality.picture import NOT_A_FUNDUS, Kind, Picture

Quality = Literal["good", "usable", "reject"]

NEEDS_FIELD_SIZE = "needs its field size"
TOO_SMALL, HIDDEN = "too small", "much of the field hidden"
# Below the first value a picture is rejected, and below the second it is not good.
FIELD_PIXELS = 256, 400
VISIBLE_SHARES = 0.5, 0.8


class Verdict(NamedTuple):
    quality: Quality
    reason: str  # empty if it is good
    picture_kind: Kind


def judge(
    picture: Picture, prediction: Prediction | None = None, field_diameter: float | None = None
) -> Verdict:
    """`prediction` is the vessel model's, unedited. Without it, the pixels alone are judged."""
    kind = picture.kind
    if kind in (NOT_A_FUNDUS, "two eyes"):
        return Verdict("reject", kind, kind)
    diameter = field_diameter or picture.field.diameter
    if picture.needs_field_size and not field_diameter:
        return Verdict("reject", NEEDS_FIELD_SIZE, kind)
    qualities: tuple[Quality, ...] = "reject", "usable"
    for step, quality in enumerate(qualities):
        if diameter < FIELD_PIXELS[step]:
            return Verdict(quality, TOO_SMALL, kind)
        if 1 - picture.lost_share < VISIBLE_SHARES[step]:
            return Verdict(quality, HIDDEN, kind)
    return Verdict("good", "", kind)
