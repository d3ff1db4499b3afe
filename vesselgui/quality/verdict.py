"""Whether the vessels of a picture can be measured, and if not, why."""

import math
from typing import Literal, NamedTuple

from vesselgui.imaging.prediction import Prediction
from vesselgui.quality.features import Features, describe
from vesselgui.quality.picture import NOT_A_FUNDUS, Kind, Picture
from vesselgui.quality.scores import HIDDEN, Scores, score

Quality = Literal["good", "usable", "reject"]

NEEDS_FIELD_SIZE = "needs its field size"
TOO_SMALL, FALSE_COLOURS = "too small", "false colours"
NO_VESSELS = "hardly any vessel"
# Past the first value a picture is rejected, and past the second it is not good.
FIELD_PIXELS = 256, 400
LOST_SHARES = 0.5, 0.2
DAMAGES = 0.72, 0.2  # sound pictures of infants reach 0.5
SOME_LOST = 0.05
MOST_FOREIGN, MOST_NOVEL = 0, 4
# An unusual picture with a sound tree of vessels is a retina, unless it is plainly foreign.
SOUND_TREE, PLAINLY_FOREIGN, PLAINLY_NOVEL = 0.6, 4, 7
MANY_COLOURS, HARD_EDGES = 0.25, 1.2  # each is passed by one training retina in twenty
LEAST_LENGTH = math.log(0.008)  # as its feature: about one and a half field diameters of vessel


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
    features = describe(picture, prediction, field_diameter)
    scores = score(features)
    quality, reason = grade(scores)
    obstacle = _obstacle(picture, field_diameter)
    if quality == "reject" and kind in ("colour", "crop") and _is_a_scene(picture, features):
        return Verdict("reject", NOT_A_FUNDUS, NOT_A_FUNDUS)
    if reason == NOT_A_FUNDUS:
        if not _is_excused(picture, scores, obstacle):
            return Verdict("reject", reason, NOT_A_FUNDUS)
        reason = scores.reason if scores.damage > DAMAGES[0] else reason
    elif quality != "reject" and features.get("vessel_length", 0) < LEAST_LENGTH:
        quality, reason = "reject", NO_VESSELS
    if obstacle:
        return Verdict("reject", obstacle, kind)
    lost = max(picture.lost_share, picture.lopsided_share)
    if reason == HIDDEN and lost < SOME_LOST:
        reason = "hazy or unevenly lit"
    if quality != "reject" and lost > LOST_SHARES[0]:
        quality, reason = "reject", HIDDEN
    elif quality == "good" and lost > LOST_SHARES[1]:
        quality, reason = "usable", HIDDEN
    elif diameter < FIELD_PIXELS[1] and reason in ("", "blurred"):
        quality, reason = "reject" if quality == "reject" else "usable", TOO_SMALL
    return Verdict(quality, reason, NOT_A_FUNDUS if reason == NOT_A_FUNDUS else kind)


def grade(scores: Scores) -> tuple[Quality, str]:
    is_unusual = scores.foreign > MOST_FOREIGN or scores.novelty > MOST_NOVEL
    is_plain = scores.foreign > PLAINLY_FOREIGN or scores.novelty > PLAINLY_NOVEL
    if is_plain or (is_unusual and scores.damage > SOUND_TREE):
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


def _is_a_scene(picture: Picture, features: Features) -> bool:
    """Many colours with hard edges, and no round field. Damage gives a retina neither."""
    colours = features["colour_warmth_spread"] + features["colour_redness_spread"]
    return (
        picture.field.frame != "circle"
        and colours > MANY_COLOURS
        and features["edges"] > HARD_EDGES
    )


def _is_excused(picture: Picture, scores: Scores, obstacle: str) -> bool:
    """Whether a ruined photograph, or an obstacle, explains why it is unlike any retina."""
    if picture.kind == "ultra-widefield":
        return True
    if scores.foreign > PLAINLY_FOREIGN:
        return False
    if picture.kind == "crop":
        return bool(obstacle) and scores.foreign < MOST_FOREIGN and scores.novelty < PLAINLY_NOVEL
    red, _, blue = picture.colour
    is_round = picture.field.frame == "circle"
    return obstacle == "two eyes" or (is_round and (bool(obstacle) or red > 1.3 * blue))
