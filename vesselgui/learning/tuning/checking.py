"""Fit the threshold on pixels that trained the model, and score the model on those that did not."""

from collections.abc import Sequence

import numpy as np

from vesselgui.imaging.geometry import Floats, Mask
from vesselgui.imaging.skeleton import thin
from vesselgui.inference.model import Model
from vesselgui.learning.corpus import best_threshold
from vesselgui.learning.tuning.cases import Case, VesselCase
from vesselgui.learning.tuning.crops import crops_of
from vesselgui.learning.tuning.job import BeforeAndAfter, Check
from vesselgui.metrics.curves import Curve
from vesselgui.metrics.overlap import Confusion

MOST_CROPS = 12


def fit_threshold(model: Model, cases: Sequence[Case], logits: Sequence[Floats]) -> float:
    """The threshold that best gives the approved masks that the model learnt from.

    Corrections alone cannot be fitted: the unreviewed pixels outnumber them, and would move the
    threshold until it undid what was learnt. Their targets put the edge at one half, so training
    has fitted it there.
    """
    curves = [
        Curve.of(model.prediction(own, case.prepared).levels(), case.truth().wanted, ~case.held())
        for case, own in zip(cases, logits, strict=True)
        if case.item.approved and isinstance(case, VesselCase)
    ]
    dices = [curve.dice_by_level() for curve in curves]
    return best_threshold(np.mean(dices, axis=0))[1] if dices else 0.5


def check(
    old: Model, old_threshold: float, new: Model, cases: Sequence[Case], logits: Sequence[Floats]
) -> tuple[Check, list[BeforeAndAfter]]:
    """`logits` are the new model's, for each case."""
    counts, sizes, crops, vouching = [], [], [], []
    for case, own in zip(cases, logits, strict=True):
        assert case.old_outputs is not None
        truth = case.truth()
        before = old.prediction(case.old_outputs[..., 0], case.prepared).mask(old_threshold)
        after = new.prediction(own, case.prepared).mask(new.threshold)
        scored = truth.reviewed & case.held()
        if scored.any():
            is_mostly_reviewed = truth.reviewed.sum() > truth.unreviewed.sum()
            vouching.append(bool(case.item.approved and is_mostly_reviewed))
        counts.append(
            [
                _count(before, truth.wanted, scored),
                _count(after, truth.wanted, scored),
                _count(after, before, truth.unreviewed),
            ]
        )
        if isinstance(case, VesselCase):
            sizes.append([[np.count_nonzero(m) for m in (a, thin(a))] for a in (before, after)])
        crops += crops_of(case, truth, before, after, max(1, MOST_CROPS // len(cases) // 2))
    was, now, change = (Confusion(*total) for total in np.sum(counts, axis=0).tolist())
    totals = np.maximum(np.sum(sizes, axis=0), 1) if sizes else np.ones((2, 2))
    area, length = (totals[1] / totals[0]).tolist()
    result = Check(
        images=len(vouching),
        approved=sum(vouching),
        errors_before=was.false_alarms + was.misses,
        errors_after=now.false_alarms + now.misses,
        score_before=cases[0].score(was),
        score_after=cases[0].score(now),
        agreement=cases[0].score(change),
        density_change=area - 1,
        width_change=area / length - 1,
        learnt_before=all(case.fold is None for case in cases),
    )
    return result, crops


def _count(answer: Mask, wanted: Mask, scored: Mask) -> Confusion:
    counts = Confusion.of(answer & scored, wanted & scored)
    return counts._replace(rejections=int(np.count_nonzero(scored)) - sum(counts[:3]))
