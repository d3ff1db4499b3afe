"""Keep the open image's measurements in step with its mask, off the window's thread."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.anatomy.vessels import CROSSING, Vessels
from vesselgui.annotation.edits import Corrected
from vesselgui.errors import VesselError
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.overlays import Bands, Findings
from vesselgui.gui.state.session import OpenImage, Session
from vesselgui.gui.state.viewer import Viewer
from vesselgui.imaging.geometry import Levels
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.shape import segment_tortuosities
from vesselgui.measure.trunks import Trunk
from vesselgui.project.result import ImageResult
from vesselgui.workflows.measured_image import measurements_of

SETTLE_MS = 100  # after a change of the mask, as another often follows
FRAME_MS = 16  # after any other change, which is painted first
TORTUOSITY_EDGES = [1.02, 1.05, 1.1, 1.2]
WIDTH_EDGES = np.array([0.6, 0.9, 1.3, 1.9])  # of the image's mean width
SHADE = 170  # of 255, over what is not measured


class Survey(NamedTuple):
    result: ImageResult
    measured: Measurements | None  # None for an ungradable picture
    findings: Findings
    doubtful: list[Trunk]
    visible_share: float
    disc_doubt: str


class Measuring(QObject):
    """It works only while the Measure tab is open."""

    changed = Signal()

    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._viewer = session, viewer
        self.problem = ""
        self.kinds_seen = False  # the open image's kinds have been on the screen
        self._survey: Survey | None = None
        self._image: OpenImage | None = None
        self._seen_image: OpenImage | None = None
        self._asked: Hashable = None
        self._answered: Hashable = None
        self._worker = Worker(self._on_survey)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._ask)
        viewer.mask_changed.connect(self._on_change)
        session.edited.connect(self._on_change)
        session.changed.connect(self._on_change)

    @property
    def is_active(self) -> bool:
        return self._viewer.tab == "measure"

    @property
    def result(self) -> ImageResult | None:
        """Of the open image, with every part ready. It may be a moment behind: see `is_current`."""
        return self._survey.result if self._survey else None

    @property
    def measured(self) -> Measurements | None:
        return self._survey.measured if self._survey else None

    @property
    def vessels(self) -> Vessels | None:
        return self._survey.result.vessels if self._survey else None

    @property
    def doubtful(self) -> list[Trunk]:
        """The vessels that count for the equivalents, and whose kind is in doubt."""
        return self._survey.doubtful if self._survey else []

    @property
    def visible_share(self) -> float | None:
        return self._survey.visible_share if self._survey else None

    @property
    def disc_doubt(self) -> str:
        return self._survey.disc_doubt if self._survey else ""

    @property
    def is_current(self) -> bool:
        return self._answered == self._inputs()

    @property
    def is_busy(self) -> bool:
        has_answer = self._survey or self.problem or self._session.problem
        return self.is_active and not (has_answer and self.is_current)

    def result_of(self, image: OpenImage) -> ImageResult:
        """A snapshot of the image as it is shown."""
        return self._session.project.result(
            image.name, image.analysis, threshold=self._viewer.trial_threshold, previous=self.result
        )

    def close(self) -> None:
        self._timer.stop()
        self._worker.stop()

    def _inputs(self) -> Hashable:
        """All that the measurements depend on, or None if there is nothing to measure."""
        image, project = self._image, self._session.project
        if not (image and image is self._viewer.image and image.annotation.base):
            return None
        record, settings = project.record(image.name), project.settings
        return (
            image.analysis,
            image.annotation.base,
            image.annotation.history.token,
            self._viewer.level,
            (record.state, record.eye, record.micrometres_per_pixel),
            (settings.micrometres_per_pixel, settings.assume_disc),
        )

    def _on_change(self) -> None:
        viewer = self._viewer
        if viewer.image is not self._seen_image:
            self._seen_image, self.kinds_seen = viewer.image, False
        self.kinds_seen |= viewer.mode == "kinds" and viewer.findings.kinds is not None
        image = viewer.image if self.is_active else None
        if image is not self._image:
            self._image, self.problem = image, ""
            self._survey = self._asked = self._answered = None
            viewer.findings = Findings()
            self._timer.start(0)
            self.changed.emit()
        elif image and self._inputs() != self._asked:
            was_waiting = self._timer.isActive()
            self._timer.start(SETTLE_MS if self._mask_has_changed(image) else FRAME_MS)
            if not was_waiting:
                self.changed.emit()
        elif self.is_active and self._session.problem:
            self.changed.emit()

    def _mask_has_changed(self, image: OpenImage) -> bool:
        if not (last := self.result):
            return False
        corrected = image.annotation.history.latest(Corrected)
        return corrected is not last.history.latest(Corrected) or (
            last.threshold != self._viewer.threshold
        )

    def _ask(self) -> None:
        inputs = self._inputs()
        if self._image and inputs is not None and inputs != self._asked:
            self._asked = inputs
            self._worker.want({inputs: partial(_survey, self.result_of(self._image), self._survey)})

    def _on_survey(self, inputs: Hashable, survey: Survey | Exception) -> None:
        if inputs != self._asked:
            return
        self._answered, self.problem = inputs, ""
        if isinstance(survey, VesselError):
            self._survey, self.problem = None, str(survey)
        elif isinstance(survey, Exception):
            raise survey
        else:
            self._survey = survey
            if self.is_current:  # or a later mark would flicker off
                self._viewer.set_findings(survey.findings)
        self.changed.emit()


def _survey(result: ImageResult, last: Survey | None) -> Survey:
    measured = measurements_of(result) if result.is_gradable else None
    _ = result.vessels.territory, result.eye  # so that the window's thread need not work them out
    before = last.measured if last else None
    if last and measured and before and _same_vessels(measured, before):
        bands = last.findings.bands
    else:
        bands = _bands(measured) if measured else {}
    if last and result.visible is last.result.visible:
        hidden = last.findings.hidden
    else:
        hidden = _hidden(result)
    doubtful = measured.to_check(result.kind_doubts) if measured else []
    findings = Findings(
        kinds=result.kinds & CROSSING,
        under_marks=result.kinds_under_marks,
        bands=bands,
        hidden=hidden,
    )
    return Survey(result, measured, findings, doubtful, result.visible_share, result.disc_doubt)


def _same_vessels(one: Measurements, other: Measurements) -> bool:
    return one.vessels is other.vessels and one.scale == other.scale


def _bands(measured: Measurements) -> dict[str, Bands]:
    vessels, size = measured.vessels, measured.scale.micrometres_per_pixel
    mean = np.nan_to_num(measured.summaries["", ""].get("mean_width", 1), nan=1)
    edges = (WIDTH_EDGES * mean * (size or 1)).round(-1 if size else 1)
    widths = vessels.lines.segment_widths * (size or 1)
    return {
        "width": Bands.of(vessels, widths, edges.tolist(), " µm" if size else " px"),
        "tortuosity": Bands.of(vessels, segment_tortuosities(vessels.lines), TORTUOSITY_EDGES),
    }


def _hidden(result: ImageResult) -> Levels | None:
    hidden = result.field > result.visible
    return hidden.view(np.uint8) * np.uint8(SHADE) if hidden.any() else None
