import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import retina, save
from vesselgui.anatomy.kinds import propose_kinds, shown_kinds
from vesselgui.anatomy.landmarks import landmarks_in
from vesselgui.anatomy.vessels import ARTERY, CROSSING, REJECTED, VEIN, Vessels
from vesselgui.imaging.geometry import Box
from vesselgui.imaging.prediction import Prediction
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.inference.landmarks import find_landmarks
from vesselgui.inference.model import Model
from vesselgui.inference.model_file import KINDS_MODEL, LANDMARK_MODEL, read_model_file
from vesselgui.io.marks import marks_picture
from vesselgui.metrics.kinds import score_kinds

SHAPE = 200, 400
SURE_ARTERY, SURE_VEIN, UNSURE_VEIN = 200, 56, 120


def proposal(mask, levels):
    return propose_kinds(Vessels(mask), Prediction(levels, Box.whole(SHAPE), SHAPE))


def test_an_unsure_stretch_takes_the_kind_of_its_vessel():
    mask, levels = np.zeros(SHAPE, bool), np.full(SHAPE, SURE_ARTERY, np.uint8)
    mask[96:103, 20:380] = True
    levels[:, 180:220] = UNSURE_VEIN
    layer, doubts = proposal(mask, levels)
    assert (layer == mask * ARTERY).all() and doubts.max() < 0.1


def test_an_artery_and_a_vein_that_touch_stay_apart_and_are_doubtful():
    mask, levels = np.zeros(SHAPE, bool), np.full(SHAPE, SURE_ARTERY, np.uint8)
    mask[93:108, 20:380] = True
    levels[100], levels[101:] = 128, SURE_VEIN
    layer, doubts = proposal(mask, levels)
    assert (layer[93:100, 20:380] == ARTERY).all() and (layer[101:108, 20:380] == VEIN).all()
    assert doubts.min() > 0.8


def test_a_crossing_is_of_both_kinds():
    mask, levels = np.zeros(SHAPE, bool), np.full(SHAPE, SURE_VEIN, np.uint8)
    mask[96:103, 20:380] = mask[10:190, 197:204] = True
    levels[94:105] = SURE_ARTERY
    layer = proposal(mask, levels).layer
    assert [layer[99, 200], layer[99, 50], layer[30, 200]] == [CROSSING, ARTERY, VEIN]


@given(st.integers(0, 99))
def test_the_readers_marks_always_win(seed):
    proposed, marks = np.random.default_rng(seed).integers(8, size=(2, 9, 9), dtype=np.uint8)
    proposed &= CROSSING
    shown, marked = shown_kinds(proposed, marks), marks & CROSSING > 0
    assert (shown[marked] == marks[marked]).all()
    assert (shown[~marked] == (proposed | marks & REJECTED)[~marked]).all()


def test_an_unknown_kind_is_wrong_and_a_crossing_counts_for_both():
    truth = np.array([[ARTERY, ARTERY, VEIN, VEIN, CROSSING, 0]], np.uint8)
    kinds = np.array([[ARTERY, 0, VEIN, ARTERY, VEIN, VEIN]], np.uint8)
    expected = {"kind_accuracy": 2 / 4, "artery_dice": 2 / 5, "vein_dice": 4 / 6}
    assert score_kinds(np.ones(truth.shape, bool), kinds, truth) == pytest.approx(expected)


def test_evaluate_scores_kinds_and_names_its_field_of_view(model, cli, tmp_path):
    mask, kinds = (
        model.predict(retina()) >= model.threshold,
        Model(read_model_file(KINDS_MODEL, None)),
    )
    layer = propose_kinds(Vessels(mask), kinds.infer(kinds.prepare(retina()))).layer
    assert all(0.3 < np.mean(layer[mask] == kind) < 0.7 for kind in (ARTERY, VEIN))
    swapped = np.array([0, VEIN, ARTERY, CROSSING], np.uint8)[layer]
    for name, marks in (("same", layer), ("swapped", swapped), ("plain", 0 * layer)):
        save(tmp_path / f"images/{name}.png", retina())
        save(tmp_path / f"masks/{name}.png", marks_picture(mask, marks))
    folders, report = (tmp_path / "images", tmp_path / "masks"), tmp_path / "scores.json"
    said = cli("evaluate", *folders, "--artery-vein", "--json", report, status=1)
    assert "plain.png has no red arteries" in said and "found in the photograph (2)" in said
    scores = json.loads(report.read_text())["images"]
    assert scores["same.png"]["artery_vein"]["kind_accuracy"] > 0.99
    assert scores["swapped.png"]["artery_vein"]["kind_accuracy"] < 0.01


@pytest.mark.parametrize("fovea_x", [600, 900])  # in the picture, and beyond it
def test_landmarks_are_read_in_photograph_pixels(fovea_x):
    rows, columns = np.indices((384, 384))
    places = (columns + 0.5) * 2 - 0.5 + 1j * ((rows + 0.5) * 2 - 0.5)
    from_disc, from_fovea = places - (300 + 400j), places - (fovea_x + 400j)
    side = np.clip(0.5 + 0.5 * np.cos(np.angle(from_disc)), 0.01, 0.99)
    logits = np.dstack([60 - abs(from_disc), 3 - abs(from_fovea) / 6, np.log(side / (1 - side))])
    working = WorkingImage(logits, np.ones((384, 384), bool), Box(0, 0, 768, 768), (768, 768))
    disc, fovea, temporal = landmarks_in(logits.astype(np.float32), working)
    assert (disc.x, disc.y, disc.diameter) == pytest.approx((300, 400, 120), abs=1)
    assert fovea == (pytest.approx((600, 400), abs=1) if fovea_x == 600 else None)
    assert temporal == pytest.approx((1, 0), abs=0.02)


def test_the_samples_landmarks_hold_under_mirroring_gamma_and_half_size():
    model = Model(read_model_file(LANDMARK_MODEL, "landmarks"))
    disc, fovea, temporal = find_landmarks(model, retina())
    assert disc.x < 150 and fovea == pytest.approx((355, 350), abs=20) and temporal[0] > 0.9
    for changed, factor, side in (
        (cv2.flip(retina(), 1), 1, -1),
        ((255 * (retina() / 255) ** 0.8).astype(np.uint8), 1, 1),
        (cv2.resize(retina(), (353, 353), interpolation=cv2.INTER_AREA), 2, 1),
    ):
        other = find_landmarks(model, changed)
        assert other.disc.diameter * factor == pytest.approx(disc.diameter, rel=0.06)
        assert other.temporal[0] * side > 0.9
