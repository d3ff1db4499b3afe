import cv2
import numpy as np
import pytest

from tests.pictures import retina
from vesselgui import VesselError
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import Box
from vesselgui.metrics.overlap import dice

DISTANCE = np.hypot(*(np.indices((706, 706)) - 352.5))
CIRCLE = DISTANCE < 330
CLEAN = retina() * CIRCLE[..., None]


def on(shade):
    soft = cv2.GaussianBlur(CIRCLE.astype(np.float32), (0, 0), 0.7)[..., None]
    return (retina() * soft + shade * (1 - soft)).astype(np.uint8)


def with_text_and_notch():
    image = cv2.putText(CLEAN.copy(), "OD 2027", (5, 40), 0, 1.1, (255, 255, 255), 2)
    return cv2.circle(image, (588, 118), 16, (190, 80, 50), -1)


def framed(image, shade):
    return np.pad(image, [(150, 250), (400, 300), (0, 0)], constant_values=shade)


# Each picture, and where its pixel (0, 0) lies in the clean one.
VARIANTS = {
    "white surround": (on(255), (0, 0)),
    "grey surround": (on(120), (0, 0)),
    "text and notch": (with_text_and_notch(), (0, 0)),
    "hazy surround": (on((12 + 45 * np.exp(-abs(DISTANCE - 330) / 50))[..., None]), (0, 0)),
    "very dark": (CLEAN // 7, (0, 0)),
    "cut at top and bottom": (CLEAN[110:-110], (0, 110)),
    "wide margins": (framed(CLEAN, 0), (-400, -150)),
    "wide margins on a white page": (
        np.pad(framed(CLEAN, 0), [(500, 500), (300, 300), (0, 0)], constant_values=255),
        (-700, -650),
    ),
    "on a white page": (framed(CLEAN, 255), (-400, -150)),
}


def seen_from(clean, picture, origin):
    shift = np.float32([[1, 0, -origin[0]], [0, 1, -origin[1]]])
    return cv2.warpAffine(clean.astype(np.uint8), shift, picture.shape[1::-1]) > 0


@pytest.mark.parametrize("name", VARIANTS)
def test_the_field_is_found_and_its_rim_is_no_vessel(model, name):
    picture, origin = VARIANTS[name]
    field = find_field_of_view(picture)
    assert field.diameter == pytest.approx(660, rel=0.015)
    assert dice(field.mask(Box.whole(picture.shape)), seen_from(CIRCLE, picture, origin)) > 0.985

    mask = model.predict(picture) >= model.threshold
    assert dice(mask, seen_from(model.predict(CLEAN) >= model.threshold, picture, origin)) > 0.85
    assert mask[seen_from(abs(DISTANCE - 328) < 5, picture, origin)].mean() < 0.1
    assert not mask[seen_from(DISTANCE > 336, picture, origin)].any()


@pytest.mark.parametrize("grey", [False, True])
def test_a_picture_without_surround_is_all_field(grey):
    crop = retina()[130:570, 130:570]
    crop = np.ascontiguousarray(crop[..., [1, 1, 1]] if grey else crop)
    assert find_field_of_view(crop).mask(Box.whole(crop.shape)).all()


def test_the_scale_can_be_overridden_for_a_crop(model):
    whole = (model.predict(CLEAN) >= model.threshold)[250:400, 80:230]
    crop = CLEAN[250:400, 80:230]
    told, guessed = (model.predict(crop, d) >= model.threshold for d in (660, None))
    assert dice(told, whole) > max(0.85, dice(guessed, whole))


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_blank_picture_is_refused(model, shade):
    with pytest.raises(VesselError, match="blank"):
        model.predict(np.full((300, 300, 3), shade, np.uint8))


def test_a_mask_is_not_taken_for_a_photograph(model):
    with pytest.raises(VesselError, match="is a mask"):
        model.predict(np.dstack([CIRCLE * np.uint8(255)] * 3))


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("shade", [255, 200, 128, 70])
@pytest.mark.parametrize(
    "strip",
    [Box(0, 0, 706, 24), Box(0, 670, 706, 706), Box(0, 0, 30, 706), Box(150, 681, 560, 706)],
)
def test_a_name_strip_that_touches_the_field_is_no_part_of_it(strip, shade, grey):
    picture = np.ascontiguousarray(CLEAN[..., [1, 1, 1]] if grey else CLEAN.copy())
    picture[strip.slices] = shade
    cv2.putText(picture[strip.slices], "DOE, Jane  1961-02-03  OS", (8, 18), 0, 0.5, (0, 0, 0))
    expected = CIRCLE.copy()
    expected[strip.slices] = False
    field = find_field_of_view(cv2.imdecode(cv2.imencode(".jpg", picture)[1], 1))
    assert field.diameter == pytest.approx(660, rel=0.01)
    assert dice(field.mask(Box.whole(picture.shape)), expected) > 0.99
    assert field.mask(strip).mean() < 0.02
