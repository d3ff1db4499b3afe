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
        self.previews = [Patch(*found, Correction.BACKGROUND)] if found else []

    def press(self, pointer: Pointer) -> Response:
        self.hover(pointer)
        pieces, self.previews = self.previews, []
        return Response([clearing(piece, pointer) for piece in pieces], finished=True)


def clearing(piece: Patch, pointer: Pointer) -> Patch:
    """The piece with its halo, so that no threshold brings it back."""
    levels, level = pointer.annotation.levels, pointer.annotation.level
    cleared = with_surround(levels, level, piece.box, piece.mask, pointer.scale)
    return Patch(*cleared, Correction.BACKGROUND)


class Lasso(LoopTool):
    """Clears all that a drawn loop holds."""

    name = "lasso"

    def enclosed(self, pointer: Pointer, box: Box, inside: Mask) -> Response:
        return Response([Patch(box, inside, Correction.BACKGROUND)], finished=True)
