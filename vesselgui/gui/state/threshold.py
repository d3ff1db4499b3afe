"""The open image's threshold: trying one out, keeping it, and sharing it."""

from vesselgui.gui.state.session import Session
from vesselgui.gui.state.viewer import Viewer

LOWEST, HIGHEST = 0.01, 0.99


class Threshold:
    def __init__(self, session: Session, viewer: Viewer) -> None:
        self._session, self._viewer = session, viewer

    @property
    def value(self) -> float:
        if self._viewer.image:
            return self._viewer.threshold
        return self._session.project.models.threshold

    @property
    def is_own(self) -> bool:
        """Whether it differs from the default of the model that made the image's mask."""
        annotation = self._session.image.annotation if self._session.image else None
        if not (annotation and annotation.base):
            return False
        return self.value != annotation.threshold_for(annotation.base)

    @property
    def fixed_because(self) -> str:
        session, image = self._session, self._session.image
        if not (image and image.annotation.base):
            return "Waiting for the model" if image and not session.problem else "No mask"
        if image.annotation.base.kind != "model":
            return "A drawn mask has no threshold"
        if session.project.rules.locked:
            return "Locked for this study"
        if session.state_of(image.name) == "approved":
            return "Approved: reopen it to change this"
        return ""

    def try_out(self, threshold: float) -> None:
        if not self.fixed_because:
            self._viewer.try_threshold(threshold)

    def keep(self) -> None:
        """In a read-only project the trial stays a trial."""
        image, trial = self._session.image, self._viewer.trial_threshold
        if image and trial and not (self._session.refusal or self.fixed_because):
            self._viewer.trial_threshold = None
            image.annotation.set_threshold(trial)

    def nudge(self, by: float) -> None:
        if reason := self.fixed_because:
            self._session.messages.set_hint(f"{reason}.")
        else:
            self.try_out(round(min(max(self.value + by, LOWEST), HIGHEST), 2))
            self.keep()

    def reset(self) -> None:
        if annotation := self._session.annotation_to_edit():
            annotation.reset_threshold()

    def use_for_all(self) -> None:
        if annotation := self._session.annotation_to_edit():
            self._session.project.use_threshold_for_all(annotation)
            self._session.reload_settings()
            annotation.reset_threshold()
