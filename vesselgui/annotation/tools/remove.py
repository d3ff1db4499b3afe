from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.removal import piece_at, with_surround
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.tools.loops import LoopTool
from vesselgui.imaging.geometry import Box, Mask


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
        return Response([Patch(*cleared, Correction.BACKGROUND)], finished=True)


class Lasso(LoopTool):
    """Clears all that a drawn loop holds."""

    name = "lasso"

    def enclosed(self, pointer: Pointer, box: Box, inside: Mask) -> Response:
        return Response([Patch(box, inside, Correction.BACKGROUND)], finished=True)
