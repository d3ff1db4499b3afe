import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.annotation.widening import Branch
from vesselgui.imaging.geometry import Mask
from vesselgui.imaging.shapes import distance_to

NOTCH = 0.08  # of the width
SMALLEST_NOTCH = 0.5  # photograph pixels


class Width(Tool):
    """The wheel makes the branch under the pointer wider or thinner, up to its junctions.

    `confirm` gives it the photograph's own edges, which are shown while the pointer is on it.
    """

    name = "width"
    # Measuring a branch anew after each turn would round its width to whole pixels every time.
    _held: tuple[Branch, Mask] | None = None  # with the mask that it leaves in its box
    _snapped: Branch | None = None
    _point = np.zeros(2)

    def reset(self) -> None:
        super().reset()
        self._held = None

    def hover(self, pointer: Pointer) -> None:
        self.lines, self.status = [], ""
        if branch := self._under(pointer):
            self._describe(branch)

    def wheel(self, pointer: Pointer, notches: int) -> Response | None:
        if not (branch := self._under(pointer)):
            return None
        change = notches * max(NOTCH * branch.width, SMALLEST_NOTCH)
        return self._redraw(branch.widened(change, pointer.scale), pointer)

    def confirm(self, pointer: Pointer) -> Response:
        if self._under(pointer) and self._snapped:
            return self._redraw(self._snapped, pointer)
        return Response()

    def _under(self, pointer: Pointer) -> Branch | None:
        levels, level = pointer.annotation.levels, pointer.annotation.level
        if self._held:
            branch, mask = self._held
            gaps = np.hypot(*(branch.line - pointer.point).T) - branch.widths / 2
            # The pointer stays on a vessel that shrinks away from it, but not past its ends.
            beside = gaps.min() <= pointer.snap and 0 < gaps.argmin() < len(gaps) - 1
            still = np.array_equal(pointer.point, self._point)
            if (beside or still) and np.array_equal(levels[branch.box.slices] >= level, mask):
                self._point = pointer.point
                return branch
        found = Branch.at(levels, level, pointer.point, pointer.snap, pointer.scale)
        self._held, self._snapped, self._point = None, None, pointer.point
        if found:
            self._held = found, levels[found.box.slices] >= level
            if pointer.pixels is not None:
                self._snapped = found.snapped(pointer.pixels, pointer.scale)
        return found

    def _redraw(self, branch: Branch, pointer: Pointer) -> Response:
        assert self._held
        drawn, before = branch.drawn(), self._held[1]
        after = drawn | branch.others
        self._held = branch, after
        self._describe(branch)
        # A rim of background keeps the width at any threshold.
        rim = distance_to(drawn) < np.minimum(2 * pointer.scale + 1, distance_to(branch.others))
        return Response(
            [
                Patch(branch.box, (before | rim) & ~after, Correction.BACKGROUND),
                Patch(branch.box, drawn, Correction.VESSEL),
            ],
            finished=True,
        )

    def _describe(self, branch: Branch) -> None:
        self.lines = self._snapped.edges() if self._snapped else [branch.line]
        self.status = f"{branch.width:.1f} px wide. " + (
            f"Enter snaps it to the photograph's edges, {self._snapped.width:.1f} px apart."
            if self._snapped
            else "The photograph shows no clear edges here."
        )
