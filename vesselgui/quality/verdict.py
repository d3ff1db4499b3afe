"""Whether the vessels of a picture can be measured, and if not, why."""

from typing import Literal, NamedTuple

from vesselgui.imaging.prediction import Prediction
from vesselgui.quality.features import describe
from vesselgui.quality.picture import NOT_A_FUNDUS, Kind, Picture
from vesselgui.quality.scores import HIDDEN, Scores, score

Quality = Literal["good", "usable", "reject"]

NEEDS_FIELD_SIZE = "needs its field size"
TOO_SMALL, FALSE_COLOURS = "too small", "false colours"
# Past the first value a picture is rejected, and past the second it is not good.
FIELD_PIXELS = 256, 400
LOST_SHARES = 0.5, 0.2
DAMAGES = 0.85, 0.42
SOME_LOST = 0.05
MOST_FOREIGN, MOST_NOVEL = 0, 6
# An unusual picture with a sound tree of vessels is a retina, unless it is plainly foreign.
SOUND_TREE, PLAINLY_FOREIGN = 0.6, 4


class Verdict(NamedTuple):
    quality: Quality
    reason: str  # empty if it is good
    picture_kind: Kind


def judge(
    picture: Picture, prediction: Prediction | None = None, field_diameter: float | None = None
) -> Verdict:
    """`prediction` is the vessel model's, unedited. Without it, the pixels alone are judged."""
    kind, diameter = picture.kind, field_diameter or picture.field.diameter
    if kind == NOT_A_FUNDUS:
        return Verdict("reject", kind, kind)
    scores = score(describe(picture, prediction, field_diameter))
    quality, reason = grade(scores)
    obstacle = _obstacle(picture, field_diameter)
    if reason == NOT_A_FUNDUS:
        # The scores of a picture that has an obstacle, or is ruined, are unusual for that reason.
        is_scrap = obstacle == TOO_SMALL and picture.field.frame == "other"
        has_excuse = (obstacle and not is_scrap) or _is_framed_like_a_fundus(picture)
        if not has_excuse or (scores.foreign > PLAINLY_FOREIGN and kind != "ultra-widefield"):
            return Verdict("reject", reason, NOT_A_FUNDUS)
        reason = scores.reason if scores.damage > DAMAGES[0] else reason
    if obstacle:
        return Verdict("reject", obstacle, kind)
    if reason == HIDDEN and picture.lost_share < SOME_LOST:
        reason = "hazy or unevenly lit"
    if quality != "reject" and picture.lost_share > LOST_SHARES[0]:
        quality, reason = "reject", HIDDEN
    elif quality == "good" and picture.lost_share > LOST_SHARES[1]:
        quality, reason = "usable", HIDDEN
    elif diameter < FIELD_PIXELS[1] and reason in ("", "blurred"):
        quality, reason = "reject" if quality == "reject" else "usable", TOO_SMALL
    return Verdict(quality, reason, NOT_A_FUNDUS if reason == NOT_A_FUNDUS else kind)


def grade(scores: Scores) -> tuple[Quality, str]:
    is_unusual = scores.foreign > MOST_FOREIGN or scores.novelty > MOST_NOVEL
    if scores.foreign > PLAINLY_FOREIGN or (is_unusual and scores.damage > SOUND_TREE):
        return "reject", NOT_A_FUNDUS
    if scores.damage > DAMAGES[1]:
        return "reject" if scores.damage > DAMAGES[0] else "usable", scores.reason
    return "good", ""


def _obstacle(picture: Picture, field_diameter: float | None) -> str:
    """What rejects a picture however sharp it is."""
    red, green, blue = picture.colour
    if picture.kind == "two eyes":
        return picture.kind
    if picture.needs_field_size and not field_diameter:
        return NEEDS_FIELD_SIZE
    if (field_diameter or picture.field.diameter) < FIELD_PIXELS[0]:
        return TOO_SMALL
    return FALSE_COLOURS if blue > 1.3 * red and blue > 1.1 * green else ""


def _is_framed_like_a_fundus(picture: Picture) -> bool:
    red, _, blue = picture.colour
    return picture.field.frame == "circle" and red > 1.3 * blue
