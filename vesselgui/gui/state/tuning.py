"""A fine-tuning run, from its start to its result."""

from __future__ import annotations

import time
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.errors import VesselError
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.review import Review
from vesselgui.gui.state.session import Session
from vesselgui.learning.tuning.job import Status
from vesselgui.workflows.finetune import DEFAULT_SECONDS, FineTuning, Report

TOPIC = "fine-tuning"


class Conclusion(NamedTuple):
    report: Report
    words: str
    models: object  # those in use afterwards; the words are untrue once they change


class TuningState(QObject):
    changed = Signal()  # a run has begun or ended
    progressed = Signal()
    _reported = Signal(object)

    def __init__(self, session: Session, review: Review) -> None:
        super().__init__(session)
        self._session, self._project, self._review = session, session.project, review
        self.seconds = DEFAULT_SECONDS
        self.start_from: str | None = None  # a model's key; None is the one in use
        self.running: FineTuning | None = None
        self.stage = ""
        self.losses: list[float] = []
        self.conclusion: Conclusion | None = None
        self._report: Report | None = None  # of a run that ended while a job had the project
        self._worker = Worker(self._on_finished)
        self._clock = QTimer(self, interval=250)
        self._clock.timeout.connect(self.progressed)
        self._reported.connect(self._on_status)
        session.moved.connect(self._conclude)
        session.settings_changed.connect(self._withdraw_outdated_notice)

    @property
    def seconds_left(self) -> float:
        return max(0, self.running.deadline - time.time()) if self.running else 0

    def set_seconds(self, seconds: int) -> None:
        self.seconds = seconds

    def set_start(self, key: str | None) -> None:
        self.start_from = key

    def begin(self) -> None:
        if self.running:
            return
        self._session.leaving.emit()
        self._review.complete_approvals()
        self._session.messages.dismiss(TOPIC)
        run = self.running = FineTuning(self._project, self.seconds, self.start_from)
        self.losses, self.stage = [], "Starting"
        self._worker.want({run: partial(run.run, self._reported.emit)})
        self._clock.start()
        self.changed.emit()
        self.progressed.emit()

    def cancel(self) -> None:
        if self.running:
            self.running.cancel()

    def close(self) -> None:
        self.cancel()
        self._clock.stop()
        self._worker.stop()

    def _on_status(self, status: Status) -> None:
        self.stage = status.stage
        if status.loss is not None:
            self.losses.append(status.loss)

    def _on_finished(self, run: FineTuning, report: Report | Exception) -> None:
        if not isinstance(report, Exception):
            self._report = report
            self._conclude()
            return
        self._end()
        if not isinstance(report, VesselError):
            raise report
        self._session.messages.notify(TOPIC, str(report))

    def _conclude(self) -> None:
        """Not during an export or another long job, whose model must stay the same."""
        run, report = self.running, self._report
        if not (run and report) or self._session.is_lent:
            return
        self._end()
        words = " ".join([run.conclude(report), *report.problems])
        self._session.reload_settings()
        self.conclusion = Conclusion(report, words, self._models_in_use())
        self._session.messages.notify(TOPIC, words, "tuning result")

    def _end(self) -> None:
        self.running = self._report = None
        self._clock.stop()
        self.changed.emit()

    def _models_in_use(self) -> object:
        return self._project.settings.model, self._project.settings.kinds_model

    def _withdraw_outdated_notice(self) -> None:
        if self.conclusion and self.conclusion.models != self._models_in_use():
            self._session.messages.dismiss(TOPIC)
