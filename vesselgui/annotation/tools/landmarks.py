"""Tools for the disc, the fovea and the visible field. They leave the mask as it is."""

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.tools import Pointer, Response, Tool

USUAL_DISC = 150  # working pixels across


class PlaceDisc(Tool):
    """Drag the disc to move it and its rim to resize it. A click elsewhere puts it there."""

    name = "disc"
    measures = True
    _held: Disc | None = None

    def press(self, pointer: Pointer) -> Response:
        disc, (x, y) = pointer.annotation.disc, pointer.point.tolist()
        self._held, self._from, self._resizing = None, pointer.point, False
        if pointer.inverse:
            return Response(edit=lambda annotation: annotation.place_disc(None))
        if not _is_in_photograph(pointer):
            return Response()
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
        if disc is None or disc == pointer.annotation.disc:
            return Response()
        return Response(edit=lambda annotation: annotation.place_disc(disc))

    def _dragged(self, pointer: Pointer) -> Disc:
        disc, size = self._held, pointer.annotation.shape[::-1]
        assert disc
        if not self._resizing:
            x, y = np.clip(disc.centre + (pointer.point - self._from), 0, size).tolist()
            return disc._replace(x=x, y=y)
        wanted = disc.distances(pointer.point) / disc.distances(self._from)
        factor = float(np.clip(wanted, 10 / disc.diameter, max(size) / disc.diameter))
        return disc._replace(width=disc.width * factor, height=disc.height * factor)


class PlaceFovea(Tool):
    name = "fovea"
    measures = True

    def press(self, pointer: Pointer) -> Response:
        if not (pointer.inverse or _is_in_photograph(pointer)):
            return Response()
        x, y = pointer.point.tolist()
        fovea = None if pointer.inverse else (x, y)
        return Response(edit=lambda annotation: annotation.place_fovea(fovea))


class VisibleField(Tool):
    """A loop leaves what it holds out of the measurements. Inverted, it brings that back."""

    name = "visible field"
    measures = loop = True

    def press(self, pointer: Pointer) -> Response:
        self.path = [pointer.point]
        return Response()

    def drag(self, pointer: Pointer) -> Response:
        self.path.append(pointer.point)
        return Response()

    def release(self, pointer: Pointer) -> Response:
        outline, self.path = np.array(self.path), []
        if len(outline) < 3 or np.ptp(outline, axis=0).max() < pointer.snap:
            return Response()
        return Response(edit=lambda annotation: annotation.set_visible(outline, pointer.inverse))


def _is_in_photograph(pointer: Pointer) -> bool:
    return bool(((pointer.point >= 0) & (pointer.point < pointer.annotation.shape[::-1])).all())
