"""Approve, flag or exclude the open image."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject

from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import Quality
from vesselgui.errors import VesselError
from vesselgui.gui.jobs.prefetcher import describe_failure
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.measuring import Measuring
from vesselgui.gui.state.selection import Selection
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.threshold import Threshold
from vesselgui.project.result import ImageResult


class WaitingApproval(NamedTuple):
    result: ImageResult  # as it was when the reader approved it
    annotation: Annotation  # kept in memory until then
    kinds_seen: bool


class Review(QObject):
    """An approval stores the landmarks and kinds too. The reader goes on while they are found."""

    def __init__(
        self, session: Session, selection: Selection, threshold: Threshold, measuring: Measuring
    ) -> None:
        super().__init__(session)
        self._session, self._project = session, session.project
        self._selection, self._threshold, self._measuring = selection, threshold, measuring
        self._waiting: dict[str, WaitingApproval] = {}
        self.may_approve: Callable[[], bool] = lambda: True  # if not, it tells the reader why
        self._worker = Worker(self._on_prepared)

    def approve_and_go_on(self) -> None:
        session, image = self._session, self._session.image
        if not (image and session.has_mask and session.can_write):
            return
        state = session.state_of(image.name)
        if state == "excluded":
            reason = session.record.reason
            session.messages.set_hint(f"This image is excluded ({reason}). Press X to include it.")
            return
        if state != "approved":
            if image.analysis.is_stale:
                session.messages.set_hint("The photograph has changed on disk. Look at it again.")
                return
            session.leaving.emit()
            if not self.may_approve():
                return
            self._threshold.keep()  # what is approved is what is shown
            self._waiting[image.name] = WaitingApproval(
                self._measuring.result_of(image), image.annotation, self._measuring.kinds_seen
            )
            session.being_approved.add(image.name)
            self._prepare()
            session.edited.emit()
        self._selection.step(+1)

    def reopen(self) -> None:
        self._complete(self._session.name)
        if self._session.record.state == "approved":
            self._project.reopen(self._session.name)
            self._session.messages.set_hint("Reopened. The approved revision is kept.")

    def toggle_flag(self) -> None:
        self._project.flag(self._session.name, not self._session.record.flagged)

    def exclude(self, reason: str) -> None:
        self._complete(self._session.name)
        self._project.exclude(self._session.name, reason)
        self._selection.step(+1)

    def include(self) -> None:
        self._project.include(self._session.name)

    def set_note(self, note: str) -> None:
        self._project.set_note(self._session.name, note)

    def set_reader(self, name: str) -> None:
        if name.strip() and name.strip() != self._project.reader:
            self.complete_approvals()
            self._project.configure(reader=name.strip())

    def overrule_quality(self, quality: Quality | None) -> None:
        """None goes back to the model's verdict."""
        if annotation := self._session.annotation_to_edit():
            annotation.overrule_quality(quality)

    def confirm_disc(self) -> None:
        if (annotation := self._session.annotation_to_edit()) and annotation.disc:
            annotation.place_disc(annotation.disc)

    def set_eye(self, eye: Literal["L", "R"]) -> None:
        if annotation := self._session.annotation_to_edit():
            annotation.set_eye(eye)

    def complete_approvals(self) -> None:
        """Before anything that reads the project as a whole."""
        for name in list(self._waiting):
            self._complete(name)

    def close(self) -> None:
        self._worker.stop()

    def _prepare(self) -> None:
        self._worker.want(
            {(name, id(waiting)): waiting.result.prepare for name, waiting in self._waiting.items()}
        )

    def _on_prepared(self, key: tuple[str, int], answer: object) -> None:
        name, identity = key
        if id(self._waiting.get(name)) == identity:
            self._complete(name, answer if isinstance(answer, Exception) else None)

    def _complete(self, name: str, failure: Exception | None = None) -> None:
        if not (waiting := self._waiting.pop(name, None)):
            return
        try:
            if not failure:
                self._project.approve(name, waiting.result, seen=waiting.kinds_seen)
        except VesselError as error:
            failure = error
        finally:
            self._session.being_approved.discard(name)
            self._session.edited.emit()
        if failure:
            text = f"{name} is not approved. {describe_failure(failure)}"
            self._session.messages.notify(f"approval of {name}", text)
