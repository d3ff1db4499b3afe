"""Simulated disease, since open training sets hold little of what fools a vessel network."""

import cv2
import numpy as np
from numpy.random import Generator

from vesselgui.imaging.geometry import Floats
from vesselgui.inference.features import BACKGROUND_SIGMA, BACKGROUND_STEP

HAEMORRHAGE = np.array([-0.45, -1, -0.45], np.float32)  # in units of local contrast
EXUDATE = np.array([0.6, 1, 0.45], np.float32)


def add_lesions(colour: Floats, vessels: Floats, rng: Generator) -> Floats:
    """Scatter blots of one kind and size over a square crop of contrast features."""
    side = colour.shape[0]
    size = np.exp(rng.uniform(np.log(4), np.log(36)))
    height = (
        _field(side, size, rng) + 0.3 * _field(side, size / 2.5, rng) + 0.7 * _field(side, 70, rng)
    )
    blots = np.clip((height - rng.uniform(1.1, 2.2)) * rng.uniform(1, 4), 0, 1)
    tint = HAEMORRHAGE * rng.uniform(1, 4) if rng.random() < 0.5 else EXUDATE * rng.uniform(1, 6)
    return colour + _as_contrast(blots, vessels)[..., None] * tint


def add_choroid(colour: Floats, vessels: Floats, rng: Generator) -> Floats:
    """Add the broad, soft bands that show through a pale retina and are not retinal vessels."""
    side = colour.shape[0]
    wide = side * 3 // 2
    height = _field(wide, rng.uniform(22, 50), rng, stretch=rng.uniform(2, 5))
    turn = cv2.getRotationMatrix2D((wide / 2, wide / 2), rng.uniform(0, 180), 1)
    turn[:, 2] -= (wide - side) / 2
    bands = np.abs(cv2.warpAffine(height, turn, (side, side))) < rng.uniform(0.15, 0.4)
    soft = cv2.GaussianBlur(bands.astype(np.float32), (0, 0), rng.uniform(2.5, 4.5))
    tint = np.array([rng.uniform(-0.5, 0.5), -1, rng.uniform(-0.7, 0)], np.float32)
    return colour + _as_contrast(soft, vessels)[..., None] * tint * np.float32(
        rng.uniform(0.6, 2.2)
    )


def add_cup(colour: Floats, disc: Floats, vessels: Floats, rng: Generator) -> Floats:
    """Fade the disc, and add a bright cup and a crescent of atrophy, whose edges mislead."""
    moments = cv2.moments(disc)
    if moments["m00"] < 100:
        return colour
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    radius = np.sqrt(moments["m00"] / np.pi)

    def soft_copy(size: float, stray: float) -> Floats:
        shift = centre * (1 - size) + rng.uniform(-1, 1, 2) * stray * radius
        moved = cv2.warpAffine(disc, np.column_stack([np.eye(2) * size, shift]), disc.shape)
        return cv2.GaussianBlur(moved, (0, 0), rng.uniform(0.02, 0.12) * radius)

    smooth = cv2.GaussianBlur(colour, (0, 0), 2.5)
    fading = soft_copy(1.3, 0) * (1 - vessels) * np.float32(rng.uniform(0, 0.75))
    colour = colour - smooth * fading[..., None]
    size = rng.uniform(0.3, 0.8)
    tint = rng.uniform((0, 1, 0.5), (0.8, 1, 1.3)) * rng.uniform(1.5, 7)
    colour += _as_contrast(soft_copy(size, 0.7 * (0.85 - size)), vessels)[..., None] * tint
    if rng.random() < 0.35:
        crescent = soft_copy(rng.uniform(1, 1.45), 0.35) * (1 - disc)
        tint = rng.uniform(0.5, 1, 3) * rng.uniform(-2, 3)
        colour += _as_contrast(crescent, vessels)[..., None] * tint
    return colour


def _field(side: int, grain: float, rng: Generator, stretch: float = 1) -> Floats:
    cells = max(2, round(side / grain / stretch)), max(2, round(side / grain))
    noise = rng.standard_normal(cells, np.float32)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)


def _as_contrast(pattern: Floats, vessels: Floats) -> Floats:
    pattern = pattern * (1 - 0.8 * vessels)  # a vessel stays visible, so its label stays true
    # The features have had their background taken off, which leaves a halo around each shape.
    small = cv2.resize(
        pattern, None, fx=1 / BACKGROUND_STEP, fy=1 / BACKGROUND_STEP, interpolation=cv2.INTER_AREA
    )
    background = cv2.GaussianBlur(small, (0, 0), BACKGROUND_SIGMA / BACKGROUND_STEP)
    return pattern - cv2.resize(background, pattern.shape)
