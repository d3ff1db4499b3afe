"""Tools for the vessels and the disc. They leave the mask as it is."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.marks import Mark

USUAL_DISC = 150  # working pixels across


class VesselTool(Tool):
    measures = needs_vessels = True

    def under(self, pointer: Pointer) -> list[int]:
        assert pointer.vessels
        segment = pointer.vessels.lines.segment_near(pointer.point, pointer.snap)
        return [] if segment is None else [segment]

    def hover(self, pointer: Pointer) -> None:
        assert pointer.vessels
        self.lines = list(map(pointer.vessels.lines.course, self.under(pointer)))


class Inspect(VesselTool):
    name = "inspect"

    def __init__(self) -> None:
        super().__init__()
        self.on_hover: Callable[[int | None], None] = lambda segment: None
        self.on_click: Callable[[int, bool], None] = lambda segment, inverse: None

    def hover(self, pointer: Pointer) -> None:
        super().hover(pointer)
        self.on_hover(next(iter(self.under(pointer)), None))

    def press(self, pointer: Pointer) -> Response:
        for segment in self.under(pointer):
            self.on_click(segment, pointer.inverse)
        return Response()


class MarkArtery(VesselTool):
    name = "artery"
    kind: ClassVar[Mark] = Mark.ARTERY

    def under(self, pointer: Pointer) -> list[int]:
        assert pointer.vessels
        clicked, annotation = super().under(pointer), pointer.annotation
        if pointer.alone or not clicked:
            return clicked
        return pointer.vessels.follow(clicked[0], annotation.marks, annotation.disc)

    def press(self, pointer: Pointer) -> Response:
        assert pointer.vessels
        kind, self.lines = Mark.NONE if pointer.inverse else self.kind, []
        if not (chosen := self.under(pointer)):
            return Response()
        return Response(marking=pointer.vessels.marking(chosen, kind, pointer.annotation.marks))


class MarkVein(MarkArtery):
    name = "vein"
    kind = Mark.VEIN


class PlaceDisc(Tool):
    """Drag the disc to move it and its rim to resize it. A click elsewhere puts it there."""

    name = "disc"
    measures = True
    _held: Disc | None = None

    def press(self, pointer: Pointer) -> Response:
        disc, (x, y) = pointer.annotation.disc, pointer.point.tolist()
        self._held, self._from, self._resizing = None, pointer.point, False
        if pointer.inverse:
            return Response(disc=Disc())
        if not disc:
            disc = Disc(x, y, USUAL_DISC * pointer.scale, USUAL_DISC * pointer.scale)
        elif np.hypot(*(disc.outline() - pointer.point).T).min() < max(
            pointer.snap, disc.diameter / 10
        ):
            self._resizing = bool(disc.distances(pointer.point) > 0.25)
        elif disc.distances(pointer.point) > 0.5:
            disc = disc._replace(x=x, y=y)
        self._held = disc
        return self.drag(pointer)

    def drag(self, pointer: Pointer) -> Response:
        self.lines = [] if self._held is None else [self._dragged(pointer).outline()]
        return Response()

    def release(self, pointer: Pointer) -> Response:
        disc = None if self._held is None else self._dragged(pointer)
        self._held, self.lines = None, []
        return Response(disc=disc)

    def _dragged(self, pointer: Pointer) -> Disc:
        disc, size = self._held, pointer.annotation.shape[::-1]
        assert disc
        if not self._resizing:
            x, y = np.clip(disc.centre + (pointer.point - self._from), 0, size).tolist()
            return disc._replace(x=x, y=y)
        wanted = disc.distances(pointer.point) / disc.distances(self._from)
        factor = float(np.clip(wanted, 10 / disc.diameter, max(size) / disc.diameter))
        return disc._replace(width=disc.width * factor, height=disc.height * factor)
