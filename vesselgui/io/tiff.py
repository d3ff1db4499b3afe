"""Read the picture in a TIFF file, at its own depth."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vesselgui.errors import PictureError
from vesselgui.io.decoded import EXIF_ORIENTATION, Stored, as_8_bits, check_header, undecodable


def read_tiff(path: Path) -> Stored:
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
        orientation = int(page.tags.valueof(EXIF_ORIENTATION, 1))
        colours = getattr(page.photometric, "name", str(page.photometric))
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise undecodable(f"TIFF {getattr(page.compression, 'name', page.compression)}")
        if colours in ("YCBCR", "CIELAB"):
            return Stored(_converted_by_libtiff(path, every.index(page), orientation), orientation)
        if colours not in ("MINISBLACK", "MINISWHITE", "RGB", "PALETTE", "SEPARATED"):
            raise PictureError(f"is a TIFF in {colours} colours. Save it in RGB.")
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if colours == "PALETTE":
            return Stored(as_8_bits(page.colormap.T)[pixels.astype(np.uint16)], orientation, pixels)
    if colours == "SEPARATED":
        inks = ~as_8_bits(pixels)
        pixels = cv2.multiply(inks[..., :3], inks[..., [3, 3, 3]], scale=1 / 255)
    elif colours == "MINISWHITE":
        pixels = ~(pixels if pixels.dtype == bool else as_8_bits(pixels))
    return Stored(pixels, orientation)


def _converted_by_libtiff(path: Path, index: int, orientation: int) -> NDArray[Any]:
    """tifffile neither converts these colours nor reads subsampled chroma."""
    import imagecodecs

    pixels = imagecodecs.tiff_decode(path.read_bytes(), index=index, asrgb=True)[..., :3]
    # libtiff applies an orientation's flips but not its turn, so the flips are taken back.
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
