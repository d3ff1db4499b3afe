"""Where the photograph lies in the canvas."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Shape

MOST_ZOOM = 48
FIT_MARGIN = 0.98


class Circle(NamedTuple):
    centre: Floats
    radius: float


class Viewport(NamedTuple):
    """Screen positions are device pixels from the canvas's corner. In the photograph, whole
    numbers are pixel centres."""

    zoom: float = 1  # device pixels per photograph pixel
    left: float = 0  # the screen position of the photograph's corner
    top: float = 0

    @classmethod
    def centred(cls, point: Floats, zoom: float, screen: Floats) -> Viewport:
        return cls(zoom, *np.round(screen / 2 - (point + 0.5) * zoom).tolist())

    @classmethod
    def fitting(cls, shape: Shape, screen: Floats) -> Viewport:
        size = np.array(shape[::-1])
        return cls.centred(size / 2 - 0.5, FIT_MARGIN * float((screen / size).min()), screen)

    @property
    def halvings(self) -> int:
        """How often a picture is halved by area before it is scaled bilinearly."""
        return max(0, math.floor(-math.log2(self.zoom)))

    def to_photograph(self, position: Floats) -> Floats:
        return (position - (self.left, self.top)) / self.zoom - 0.5

    def to_screen(self, point: Floats) -> Floats:
        return (point + 0.5) * self.zoom + (self.left, self.top)

    def on_screen(self, box: Box) -> Box:
        return Box.around(self.to_screen(np.array([box[:2], box[2:]]) - 0.5))

    def in_photograph(self, area: Box) -> Box:
        return Box.around(self.to_photograph(np.array([area[:2], area[2:]])))

    def panned(self, x: float, y: float) -> Viewport:
        return Viewport(self.zoom, self.left + x, self.top + y)

    def zoomed(self, zoom: float, about: Floats) -> Viewport:
        return Viewport(zoom, *(about - (self.to_photograph(about) + 0.5) * zoom).tolist())
