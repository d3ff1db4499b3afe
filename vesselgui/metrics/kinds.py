"""Scores of arteries and veins against a label."""

import numpy as np

from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.metrics.overlap import dice, ratio

KIND_SCORES = ["kind_accuracy", *(f"{name}_dice" for name in KINDS)]


def score_kinds(mask: Mask, kinds: Levels, truth: Levels) -> dict[str, float]:
    """Accuracy is over the mask's pixels that are labelled artery or vein, and nothing else.

    An unknown kind or a crossing is wrong there. For Dice, a crossing is of both kinds.
    """
    found, wanted = kinds[mask] & Mark.CROSSING.value, truth[mask]
    scored = (wanted == Mark.ARTERY.value) | (wanted == Mark.VEIN.value)
    right = int(np.count_nonzero(scored & (found == wanted)))
    dices = [dice(mask & (kinds & k.value > 0), truth & k.value > 0) for k in KINDS.values()]
    return dict(zip(KIND_SCORES, [ratio(right, int(scored.sum())), *dices], strict=True))
