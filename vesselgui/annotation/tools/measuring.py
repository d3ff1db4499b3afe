"""Tools that look at a vessel or give it its kind. They leave the mask as it is."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from vesselgui.anatomy.branches import with_branches
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.geometry import Floats, Levels
from vesselgui.imaging.marks import Mark

OPPOSITES = {Mark.ARTERY: Mark.VEIN, Mark.VEIN: Mark.ARTERY}


class VesselTool(Tool):
    measures = needs_vessels = True

    def under(self, pointer: Pointer) -> list[int]:
        """The segment under the pointer, if there is one."""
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


class Choice(NamedTuple):
    key: tuple[object, ...]
    segments: list[int]
    shown: Mark  # the kind of the one under the pointer
    lines: list[Floats]


class KindTool(VesselTool):
    """A click takes a vessel with its branches. Inverted, it takes the reader's marks back."""

    shows_kinds = True
    _choice: Choice | None = None
    _kinds: tuple[object, Levels] | None = None  # each segment's, and what they hold for

    def kind_for(self, shown: Mark) -> Mark | None:
        """What a vessel that is shown as this becomes. None leaves it as it is."""
        raise NotImplementedError

    def hover(self, pointer: Pointer) -> None:
        choice = self._choice_at(pointer)
        self.lines = choice.lines if choice else []
        if not choice:
            self.status = ""

    def press(self, pointer: Pointer) -> Response:
        assert pointer.vessels
        if not (choice := self._choice_at(pointer)):
            return Response()
        kind = Mark.NONE if pointer.inverse else self.kind_for(choice.shown)
        if kind is None:
            self.status = "This vessel has no kind yet. Mark it with Q or W."
            return Response()
        self.lines = []
        change = pointer.vessels.marking(choice.segments, kind, pointer.annotation.marks)
        return Response(edit=lambda annotation: annotation.mark(change))

    def _choice_at(self, pointer: Pointer) -> Choice | None:
        """Kept while the pointer stays on one segment, so that a click takes what is shown."""
        vessels, annotation = pointer.vessels, pointer.annotation
        if not (vessels and (segments := self.under(pointer))):
            return None
        version = vessels, annotation.history.token, pointer.kinds is None
        if not self._kinds or self._kinds[0] != version:
            layer = annotation.marks if pointer.kinds is None else pointer.kinds
            self._kinds = version, vessels.kinds(layer)
        key, kinds = (version, segments[0], pointer.alone), self._kinds[1]
        if not self._choice or self._choice.key != key:
            shown = Mark(int(kinds[segments[0]]))
            if not pointer.alone:
                segments = with_branches(vessels, segments[0], kinds, annotation.disc)
            self._choice = Choice(key, segments, shown, list(map(vessels.lines.course, segments)))
        return self._choice

    def reset(self) -> None:
        super().reset()
        self._choice = self._kinds = None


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
