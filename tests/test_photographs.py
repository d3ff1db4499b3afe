import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.awkward import huge_png, write_dicom
from tests.pictures import retina, save
from vesselgui import VesselError, read_image
from vesselgui.io.folders import find_photographs
from vesselgui.io.photographs import read_photograph

PIXELS = np.ascontiguousarray(retina()[200:296, 100:228])


def differs_by(path, expected=PIXELS):
    return np.abs(read_image(path).astype(int) - expected).max()


@pytest.mark.parametrize("suffix", ["png", "PNG", "tif", "TIFF", "bmp", "ppm", "webp", "jp2"])
def test_lossless_formats_give_the_same_pixels(tmp_path, suffix):
    assert differs_by(save(tmp_path / f"é 眼%#.{suffix}", PIXELS, lossless=True)) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_are_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = save(tmp_path / f"a.{suffix}", PIXELS, exif=exif)
    with Image.open(path) as picture:
        assert differs_by(path, np.asarray(ImageOps.exif_transpose(picture))) <= 2
    assert read_photograph(path).orientation == orientation


@pytest.mark.parametrize(
    "write",
    [
        lambda p: tifffile.imwrite(p, PIXELS.astype(np.uint16) * 257),
        lambda p: tifffile.imwrite(p, PIXELS.astype(np.uint16) * 16, compression="lzw"),
        lambda p: tifffile.imwrite(p, PIXELS.astype(np.float32) / 255, photometric="rgb"),
        lambda p: tifffile.imwrite(
            p,
            np.moveaxis(PIXELS, 2, 0) * np.uint16(257),
            photometric="rgb",
            planarconfig="separate",
        ),
        lambda p: Image.fromarray(PIXELS).convert("CMYK").save(p),
        lambda p: Image.fromarray(PIXELS).convert("RGBA").save(p),
    ],
)
def test_awkward_tiffs_read_like_their_8_bit_twin(tmp_path, write):
    write(tmp_path / "a.tif")
    assert differs_by(tmp_path / "a.tif") <= 1


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_palette_and_grey_files_become_rgb(tmp_path, suffix):
    for mode in "PL":
        picture = Image.fromarray(PIXELS).convert(mode)
        picture.save(tmp_path / f"a.{suffix}")
        assert differs_by(tmp_path / f"a.{suffix}", np.asarray(picture.convert("RGB"))) <= 1


def test_12_bits_in_a_16_bit_png_are_not_black(tmp_path):
    cv2.imwrite(tmp_path / "a.png", PIXELS[..., ::-1].astype(np.uint16) * 16)
    assert differs_by(tmp_path / "a.png") <= 1


@pytest.mark.parametrize("name", ["a.dcm", "IM0001", "1.2.840.113"])
def test_dicom_is_found_and_read_with_its_details(tmp_path, name):
    write_dicom(tmp_path / name, PIXELS, "RGB")
    (tmp_path / "README").write_text("not DICOM")
    assert find_photographs(tmp_path) == [tmp_path / name]
    photograph = read_photograph(tmp_path / name)
    assert (photograph.pixels == PIXELS).all()
    assert (photograph.patient, photograph.eye, photograph.micrometres_per_pixel) == (
        "P-77",
        "L",
        7,
    )


def test_monochrome1_dicom_is_not_a_negative(tmp_path):
    write_dicom(tmp_path / "a.dcm", 255 - PIXELS[..., 1], "MONOCHROME1")
    assert differs_by(tmp_path / "a.dcm", PIXELS[..., 1:2]) == 0


def two_frames(path):
    save(path, PIXELS, save_all=True, append_images=[Image.fromarray(255 - PIXELS)])


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.jpg", lambda p: p.touch(), "is empty"),
        ("a.jpg", lambda p: p.write_text("hello"), "not an image"),
        ("a.tif", lambda p: p.write_text("hello there"), "not an image"),
        ("a.dcm", lambda p: p.write_text("hello"), "not an image"),
        ("a.jpg", lambda p: p.write_bytes(save(p, retina()).read_bytes()[:9000]), "cut short"),
        ("a.png", lambda p: p.write_bytes(save(p, retina()).read_bytes()[:9000]), "cut short"),
        ("a.tif", lambda p: p.write_bytes(save(p, retina()).read_bytes()[:9000]), "cut short"),
        ("a.png", huge_png, "over the limit of 150 megapixels"),
        ("a.tif", two_frames, "2 frames"),
        ("a.webp", two_frames, "2 frames"),
        ("a.jpg", lambda p: None, "cannot be opened"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(VesselError, match=f"^{name} .*{cause}"):
        read_image(tmp_path / name)


def test_an_mpo_jpeg_is_an_ordinary_photograph(tmp_path):
    save(
        tmp_path / "a.jpg",
        PIXELS,
        format="MPO",
        quality=100,
        save_all=True,
        append_images=[Image.new("RGB", (8, 8))],
    )
    assert differs_by(tmp_path / "a.jpg") < 12


def test_folders_are_listed_in_natural_order_without_litter_or_labels(tmp_path):
    photographs = ["a2.JPG", "a10.jpg", "b_mask.png", "visit 2/a.png", "visit 10/a.png"]
    for name in [
        *photographs,
        "._a2.jpg",
        "Thumbs.db",
        ".DS_Store",
        "a10_1stHO.png",
        "masks/a2.png",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_photographs(tmp_path) == [tmp_path / name for name in photographs]
