"""Drawn eyes with few, sharp vessels.

The open photographs are of adults, in whom few vessels mean a poor picture. An infant's retina,
or a wasted one, has few in a good picture.
"""

import cv2
import numpy as np
from numpy.random import Generator

from training.quality.damage import (
    as_jpeg,
    as_pixels,
    clouds,
    cut_off,
    grain,
    smoothed,
    unevenly_lit,
)
from vesselgui.imaging.geometry import RGB, Floats, halved


def drawn_eye(rng: Generator) -> RGB:
    side, is_infant = int(rng.uniform(480, 900)), rng.random() < 0.7
    disc = side * rng.uniform((0.2, 0.4), (0.8, 0.6))
    vessels = np.zeros((2 * side, 2 * side), np.uint8)  # at twice the size, for fine vessels
    forks = rng.uniform(0.01, 0.07) if is_infant else rng.choice([0, 0.03])
    widest = rng.uniform(0.004, 0.008) if is_infant else 0.011
    for heading in np.linspace(0, 2 * np.pi, rng.integers(6, 14), endpoint=False):
        width, steps = len(vessels) * widest * rng.uniform(0.3, 1), int(rng.uniform(40, 70))
        _grow(vessels, 2 * disc, heading + rng.normal(0, 0.2), width, steps, forks, rng)
    vessels = halved(vessels)
    y, x = np.indices(vessels.shape, np.float32)
    radius = np.hypot(x - side / 2, y - side / 2)[..., None] / side
    light = (1 - rng.uniform(0.3, 2.2) * radius**2) * (
        1 + rng.choice([0, 0.04]) * clouds(vessels.shape, rng.integers(3, 40), rng)
    )
    glow = np.hypot(x - disc[0], y - disc[1]) < side * rng.uniform(0.03, 0.07)
    light *= 1 + rng.choice([0, 0.3, 0.7]) * smoothed(glow.astype(np.float32), 3)[..., None]
    depth = rng.uniform(0.12, 0.4) * np.array([rng.uniform(0.3, 1), 1, 1])
    light = light * (
        1 - depth * smoothed(vessels / np.float32(255), rng.uniform(0.6, 1.2))[..., None]
    )
    values = light * rng.uniform((150, 70, 20), (220, 130, 80))
    if not is_infant:
        return as_pixels(
            grain(values, rng.uniform(0, 2.5), rng) * (radius < rng.uniform(0.45, 0.5))
        )
    # A pale retina lets the choroid show as soft streaks.
    streaks = np.abs(clouds(vessels.shape, rng.integers(20, 50), rng)).clip(0, 0.6)
    values = values * (1 + rng.uniform(0, 0.08) * smoothed(streaks, 1.5)[..., None])
    values += rng.uniform(0, 0.6) * smoothed(values[..., 0], 20)[..., None] * (0, 0.6, 0.9)
    values = grain(unevenly_lit(values, side, rng), rng.uniform(0.3, 2), rng, rng.uniform(1, 2))
    return cut_off(as_pixels(as_jpeg(values * (radius < 0.5), rng.uniform(75, 98))), side, rng)


def _grow(
    canvas: Floats,
    start: Floats,
    heading: float,
    width: float,
    steps: int,
    forks: float,
    rng: Generator,
) -> None:
    headings = heading + np.cumsum(rng.normal(0, rng.uniform(0.03, 0.15), steps))
    line = start + len(canvas) / 100 * np.cumsum([np.cos(headings), np.sin(headings)], 1).T
    cv2.polylines(canvas, [line.astype(np.int32)], False, (255,), max(1, round(width)))
    for step in np.flatnonzero(rng.random(steps) < forks) if steps > 20 else []:
        turned = headings[step] + rng.choice([-1, 1]) * rng.uniform(0.5, 1.2)
        _grow(canvas, line[step], turned, 0.6 * width, steps // 2, forks, rng)
