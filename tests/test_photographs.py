import gzip
import warnings
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import uid

from tests.awkward import huge_png, write_dicom
from tests.pictures import retina, save
from vesselgui import VesselError, read_image
from vesselgui.io.folders import find_photographs, scan_folder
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


def test_bins_and_thumbnails_are_skipped_and_other_pictures_are_named(tmp_path):
    silent = ["$RECYCLE.BIN/S-1/a.jpg", "#recycle/a.jpg", "@eaDir/a.jpg/THUMB.jpg", "notes.txt"]
    silent += ["System Volume Information/a.jpg", "__MACOSX/a.jpg"]
    named = ["a.CR2", "visit/b.e2e", "a.gif", "a_mask.png"]
    read = ["a.jpg", "b.jfif", "c.gif", "d.HEIC", "im1.ppm.gz"]
    for name in [*silent, *named, *read, "labels/a.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    photographs, remarks = scan_folder(tmp_path)
    assert photographs == [tmp_path / name for name in read]
    assert remarks[0].endswith(": a.CR2, visit/b.e2e.")
    assert remarks[1].endswith(": labels, a.gif, a_mask.png.")


@pytest.mark.parametrize("suffix", ["jfif", "jpe", "avif", "gif"])
def test_rarer_formats_have_their_true_colours(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", PIXELS, quality=95)
    assert np.abs(read_image(path).astype(int) - PIXELS).mean() < 2


def test_a_phones_heic_is_upright_and_in_true_colours():
    pixels = read_image(Path(__file__).with_name("turned.heic"))
    assert np.abs(pixels.astype(int) - PIXELS).mean() < 2


def test_stare_is_read_as_it_is_shipped(tmp_path):
    content = save(tmp_path / "a.ppm", PIXELS).read_bytes()
    (tmp_path / "a.ppm.gz").write_bytes(gzip.compress(content))
    assert differs_by(tmp_path / "a.ppm.gz") == 0


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("orientation", [1, 2, 6, 7, 8])
def test_a_ycbcr_tiff_has_its_true_colours(tmp_path, compression, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    twin = read_image(save(tmp_path / "a.png", PIXELS, exif=exif))
    picture = Image.fromarray(PIXELS).convert("YCbCr")
    picture.save(tmp_path / "a.tif", compression=compression, exif=exif)
    assert np.abs(read_image(tmp_path / "a.tif").astype(int) - twin).mean() < 2


@pytest.mark.parametrize("hot", [4096, 65535])
def test_one_saturated_pixel_does_not_darken_a_12_bit_file(tmp_path, hot):
    deep = PIXELS.astype(np.uint16) * 16
    deep[0, 0] = hot
    tifffile.imwrite(tmp_path / "a.tif", deep)
    assert np.abs(read_image(tmp_path / "a.tif").astype(int) - PIXELS)[1:].max() <= 1


YBR = np.asarray(Image.fromarray(PIXELS).convert("YCbCr"))
DEEP = PIXELS.astype(np.uint16) * 16
AS_STORED = {"lossless": True, "colorspace": "YCbCr", "outcolorspace": "YCbCr"}
DICOM_ENCODINGS = {
    "12-bit JPEG": (
        DEEP,
        "YBR_FULL_422",
        uid.JPEGExtended12Bit,
        imagecodecs.jpeg8_encode(DEEP, 99, bitspersample=12, subsampling="422"),
    ),
    "JPEG-LS": (PIXELS, "RGB", uid.JPEGLSLossless, imagecodecs.jpegls_encode(PIXELS)),
    "16-bit JPEG 2000": (
        DEEP,
        "YBR_RCT",
        uid.JPEG2000Lossless,
        imagecodecs.jpeg2k_encode(DEEP, codecformat="j2k", reversible=True),
    ),
    "lossless YBR": (
        YBR,
        "YBR_FULL",
        uid.JPEGLosslessSV1,
        imagecodecs.jpeg8_encode(YBR, **AS_STORED),
    ),
}


@pytest.mark.parametrize("encoding", DICOM_ENCODINGS)
def test_rarer_dicom_encodings_have_their_true_colours(tmp_path, encoding):
    write_dicom(path := tmp_path / "a.dcm", *DICOM_ENCODINGS[encoding])
    assert np.abs(read_image(path).astype(int) - PIXELS).mean() < 1.5
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(VesselError, match="cut short"), warnings.catch_warnings(action="ignore"):
        read_image(path)


@pytest.mark.parametrize("spacing", [None, "", ["", ""]])
def test_deflated_dicom_with_an_empty_spacing_is_read(tmp_path, spacing):
    write_dicom(path := tmp_path / "a.dcm", PIXELS, "RGB")
    data = pydicom.dcmread(path)
    data.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    data.PixelSpacing = spacing
    data.save_as(path)
    assert differs_by(path) == 0
    assert read_photograph(path).micrometres_per_pixel is None


def test_an_encoding_that_cannot_be_decoded_is_named(tmp_path):
    write_dicom(tmp_path / "a.dcm", PIXELS, "RGB", uid.MPEG2MPML, b"film")
    with pytest.raises(VesselError, match="is encoded as MPEG2"):
        read_image(tmp_path / "a.dcm")
