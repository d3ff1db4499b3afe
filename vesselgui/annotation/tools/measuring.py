"""Tools that look at a vessel or give it its kind. They leave the mask as it is."""

from collections.abc import Callable
from typing import ClassVar

from vesselgui.anatomy.branches import with_branches
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.geometry import Floats, Levels
from vesselgui.imaging.marks import Mark

OPPOSITES = {Mark.ARTERY: Mark.VEIN, Mark.VEIN: Mark.ARTERY}


class VesselTool(Tool):
    measures = needs_vessels = True

    def under(self, pointer: Pointer) -> list[int]:
        """The segments that a click would take, the one under the pointer first."""
        assert pointer.vessels
        segment = pointer.vessels.lines.segment_near(pointer.point, pointer.snap)
        return [] if segment is None else [segment]

    def hover(self, pointer: Pointer) -> None:
        assert pointer.vessels
        self.lines = list(map(pointer.vessels.lines.course, self.under(pointer)))


class Inspect(VesselTool):
    name = "inspect"

    def __init__(
        self,
        on_hover: Callable[[int | None], None] = lambda segment: None,
        on_click: Callable[[int, Floats, bool], None] = lambda segment, point, inverse: None,
    ) -> None:
        super().__init__()
        self._on_hover, self._on_click = on_hover, on_click

    def hover(self, pointer: Pointer) -> None:
        super().hover(pointer)
        self._on_hover(next(iter(self.under(pointer)), None))

    def press(self, pointer: Pointer) -> Response:
        for segment in self.under(pointer):
            self._on_click(segment, pointer.point, pointer.inverse)
        return Response()


class KindTool(VesselTool):
    """A click takes a vessel with its branches. Inverted, it takes the reader's marks back."""

    shows_kinds = True

    def kind_for(self, shown: Mark) -> Mark | None:
        """What a vessel that is shown as this becomes. None leaves it as it is."""
        raise NotImplementedError

    def under(self, pointer: Pointer) -> list[int]:
        assert pointer.vessels
        clicked = super().under(pointer)
        if pointer.alone or not clicked:
            return clicked
        return with_branches(pointer.vessels, clicked[0], _shown(pointer), pointer.annotation.disc)

    def press(self, pointer: Pointer) -> Response:
        assert pointer.vessels
        vessels, self.lines = pointer.vessels, []
        if not (chosen := self.under(pointer)):
            return Response()
        shown = Mark(int(vessels.kinds(_shown(pointer))[chosen[0]]))
        kind = Mark.NONE if pointer.inverse else self.kind_for(shown)
        if kind is None:
            self.status = "This vessel has no kind yet. Mark it with Q or W."
            return Response()
        change = vessels.marking(chosen, kind, pointer.annotation.marks)
        return Response(edit=lambda annotation: annotation.mark(change))

    def hover(self, pointer: Pointer) -> None:
        super().hover(pointer)
        if not self.lines:
            self.status = ""


class Flip(KindTool):
    name = "flip"

    def kind_for(self, shown: Mark) -> Mark | None:
        return OPPOSITES.get(shown)


class MarkArtery(KindTool):
    name = "artery"
    kind: ClassVar[Mark] = Mark.ARTERY

    def kind_for(self, shown: Mark) -> Mark:
        return self.kind


class MarkVein(MarkArtery):
    name = "vein"
    kind = Mark.VEIN


def _shown(pointer: Pointer) -> Levels:
    return pointer.annotation.marks if pointer.kinds is None else pointer.kinds
