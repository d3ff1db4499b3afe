"""What is held out of fine-tuning, and what is made of the result."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.pictures import drawn_eye
from vesselgui.learning.tuning.cases import VesselCase
from vesselgui.learning.tuning.holdout import FOLDS, choose_fold, held_pixels, learnt_mark
from vesselgui.learning.tuning.job import CORRECTED, VESSEL, Check, Item
from vesselgui.workflows.verdict import judge

BETTER = Check(
    images=3, approved=3, errors_before=100, errors_after=62, score_before=0.8, score_after=0.85
)


@pytest.mark.parametrize(
    ("changes", "adopted", "words"),
    [
        ({}, True, "3 images that it had not learnt from, 38% fewer pixels need correcting"),
        ({"width_change": -0.042}, True, "mean width by -4.2%"),
        ({"approved": 1}, True, "little evidence"),
        ({"errors_after": 99, "score_after": 0.802}, False, "did not help"),
        ({"score_after": 0.82}, True, "Dice 0.800 to 0.820"),
        ({"score_after": 0.82, "images": 1, "approved": 1}, False, "did not help enough"),
        ({"errors_after": 110, "score_after": 0.79}, False, "10% more pixels"),
        ({"errors_before": 0, "score_before": 1, "score_after": 1}, False, "needs no correcting"),
        ({"score_before": 0.1, "score_after": 0.2}, False, "do not follow the vessels"),
        ({"approved": 0, "score_before": 0, "score_after": 0.3}, True, "your corrected pixels"),
        ({"approved": 0, "agreement": 0.5}, False, "far more than your work can vouch for"),
        ({"images": 0, "approved": 0}, False, "cannot be checked"),
    ],
)
def test_only_a_clearly_better_model_is_adopted(changes, adopted, words):
    better, summary = judge(replace(BETTER, **changes))
    assert better == adopted and words in summary


@given(st.integers(10, 300), st.integers(10, 300))
def test_every_pixel_is_in_one_fold(rows, columns):
    assert (sum(held_pixels(fold, (rows, columns)) for fold in range(FOLDS)) == 1).all()


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99), st.integers(1, 40)), min_size=1))
def test_most_of_any_correction_is_learnt_and_the_fold_never_changes(blobs):
    work, rng = np.zeros((100, 100), bool), np.random.default_rng(0)
    for x, y, side in blobs:
        work[y : y + side, x : x + side] = True
    fold = choose_fold("eye", work, [], rng)
    assert held_pixels(fold, work.shape)[work].mean() < 0.5
    assert choose_fold("eye", ~work, [learnt_mark("eye", fold)], rng) == fold


@pytest.mark.parametrize("mark", ["eye", "eye/train", "eye/regions"])
def test_a_photograph_that_a_shipped_or_older_model_learnt_has_no_fold(mark):
    assert choose_fold("eye", np.ones((50, 50), bool), [mark], np.random.default_rng(0)) is None


def test_held_out_and_unreviewed_pixels_play_their_parts(model):
    image, truth = drawn_eye(1)
    corrected = np.zeros(truth.shape, bool)
    corrected[100:400, 250:260] = True
    labels = cv2.imencode(".png", corrected * np.uint8(CORRECTED | VESSEL))[1].tobytes()
    prepared = model.prepare(image)
    item = Item("a", "", "", labels, ["vessels"], approved=False, from_model=True)
    case = VesselCase(item, "", prepared, 2, model.outputs(prepared))
    example = case.example(0.5)
    target, weight = np.moveaxis(example.layers[..., -2:], 2, 0)
    told, held = (prepared.working.coverage(mask) for mask in (corrected, case.held()))
    assert held.any() and not weight[held > 0].any()
    assert (target[told == 255] == 1).all()
    old = 1 / (1 + np.exp(-case.old_outputs[..., 0]))
    assert np.allclose(target[told == 0], old[told == 0], atol=1e-3)
    assert (case.truth().reviewed == corrected).all()
    assert (told[example.centres[:, 1], example.centres[:, 0]] > 0).mean() >= 0.5
