"""Read a fundus photograph as upright 8-bit RGB, whatever the camera saved."""

from __future__ import annotations

import gzip
import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image

from vesselgui.errors import PictureError, naming
from vesselgui.imaging.geometry import RGB
from vesselgui.io.decoded import (
    EXIF_ORIENTATION,
    Photograph,
    Stored,
    as_8_bits,
    as_rgb,
    check_header,
    upright,
)
from vesselgui.io.dicom import is_named_like_dicom, read_dicom
from vesselgui.io.tiff import read_tiff

TIFF_SUFFIXES = {".tif", ".tiff"}
HEIF_SUFFIXES = {".heic", ".heif", ".hif"}
PILLOW_SUFFIXES = {".avif", ".gif"} | HEIF_SUFFIXES
JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
COMMON_SUFFIXES = JPEG_SUFFIXES | {".png", ".bmp", ".ppm", ".pgm", ".pnm", ".webp", ".jp2", ".j2k"}

# check_header refuses large pictures with a clear message; Pillow's own limit only warns.
Image.MAX_IMAGE_PIXELS = None


def read_image(path: str | os.PathLike[str]) -> RGB:
    """Read a photograph as an upright uint8 array of rows × columns × RGB."""
    return read_photograph(Path(path)).pixels


def read_photograph(path: Path, draft: bool = False) -> Photograph:
    """A `draft` may come at a quarter of the size, which JPEG decodes faster."""
    with decoding(path):
        suffix = path.suffix.lower()
        if suffix in TIFF_SUFFIXES:
            stored = read_tiff(path)
        elif suffix in PILLOW_SUFFIXES:
            stored = read_with_pillow(path)
        else:
            return read_dicom(path) if is_named_like_dicom(path) else _read_common(path, draft)
        pixels = upright(as_8_bits(stored.pixels), stored.orientation)
        return Photograph(as_rgb(pixels), stored.orientation)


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
            raise PictureError(
                "is not an image in a form that can be read. Save it as PNG, TIFF or 8-bit JPEG."
            ) from error
        except Exception as error:  # each codec has its own exception types
            if getattr(error, "code", None) == cv2.Error.StsNoMem:
                raise MemoryError from error
            raise _damaged() from error


def _damaged() -> PictureError:
    return PictureError(
        "is cut short or damaged, so it cannot be read. Copy it again from its source."
    )


def open_picture(path: Path) -> IO[bytes]:
    """STARE ships its pictures as `.ppm.gz`."""
    if path.suffix.lower() == ".gz":  # from a GzipFile, Pillow reads only as much as is on disk
        return io.BytesIO(gzip.decompress(path.read_bytes()))
    return path.open("rb")


def _read_common(path: Path, draft: bool) -> Photograph:
    with open_picture(path) as file:
        header = Image.open(file)
        # The further frames of an MPO file are the camera's previews.
        check_header(*header.size, 1 if header.format == "MPO" else getattr(header, "n_frames", 1))
        exif = Image.Exif()
        exif.load(header.info.get("exif", b""))  # getexif() would decode a whole PNG
        file.seek(0)
        content = np.frombuffer(file.read(), np.uint8)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_REDUCED_GRAYSCALE_4 * draft
    pixels = cv2.imdecode(content, flags)
    if pixels is None:
        raise _damaged()
    return Photograph(as_rgb(as_8_bits(pixels)), exif.get(EXIF_ORIENTATION, 1))


def read_with_pillow(path: Path) -> Stored:
    if path.suffix.lower() in HEIF_SUFFIXES:
        import pi_heif

        pi_heif.register_heif_opener()
    with open_picture(path) as file, Image.open(file) as picture:
        check_header(*picture.size, getattr(picture, "n_frames", 1))
        orientation = picture.getexif().get(EXIF_ORIENTATION, 1)
        indices = np.asarray(picture) if picture.mode == "P" else None
        if picture.mode in ("1", "L", "I", "F", "RGB") or picture.mode.startswith("I;16"):
            return Stored(np.asarray(picture), orientation)
        return Stored(np.asarray(picture.convert("RGBA")), orientation, indices)
