"""Read vessel masks in the many forms that people save them."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vesselgui.errors import PictureError, naming
from vesselgui.imaging.geometry import Mask, Shape
from vesselgui.io.decoded import as_8_bits, upright
from vesselgui.io.photographs import JPEG_SUFFIXES, decoding, read_with_pillow
from vesselgui.io.tiff import read_tiff

SAMPLE = 5000  # pixels that decide what holds for all
NEIGHBOURS = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])
RINGING = 17  # pixels across which a JPEG's edges ring


@dataclass(frozen=True)
class Drawing:
    """The upright pixels of a mask file."""

    values: NDArray[Any]  # rows × columns of numbers, or rows × columns × RGB in 8 bits
    palette_indices: NDArray[Any] | None = None
    is_jpeg: bool = False

    def bright(self) -> Mask:
        """Everything drawn on a dark ground, or all but what is drawn on a light one."""
        if self.values.ndim == 2:
            ground = float(commonest(self.values[::3, ::3].ravel()))
            darkest, brightest = float(self.values.min()), float(self.values.max())
            if darkest == brightest:
                return np.full(self.values.shape, ground == 1 or ground > 127)
            is_light = ground > darkest + 0.9 * (brightest - darkest)
            strength = np.subtract(self.values, ground, dtype=np.float32)
            drawn = self._drawn(-strength if is_light else strength)
        else:
            colour = commonest(self.values[::3, ::3].reshape(-1, 3))
            channels = cv2.split(cv2.absdiff(self.values, np.array([*colour, 0], float)))
            drawn = self._drawn(reduce(cv2.max, channels))
            others = sum(cv2.mean(self.values, drawn.view(np.uint8))) if drawn.any() else 127
            is_light = int(colour.sum()) > others
        return ~drawn if is_light else drawn

    def vessels(self, invert: bool = False) -> Mask:
        """Vessels never cover half a photograph, which tells the polarity."""
        mask = self.bright() ^ invert
        if np.count_nonzero(mask) > mask.size / 2:
            raise PictureError(
                "has white vessels on black, so it must not be inverted."
                if invert
                else "seems to have black vessels on white. Use --invert-masks "
                "(in a recipe, invert_masks = true) to read it that way."
            )
        return mask

    def _drawn(self, strength: NDArray[Any]) -> Mask:
        """`strength` is each pixel's difference from the ground."""
        strongest = float(strength.max())
        strong = strength > strongest / 2
        if not self.is_jpeg and are_classes(strength, (strength > 0) & ~strong):
            return strength > 0
        if self.is_jpeg or self.values.ndim == 3:  # soft grey is a probability, and is cut at half
            near_strong = cv2.dilate(strong.view(np.uint8), np.ones((RINGING, RINGING), np.uint8))
            faint = strength > strongest / 5
            if np.count_nonzero(faint & (near_strong == 0)) > 0.02 * np.count_nonzero(strong):
                # A darker class with soft edges: each edge lies at half of its own height.
                peaks = cv2.dilate(strength, np.ones((5, 5), np.uint8))
                return strong | ((strength > peaks / 2) & (peaks > strongest / 4))
        return strong


def commonest(values: NDArray[Any]) -> NDArray[Any]:
    distinct, counts = np.unique(values[:: 1 + len(values) // SAMPLE], axis=0, return_counts=True)
    return distinct[counts.argmax()]


def are_classes(values: NDArray[Any], chosen: Mask) -> bool:
    """Whether these pixels are strokes in their own right, and not soft edges or noise."""
    places = np.flatnonzero(chosen)
    if not len(places):
        return False
    points = np.column_stack(np.unravel_index(places[:: 1 + len(places) // SAMPLE], chosen.shape))
    rows, columns = (points[:, None] + NEIGHBOURS).clip(0, np.subtract(chosen.shape, 1)).T
    own, around = values[tuple(points.T)], values[rows, columns]
    on_a_slope = (around < own).any(0) & (around > own).any(0)
    return bool(np.mean(((around == own).sum(0) >= 2) & ~on_a_slope) > 0.6)


def read_drawing(path: Path, shape: Shape | None = None) -> Drawing:
    """`shape` is the size that it must have."""
    suffix = path.suffix.lower()
    with decoding(path):
        with path.open("rb") as file:  # masks are often saved under another format's suffix
            is_tiff = file.read(2) in (b"II", b"MM")
        pixels, orientation, indices = read_tiff(path) if is_tiff else read_with_pillow(path)
        pixels = upright(pixels, orientation)
        if shape and pixels.shape[:2] != shape:
            raise PictureError(
                f"is {pixels.shape[1]}×{pixels.shape[0]} pixels but its photograph is "
                f"{shape[1]}×{shape[0]}. Masks are never resized: save it at the photograph's size."
            )
    if pixels.ndim == 3:
        pixels = _flattened(
            np.ascontiguousarray(
                as_8_bits(pixels) if pixels.max() > 255 or pixels.dtype.kind == "f" else pixels,
                np.uint8,
            )
        )
    elif pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels)
    indices = None if indices is None else upright(indices, orientation)
    return Drawing(pixels, indices, suffix in JPEG_SUFFIXES)


def _flattened(pixels: NDArray[Any]) -> NDArray[Any]:
    """Without transparency, and with one channel if it is grey."""
    channels = list(cv2.split(pixels))
    if len(channels) in (2, 4) and (alpha := channels.pop()).min() < alpha.max():
        channels = [cv2.multiply(channel, alpha, scale=1 / 255) for channel in channels]
        in_black = (alpha > alpha.max() / 2) & (reduce(cv2.max, channels) == 0)
        # On a transparent layer black is paint too, unless it is the ground inside a cut-out.
        if not np.any(channels):
            return alpha
        if np.count_nonzero(alpha) < alpha.size / 4:
            channels = [np.where(in_black, alpha, channel) for channel in channels]
    if all(np.array_equal(channels[0], channel) for channel in channels[1:]):
        return channels[0]
    return cv2.merge(channels[:3])


def read_binary(path: Path, shape: Shape | None = None) -> Mask:
    """True where the picture is bright."""
    return read_drawing(path, shape).bright()


def read_mask(path: Path, shape: Shape | None = None, invert: bool = False) -> Mask:
    """Read a vessel mask. Every class in it is vessel."""
    with naming(path):
        return read_drawing(path, shape).vessels(invert)
