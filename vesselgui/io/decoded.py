"""What every decoder checks first, and what it hands back."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import RGB

MAX_PIXELS = 150_000_000


@dataclass(frozen=True)
class Photograph:
    pixels: RGB
    orientation: int = 1  # the EXIF orientation that was undone
    patient: str = ""
    eye: str = ""  # "L" or "R"
    micrometres_per_pixel: float | None = None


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
    brightest = float(values.max())
    # Cameras store 10, 12 or 14 bits in 16, so the depth comes from the values.
    white = max(brightest, 1) if brightest < 2 else max(2 ** int(brightest).bit_length() - 1, 255)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def as_rgb(pixels: NDArray[Any]) -> RGB:
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] < 3:
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(pixels[..., :3])
