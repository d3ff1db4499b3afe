"""Read a fundus photograph as upright 8-bit RGB, whatever the camera saved."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vesselgui.errors import PictureError, naming
from vesselgui.imaging.geometry import RGB
from vesselgui.io.decoded import Photograph, as_8_bits, as_rgb, check_header
from vesselgui.io.dicom import is_named_like_dicom, read_dicom

TIFF_SUFFIXES = {".tif", ".tiff"}
COMMON_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".webp", ".jp2", ".j2k"}
EXIF_ORIENTATION = 274

# check_header refuses large pictures with a clear message; Pillow's own limit only warns.
Image.MAX_IMAGE_PIXELS = None


def read_image(path: str | os.PathLike[str]) -> RGB:
    """Read a photograph as an upright uint8 array of rows × columns × RGB."""
    return read_photograph(Path(path)).pixels


def read_photograph(path: Path, draft: bool = False) -> Photograph:
    """A `draft` may come at a quarter of the size, which JPEG decodes faster."""
    with decoding(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            return _read_tiff(path)
        return read_dicom(path) if is_named_like_dicom(path) else _read_common(path, draft)


def fingerprint(pixels: RGB) -> str:
    """The same for identical copies, whatever their name or format. It identifies nobody."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:16]


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises into a message with the file's name and the cause."""
    with naming(path):
        with path.open("rb") as file:
            if not file.read(1):
                raise PictureError("is empty. Copy it again from its source.")
        try:
            yield
        except (PictureError, MemoryError):
            raise
        except Image.UnidentifiedImageError as error:
            raise PictureError("is not an image, or its header is damaged.") from error
        except Exception as error:  # each codec has its own exception types
            if getattr(error, "code", None) == cv2.Error.StsNoMem:
                raise MemoryError from error
            raise _damaged() from error


def _damaged() -> PictureError:
    return PictureError(
        "is cut short or damaged, so it cannot be read. Copy it again from its source."
    )


def _read_common(path: Path, draft: bool) -> Photograph:
    with Image.open(path) as header:
        # The further frames of an MPO file are the camera's previews.
        check_header(*header.size, 1 if header.format == "MPO" else getattr(header, "n_frames", 1))
        exif = Image.Exif()
        exif.load(header.info.get("exif", b""))  # getexif() would decode a whole PNG
    orientation = exif.get(EXIF_ORIENTATION, 1)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_REDUCED_GRAYSCALE_4 * draft
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise _damaged()
    return Photograph(as_rgb(as_8_bits(pixels)), orientation)


def _read_tiff(path: Path) -> Photograph:
    import tifffile

    try:
        file = tifffile.TiffFile(path)
    except tifffile.TiffFileError as error:
        raise Image.UnidentifiedImageError from error
    with file:
        every: list[Any] = list(file.pages)
        pages = [page for page in every if not page.keyframe.is_reduced]  # not the previews
        page = pages[0]
        check_header(page.imagewidth, page.imagelength, len(pages) * page.imagedepth)
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            pixels = page.colormap.T[pixels]
        orientation = int(page.tags.valueof(EXIF_ORIENTATION, 1))
    pixels = as_8_bits(pixels)
    if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        pixels = cv2.multiply(~pixels[..., :3], ~pixels[..., [3, 3, 3]], scale=1 / 255)
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = ~pixels
    return Photograph(as_rgb(_upright(pixels, orientation)), orientation)


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
