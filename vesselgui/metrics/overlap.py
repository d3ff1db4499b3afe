"""Scores of one binary mask against another. A score without a denominator is NaN."""

from __future__ import annotations

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.imaging.geometry import Mask
from vesselgui.imaging.skeleton import thin


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def mean_of_defined(scores: Iterable[float]) -> float:
    return fmean([score for score in scores if not math.isnan(score)] or [math.nan])


class Confusion(NamedTuple):
    hits: int
    false_alarms: int
    misses: int
    rejections: int

    @classmethod
    def of(cls, mask: Mask, truth: Mask) -> Confusion:
        hits, marked, true = (int(np.count_nonzero(m)) for m in (mask & truth, mask, truth))
        return cls(hits, marked - hits, true - hits, mask.size - marked - true + hits)

    @property
    def dice(self) -> float:
        """Two empty masks agree perfectly."""
        errors = self.false_alarms + self.misses
        return 2 * self.hits / (2 * self.hits + errors) if errors else 1.0

    @property
    def sensitivity(self) -> float:
        return ratio(self.hits, self.hits + self.misses)

    @property
    def specificity(self) -> float:
        return ratio(self.rejections, self.rejections + self.false_alarms)

    @property
    def precision(self) -> float:
        return ratio(self.hits, self.hits + self.false_alarms)

    @property
    def accuracy(self) -> float:
        return ratio(self.hits + self.rejections, sum(self))

    @property
    def kappa(self) -> float:
        """Cohen's kappa."""
        a, b, c, d = self
        return ratio(2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d))


def dice(mask: Mask, truth: Mask) -> float:
    return Confusion.of(mask, truth).dice


def centreline_dice(mask: Mask, truth: Mask) -> float:
    """clDice (Shit et al., CVPR 2021): how much of each mask's skeleton lies in the other mask."""
    if not (mask.any() and truth.any()):
        return dice(mask, truth)
    precision = float(truth[thin(mask)].mean())
    sensitivity = float(mask[thin(truth)].mean())
    return 2 * precision * sensitivity / (precision + sensitivity) if precision else 0.0


def centreline_f1(mask: Mask, truth: Mask) -> float:
    """How much of each mask's centreline lies within a 600th of the diagonal of the other's."""
    reach = max(1.5, math.hypot(*mask.shape) / 600)
    steps = np.arange(-int(reach), int(reach) + 1)
    disc = (np.hypot(steps, steps[:, None]) <= reach).view(np.uint8)
    lines = thin(mask), thin(truth)
    if not (lines[0].any() and lines[1].any()):
        return dice(mask, truth)
    precision, recall = (
        float(cv2.dilate(other.astype(np.uint8), disc)[own].mean())
        for own, other in (lines, lines[::-1])
    )
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def count_pieces(mask: Mask) -> int:
    return cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8))[0] - 1
