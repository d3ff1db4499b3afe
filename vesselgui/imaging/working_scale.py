"""Bring every camera's photograph to the one scale that a network works at."""

from dataclasses import dataclass

import cv2
import numpy as np

from vesselgui.errors import PictureError
from vesselgui.imaging.field_of_view import FieldOfView, find_field_of_view
from vesselgui.imaging.geometry import RGB, Box, Levels, Mask, Shape, as_bytes, resized

MAX_WORKING_PIXELS = 40_000_000


@dataclass(frozen=True)
class WorkingImage:
    pixels: RGB
    inside: Mask  # the field of view
    box: Box  # the part of the photograph that `pixels` shows
    photograph_shape: Shape

    @property
    def pixel_size(self) -> float:
        """The width of one photograph pixel, in working pixels."""
        return self.pixels.shape[1] / self.box.shape[1]

    def coverage(self, mask: Mask) -> Levels:
        """How much of each working pixel a full-size mask covers, from 0 to 255."""
        return resized(as_bytes(mask[self.box.slices]), self.inside.shape, cv2.INTER_LINEAR)


def to_working_scale(
    image: RGB,
    working_diameter: int,
    field_diameter: float | None = None,
    fine_zoom: float = 1,
    field: FieldOfView | None = None,
) -> WorkingImage:
    """Crop to the field of view and scale its diameter to `working_diameter`.

    `field_diameter`, in photograph pixels, stands in for the diameter that was found.
    A photograph with pixels to spare is kept up to `fine_zoom` times as large.
    """
    field = field or find_field_of_view(image)
    box = Box.around(field.outline).clipped(image.shape)
    scale = working_diameter / (field_diameter or field.diameter)
    scale = max(scale, min(scale * fine_zoom, 0.5))
    if scale < 0.5:  # sides that halve exactly resize three times as fast
        box = Box(box.left, box.top, box.right - box.shape[1] % 2, box.bottom - box.shape[0] % 2)
    shape = round(box.shape[0] * scale), round(box.shape[1] * scale)
    if min(shape) < 16 or shape[0] * shape[1] > MAX_WORKING_PIXELS:
        raise PictureError(
            f"would be {shape[1]}×{shape[0]} pixels at working scale, outside the limits of 16 "
            f"pixels a side and {MAX_WORKING_PIXELS // 10**6} megapixels. Check the field diameter."
        )
    pixels = resized(image[box.slices], shape)
    return WorkingImage(pixels, field.mask(box, shape), box, (image.shape[0], image.shape[1]))


def at_native_scale(image: RGB, field: FieldOfView | None = None) -> WorkingImage:
    """The photograph's own pixels, as the papers use them: right for one camera only."""
    box = Box.whole(image.shape)
    return WorkingImage(image, (field or find_field_of_view(image)).mask(box), box, box.shape)


def as_square(image: RGB, side: int) -> WorkingImage:
    """The whole picture stretched to a square, for pictures that have no field of view."""
    box = Box.whole(image.shape)
    return WorkingImage(resized(image, (side, side)), np.ones((side, side), bool), box, box.shape)
