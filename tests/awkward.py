"""One photograph and one mask, saved in every way that users bring them."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom import uid

from tests.pictures import allowed, retina, save

CLEAN = np.ascontiguousarray(retina()[40:666])
GREEN = CLEAN[..., 1]
PATIENT = "P-77"


def write_dicom(path, pixels, colours, syntax=None, frame=b""):
    data = pydicom.Dataset()
    data.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    data.set_pixel_data(pixels, "RGB" if syntax else colours, 12 if pixels.itemsize == 2 else 8)
    if syntax:
        data.file_meta.TransferSyntaxUID, data.PhotometricInterpretation = syntax, colours
        data.PixelData = pydicom.encaps.encapsulate([frame])
        data["PixelData"].is_undefined_length = True
    data.PatientID, data.ImageLaterality, data.PixelSpacing = PATIENT, "L", [0.007, 0.007]
    data.save_as(path, enforce_file_format=True)


def huge_png(path):
    content = bytearray(save(path, CLEAN).read_bytes())
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)


def _encoded(form, **options):
    content = io.BytesIO()
    Image.fromarray(CLEAN).save(content, form, **options)
    return content.getvalue()


def _turned(orientation):
    stored = Image.Transpose
    undoing = [None, stored.FLIP_LEFT_RIGHT, stored.ROTATE_180, stored.FLIP_TOP_BOTTOM]
    undoing += [stored.TRANSPOSE, stored.ROTATE_90, stored.TRANSVERSE, stored.ROTATE_270]

    def write(path):
        exif, picture, turn = Image.Exif(), Image.fromarray(CLEAN), undoing[orientation - 1]
        exif[274] = orientation
        (picture if turn is None else picture.transpose(turn)).save(path, exif=exif, **FINE)

    return write


FINE = {"quality": 100, "subsampling": 0}
DEEP = CLEAN.astype(np.uint16)
LOSSLESS = imagecodecs.jpeg8_encode(CLEAN, lossless=True, colorspace="RGB", outcolorspace="RGB")
# Each file's writer, and the least Dice of its mask with the clean file's.
PHOTOGRAPHS = {
    **{
        f"plain.{suffix}": (lambda p: save(p, CLEAN, lossless=True), 1)
        for suffix in ("PNG", "Tif", "bmp", "ppm", "webp", "jp2")
    },
    **{f"turned {n}.JPG": (_turned(n), 0.98) for n in range(1, 9)},
    "16 bits.png": (lambda p: cv2.imwrite(p, DEEP[..., ::-1] * 257), 0.98),
    "12 bits.tif": (lambda p: tifffile.imwrite(p, DEEP * 16, compression="lzw"), 0.98),
    "planar.tif": (
        lambda p: tifffile.imwrite(
            p, DEEP.transpose(2, 0, 1) * 257, photometric="rgb", planarconfig="separate"
        ),
        0.98,
    ),
    "float.tif": (lambda p: tifffile.imwrite(p, CLEAN / np.float32(255), photometric="rgb"), 0.98),
    "cmyk.jpg": (lambda p: Image.fromarray(CLEAN).convert("CMYK").save(p, **FINE), 0.98),
    "rgba.png": (lambda p: Image.fromarray(CLEAN).convert("RGBA").save(p), 1),
    "red-free.png": (lambda p: save(p, GREEN), 0.9),
    "palette.png": (lambda p: Image.fromarray(GREEN).convert("P").save(p), 0.9),
    "mpo.jpg": (
        lambda p: save(
            p, CLEAN, format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))], **FINE
        ),
        0.98,
    ),
    "IM0001": (lambda p: write_dicom(p, CLEAN, "RGB"), 1),
    "baseline.dcm": (
        lambda p: write_dicom(
            p,
            CLEAN,
            "YBR_FULL_422",
            uid.JPEGBaseline8Bit,
            _encoded("JPEG", quality=100, subsampling=1),
        ),
        0.97,
    ),
    "lossless.dcm": (lambda p: write_dicom(p, CLEAN, "RGB", uid.JPEGLosslessSV1, LOSSLESS), 1),
    "j2k.dcm": (
        lambda p: write_dicom(
            p, CLEAN, "YBR_RCT", uid.JPEG2000Lossless, _encoded("JPEG2000", no_jp2=True, mct=1)
        ),
        1,
    ),
    "mono1.dcm": (lambda p: write_dicom(p, 4095 - DEEP[..., 1] * 16, "MONOCHROME1"), 0.9),
    "mono2.dcm": (lambda p: write_dicom(p, GREEN, "MONOCHROME2"), 0.9),
    "white surround.png": (
        lambda p: save(p, np.where(CLEAN[..., :1] < 25, np.uint8(255), CLEAN)),
        0.9,
    ),
    "dark.png": (lambda p: save(p, CLEAN // 5), 0.85),
    allowed("visit 2/Zoë 眼 100% #1?.png"): (lambda p: save(p, CLEAN), 1),
    "visit 2/plain.PNG": (lambda p: save(p, CLEAN), 1),
    "=1+1.png": (lambda p: save(p, CLEAN), 1),
    allowed("<b>x.png"): (lambda p: save(p, CLEAN), 1),
}
# Each file's writer, and the cause that must be named.
REFUSED = {
    "blank.png": (lambda p: save(p, CLEAN * 0), "is blank"),
    "frames.tif": (lambda p: tifffile.imwrite(p, np.stack([CLEAN, CLEAN])), "2 frames"),
    "frames.dcm": (lambda p: write_dicom(p, np.stack([CLEAN, CLEAN]), "RGB"), "2 frames"),
    "cut.jpg": (lambda p: p.write_bytes(_encoded("JPEG")[:9000]), "cut short"),
    "empty.jpg": (lambda p: p.touch(), "is empty"),
    "text.png": (lambda p: p.write_text("hello"), "not an image"),
    "huge.png": (huge_png, "150 megapixels"),
}
LITTER = "._plain.jpg", "Thumbs.db", ".DS_Store"


def write_photographs(folder):
    (folder / "visit 2").mkdir(parents=True)
    for name, (write, _) in (PHOTOGRAPHS | REFUSED).items():
        write(folder / name)
    for name in LITTER:
        (folder / name).write_bytes(b"\0\5\26\7")
    return folder


def _palette(path, mask):
    picture = Image.fromarray(mask.astype(np.uint8), "P")
    picture.putpalette([3] * 3 + [253] * 3)
    picture.save(path)


def _grey(mask):
    return mask * np.uint8(255)


# By the photograph's name: the mask's name and its writer.
MASKS = {
    "1.png": ("1.png", lambda p, m: save(p, m.astype(np.uint8))),
    "10.png": ("10.png", lambda p, m: save(p, _grey(m))),
    "Image_01L.png": ("Image_01L_1stHO.png", save),
    "21_training.png": ("21_manual1.gif", _palette),
    "im0001.png": ("im0001.ah.ppm", lambda p, m: save(p, np.dstack([_grey(m)] * 3))),
    "x.png": ("x_mask.png", lambda p, m: save(p, np.dstack([_grey(m)] * 4))),
    "deep.png": ("deep.tif", lambda p, m: save(p, m * np.uint16(65535))),
    "ringing.png": ("ringing.jpg", lambda p, m: save(p, _grey(m), quality=90)),
}
