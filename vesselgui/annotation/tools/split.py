import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.splitting import parting
from vesselgui.annotation.tools import Pointer, Response, Tool


class Split(Tool):
    """A rough stroke along two fused vessels parts them at the bright line between them."""

    name = "split"

    def press(self, pointer: Pointer) -> Response:
        self.path = [pointer.point]
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        assert pointer.pixels is not None
        self.path.append(pointer.point)
        levels, level = pointer.annotation.levels, pointer.annotation.level
        cut = parting(levels, level, pointer.pixels, np.array(self.path), pointer.scale)
        self.previews = [Patch(*cut, Correction.BACKGROUND)] if cut else []
        return Response()

    def release(self, pointer: Pointer) -> Response:
        patches = self.previews
        self.reset()
        return Response(patches, finished=True)
