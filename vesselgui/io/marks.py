"""Arteries and veins as colours or numbers in a file."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import RGB, Levels, Mask
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.io.masks import Drawing, are_classes, commonest, read_drawing

FILE_COLOURS = np.array([(255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 255, 0)], np.uint8)
HUES = {"red": 1, "green": 2, "yellow": 3, "blue": 4, "magenta": 5, "cyan": 6, "white": 7}
OWN_KINDS = {"red": Mark.ARTERY, "blue": Mark.VEIN, "green": Mark.CROSSING}
LEAST_SHARE = 0.001  # a colour with fewer of the vessel pixels is stray
FRINGE_SHARE = 0.1  # of the vessel pixels, which may blend into other colours at edges
SAME_COLOUR = 24  # levels

Kinds = dict[str, Mark]  # by class: a number, a name in HUES, or #rrggbb


def parse_kinds(text: str) -> Kinds:
    """From `artery=1,vein=2,crossing=3` or `artery=red,vein=#00ff00`."""
    marks = KINDS | {"crossing": Mark.CROSSING}
    kinds: Kinds = {}
    for part in text.lower().replace(" ", "").split(","):
        kind, _, name = part.partition("=")
        if kind not in marks or not (name in HUES or re.fullmatch(r"[0-9]+|#[0-9a-f]{6}", name)):
            raise ValueError(
                f"{part!r} is not artery=, vein= or crossing= followed by a number, #rrggbb or "
                f"one of {', '.join(HUES)}."
            )
        if kinds.setdefault(name, marks[kind]) != marks[kind]:
            raise ValueError(f"{name} is given two kinds.")
    return kinds


def marks_picture(mask: Mask, marks: Levels) -> RGB:
    picture = np.zeros((*mask.shape, 3), np.uint8)
    picture[mask] = FILE_COLOURS[marks[mask] & Mark.CROSSING.value]
    return picture


def read_marks(path: Path, mask: Mask, known: bool = False) -> Levels | None:
    """The marks in a mask file, or None if it is a plain mask."""
    return own_marks(read_drawing(path), mask, known)


def own_marks(drawing: Drawing, mask: Mask, known: bool = False) -> Levels | None:
    """The marks, if the colours are ours. One colour alone is plain, unless `known` to be ours."""
    if drawing.values.shape != (*mask.shape, 3) or not mask.any():
        return None
    red, green, yellow, blue, magenta, cyan, white = _hue_shares(drawing, mask)
    is_ours = (
        max(red, blue) > LEAST_SHARE
        and sum(share > LEAST_SHARE for share in (red, blue, white)) >= 2
        and yellow + magenta + cyan < FRINGE_SHARE
        and green <= max(min(red, blue), LEAST_SHARE)  # crossings are few, and need both kinds
    )
    return (
        mapped_marks(drawing, mask, OWN_KINDS)
        if is_ours or (known and red + blue + green)
        else None
    )


def mapped_marks(drawing: Drawing, mask: Mask, kinds: Kinds) -> Levels:
    """Classes that `kinds` does not name are vessels of unknown kind."""
    found = np.zeros(np.count_nonzero(mask), np.uint8)
    for name, mark in kinds.items():
        found[_is_of_class(drawing, mask, name)] = mark
    if len(found) and not found.any():
        raise PictureError(f"has none of the classes {', '.join(kinds)}. Check --kinds.")
    marks = np.zeros(mask.shape, np.uint8)
    marks[mask] = found
    return marks


def has_classes(drawing: Drawing, mask: Mask) -> bool:
    if not mask.any():
        return False
    values = drawing.values
    if values.ndim == 3:
        if np.sort(_hue_shares(drawing, mask))[-2] > FRINGE_SHARE:
            return True
        values = values.sum(2, dtype=np.uint16)
    return not drawing.is_jpeg and are_classes(values, mask & (values != commonest(values[mask])))


def _is_of_class(drawing: Drawing, mask: Mask, name: str) -> Mask:
    values = drawing.values[mask]
    if name.isdigit() and drawing.palette_indices is not None and values.ndim == 2:
        return drawing.palette_indices[mask] == int(name)
    colours = values if values.ndim == 2 else np.column_stack([values] * 3)
    if name.isdigit():
        return np.all(colours == int(name), axis=1)
    if name in HUES:
        return _hues(colours) == HUES[name]
    return np.abs(colours.astype(int) - list(bytes.fromhex(name[1:]))).max(1) <= SAME_COLOUR


def _hues(colours: NDArray[np.uint8]) -> NDArray[np.int64]:
    """A bit for each channel that is over half as bright as the brightest."""
    return (colours > np.maximum.reduce(list(colours.T))[:, None] // 2) @ np.array([1, 2, 4])


def _hue_shares(drawing: Drawing, mask: Mask) -> list[float]:
    hues = _hues(drawing.values[mask])
    return (np.bincount(hues, minlength=8)[1:] / len(hues)).tolist()
