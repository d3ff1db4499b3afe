"""The optic disc, and the zones around it."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.prediction import OUTSIDE, PROBABILITY_OF_LEVEL, Prediction, threshold_level

# Inner and outer radius in disc diameters: 0.5–1 and 0.5–2 diameters from the disc's margin.
ZONES = {"zone_b": (1.0, 1.5), "zone_c": (1.0, 2.5)}
DIAMETERS = 24, 120  # the plausible range, in the disc model's working pixels
LEAST_CONFIDENCE = 0.75
LEAST_ROUNDNESS = 0.6
ENLARGEMENT = 4  # for an outline finer than a working pixel


class Disc(NamedTuple):
    """An ellipse in photograph pixels. It is false when there is no disc."""

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    angle: float = 0  # of the width's axis, in degrees clockwise
    by_reader: bool = False

    def __bool__(self) -> bool:
        return self.width > 0

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y])

    @property
    def diameter(self) -> float:
        """That of a circle with the same area."""
        return math.sqrt(self.width * self.height)

    def distances(self, points: Floats) -> Floats:
        """From the centre, in disc diameters."""
        return np.hypot(points[..., 0] - self.x, points[..., 1] - self.y) / self.diameter

    def in_zone(self, zone: str, points: Floats) -> Floats:
        distances = self.distances(points)
        return (distances >= ZONES[zone][0]) & (distances < ZONES[zone][1])

    def outline(self) -> Floats:
        turns = np.linspace(0, 2 * np.pi, 120)
        rim = (self.width * np.cos(turns) + 1j * self.height * np.sin(turns)) / 2
        rim *= np.exp(1j * math.radians(self.angle))
        return np.column_stack([rim.real, rim.imag]) + self.centre


def disc_in(prediction: Prediction) -> Disc:
    """The ellipse around the disc model's surest region, if that is sure and shaped like a disc."""
    levels, level = prediction.working_levels, threshold_level(0.5)
    count, regions, facts, _ = cv2.connectedComponentsWithStats((levels >= level).view(np.uint8))
    if count < 2:
        return Disc()
    probability = cv2.LUT(levels, PROBABILITY_OF_LEVEL)
    mass = np.bincount(regions.ravel(), probability.ravel() ** 4)
    best = 1 + int(mass[1:].argmax())
    if probability[regions == best].mean() < LEAST_CONFIDENCE:
        return Disc()

    left, top, columns, rows = facts[best, :4].tolist()
    left, top = max(left - 3, 0), max(top - 3, 0)
    window = slice(top, top + rows + 6), slice(left, left + columns + 6)
    fine = cv2.resize(levels[window], None, fx=ENLARGEMENT, fy=ENLARGEMENT) >= level
    contours = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return Disc()
    rim = (max(contours, key=cv2.contourArea)[:, 0] + 0.5) / ENLARGEMENT - 0.5 + (left, top)
    # Where the field or the picture cuts the disc, the outline is not the disc's.
    seen = cv2.erode(
        (levels > OUTSIDE).view(np.uint8),
        np.ones((5, 5), np.uint8),
        borderType=cv2.BORDER_CONSTANT,
        borderValue=(0,),
    )
    true_rim = rim[seen[tuple(rim.round().astype(int).T[::-1])] > 0]
    if len(true_rim) < max(len(rim) / 2, 20):
        return Disc()
    centre, axes, angle = cv2.fitEllipseDirect(true_rim.astype(np.float32))
    # The contour runs through the middle of the region's outermost pixels.
    width, height = (axis + 1 / ENLARGEMENT for axis in axes)
    round_enough = min(axes) >= LEAST_ROUNDNESS * max(axes)
    if not (round_enough and DIAMETERS[0] <= math.sqrt(width * height) <= DIAMETERS[1]):
        return Disc()
    x, y = prediction.to_photograph(np.array(centre)).tolist()
    return Disc(x, y, width * prediction.scale, height * prediction.scale, angle)
