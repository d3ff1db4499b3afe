"""The entries of an image's edit log. Each holds its result, never the gesture that made it.

Payloads are stored under their tags and field names, so renaming either changes the file format.
"""

from __future__ import annotations

import secrets
import zlib
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, field

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.pixels import Correction, Patch
from vesselgui.imaging.geometry import Box, Floats, Mask, Shape
from vesselgui.imaging.prediction import ADDED, OUTSIDE, Prediction

__all__ = ["Correction", "Patch"]  # what tools need, with the edits that they lead to

Point = tuple[float, float]  # x and y, in photograph pixels
Probability = Annotated[float, Meta(gt=0, lt=1)]
Quality = Literal["good", "usable", "reject"]
Subject = Literal["disc", "kind", "vessel"]
DRAWN_THRESHOLD = 0.5  # an imported or blank base is the same mask at any threshold


class BaseMask(Struct, frozen=True, eq=False, tag="base"):
    """What the corrections lie on. Drawn masks take a prediction's form, sure of every pixel."""

    kind: Literal["model", "imported", "blank", "adjudicated"]
    prediction: Prediction
    model: str = ""
    model_hash: str = ""
    threshold: Probability = DRAWN_THRESHOLD  # the model's own
    graders: tuple[str, ...] = ()  # whose work an adjudication began from

    @classmethod
    def imported(cls, mask: Mask, graders: tuple[str, ...] = ()) -> BaseMask:
        levels = np.where(mask, np.uint8(ADDED - 1), np.uint8(OUTSIDE))
        prediction = Prediction(levels, Box.whole(mask.shape), (len(mask), mask.shape[1]))
        return cls("adjudicated" if graders else "imported", prediction, graders=graders)

    @classmethod
    def blank(cls, shape: Shape) -> BaseMask:
        return cls("blank", Prediction(np.full((1, 1), OUTSIDE, np.uint8), Box(0, 0, 1, 1), shape))


class Proposal(Struct, frozen=True, eq=False):
    """What a model said besides the vessels. An edit or approval pins it, as it does the base."""


class ProposedKinds(Proposal, frozen=True, tag="proposed kinds"):
    prediction: Prediction | None  # levels above the middle are artery
    model_hash: str = ""
    reason: str = ""  # why there is no prediction


class ProposedLandmarks(Proposal, frozen=True, tag="proposed landmarks"):
    disc: Disc | None = None
    fovea: Point | None = None
    temporal: Point | None = None  # the unit vector from the disc toward the fovea
    model_hash: str = ""


class ProposedQuality(Proposal, frozen=True, tag="proposed quality"):
    quality: Quality
    reason: str
    picture_kind: str
    model_hash: str = ""  # of the vessel model, whose answer is part of the evidence


class ProposedVisibleField(Proposal, frozen=True, tag="proposed visible field"):
    packed: bytes
    shape: Shape

    @classmethod
    def of(cls, visible: Mask) -> ProposedVisibleField:
        packed = zlib.compress(np.packbits(visible).tobytes(), 1)
        return cls(packed, (len(visible), visible.shape[1]))

    def mask(self) -> Mask:
        bits = np.frombuffer(zlib.decompress(self.packed), np.uint8)
        count = self.shape[0] * self.shape[1]
        return np.unpackbits(bits, count=count).reshape(self.shape).view(bool)


class Unpin(Struct, frozen=True, tag="unpin"):
    """Lets go of the proposals that were pinned before."""


class Corrected(Struct, frozen=True, tag="corrected"):
    packed: bytes  # a PixelChange of the corrections


class Marked(Struct, frozen=True, tag="marked"):
    packed: bytes  # a PixelChange of the reader's marks


class ImportedKinds(Struct, frozen=True, tag="imported kinds"):
    """Kinds that came with an imported mask and were a model's, so are not the reader's marks."""

    packed: bytes | None  # a PixelChange that fills an empty layer
    model_hash: str = ""


class ChosenThreshold(Struct, frozen=True, tag="threshold"):
    value: Probability | None  # None goes back to following the project's default
    model_hash: str = ""  # the model that it was chosen for, while none is pinned


class PlacedDisc(Struct, frozen=True, tag="disc"):
    disc: Disc | None  # None says that the photograph shows none


class PlacedFovea(Struct, frozen=True, tag="fovea"):
    fovea: Point | None


class ChosenEye(Struct, frozen=True, tag="eye"):
    eye: Literal["L", "R", ""]


class OverruledQuality(Struct, frozen=True, tag="quality"):
    quality: Quality | None  # None goes back to the proposal


class VisibleRegion(Struct, frozen=True, tag="visible"):
    outline: tuple[Point, ...]
    is_visible: bool


class AdjustedWidths(Struct, frozen=True, tag="widths"):
    widths: tuple[tuple[float, float, float], ...]  # x, y and width, in photograph pixels


class Disagreement(Struct, frozen=True, eq=False, dict=True):
    """Something that one grader has and the other has not, or has otherwise."""

    subject: Subject
    box: Box
    packed: bytes  # zlib of the gaps between its pixels' flat indices

    @classmethod
    def of(cls, subject: Subject, box: Box, pixels: Floats) -> Disagreement:
        return cls(subject, box, zlib.compress(np.diff(pixels, prepend=0).astype("<u4").tobytes()))

    @cached_property
    def pixels(self) -> Floats:
        return np.frombuffer(zlib.decompress(self.packed), "<u4").cumsum(dtype=np.int64)


class Graded(Struct, frozen=True, eq=False, tag="graded"):
    """The two graders' work that an adjudicated base was made from. Each pair is A's and B's."""

    graders: tuple[str, str]
    tokens: tuple[int, int]  # of their last edits
    layers: tuple[bytes, bytes]  # each a PixelChange: 8 for vessel, and the bits of its kind
    discs: tuple[Disc | None, Disc | None]
    disagreements: tuple[Disagreement, ...]


Payload = (
    BaseMask
    | ProposedKinds
    | ProposedLandmarks
    | ProposedQuality
    | ProposedVisibleField
    | Unpin
    | Corrected
    | Marked
    | ImportedKinds
    | ChosenThreshold
    | PlacedDisc
    | PlacedFovea
    | ChosenEye
    | OverruledQuality
    | VisibleRegion
    | AdjustedWidths
    | Graded
)


class Edit(Struct, frozen=True, eq=False):
    """One step of undo. A first stroke, say, also carries the base that it pins."""

    kind: str
    payloads: tuple[Payload, ...] = ()
    token: int = field(default_factory=lambda: secrets.randbits(63))
