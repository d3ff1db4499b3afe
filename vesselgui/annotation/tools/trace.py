from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.tracing import trace
from vesselgui.imaging.prediction import LOGIT_OF_LEVEL
from vesselgui.imaging.shapes import ribbon


class Trace(Tool):
    """Each click after the first adds the vessel between it and the click before."""

    name = "trace"
    needs_model = True
    size: float = 100  # of the vessel's own width
    size_range = (30, 400)
    size_unit = "%"

    @property
    def cursor_diameter(self) -> None:
        return None

    def hover(self, pointer: Pointer) -> None:
        if self.path and pointer.guide:
            edge = float(LOGIT_OF_LEVEL[pointer.annotation.level])
            centres, radii = trace(pointer.guide, self.path[-1], pointer.point, edge)
            self.preview = Patch(*ribbon(centres, radii * self.size / 100), Correction.VESSEL)

    def press(self, pointer: Pointer) -> Response:
        if pointer.inverse:
            self.reset()
            return Response()
        self.hover(pointer)
        patches, self.previews, self.path = self.previews, [], [pointer.point]
        return Response(patches, finished=True)
