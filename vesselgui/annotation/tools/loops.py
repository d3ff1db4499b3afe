"""The base of the tools that act on what a drawn loop holds."""

import numpy as np

from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.geometry import Box, Mask
from vesselgui.imaging.shapes import placed, polygon


class LoopTool(Tool):
    loop = True

    def enclosed(self, pointer: Pointer, box: Box, inside: Mask) -> Response:
        """A loop was drawn around these pixels of the photograph."""
        raise NotImplementedError

    def clicked(self, pointer: Pointer) -> Response:
        """The pointer went down and up without enclosing anything."""
        return Response()

    def press(self, pointer: Pointer) -> Response:
        self.path = [pointer.point]
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        self.path.append(np.clip(pointer.point, -1, pointer.annotation.shape[::-1]))
        return Response()

    def release(self, pointer: Pointer) -> Response:
        points, self.path = np.array(self.path), []
        if len(points) < 3 or np.ptp(points, axis=0).max() < pointer.snap:
            return self.clicked(pointer)
        box, inside = polygon(points)
        window = box.clipped(pointer.annotation.shape)
        if window.is_empty:
            return Response()
        return self.enclosed(pointer, window, placed(box, inside, window))
