"""Kinds of picture, the visible field, the verdict and implausible discs."""

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pictures import retina
from vesselgui.anatomy.disc import Disc
from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import Box, resized
from vesselgui.metrics.overlap import dice
from vesselgui.quality.disc_check import disc_doubt, unusual_discs
from vesselgui.quality.field_size import field_size_from_disc
from vesselgui.quality.picture import inspect_picture
from vesselgui.quality.verdict import judge
from vesselgui.quality.visible import visible_field

EYE = retina()
GREY = np.ascontiguousarray(EYE[..., [1, 1, 1]])
RADIUS = np.hypot(*(np.indices((706, 706)) - 352.5))
INSIDE = EYE[..., :1] > 30
NOISE = np.random.default_rng(0).normal(0, 1, EYE.shape)
CROP = np.ascontiguousarray(EYE[170:520, 60:480])
DISC, FOVEA = Disc(112, 322, 100, 104), (352, 350)


def pixels_of(values):
    return np.ascontiguousarray(np.clip(values, 0, 255), np.uint8)


def predict(model, picture, size=None):
    return model.infer(model.prepare(picture.for_models(picture.pixels), size, picture.field))


def verdict_on(model, pixels, size=None):
    picture = inspect_picture(pixels)
    return judge(picture, predict(model, picture, size), size)


def angiogram():
    return pixels_of((200 - GREY.clip(0, 180)) * INSIDE)


def widefield():
    wide = np.full((1300, 1700, 3), (190, 85, 0), np.uint8)
    wide[297:1003, 497:1203][RADIUS < 330] = EYE[RADIUS < 330] * (1, 1, 0)
    for x in range(600, 1100, 80):
        cv2.line(wide, (x, 1300), (x + 70, 1020), (100, 40, 0), 14, cv2.LINE_AA)
    return wide * cv2.ellipse(wide * 0, (850, 650), (840, 640), 0, 0, 360, (1, 1, 1), -1)


@pytest.mark.parametrize(
    ("pixels", "kind"),
    [(EYE, "colour"), (GREY, "grey"), (angiogram(), "angiogram"), (EYE[100:-100], "colour")],
)
def test_a_sound_picture_of_each_kind_is_good_and_all_visible(model, pixels, kind):
    assert verdict_on(model, pixels) == ("good", "", kind)
    assert inspect_picture(pixels).visible_share == 1


def test_a_scanners_grey_square_needs_no_field_size(model):
    square = resized(GREY[130:580, 130:580], (768, 768))
    quality, _, kind = verdict_on(model, square)
    assert (quality != "reject", kind) == (True, "grey")


def test_an_angiogram_gives_the_vessels_of_its_dark_twin(model):
    bright, dark = (predict(model, inspect_picture(p)).mask(0.5) for p in (angiogram(), GREY))
    assert dice(bright, dark) > 0.9


def test_exudates_do_not_make_a_red_free_picture_an_angiogram():
    spotted = GREY.copy()
    for x, y, size in np.random.default_rng(0).integers((200, 200, 2), (500, 500, 7), (120, 3)):
        cv2.circle(spotted, (x, y), size, (170,) * 3, -1)
    assert inspect_picture(cv2.GaussianBlur(spotted, (0, 0), 1)).kind == "grey"


@pytest.mark.parametrize(
    ("pixels", "reasons"),
    [
        (cv2.GaussianBlur(EYE, (0, 0), 6) * INSIDE, ["blurred"]),
        (EYE // 35, ["too dark", "hazy"]),
        (
            pixels_of((0.04 * EYE + (170, 140, 120) + NOISE) * INSIDE),
            ["hazy", "noisy or heavily compressed"],
        ),
        (resized(EYE, (224, 224)), ["too small"]),
        (np.ascontiguousarray(EYE[..., ::-1]), ["false colours"]),
        (np.hstack([EYE, EYE[:, ::-1]]), ["two eyes"]),
        (np.vstack([EYE, EYE[:60] * 0, GREY]), ["two eyes"]),
        (CROP, ["needs its field size"]),
        (widefield(), ["needs its field size"]),
    ],
)
def test_what_cannot_be_measured_is_rejected_with_its_reason(model, pixels, reasons):
    quality, reason, _ = verdict_on(model, pixels)
    assert quality == "reject"
    assert reason in reasons


def test_the_pixels_alone_tell_a_sound_picture_from_a_blurred_one():
    assert judge(inspect_picture(EYE)).quality == "good"
    assert judge(inspect_picture(cv2.GaussianBlur(EYE, (0, 0), 6) * INSIDE))[:2] == (
        "reject",
        "blurred",
    )


@pytest.mark.parametrize("name", ["coffee", "astronaut", "brick", "chelsea"])
def test_other_pictures_are_not_fundus_photographs(model, name):
    pixels = np.atleast_3d(getattr(skimage.data, name)())
    pixels = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    assert verdict_on(model, pixels) == ("reject", *["not a fundus photograph"] * 2)


def test_a_smooth_grey_picture_is_rejected(model):
    coarse = np.random.default_rng(0).integers(110, 140, (6, 6), np.uint8)
    assert verdict_on(model, cv2.merge([resized(coarse, (512, 512))] * 3)).quality == "reject"


def test_dicom_that_declares_another_modality_is_believed():
    assert judge(inspect_picture(GREY, "MR")).reason == "not a fundus photograph"
    assert judge(inspect_picture(GREY, "OP")).quality == "good"


@pytest.mark.parametrize("room", [(90, 80, 75), (200, 140, 110)])
def test_a_lens_rim_and_the_room_are_left_out_of_the_field(room):
    picture = np.full((800, 1000, 3), room, np.float32)
    cv2.circle(picture, (453, 400), 345, (25, 25, 28), -1)
    cv2.circle(picture, (453, 400), 325, (120, 120, 125), 6)
    picture[47:753, 100:806][RADIUS < 300] = EYE[RADIUS < 300]
    picture += np.random.default_rng(0).normal(0, 3, picture.shape)
    field = inspect_picture(pixels_of(picture)).field
    assert field.diameter == pytest.approx(600, rel=0.03)
    assert np.hypot(*(field.outline - (453, 400)).T).max() < 300


@pytest.mark.parametrize("cover", [(22, 9, 4), (250, 240, 225)])
def test_shadow_and_flare_are_hidden_and_the_rest_is_not(cover):
    share = ((np.arange(706) - 400) / 40).clip(0, 1)[:, None, None]
    picture = inspect_picture(pixels_of((EYE + share * (np.float32(cover) - EYE)) * INSIDE))
    visible = visible_field(picture)
    assert not visible[480:].any()
    assert visible[:370][RADIUS[:370] < 320].all()
    assert judge(picture).quality != "good"


def test_a_shadow_as_black_as_the_surround_counts_as_lost():
    ramp = np.interp(np.arange(706), (440, 500), (1, 0.02))[:, None, None]
    picture = inspect_picture(pixels_of(EYE * ramp))
    assert picture.lopsided_share == pytest.approx(0.26, abs=0.05)
    assert judge(picture).quality != "good"
    assert inspect_picture(EYE[150:]).lopsided_share < 0.02


def test_lashes_are_hidden_in_an_ultra_widefield_picture():
    picture = inspect_picture(widefield())
    visible = visible_field(picture)
    assert picture.kind == "ultra-widefield"
    assert visible[(picture.pixels == (100, 40, 0)).all(2)].mean() < 0.05
    assert visible[297:1003, 497:1203][RADIUS < 330].all()


def test_a_crop_takes_its_field_size_from_a_disc_that_is_found_twice(model):
    picture = inspect_picture(CROP)
    assert picture.kind == "crop"
    assert field_size_from_disc(picture, lambda size: DISC) == pytest.approx(706, rel=0.05)
    assert field_size_from_disc(picture, lambda size: None) is None
    # Something whose size follows the scale that it is looked for at is no disc.
    assert field_size_from_disc(picture, lambda size: Disc(90, 90, size / 12, size / 12)) is None
    assert verdict_on(model, CROP, 706).quality != "reject"


def test_a_disc_is_doubted_if_it_fits_neither_the_fovea_nor_the_vessels(model):
    prediction = predict(model, inspect_picture(EYE))
    assert disc_doubt(DISC, FOVEA, prediction) == ""
    assert "smaller" in disc_doubt(DISC._replace(width=45, height=45), FOVEA, prediction)
    assert "larger" in disc_doubt(DISC._replace(width=190, height=190), FOVEA, prediction)
    assert disc_doubt(DISC._replace(x=FOVEA[0], y=FOVEA[1], width=40, height=40), None, prediction)


def test_a_disc_is_doubted_if_its_cameras_others_have_another_size():
    discs = {f"a{n}": ("a", 95.0 + n) for n in range(12)} | {"cup": ("a", 55.0), "b": ("b", 300.0)}
    assert list(unusual_discs(discs)) == ["cup"]
    assert not unusual_discs({f"{n}": ("two angles", 100.0 + 70 * (n % 3 == 0)) for n in range(20)})


@settings(max_examples=60)
@given(
    st.integers(32, 500),
    st.integers(32, 500),
    st.integers(2, 40),
    st.integers(1, 255),
    st.booleans(),
)
def test_any_picture_gets_a_verdict_and_a_visible_part_of_its_field(
    rows, columns, cells, top, grey
):
    coarse = np.random.default_rng(cells).integers(0, top + 1, (cells, cells, 3), np.uint8)
    pixels = cv2.resize(
        np.ascontiguousarray(coarse[..., [0, 0, 0]]) if grey else coarse, (columns, rows)
    )
    try:
        picture = inspect_picture(pixels)
    except PictureError:
        return
    assert judge(picture).quality == "reject"
    assert not (visible_field(picture) & ~picture.field.mask(Box.whole(pixels.shape))).any()
