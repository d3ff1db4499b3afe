import math

import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.tracing import Tracer
from vesselgui.imaging.shapes import ribbon


class Trace(Tool):
    """A click on a missed vessel joins it to the tree. A drag follows it along a rough stroke.

    A click with nothing to join, or one `alone`, holds its point for a second click instead.
    """

    name = "trace"
    size: float = 100  # of the vessel's own width
    size_range = (30, 400)
    size_unit = "%"
    _is_first_click = False

    @property
    def cursor_diameter(self) -> None:
        return None

    def hover(self, pointer: Pointer) -> None:
        annotation, course = pointer.annotation, None
        tracer = Tracer(
            annotation.levels, annotation.level, pointer.scale, pointer.guide, pointer.pixels
        )
        if len(self.path) > 1:
            course = tracer.along(np.array(self.path), pointer.snap)
        elif self.path:
            course = tracer.between(self.path[0], pointer.point)
        elif not pointer.alone:
            course = tracer.to_tree(pointer.point)
        self.previews, self.status = [], ""
        if len(self.path) == 1:
            self.status = "Click the vessel's other end."
        if course:
            drawn = ribbon(course.centres, course.radii * self.size / 100)
            self.previews = [Patch(*drawn, Correction.VESSEL)]

    def press(self, pointer: Pointer) -> Response:
        self._is_first_click = not self.path
        if pointer.inverse:
            self.reset()
        elif not self.path:
            self.hover(pointer)
            self.path = [pointer.point]
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        if not self.path:
            return Response()
        # A hand that slips during a click does not make it a stroke.
        has_moved = len(self.path) > 1 or math.dist(self.path[0], pointer.point) > pointer.snap
        if self._is_first_click and has_moved:
            self.path.append(pointer.point)
            self.hover(pointer)
        return Response()

    def release(self, pointer: Pointer) -> Response:
        if self.path and not self._is_first_click:
            self.hover(pointer)
        patches = self.previews
        if patches:
            self.reset()
        return Response(patches, finished=True)
