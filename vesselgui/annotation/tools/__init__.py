"""Tools turn pointer events into patches. They do not save, repaint or know the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import Patch
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels
from vesselgui.imaging.prediction import Prediction


@dataclass(frozen=True)
class Pointer:
    point: Floats  # (x, y) in photograph pixels; whole numbers are pixel centres
    annotation: Annotation
    guide: Prediction | None = None  # the model's answer, unless the project hides it
    inverse: bool = False
    snap: float = 6  # how far a click may miss, in photograph pixels
    vessels: Vessels | None = None  # while the image is being measured
    kinds: Levels | None = None  # as they are shown then
    alone: bool = False  # take one segment, without following it
    pixels: RGB | None = None  # the photograph
    view: Box | None = None  # the part of it that is on the screen
    field_scale: float | None = None  # the field's diameter over 1024

    @property
    def scale(self) -> float:
        """Photograph pixels per working pixel."""
        if self.guide:
            return self.guide.scale
        return self.field_scale or self.annotation.shape[1] / 1024


class Response(NamedTuple):
    patches: Sequence[Patch] = ()
    finished: bool = False
    edit: Callable[[Annotation], None] | None = None  # of anything but the mask

    def apply(self, annotation: Annotation, kind: str) -> None:
        for patch in self.patches:
            annotation.paint(patch)
        if self.finished:
            annotation.finish_stroke(kind)
        if self.edit:
            self.edit(annotation)


class Tool:
    name: ClassVar[str] = ""
    needs_model: ClassVar[bool] = False
    needs_vessels: ClassVar[bool] = False
    measures: ClassVar[bool] = False
    shows_kinds: ClassVar[bool] = False
    size: float | None = None  # the diameter in photograph pixels, or a tool's own measure
    size_range: ClassVar[tuple[int, int]] = (1, 300)
    size_unit: ClassVar[str] = "px"
    loop: ClassVar[bool] = False  # `path` is shown closed

    def __init__(self) -> None:
        self.previews: list[Patch] = []  # what a click or Enter would do
        self.status = ""  # the same in words
        self.path: list[Floats] = []  # the points of the gesture in progress
        self.lines: list[Floats] = []  # to point out

    @property
    def cursor_diameter(self) -> float | None:
        return self.size

    def begin(self, pointer: Pointer) -> None:
        """The tool was picked up."""

    def hover(self, pointer: Pointer) -> None:
        """The pointer moved with no button held, or the mask changed under it."""

    def leave(self) -> None:
        """The pointer is no longer over the photograph."""
        self.previews, self.lines = [], []

    def press(self, pointer: Pointer) -> Response:
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        return Response()

    def release(self, pointer: Pointer) -> Response:
        return Response(finished=True)

    def wheel(self, pointer: Pointer, notches: int) -> Response | None:
        """Up is positive. None leaves the wheel to the view, which zooms."""
        return None

    def confirm(self, pointer: Pointer) -> Response:
        """Enter was pressed, or the tool's own key once more."""
        return Response()

    def reset(self) -> None:
        self.previews, self.path, self.lines, self.status = [], [], [], ""
