"""Drawn pictures that are no retinas. Many borrow a retina's colours and round field."""

import cv2
import numpy as np
from numpy.random import Generator

from training.quality.damage import as_jpeg, as_pixels, clouds, grain, smoothed
from vesselgui.imaging.geometry import RGB, Floats, resized

SIDE = 640


def texture(rng: Generator, roughness: float) -> Floats:
    layers = (clouds((SIDE, SIDE), 2**n, rng)[..., 0] * roughness**n for n in range(1, 9))
    total = sum(layers, np.zeros((SIDE, SIDE), np.float32))
    return total / total.std()


def leaves(rng: Generator) -> Floats:
    """Things that cover one another have the statistics of everyday scenes."""
    canvas = np.full((SIDE, SIDE), 0.5, np.float32)
    for size in np.sort(SIDE * 0.4 * rng.random(int(10 ** rng.uniform(0.8, 3))) ** 3 + 3)[::-1]:
        box = (
            rng.uniform(0, SIDE, 2).tolist(),
            (size * rng.uniform(0.1, 2, 2)).tolist(),
            rng.uniform(0, 180),
        )
        if rng.random() < 0.6:
            cv2.ellipse(canvas, box, (rng.random(),), -1)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), (rng.random(),))
    return canvas


def rough(rng: Generator) -> Floats:
    return 0.5 + 0.2 * texture(rng, rng.uniform(0.55, 1.1))


def cracks(rng: Generator) -> Floats:
    """Dark winding lines that close on themselves, as folds, cells and stones have."""
    lines = np.abs(
        texture(rng, rng.uniform(0.4, 0.8)) + clouds((SIDE, SIDE), rng.integers(4, 30), rng)[..., 0]
    )
    return 0.7 * np.minimum(lines / rng.uniform(0.05, 0.6), 1)


def fibres(rng: Generator) -> Floats:
    """Scratches, hair and stalks: straight or gently bent, and never branching."""
    canvas = np.full((SIDE, SIDE), 0.6, np.float32)
    heading, spread = rng.uniform(0, np.pi), rng.choice([0.2, 3])
    length = rng.uniform(2, 25)
    for _ in range(int(10 ** rng.uniform(1, 3.2) / length**0.5) + 6):
        turns = heading + rng.normal(0, spread) + rng.normal(0, 0.03) * np.arange(20)
        line = rng.uniform(0, SIDE, 2) + length * np.cumsum([np.cos(turns), np.sin(turns)], 1).T
        cv2.polylines(
            canvas, [line.astype(np.int32)], False, (rng.uniform(0, 0.7),), rng.integers(1, 5)
        )
    return canvas


def lattice(rng: Generator) -> Floats:
    y, x = np.indices((SIDE, SIDE), np.float32) + rng.uniform(0, 12) * texture(rng, 0.4)
    angle, pitches = rng.choice([0, rng.uniform(0, np.pi)]), rng.uniform(12, 120, 2)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return 0.2 + 0.5 * ((along % pitches[0] > 3) & (across % pitches[1] > rng.uniform(-2, 5)))


def rings(rng: Generator) -> Floats:
    """Nested rounded bodies, as in a section through an organ, a dish or a lens."""
    canvas = np.zeros((SIDE, SIDE), np.float32)
    for size in np.sort(rng.uniform(0.05, 1, rng.integers(4, 25)))[::-1]:
        centre = SIDE / 2 + (1 - size) * rng.uniform(-0.4, 0.4, 2) * SIDE
        box = (
            centre.tolist(),
            (SIDE * size * rng.uniform(0.7, 1, 2)).tolist(),
            rng.uniform(0, 180),
        )
        cv2.ellipse(canvas, box, (rng.uniform(0.1, 1),), int(rng.choice([-1, -1, 3, 8])))
    y, x = np.indices((SIDE, SIDE), np.float32)
    return cv2.remap(canvas, x + 9 * texture(rng, 0.5), y + 9 * texture(rng, 0.5), cv2.INTER_LINEAR)


PATTERNS = leaves, leaves, rough, cracks, fibres, lattice, rings


def impostor(rng: Generator) -> RGB:
    first, second = (
        PATTERNS[n](rng).astype(np.float32) for n in rng.integers(len(PATTERNS), size=2)
    )
    share = rng.choice([0, 1]) * (clouds((SIDE, SIDE), 3, rng)[..., 0] * 3).clip(0, 1)
    shades = (
        first + share * (second - first) + rng.uniform(0, 0.08) * texture(rng, rng.uniform(0.6, 1))
    )
    shades = 0.6 + rng.uniform(0.35, 1.1) * (shades - shades.mean())
    shades = smoothed(shades, rng.uniform(0.3, 2))[..., None] * (
        1 + 0.12 * clouds((SIDE, SIDE), 2, rng)
    )
    tint = rng.choice(
        [(1, 1, 1), rng.uniform(0.3, 1, 3), rng.uniform((1, 0.4, 0.1), (1, 0.75, 0.6))]
    )
    values = shades * tint * rng.uniform(120, 300)
    if tint.min() < 1:
        values *= 1 + rng.choice([0.03, 0.2]) * np.dstack(
            [clouds((SIDE, SIDE), 5, rng) for _ in "rgb"]
        )
        values = grain(values, rng.uniform(0, 2), rng)
    if rng.random() < 0.6:
        values *= np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2))[..., None] < SIDE * rng.uniform(
            0.45, 0.58
        )
    side = int(rng.uniform(300, 1100))
    return as_pixels(as_jpeg(resized(as_pixels(values), (side, side)), rng.uniform(70, 100)))
