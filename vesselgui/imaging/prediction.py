"""A network's answer for one photograph, and the one definition of the mask.

Logits are held in 8 bits, as *levels*. Level 1 is outside the field of view and 2–254 are logits.
That leaves 0 and 255 for corrections, which so lie beyond every threshold.
"""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakValueDictionary

import cv2
import numpy as np

from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask, Shape
from vesselgui.imaging.working_scale import WorkingImage

REMOVED, OUTSIDE, ADDED = 0, 1, 255
LEVELS_PER_LOGIT = 12
LOGIT_OF_LEVEL = ((np.arange(256) - 127.5) / LEVELS_PER_LOGIT).astype(np.float32)
PROBABILITY_OF_LEVEL = 1 / (1 + np.exp(-LOGIT_OF_LEVEL))
PROBABILITY_OF_LEVEL[[REMOVED, OUTSIDE, ADDED]] = 0, 0, 1
GREY_OF_LEVEL = np.round(PROBABILITY_OF_LEVEL * 255).astype(np.uint8)
_HELD_LEVELS: WeakValueDictionary[Prediction, Levels] = WeakValueDictionary()


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise VesselError(f"A threshold lies between 0 and 1; {threshold} does not.")


def threshold_level(threshold: float) -> int:
    """The k for which `levels >= k` is the same mask as `probability >= threshold`."""
    level = np.searchsorted(PROBABILITY_OF_LEVEL, np.float32(threshold))
    return min(max(int(level), OUTSIDE + 1), ADDED)


@dataclass(frozen=True, eq=False)
class Prediction:
    working_levels: Levels
    box: Box  # the part of the photograph that `working_levels` covers
    shape: Shape  # the photograph's

    @classmethod
    def from_logits(cls, logits: Floats, working: WorkingImage) -> Prediction:
        levels = np.clip(logits * LEVELS_PER_LOGIT + 128, OUTSIDE + 1, ADDED - 1).astype(np.uint8)
        levels[~working.inside] = OUTSIDE
        return cls(levels, working.box, working.photograph_shape)

    @property
    def scale(self) -> float:
        """Photograph pixels per working pixel."""
        return self.box.shape[1] / self.working_levels.shape[1]

    def to_working(self, points: Floats) -> Floats:
        return (points - self.box.origin + 0.5) / self._scales - 0.5

    def to_photograph(self, points: Floats) -> Floats:
        return (points + 0.5) * self._scales - 0.5 + self.box.origin

    @property
    def _scales(self) -> Floats:
        return np.divide(self.box.shape, self.working_levels.shape)[::-1]

    def levels(self) -> Levels:
        """Levels at the photograph's size. Every mask in the program comes from these."""
        levels = np.full(self.shape, OUTSIDE, np.uint8)
        levels[self.box.slices] = cv2.resize(
            self.working_levels, self.box.shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT
        )
        return levels

    def shared_levels(self) -> Levels:
        """Read-only. While anyone holds them, they are not worked out again."""
        if (levels := _HELD_LEVELS.get(self)) is None:
            levels = _HELD_LEVELS[self] = self.levels()
            levels.flags.writeable = False
        return levels

    def mask(self, threshold: float) -> Mask:
        return self.levels() >= threshold_level(threshold)

    def probability(self) -> Floats:
        return cv2.LUT(self.levels(), PROBABILITY_OF_LEVEL)
