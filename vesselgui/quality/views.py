"""Small copies of a picture, made quickly enough to judge every photograph by."""

import cv2
import numpy as np

from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB, Box, Floats, Mask, halved, resized
from vesselgui.imaging.working_scale import WorkingImage


def shrunk(pixels: RGB, scale: float) -> RGB:
    rows, columns = (max(8, round(side * scale)) for side in pixels.shape[:2])
    if scale >= 1:
        return resized(pixels, (rows, columns))
    # Sixteen samples for each pixel cost far less than the mean of all, and alias little.
    return halved(cv2.resize(pixels, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR))


def view_of(pixels: RGB, field: FieldOfView, box: Box, scale: float) -> WorkingImage:
    small = shrunk(pixels[box.slices], scale)
    inside = field.mask(box, (small.shape[0], small.shape[1]))
    return WorkingImage(small, inside, box, (pixels.shape[0], pixels.shape[1]))


def overview_of(pixels: RGB, field: FieldOfView, side: int) -> WorkingImage:
    """The whole field, `side` pixels long."""
    box = Box.around(field.outline).clipped(pixels.shape)
    return view_of(pixels, field, box, side / max(box.shape))


def square(side: int) -> Floats:
    return np.ones((side, side), np.uint8)


def without_margin(inside: Mask, margin: int) -> Mask:
    return cv2.erode(
        inside.view(np.uint8),
        square(2 * margin + 1),
        borderType=cv2.BORDER_CONSTANT,
        borderValue=(0,),
    ).view(bool)


def local_mean(values: Floats, where: Mask, side: int) -> Floats:
    """The mean of the `side`² pixels around each, counting only those `where` it is true."""
    weights = where.astype(np.float32)
    return cv2.blur(values * weights, (side, side)) / (cv2.blur(weights, (side, side)) + 1e-4)
