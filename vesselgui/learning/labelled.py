"""A photograph and whatever labels its data set gives it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import RGB, Levels, Mask, Shape
from vesselgui.imaging.marks import Mark
from vesselgui.io.marks import read_marks
from vesselgui.io.masks import read_binary, read_mask
from vesselgui.io.photographs import decoding, read_image

EYE_ENDING = re.compile(r"([-_ .](l|r|od|os|left|right)|(?<=\d)(l|r|od|os))$", re.IGNORECASE)
DIAGNOSIS_ENDING = re.compile(r"_(h|dr|g|n|d|a)$", re.IGNORECASE)  # HRF, FIVES, Fundus-AVSeg
INK = 160  # a drawing's strokes are darker than this in some channel

Point = tuple[float, float]


@dataclass(frozen=True)
class LabelledImage:
    name: str
    photograph: Path
    mask: Path | None = None
    field_of_view: Path | None = None  # the publisher's
    is_fundus: bool = True
    lesions: tuple[Path, ...] = ()
    drawings: tuple[Path, Path] | None = None  # arteries and veins, each drawn on white
    disc: Path | None = None
    centres: tuple[Point, Point] | None = None  # disc and fovea, in widths of the photograph

    @property
    def stem(self) -> str:
        return self.name.removesuffix(".gz").rpartition(".")[0] or self.name

    @property
    def patient(self) -> str:
        """`Image_01L` and `Image_01R`, or `7_OD` and `7_OS`, are one patient."""
        return EYE_ENDING.sub("", self.stem)

    @property
    def eye(self) -> str:
        """L or R, if the name ends in it."""
        ending = self.stem[len(self.patient) :].lstrip("-_ .").upper()
        return {"OS": "L", "OD": "R"}.get(ending, ending[:1])

    @property
    def diagnosis(self) -> str:
        ending = DIAGNOSIS_ENDING.search(self.patient)
        return ending[1] if ending else ""

    def read(self, invert: bool = False) -> tuple[RGB, Mask]:
        image = read_image(self.photograph)
        return image, self.read_mask((image.shape[0], image.shape[1]), invert)

    def read_mask(self, shape: Shape, invert: bool = False) -> Mask:
        if not self.mask:
            raise VesselError(f"{self.name} has no mask in its data set.")
        if not self.is_fundus:  # a polyp can fill the picture, so its size tells no polarity
            return read_binary(self.mask, shape) ^ invert
        return read_mask(self.mask, shape, invert)

    def read_kinds(self, mask: Mask | None) -> Levels | None:
        """Artery and vein marks, from the drawings or from the colours of `mask`'s file."""
        if self.drawings:
            arteries, veins = map(_read_drawing, self.drawings)
            return arteries * np.uint8(Mark.ARTERY) | veins * np.uint8(Mark.VEIN)
        return read_marks(self.mask, mask) if self.mask and mask is not None else None


def _read_drawing(path: Path) -> Mask:
    with decoding(path), Image.open(path) as file:
        red, green, blue = np.moveaxis(np.asarray(file.convert("RGB")), 2, 0)
    return np.minimum(np.minimum(red, green), blue) < INK
