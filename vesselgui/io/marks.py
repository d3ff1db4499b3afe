"""Arteries and veins as colours in a file."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vesselgui.imaging.geometry import RGB, Levels, Mask
from vesselgui.imaging.marks import Mark
from vesselgui.io.photographs import decoding

FILE_COLOURS = np.array([(255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 255, 0)], np.uint8)
LEAST_SHARE = 0.001  # a colour with fewer of the vessel pixels is stray


def marks_picture(mask: Mask, marks: Levels) -> RGB:
    picture = np.zeros((*mask.shape, 3), np.uint8)
    picture[mask] = FILE_COLOURS[marks[mask] & Mark.CROSSING.value]
    return picture


def read_marks(path: Path, mask: Mask, known: bool = False) -> Levels | None:
    """The marks in a mask file, or None if it is a plain mask.

    A mask all in one colour is plain, unless the file is `known` to hold marks.
    """
    with decoding(path), Image.open(path) as file:
        if file.mode not in ("RGB", "RGBA", "P"):
            return None
        pixels = np.asarray(ImageOps.exif_transpose(file).convert("RGB"))
    if pixels.shape[:2] != mask.shape or not mask.any():
        return None
    colours = pixels[mask]
    lit = (colours > np.maximum.reduce(list(colours.T))[:, None] // 2) @ np.array([1, 2, 4])
    kinds = np.array([0, Mark.ARTERY, Mark.CROSSING, 0, Mark.VEIN, 0, 0, 0], np.uint8)[lit]
    red, blue, green, white = (np.mean(lit == bits) > LEAST_SHARE for bits in (1, 4, 2, 7))
    if not (kinds.any() if known else (red or blue) and sum([red, blue, green, white]) >= 2):
        return None
    marks = np.zeros(mask.shape, np.uint8)
    marks[mask] = kinds
    return marks
