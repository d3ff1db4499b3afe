"""Read vessel masks in the many forms that people save them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vesselgui.errors import PictureError, VesselError
from vesselgui.imaging.geometry import Mask, Shape
from vesselgui.io.decoded import check_header
from vesselgui.io.photographs import decoding


def read_binary(path: Path, shape: Shape | None = None) -> Mask:
    """True where the picture is bright. `shape` is the size that it must have."""
    with decoding(path), Image.open(path) as file:
        check_header(*file.size, getattr(file, "n_frames", 1))
        picture = ImageOps.exif_transpose(file)
        if shape and picture.size != shape[::-1]:
            raise PictureError(
                f"is {picture.width}×{picture.height} pixels but its photograph is "
                f"{shape[1]}×{shape[0]}. Masks are never resized: save it at the photograph's size."
            )
        if picture.mode in ("1", "L", "I", "F") or picture.mode.startswith("I;16"):
            values = np.asarray(picture)
        else:
            red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), 2, 0)
            values = np.maximum(np.maximum(red, green), blue)
            if alpha.min() < alpha.max():  # painted on a transparent layer, in any colour
                values = np.minimum(values, alpha) if values[alpha > 127].any() else alpha
    darkest, brightest = float(values.min()), float(values.max())
    if darkest == brightest:
        return np.full(values.shape, darkest == 1 or darkest > 127)
    return values > (darkest + brightest) / 2


def read_mask(path: Path, shape: Shape | None = None, invert: bool = False) -> Mask:
    """Read a vessel mask. Vessels never cover half a photograph, which tells its polarity."""
    mask = read_binary(path, shape) ^ invert
    if np.count_nonzero(mask) > mask.size / 2:
        raise VesselError(
            f"{path.name} has white vessels on black, so it must not be inverted."
            if invert
            else f"{path.name} seems to have black vessels on white. Use --invert-masks "
            "(in a recipe, invert_masks = true) to read it that way."
        )
    return mask
