import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vesselgui.imaging.bridging import mended
from vesselgui.imaging.prediction import OUTSIDE
from vesselgui.metrics.overlap import centreline_f1, count_pieces

LEVEL, BACKGROUND, SURE = 128, 40, 200


def broken_vessel(gap_level):
    levels = np.full((120, 200), BACKGROUND, np.uint8)
    levels[50:53, 10:190] = SURE
    levels[50:53, 95:105] = gap_level
    return levels


@pytest.mark.parametrize("pixel_size", [0.33, 1, 1.9])
def test_a_faint_gap_is_bridged_at_the_photographs_size(pixel_size):
    levels = mended(broken_vessel(LEVEL - 12), LEVEL, pixel_size)
    shown = cv2.resize(levels, None, fx=1 / pixel_size, fy=1 / pixel_size) >= LEVEL
    assert count_pieces(shown) == 1
    assert not (levels >= LEVEL)[np.r_[:47, 56:120]].any()


def test_a_gap_in_which_the_model_sees_nothing_stays_open():
    levels = broken_vessel(BACKGROUND)
    assert (mended(levels, LEVEL) == levels).all()


def test_a_speck_goes_but_returns_at_a_lower_threshold():
    levels = broken_vessel(SURE)
    levels[90:93, 40:43] = SURE
    assert (mended(levels, LEVEL)[90:93, 40:43] == LEVEL - 1).all()


@given(st.integers(0, 999), st.integers(20, 240))
def test_mending_makes_no_more_pieces_and_leaves_the_surround_alone(seed, level):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(80, 90)), (0, 0), 2)
    levels = (level - 20 + 200 * noise).clip(2, 254).astype(np.uint8)
    levels[:, :10] = OUTSIDE
    result = mended(levels, level)
    assert count_pieces(result >= level) <= count_pieces(levels >= level)
    assert ((result == OUTSIDE) == (levels == OUTSIDE)).all() and result.max() < 255


def test_centreline_f1_ignores_width_and_counts_length():
    truth, wide = np.zeros((2, 100, 400), bool)
    truth[50], wide[48:53] = True, True
    assert centreline_f1(wide, truth) > 0.99
    wide[:, 200:] = False
    assert centreline_f1(wide, truth) == pytest.approx(2 / 3, abs=0.01)
