"""Keep the open image's measurements in step with its mask, off the window's thread."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import VesselError
from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.canvas.overlays import Bands
from vesselgui.gui.session import OpenImage, Session
from vesselgui.gui.workers import Worker
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import RGB, Box, Levels, Mask
from vesselgui.measure.measurements import Measurements, measure
from vesselgui.measure.scale import ScaleSources
from vesselgui.measure.shape import segment_tortuosities
from vesselgui.workflows.results import MeasureOptions

SETTLE_MS = 100
TORTUOSITY_EDGES = [1.02, 1.05, 1.1, 1.2]
WIDTH_EDGES = np.array([0.6, 0.9, 1.3, 1.9])  # of the image's mean width


class Survey(NamedTuple):
    measured: Measurements
    field: Mask
    bands: dict[str, Bands]


class Measuring(QObject):
    changed = Signal()

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session)
        self._session, self._canvas = session, canvas
        self.active = False
        self.problem = ""
        self._survey: Survey | None = None
        self._image: OpenImage | None = None
        self._asked: Hashable = None
        self._answered: Hashable = None
        self._worker = Worker(self._on_survey)
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._ask)
        canvas.mask_changed.connect(self._on_change)
        session.changed.connect(self._on_change)

    @property
    def measured(self) -> Measurements | None:
        """Of the open image. It may be a moment behind the mask; see `is_current`."""
        return self._survey.measured if self._survey else None

    @property
    def is_current(self) -> bool:
        return self._answered == self._state()

    @property
    def is_busy(self) -> bool:
        waiting = not (self.measured or self.problem or self._session.problem)
        return waiting or not self.is_current

    def set_active(self, active: bool) -> None:
        self.active = active
        self._forget()
        self._ask()

    def close(self) -> None:
        self._timer.stop()
        self._worker.stop()

    def _forget(self) -> None:
        self._image = self._canvas.image if self.active else None
        self._survey = self._asked = self._answered = None
        self.problem, self._canvas.vessels, self._canvas.bands = "", None, {}
        self.changed.emit()

    def _scales(self, image: OpenImage) -> ScaleSources:
        dicom = image.picture.photograph.micrometres_per_pixel
        return MeasureOptions().scales_for(self._session.project, image.name, dicom)

    def _state(self) -> Hashable:
        """All that the measurements depend on, or None if there is nothing to measure yet."""
        image = self._canvas.image
        if not (self.active and image and image.annotation.start and image.disc is not None):
            return None
        annotation = image.annotation
        start = annotation.start
        source = start.prediction if start and start.kind == "model" else None
        return (
            image.name,
            annotation.history.token,
            self._canvas.level,
            source,
            image.disc,
            self._scales(image),
        )

    def _on_change(self) -> None:
        if self.active and self._canvas.image is not self._image:
            self._forget()
            self._timer.start(0)
        elif self.active and self._state() != self._asked:
            self._timer.start(SETTLE_MS)
            self.changed.emit()
        elif self.active and self._session.problem:
            self.changed.emit()

    def _ask(self) -> None:
        state, image = self._state(), self._canvas.image
        if state is None or state == self._asked or not image:
            return
        self._asked, annotation = state, image.annotation
        job: Callable[[], Survey] = partial(
            _survey,
            image.picture.photograph.pixels,
            annotation.levels >= self._canvas.level,
            annotation.marks.copy(),
            image.disc or Disc(by_reader=annotation.history.disc is not None),
            self._scales(image),
            self._survey,
        )
        self._worker.want({state: job})

    def _on_survey(self, state: Hashable, survey: Survey | Exception) -> None:
        if state != self._asked:
            return
        self._answered = state
        if isinstance(survey, VesselError):
            self.problem = str(survey)
        elif isinstance(survey, Exception):
            raise survey
        else:
            self._survey, self._canvas.vessels = survey, survey.measured.vessels
            self._canvas.set_bands(survey.bands)
        self.changed.emit()


def _survey(
    pixels: RGB, mask: Mask, marks: Levels, disc: Disc, scales: ScaleSources, last: Survey | None
) -> Survey:
    field = last.field if last else find_field_of_view(pixels).mask(Box.whole(mask.shape))
    same = last and np.array_equal(mask, last.measured.vessels.mask)
    vessels = last.measured.vessels if last and same else Vessels(mask)
    measured = measure(vessels, field, disc, marks, scales)
    if last and same and last.measured.scale == measured.scale:
        return Survey(measured, field, last.bands)
    lines, size = vessels.lines, measured.scale.micrometres_per_pixel
    mean = measured.summaries["", ""].get("mean_width", 1)
    edges = (WIDTH_EDGES * np.nan_to_num(mean, nan=1) * (size or 1)).round(-1 if size else 1)
    widths = lines.segment_widths * (size or 1)
    bands = {
        "width": Bands.of(vessels, widths, edges.tolist(), " µm" if size else " px"),
        "tortuosity": Bands.of(vessels, segment_tortuosities(lines), TORTUOSITY_EDGES),
    }
    return Survey(measured, field, bands)
