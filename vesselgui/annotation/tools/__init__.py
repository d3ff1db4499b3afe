"""Tools turn pointer events into patches. They do not save, repaint or know the window."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import Patch
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.marks import MarkChange
from vesselgui.imaging.prediction import Prediction


@dataclass(frozen=True)
class Pointer:
    point: Floats  # (x, y) in photograph pixels; whole numbers are pixel centres
    annotation: Annotation
    guide: Prediction | None = None  # the model's answer, unless the project hides it
    inverse: bool = False
    snap: float = 6  # how far a click may miss, in photograph pixels
    vessels: Vessels | None = None  # while the image is being measured
    alone: bool = False  # take one segment, without following it

    @property
    def scale(self) -> float:
        """Photograph pixels per working pixel."""
        return self.guide.scale if self.guide else self.annotation.shape[1] / 1024


class Response(NamedTuple):
    patch: Patch | None = None
    finished: bool = False
    marking: MarkChange | None = None
    disc: Disc | None = None

    def apply(self, annotation: Annotation, kind: str) -> None:
        if self.patch:
            annotation.paint(self.patch)
        if self.finished:
            annotation.finish_stroke(kind)
        if self.marking:
            annotation.mark(self.marking)
        if self.disc is not None:
            annotation.place_disc(self.disc)


class Tool:
    name: ClassVar[str] = ""
    needs_model: ClassVar[bool] = False
    needs_vessels: ClassVar[bool] = False
    measures: ClassVar[bool] = False
    size: float | None = None  # the diameter in photograph pixels, or a tool's own measure
    size_range: ClassVar[tuple[int, int]] = (1, 300)
    size_unit: ClassVar[str] = "px"

    def __init__(self) -> None:
        self.preview: Patch | None = None  # what a click would do
        self.path: list[Floats] = []  # the points of the gesture in progress
        self.lines: list[Floats] = []  # to point out

    @property
    def cursor_diameter(self) -> float | None:
        return self.size

    def hover(self, pointer: Pointer) -> None:
        pass

    def press(self, pointer: Pointer) -> Response:
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        return Response()

    def release(self, pointer: Pointer) -> Response:
        return Response(finished=True)

    def reset(self) -> None:
        self.preview, self.path, self.lines = None, [], []
