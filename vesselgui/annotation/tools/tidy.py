import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tidying import gaps_and_islands
from vesselgui.annotation.tools import Pointer, Response
from vesselgui.annotation.tools.loops import LoopTool
from vesselgui.annotation.tools.remove import clearing
from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.shapes import placed

RING = np.column_stack([f(np.linspace(0, 2 * np.pi, 25)) for f in (np.cos, np.sin)])


class Tidy(LoopTool):
    """Shows the gaps it would close and the islands it would drop, in the view or in a loop.

    A click spares one of them, or takes it back. `confirm` does the rest as one edit.
    """

    name = "tidy"

    def __init__(self) -> None:
        super().__init__()
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._found: list[Patch] = []
        self._found_in: object = None  # the state of the mask that they were found in
        self._offered: list[Patch] = []
        self._spared: set[Box] = set()
        self._loop: tuple[Box, Mask] | None = None

    def begin(self, pointer: Pointer) -> None:
        self.hover(pointer)

    def hover(self, pointer: Pointer) -> None:
        annotation = pointer.annotation
        state = annotation, id(annotation.levels), annotation.history.token, annotation.level
        if state != self._found_in:
            self._found = gaps_and_islands(annotation.levels, annotation.level, pointer.scale)
            self._found_in = state
        self._offered = [patch for patch in self._found if self._holds(patch, pointer.view)]
        self.previews = [patch for patch in self._offered if patch.box not in self._spared]
        self.lines = [_ring(patch.box) for patch in self._offered if patch.box in self._spared]
        gaps = sum(patch.correction == Correction.VESSEL for patch in self.previews)
        self.status = (
            f"Gaps to close: {gaps}. Islands to drop: {len(self.previews) - gaps}. "
            "Click one to spare it. Enter applies."
            if self._offered
            else "There is nothing to tidy here."
        )

    def leave(self) -> None:
        """The preview does not depend on the pointer."""

    def enclosed(self, pointer: Pointer, box: Box, inside: Mask) -> Response:
        self._loop = box, inside
        self.hover(pointer)
        return Response()

    def clicked(self, pointer: Pointer) -> Response:
        self.hover(pointer)
        distances = [_distance(patch, pointer.point) for patch in self._offered]
        if distances and min(distances) <= pointer.snap:
            self._spared ^= {self._offered[int(np.argmin(distances))].box}
            self.hover(pointer)
        return Response()

    def confirm(self, pointer: Pointer) -> Response:
        self.hover(pointer)
        gaps = [patch for patch in self.previews if patch.correction == Correction.VESSEL]
        islands = [clearing(p, pointer) for p in self.previews if p.correction != Correction.VESSEL]
        self.previews, self.status = [], ""
        return Response(islands + gaps, finished=True)

    def _holds(self, patch: Patch, view: Box | None) -> bool:
        x, y = (patch.box.left + patch.box.right) // 2, (patch.box.top + patch.box.bottom) // 2
        if self._loop:
            return bool(placed(*self._loop, Box(x, y, x + 1, y + 1))[0, 0])
        return view is None or (view.left <= x < view.right and view.top <= y < view.bottom)


def _distance(patch: Patch, point: Floats) -> float:
    pixels = np.argwhere(patch.mask)[:, ::-1] + patch.box.origin
    return float(np.hypot(*(pixels - point).T).min())


def _ring(box: Box) -> Floats:
    size = np.array(box.shape[::-1])
    return box.origin + (size - 1) / 2 + RING * np.hypot(*size) * 0.6
