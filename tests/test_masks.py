import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.pictures import drawn_eye, save
from vesselgui import VesselError
from vesselgui.io.masks import read_mask
from vesselgui.io.pairing import pair_masks
from vesselgui.workflows.outputs import output_names

MASK = drawn_eye(1)[1]
ONES = MASK.astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("a.png", ONES),
        ("a.png", MASK),
        ("a.tif", ONES * 255),
        ("a.gif", ONES * 250 + 3),
        ("a.png", ONES * np.uint16(65535)),
        ("a.jpg", ONES * 255),
        ("a.png", np.dstack([ONES * 255, ONES * 0, ONES * 0])),
        ("a.png", np.dstack([ONES * 255] * 3 + [ONES * 0 + 255])),
        ("a.png", np.dstack([ONES * 0] * 3 + [ONES * 255])),
    ],
)
def test_every_form_of_a_mask_is_the_same_mask(tmp_path, name, pixels):
    assert (read_mask(save(tmp_path / name, pixels), MASK.shape) == MASK).all()


def test_a_palette_is_read_by_colour_not_by_index(tmp_path):
    picture = Image.fromarray(1 - ONES).convert("P")
    picture.putpalette([255, 255, 255, 0, 0, 0])
    picture.save(tmp_path / "a.png")
    assert (read_mask(tmp_path / "a.png") == MASK).all()


def test_black_on_white_is_refused_until_inverted(tmp_path):
    path = save(tmp_path / "a.png", ~MASK)
    with pytest.raises(VesselError, match="--invert-masks"):
        read_mask(path)
    assert (read_mask(path, invert=True) == MASK).all()


def test_a_mask_of_another_size_is_refused_with_both_sizes(tmp_path):
    with pytest.raises(VesselError, match=r"512×512 .* 300×200"):
        read_mask(save(tmp_path / "a.png", MASK), (200, 300))


def pair(tmp_path, photographs, masks):
    for name in masks:
        (tmp_path / "m" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "m" / name).touch()
    return pair_masks(
        [tmp_path / "p" / name for name in photographs], tmp_path / "p", tmp_path / "m"
    )


def test_masks_pair_under_their_publishers_names(tmp_path):
    expected = {
        "21_training.tif": "21_manual1.gif",
        "Image_01L.jpg": "Image_01L_1stHO.png",
        "im0001.ppm": "im0001.ah.ppm",
        "x.jpg": "x_mask.png",
        "a.jpg": "a.jpg.png",
        "a.tif": "a.tif.png",
        "one/b.jpg": "one/b.png",
        "two/b.jpg": "two/b.png",
    }
    pairing = pair(tmp_path, expected, [*expected.values(), "Image_01L_2ndHO.png"])
    assert pairing.pairs == {tmp_path / "p" / p: tmp_path / "m" / m for p, m in expected.items()}
    assert pairing.problems() == []


def test_unpaired_and_ambiguous_files_are_listed(tmp_path):
    pairing = pair(tmp_path, ["1.jpg", "c.jpg"], ["10.png", "c_mask.png", "c_gt.png"])
    assert pairing.pairs == {}
    assert pairing.problems()[:2] == ["1.jpg has no mask.", "10.png has no photograph."]
    assert "c_gt.png" in pairing.problems()[2]


@given(st.lists(st.from_regex(r"[aA](\.(jpg|JPG|png|tif|1)){1,2}", fullmatch=True), unique=True))
def test_no_two_photographs_share_an_output(names):
    assert len({output.casefold() for output in output_names(names).values()}) == len(names)
