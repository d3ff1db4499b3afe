"""Read a fundus photograph as upright 8-bit RGB, whatever the camera saved."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vesselgui.errors import PictureError, naming
from vesselgui.imaging.geometry import RGB

MAX_PIXELS = 150_000_000
TIFF_SUFFIXES = {".tif", ".tiff"}
COMMON_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".webp", ".jp2", ".j2k"}
EXIF_ORIENTATION = 274

# check_header refuses large pictures with a clear message; Pillow's own limit only warns.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Photograph:
    pixels: RGB
    orientation: int = 1  # the EXIF orientation that was undone
    patient: str = ""
    eye: str = ""  # "L" or "R"
    micrometres_per_pixel: float | None = None


def read_image(path: str | os.PathLike[str]) -> RGB:
    """Read a photograph as an upright uint8 array of rows × columns × RGB."""
    return read_photograph(Path(path)).pixels


def read_photograph(path: Path, draft: bool = False) -> Photograph:
    """A `draft` may come at a quarter of the size, which JPEG decodes faster."""
    with decoding(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            return _read_tiff(path)
        return _read_dicom(path) if is_named_like_dicom(path) else _read_common(path, draft)


def fingerprint(pixels: RGB) -> str:
    """The same for identical copies, whatever their name or format. It identifies nobody."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:16]


def is_named_like_dicom(path: Path) -> bool:
    """Cameras name DICOM files `x.dcm`, `IM0001` or by a dotted number."""
    return path.suffix.lower() in {".dcm", ".dicom", ""} or path.suffix[1:].isdigit()


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises into a message with the file's name and the cause."""
    with naming(path):
        with path.open("rb") as file:
            if not file.read(1):
                raise PictureError("is empty. Copy it again from its source.")
        try:
            yield
        except PictureError:
            raise
        except Image.UnidentifiedImageError as error:
            raise PictureError("is not an image, or its header is damaged.") from error
        except Exception as error:  # each codec has its own exception types
            raise _damaged() from error


def _damaged() -> PictureError:
    return PictureError(
        "is cut short or damaged, so it cannot be read. Copy it again from its source."
    )


def check_header(columns: int, rows: int, frames: int) -> None:
    if columns * rows > MAX_PIXELS:
        raise PictureError(
            f"is {columns}×{rows} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Save a smaller copy."
        )
    if frames > 1:
        raise PictureError(f"holds {frames} frames. Save each one as a file of its own.")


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
    return Photograph(_as_rgb(_as_8_bits(pixels)), orientation)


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
    pixels = _as_8_bits(pixels)
    if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        pixels = cv2.multiply(~pixels[..., :3], ~pixels[..., [3, 3, 3]], scale=1 / 255)
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = ~pixels
    return Photograph(_as_rgb(_upright(pixels, orientation)), orientation)


def _read_dicom(path: Path) -> Photograph:
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True)
    except pydicom.errors.InvalidDicomError as error:
        raise Image.UnidentifiedImageError from error
    if "Rows" not in header:
        raise PictureError("is a DICOM file that holds no picture.")
    check_header(header.Columns, header.Rows, int(header.get("NumberOfFrames") or 1))
    pixels = _as_8_bits(pydicom.pixels.pixel_array(path))
    if header.PhotometricInterpretation == "MONOCHROME1":
        pixels = ~pixels
    spacing = header.get("PixelSpacing")
    eye = header.get("ImageLaterality") or header.get("Laterality")
    return Photograph(
        _as_rgb(pixels),
        patient=str(header.get("PatientID") or ""),
        eye=eye if eye in ("L", "R") else "",
        micrometres_per_pixel=1000 * float(spacing[1]) if spacing else None,
    )


def _as_8_bits(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0).clip(0)
    brightest = float(values.max())
    # Cameras store 10, 12 or 14 bits in 16, so the depth comes from the values.
    white = max(brightest, 1) if brightest < 2 else max(2 ** int(brightest).bit_length() - 1, 255)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def _as_rgb(pixels: NDArray[Any]) -> RGB:
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] < 3:
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(pixels[..., :3])


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
