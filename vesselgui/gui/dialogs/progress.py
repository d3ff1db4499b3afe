"""Wait for long work, behind a progress dialog that can cancel it."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.jobs.runner import RunningJob
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import button, column, label, row, tell
from vesselgui.workflows import Outcome, Progress

Value = TypeVar("Value")
QUIET_SECONDS = 0.3  # shorter work shows no dialog
POLL_MS = 5
PROBLEMS_SHOWN = 5


class ProgressDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, job: RunningJob[Any]) -> None:
        super().__init__(parent)
        self._job, self._title = job, title
        self._words, self._bar = label(), QProgressBar(maximum=0)
        self.setWindowTitle(title)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(360)
        cancel = button("Cancel", self.reject)
        cancel.setAutoDefault(False)  # a stray Enter must not end the job
        self.setLayout(column(self._words, self._bar, row(None, cancel), spacing=12, margin=18))
        timer = QTimer(self, interval=50)
        timer.timeout.connect(self._show_counts)
        timer.start()
        self._show_counts()

    def reject(self) -> None:
        self._job.cancelled = True

    def _show_counts(self) -> None:
        done, total = self._job.counts
        words = f"{self._title}: {done:,} of {total:,}" if total else f"{self._title}…"
        self._words.setText("Stopping…" if self._job.cancelled else words)
        self._bar.setMaximum(total)
        self._bar.setValue(done)


def _wait(parent: QWidget, title: str, job: RunningJob[Any], over: Callable[[], bool]) -> None:
    def spin(until: Callable[[], bool], events: QEventLoop.ProcessEventsFlag) -> None:
        loop, timer = QEventLoop(), QTimer(interval=POLL_MS)
        timer.timeout.connect(lambda: loop.quit() if until() else None)
        timer.start()
        loop.exec(events)
        timer.stop()

    quiet_until, flags = time.monotonic() + QUIET_SECONDS, QEventLoop.ProcessEventsFlag
    spin(lambda: over() or time.monotonic() > quiet_until, flags.ExcludeUserInputEvents)
    if not over():
        parent.window().show()  # at launch, it is not on screen yet
        dialog = ProgressDialog(parent, title, job)
        dialog.show()
        spin(over, flags.AllEvents)
        dialog.hide()
        dialog.deleteLater()


def wait_for(
    parent: QWidget, title: str, work: Callable[[], Value], discard: Callable[[Value], object] = id
) -> Value:
    """For work that changes nothing. If it is cancelled, `discard` gets its result later."""
    job = RunningJob(lambda progress: work())
    _wait(parent, title, job, lambda: job.future.done() or job.cancelled)
    if not job.future.done():
        job.future.add_done_callback(lambda done: done.exception() or discard(done.result()))
        raise VesselError(f"{title} was cancelled.")
    return job.future.result()


def run_job(
    window: QWidget, state: ProjectState, title: str, work: Callable[[Progress], Outcome], done: str
) -> None:
    """The job has the project to itself. `done` follows the count: "masks exported"."""
    session, name = state.session, state.session.name
    state.settle()
    session.put_down()

    def work_and_preload(progress: Progress) -> Outcome:
        outcome = work(progress)
        state.project.history(name)  # an imported mask takes long to decode
        return outcome

    job = RunningJob(work_and_preload)
    _wait(window, title, job, job.future.done)
    session.show(name)
    try:
        outcome = job.future.result()
    except (VesselError, OSError) as error:
        tell(window, title, str(error))
        return
    if outcome.done == 1:
        done = re.sub(r"^(\w+) are ", r"\1 is ", re.sub(r"^(\w+)s ", r"\1 ", done))
    text, problems = "\n\n".join([f"{outcome.done:,} {done}.", *outcome.remarks]), outcome.problems
    if problems:
        text += f"\n\n{len(problems)} need attention:\n" + "\n".join(problems[:PROBLEMS_SHOWN])
    tell(window, title, text, problems if len(problems) > PROBLEMS_SHOWN else ())
