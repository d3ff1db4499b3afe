"""Scores at every threshold at once, from the histograms of a prediction's levels."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from vesselgui.imaging.geometry import Floats, Levels, Mask
from vesselgui.metrics.overlap import Confusion, ratio


@dataclass(frozen=True)
class Curve:
    """Entry k of each array counts the pixels with `levels >= k`; entry 256 is zero."""

    hits: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, levels: Levels, truth: Mask, scored: Mask | None = None) -> Curve:
        def at_or_above(chosen: Mask) -> Floats:
            counts = np.bincount(
                levels[chosen if scored is None else chosen & scored], minlength=257
            )
            return counts[::-1].cumsum()[::-1]

        return cls(at_or_above(truth), at_or_above(~truth))

    def at(self, level: int) -> Confusion:
        hits, false_alarms = int(self.hits[level]), int(self.false_alarms[level])
        misses, rejections = self.hits[0] - hits, self.false_alarms[0] - false_alarms
        return Confusion(hits, false_alarms, int(misses), int(rejections))

    def dice_by_level(self) -> Floats:
        return np.array([self.at(level).dice for level in range(256)])

    @property
    def roc_auc(self) -> float:
        area = -np.trapezoid(self.hits.astype(float), self.false_alarms)
        return ratio(float(area), float(self.hits[0]) * float(self.false_alarms[0]))

    @property
    def pr_auc(self) -> float:
        """Average precision: no interpolation between thresholds."""
        if not self.hits[0]:
            return math.nan
        precision = self.hits[:-1] / np.maximum(self.hits + self.false_alarms, 1)[:-1]
        return float((precision * -np.diff(self.hits)).sum() / self.hits[0])
