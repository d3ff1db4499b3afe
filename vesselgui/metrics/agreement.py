"""How well two series of measurements of the same things agree."""

import math
from typing import NamedTuple

import numpy as np

from vesselgui.imaging.geometry import Floats
from vesselgui.metrics.overlap import ratio

FEWEST_PAIRS = 3


class Agreement(NamedTuple):
    pairs: int
    mean_a: float
    mean_b: float
    bias: float  # B − A
    lower_limit: float = math.nan  # Bland and Altman's 95% limits of agreement
    upper_limit: float = math.nan
    icc: float = math.nan  # absolute agreement of single measurements: Shrout and Fleiss's (2,1)

    @classmethod
    def of(cls, values: Floats) -> "Agreement":
        """`values` is pairs × 2, with one pair or more."""
        count, (mean_a, mean_b) = len(values), values.mean(0).tolist()
        bias = mean_b - mean_a
        if count < FEWEST_PAIRS:
            return cls(count, mean_a, mean_b, bias)
        spread = float(np.diff(values).std(ddof=1))
        subjects, raters = 2 * float(values.mean(1).var(ddof=1)), count * bias**2 / 2
        error = spread**2 / 2
        icc = ratio(subjects - error, subjects + error + 2 * (raters - error) / count)
        return cls(count, mean_a, mean_b, bias, bias - 1.96 * spread, bias + 1.96 * spread, icc)


def repeatability(values: Floats) -> tuple[float, float]:
    """Shrout and Fleiss's ICC(1,1), and the standard deviation within a subject.

    `values` is subjects × repeats, with NaN where a repeat is missing.
    """
    values = values[np.isfinite(values).any(1)]
    counts = np.isfinite(values).sum(1)
    subjects, total = len(counts), int(counts.sum())
    if subjects < 2 or total == subjects:
        return math.nan, math.nan
    means = np.nanmean(values, 1)
    between = float(counts @ (means - np.nanmean(values)) ** 2) / (subjects - 1)
    within = float(np.nansum((values - means[:, None]) ** 2)) / (total - subjects)
    repeats = (total - float(counts @ counts) / total) / (subjects - 1)
    return ratio(between - within, between + (repeats - 1) * within), math.sqrt(within)
