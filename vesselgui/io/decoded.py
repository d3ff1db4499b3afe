"""What every decoder checks first, and what it hands back."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import RGB

MAX_PIXELS = 150_000_000
EXIF_ORIENTATION = 274
STRAY_SHARE = 1e-4  # of the values, which hot pixels may lift above the camera's range


@dataclass(frozen=True)
class Photograph:
    pixels: RGB
    orientation: int = 1  # the EXIF orientation that was undone
    patient: str = ""
    eye: str = ""  # "L" or "R"
    micrometres_per_pixel: float | None = None
    modality: str = ""  # as DICOM declares it: "OP" for ophthalmic photography


class Stored(NamedTuple):
    """A picture as its file holds it: at its own depth, and not yet upright."""

    pixels: NDArray[Any]
    orientation: int = 1
    palette_indices: NDArray[Any] | None = None


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def undecodable(encoding: str) -> PictureError:
    return PictureError(
        f"is encoded as {encoding}, in a form that cannot be decoded. Export it uncompressed."
    )


def check_header(columns: int, rows: int, frames: int) -> None:
    if columns * rows > MAX_PIXELS:
        raise PictureError(
            f"is {columns}×{rows} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Save a smaller copy."
        )
    if frames > 1:
        raise PictureError(f"holds {frames} frames. Save each one as a file of its own.")


def as_8_bits(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0).clip(0)
    sample = values[:: 1 + values.size // 2**20]
    brightest = float(np.quantile(sample, 1 - STRAY_SHARE, method="higher"))
    # Cameras store 10, 12 or 14 bits in 16, so the depth comes from the values.
    white = max(brightest, 1) if brightest < 2 else max(2 ** int(brightest).bit_length() - 1, 255)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def as_rgb(pixels: NDArray[Any]) -> RGB:
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] < 3:
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(pixels[..., :3])
