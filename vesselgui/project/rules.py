"""What a study's lock and blinding allow."""

from collections.abc import Iterable
from typing import NamedTuple

from vesselgui.errors import UsageError

LOCKED = "This project's models, threshold and field size are locked. Unlock them to change them."
LOCKED_SETTINGS = {"model", "kinds_model", "threshold", "thresholds", "field_diameter"}


class StudyRules(NamedTuple):
    locked: bool  # every image is segmented in the same way
    blind: bool  # the reader sees no model's vessels or kinds

    def require_unlocked(self) -> None:
        if self.locked:
            raise UsageError(LOCKED)

    def check_change(self, settings: Iterable[str]) -> None:
        """Refuse to change or override these settings if the lock covers any of them."""
        if LOCKED_SETTINGS.intersection(settings):
            self.require_unlocked()
