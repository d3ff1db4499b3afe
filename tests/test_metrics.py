import math

import numpy as np
import pytest
import skimage.morphology
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from vesselgui.imaging.skeleton import thin
from vesselgui.metrics.curves import Curve
from vesselgui.metrics.overlap import Confusion, centreline_dice

seeds = st.integers(0, 10**6)


def test_scores_of_a_worked_example():
    truth = np.repeat([True, False, True, False], [20, 10, 5, 15])
    counts = Confusion.of(np.arange(50) < 30, truth)
    scores = counts.dice, counts.sensitivity, counts.specificity, counts.precision, counts.accuracy
    assert (*scores, counts.kappa) == pytest.approx((40 / 55, 0.8, 0.6, 2 / 3, 0.7, 0.4))


def test_a_score_without_a_denominator_is_not_zero():
    assert math.isnan(Confusion(0, 0, 5, 5).precision)


def test_cldice_forgives_width_but_not_a_missing_half():
    truth, wide, half = np.zeros((3, 21, 210), bool)
    truth[9:12, 5:205], wide[7:14, 5:205], half[9:12, 5:105] = True, True, True
    assert centreline_dice(wide, truth) == 1
    assert centreline_dice(half, truth) == pytest.approx(2 / 3, abs=0.01)


@given(seeds)
def test_areas_under_curves_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(80) < 25
    levels = (rng.integers(1, 30, 80) + 10 * truth).astype(np.uint8)
    curve = Curve.of(levels, truth)
    wins = np.sign(levels[truth, None].astype(int) - levels[~truth])
    assert curve.roc_auc == pytest.approx((wins.mean() + 1) / 2)
    assert curve.pr_auc == pytest.approx(
        np.mean([truth[levels >= k].mean() for k in levels[truth]])
    )


@given(seeds, st.floats(0.5, 4))
def test_thinning_matches_scikit_image(seed, grain):
    mask = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 140)), grain) > 0
    assert (thin(mask) == skimage.morphology.thin(mask)).all()
