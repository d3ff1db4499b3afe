import gzip

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.pictures import drawn_eye, save
from vesselgui import Project, VesselError
from vesselgui.imaging.geometry import halved
from vesselgui.io.marks import parse_kinds
from vesselgui.io.masks import read_mask
from vesselgui.io.pairing import pair_masks
from vesselgui.workflows.import_masks import read_mask_file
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


@pytest.mark.parametrize(("name", "form"), [("a.tif", "PNG"), ("a.png", "TIFF")])
def test_a_mask_under_another_formats_suffix_is_read(tmp_path, name, form):
    assert (read_mask(save(tmp_path / name, MASK, format=form)) == MASK).all()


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


CLASSES = ONES * np.where(np.arange(512) < 200, 1, 2).astype(np.uint8)


def coloured(*colours):
    return np.uint8(colours)[CLASSES]


@pytest.mark.parametrize(
    ("pixels", "kinds"),
    [
        (CLASSES, "artery=1,vein=2"),
        (CLASSES.astype(np.int64), "artery=1, vein=2"),
        (np.uint8([0, 1, 255])[CLASSES], "artery=1,vein=255"),
        (coloured((0, 0, 0), (240, 60, 90), (40, 110, 40)), "artery=#F03C5A,vein=green"),
        (coloured((0, 0, 0), (128, 0, 0), (0, 128, 0)), "artery=red,vein=green"),
        (coloured((0, 0, 0), (255, 0, 255), (0, 255, 255)), "artery=magenta,vein=cyan"),
        (coloured((68, 1, 84), (33, 145, 140), (253, 231, 37)), "artery=cyan,vein=yellow"),
    ],
)
def test_every_class_is_vessel_and_has_a_kind_only_if_told(tmp_path, pixels, kinds):
    tifffile.imwrite(path := tmp_path / "a.tif", pixels)
    mask, marks, note, _ = read_mask_file(path, tmp_path)
    assert (mask == MASK).all()
    assert marks is None
    assert "--kinds" in note
    mask, marks, note, _ = read_mask_file(path, tmp_path, kinds=parse_kinds(kinds))
    assert (marks == CLASSES).all()
    assert not note


def test_our_own_colours_give_kinds_on_black_and_on_white(tmp_path):
    for ground in (0, 255):
        path = save(tmp_path / "a.png", coloured((ground,) * 3, (255, 0, 0), (0, 0, 255)))
        mask, marks, note, _ = read_mask_file(path, tmp_path, invert=bool(ground))
        assert (mask == MASK).all()
        assert (marks == CLASSES).all()
        assert not note


def test_the_numbers_of_a_palette_are_its_indices(tmp_path):
    picture = Image.fromarray(CLASSES).convert("P")
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    picture.save(path := tmp_path / "a.png")
    read = read_mask_file(path, tmp_path, kinds=parse_kinds("artery=1,vein=2"))
    assert (read.marks == CLASSES).all()
    with pytest.raises(VesselError, match=r"a\.png has none of the classes 7"):
        read_mask_file(path, tmp_path, kinds=parse_kinds("artery=7"))


def test_a_jpeg_keeps_its_darker_class(tmp_path):
    path = save(tmp_path / "a.jpg", np.uint8([0, 100, 255])[CLASSES], quality=90)
    assert np.count_nonzero(read_mask(path) ^ MASK) < 0.01 * MASK.sum()


@pytest.mark.parametrize("quality", [60, 90, 98, 100])
def test_ringing_is_no_class_even_when_saved_again_as_png(tmp_path, quality):
    with Image.open(save(tmp_path / "a.jpg", ONES * 255, quality=quality)) as picture:
        picture.save(tmp_path / "a.png")
    for name in ("a.jpg", "a.png"):
        mask, _, note, _ = read_mask_file(tmp_path / name, tmp_path)
        assert (mask == MASK).all()
        assert not note


@pytest.mark.parametrize("soften", [lambda m: cv2.GaussianBlur(m, (0, 0), 1), halved])
def test_soft_edges_are_cut_at_half(tmp_path, soften):
    soft = soften(ONES * 255)
    mask, _, note, _ = read_mask_file(save(tmp_path / "a.png", soft), tmp_path)
    assert (mask == (soft > 127)).all()
    assert not note


def test_import_says_when_it_merges_classes(cli, folder, tmp_path):
    save(tmp_path / "classes/eye1.png", CLASSES)
    assert "eye1.png: The mask's classes" in cli("import", folder, tmp_path / "classes")
    cli("import", folder, tmp_path / "classes", "--kinds", "artery=1,vein=2")
    with Project(folder) as project:
        assert (project.annotation("eye1.png").marks == CLASSES).all()
    assert "'capillary=1'" in cli("import", folder, folder, "--kinds", "capillary=1", status=2)


def test_zipped_masks_pair_and_are_read(tmp_path):
    pairing = pair(tmp_path, ["im0001.ppm.gz"], ["im0001.ah.ppm.gz", "im0001.vk.ppm.gz"])
    (path,) = pairing.pairs.values()
    assert path.name == "im0001.ah.ppm.gz"
    path.write_bytes(gzip.compress(save(tmp_path / "a.ppm", ONES * 255).read_bytes()))
    assert (read_mask(path) == MASK).all()
