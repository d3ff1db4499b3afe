import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.removal import piece_at, with_surround
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.shapes import polygon


class Remove(Tool):
    """One click takes out a small piece, or a branch up to its junctions."""

    name = "remove"

    def hover(self, pointer: Pointer) -> None:
        annotation = pointer.annotation
        found = piece_at(
            annotation.levels, annotation.level, pointer.point, pointer.snap, pointer.scale
        )
        self.preview = Patch(*found, Correction.BACKGROUND) if found else None

    def press(self, pointer: Pointer) -> Response:
        self.hover(pointer)
        piece, self.preview, annotation = self.preview, None, pointer.annotation
        if not piece:
            return Response()
        cleared = with_surround(
            annotation.levels, annotation.level, piece.box, piece.mask, pointer.scale
        )
        return Response(Patch(*cleared, Correction.BACKGROUND), finished=True)


class Lasso(Tool):
    """Clears all that a drawn loop holds."""

    name = "lasso"

    def press(self, pointer: Pointer) -> Response:
        self.path = [pointer.point]
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        self.path.append(np.clip(pointer.point, -1, pointer.annotation.shape[::-1]))
        return Response()

    def release(self, pointer: Pointer) -> Response:
        loop, self.path = self.path, []
        if len(loop) < 3:
            return Response()
        return Response(Patch(*polygon(np.array(loop)), Correction.BACKGROUND), finished=True)
