"""Which eyes most need a look: by their quality, the models' doubt, and distance from the rest.

Every sign is put on one scale, that of standard deviations from the cohort's middle. The weights
were settled on training photographs: see docs/validation.md.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from vesselgui.imaging.geometry import Floats

FEWEST = 10  # eyes, to know a cohort's middle and spread
FEWEST_OF_CAMERA = 30  # eyes with one picture size are compared among themselves
LEAST_SPREAD = 0.01  # of the middle; copies of one picture must not make every other an outlier
OUTLYING = 3.5  # Iglewicz and Hoaglin's limit
ORDINARY = 1.0  # a sign counts by how far it passes this
WORTH_NAMING = 2.0
FARTHEST = 5  # and by no more than this, so that a weak sign cannot outweigh a strong one
MAIN_MEASUREMENTS = [
    *("avr", "temporal_avr", "crae_dd", "crve_dd", "disc_fovea_distance_dd"),
    *("vessel_density", "mean_tortuosity", "fractal_dimension"),
]


class Sign(NamedTuple):
    reason: str
    column: str
    weight: float
    direction: int = 0  # +1 if only a high value is suspect, −1 if only a low one


SIGNS = [
    Sign("The disc may be misplaced", "disc_misfit", 2, +1),
    Sign("Few vessels near the disc", "zone_b_vessel_density", 0.3, -1),
    Sign("Unusual disc size", "disc_share", 1),
    Sign("Unusual distance to the fovea", "disc_fovea_distance_dd", 1),
    Sign("An artery may be a vein", "kind_conflict", 3, +1),
    Sign("Unusual AVR", "avr", 0.7),
    Sign("Unusual temporal AVR", "temporal_avr", 0.7),
    Sign("Kinds in doubt", "kind_doubt", 0.25, +1),
    Sign("Vessels in doubt", "doubt_score", 0.2, +1),
    Sign("Unusual vessel density", "vessel_density", 0.3),
    Sign("Unusual tortuosity", "mean_tortuosity", 0.3),
]
Columns = Mapping[str, Floats]
# What is amiss whatever the other eyes are like, and how much it counts.
FAULTS: list[tuple[str, float, Callable[[Columns], Floats]]] = [
    ("Could not be read", 10, lambda c: c["status"] == "failed"),
    ("Disc in doubt", 5, lambda c: c["disc_doubt"] != ""),
    ("No disc", 2.5, lambda c: (c["disc_source"] == "none") & (c["disc_doubt"] == "")),
    ("Ungradable", 2, lambda c: c["status"] == "ungradable"),
    ("Reduced quality", 0.5, lambda c: c["quality"] == "usable"),
]


def rank(columns: Columns) -> dict[str, Floats]:
    """The columns review_need, review_reason and outlier."""
    cameras = _cameras(columns["picture_size"])
    values = dict(columns, disc_share=columns["disc_diameter_px"] / columns["field_diameter_px"])
    needed = {*MAIN_MEASUREMENTS, *(sign.column for sign in SIGNS)}
    scores = {name: standard_scores(values[name], cameras) for name in needed}
    parts = [weight * applies(columns) for _, weight, applies in FAULTS]
    for sign in SIGNS:
        score = scores[sign.column]
        excess = (score * sign.direction if sign.direction else np.abs(score)) - ORDINARY
        parts.append(sign.weight * excess.clip(0, FARTHEST))
    by_sign = np.array(parts) * (columns["state"] != "approved")
    need = np.sqrt((by_sign**2).sum(0))
    need[(columns["status"] == "") | (columns["state"] == "excluded")] = np.nan
    reasons = np.array([each[0] for each in [*FAULTS, *SIGNS]], object)[by_sign.argmax(0)]
    reasons[~(need >= WORTH_NAMING)] = ""
    return {"review_need": need, "review_reason": reasons, "outlier": _outliers(scores)}


def standard_scores(values: Floats, groups: list[Floats]) -> Floats:
    """From the median and its absolute deviation, which wrong eyes hardly move. 0 if unknown."""
    scores, is_known = np.zeros(len(values)), np.isfinite(values)
    for group in groups:
        members = group[is_known[group]]
        if len(members) >= FEWEST:
            middle = np.median(values[members])
            offsets = values[members] - middle
            spread = max(1.4826 * np.median(np.abs(offsets)), LEAST_SPREAD * abs(middle), 1e-3)
            scores[members] = offsets / spread
    return scores


def _cameras(sizes: Floats) -> list[Floats]:
    """The rows of the whole cohort, and then those of each camera that has enough."""
    rows: dict[str, list[int]] = {}
    for number, size in enumerate(sizes.tolist()):
        rows.setdefault(size, []).append(number)
    large = [np.array(own) for own in rows.values() if FEWEST_OF_CAMERA <= len(own) < len(sizes)]
    return [np.arange(len(sizes)), *large]


def _outliers(scores: Columns) -> Floats:
    is_far = np.abs([scores[name] for name in MAIN_MEASUREMENTS]).T > OUTLYING
    texts = np.full(len(is_far), "", object)
    for number in np.flatnonzero(is_far.any(1)):
        texts[number] = " ".join(MAIN_MEASUREMENTS[n] for n in np.flatnonzero(is_far[number]))
    return texts
