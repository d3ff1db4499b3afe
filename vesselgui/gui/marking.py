"""Step through the widest unmarked vessels of zone B, and point out those that count."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QObject, Signal

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.canvas.figures import Line
from vesselgui.gui.measuring import Measuring
from vesselgui.gui.session import Session
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.marks import Mark
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.trunks import Trunk

DIAMETERS_SHOWN = 4


class Marking(QObject):
    said = Signal(str)

    def __init__(self, session: Session, canvas: Canvas, measuring: Measuring) -> None:
        super().__init__(session)
        self._session, self._canvas, self._measuring = session, canvas, measuring
        self.offered: tuple[Measurements, Trunk] | None = None
        self.inspected: Floats | None = None  # the course of the vessel whose width is plotted
        self._passed: list[Floats] = []  # a point of each vessel that has been offered
        self._is_waiting = False
        measuring.changed.connect(self._on_measured)
        session.moved.connect(self.stop)
        canvas.escaped.connect(self.stop)

    def stop(self) -> None:
        self.offered, self._passed, self._is_waiting = None, [], False
        self._canvas.spotlight = None
        self.draw()

    def step(self) -> None:
        measured, image = self._measuring.measured, self._session.image
        if not (measured and image):
            self._is_waiting = True
            return
        if not measured.disc:
            self.said.emit("Zone B needs the optic disc. Press C and click on its middle.")
            return
        kinds = measured.vessels.kinds(image.annotation.marks)
        unmarked = measured.to_check(kinds=kinds)
        for trunk in unmarked:
            course = trunk.course
            if not any(np.abs(course - point).sum(1).min() < 2 for point in self._passed):
                self._offer(measured, trunk)
                return
        self.stop()
        self.said.emit(
            "The six widest arteries and veins are marked."
            if not unmarked
            else "That was the last vessel of zone B. N starts again with those that you skipped."
        )

    def mark(self, kind: Mark) -> None:
        """Mark the vessel on offer, if there is one, and go on to the next."""
        if self.offered and (image := self._session.image):
            (measured, trunk), annotation = self.offered, image.annotation
            chosen = measured.vessels.follow(trunk.segment, annotation.marks, measured.disc)
            annotation.mark(measured.vessels.marking(chosen, kind, annotation.marks))
            self.step()

    def draw(self) -> None:
        lines = []
        if measured := self._measuring.measured:
            lines += _zones(measured.disc, measured.marks.shape[1]) if measured.disc else []
            for trunk in measured.trunks:
                if trunk.rejected or trunk in measured.used:
                    tint = "#101010" if trunk.rejected else "warning"
                    lines.append(Line(trunk.course, tint, 1.5))
            lines += [] if self.inspected is None else [Line(self.inspected, width=2)]
            if self.offered:
                lines += _brackets(*self.offered)
        self._canvas.bare = self._canvas.spotlight if self.offered else None
        self._canvas.set_lines(lines)

    def _offer(self, measured: Measurements, trunk: Trunk) -> None:
        canvas, disc = self._canvas, measured.disc
        assert disc
        middle = trunk.middle
        if not self.offered:
            canvas.look_at(
                disc.centre, float(canvas.screen_size.min()) / (DIAMETERS_SHOWN * disc.diameter)
            )
        elif not (np.abs(canvas.view.to_screen(middle) / canvas.screen_size - 0.5) < 0.45).all():
            canvas.look_at(middle, canvas.view.zoom)
        self.offered, canvas.spotlight = (measured, trunk), (middle, 0.3 * disc.diameter)
        self._passed.append(middle)
        self.draw()
        self.said.emit(
            "The vessel between the two lines: press Q for artery, W for vein, or N to skip it."
        )

    def _on_measured(self) -> None:
        if self._is_waiting and self._measuring.measured:
            self._is_waiting = False
            self.step()
        if self._measuring.is_current or not self._measuring.measured:
            self.draw()


def _brackets(measured: Measurements, trunk: Trunk) -> list[Line]:
    """A line along each side, which leaves the vessel's own colour to be seen."""
    lines = []
    for part in [trunk.course]:
        along = part[-1] - part[0]
        aside = (
            along[::-1] * (1, -1) / max(np.hypot(*along), 1) * (trunk.width + trunk.radii[0] / 40)
        )
        lines += [Line(part + side * aside, "accent", 2) for side in (1, -1)]
    return lines


def _zones(disc: Disc, columns: int) -> list[Line]:
    towards_middle = 0 if disc.x < columns / 2 else 180
    across = 2 * disc.diameter
    labels = {1.0: ""} | {outer: zone[-1].upper() for zone, (_, outer) in ZONES.items()}
    rings = {
        label: Disc(disc.x, disc.y, radius * across, radius * across, towards_middle)
        for radius, label in labels.items()
    }
    dashed = [Line(ring.outline(), dashed=True, label=label) for label, ring in rings.items()]
    return [Line(disc.outline(), width=1.5), *dashed]
