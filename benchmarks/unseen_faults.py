"""Kinds of damage that the verdict never learnt from, in the form of `training.quality.damage`."""

import cv2
import numpy as np
from numpy.random import Generator

from training.quality.damage import Fault, as_pixels, clouds, smoothed
from vesselgui.imaging.geometry import Floats


def double_image(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    angle = rng.uniform(0, 2 * np.pi)
    shift = np.round(0.015 * strength * diameter * np.array([np.cos(angle), np.sin(angle)]))
    return (values + np.roll(values, shift.astype(int), (0, 1))) / 2


def denoising(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    return cv2.medianBlur(as_pixels(values), 2 * round(0.012 * strength * diameter) + 1)


def few_shades(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    step = 3 * 14**strength
    return (values // step + 0.5) * step


def blocks(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    scale = 1 / max(1, 0.01 * strength * diameter)
    small = cv2.resize(values, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, values.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def floaters(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    cover = (clouds(values.shape, 9, rng) + 2.5 * strength - 1.2).clip(0, 1)
    return values + cover * (0.55 * smoothed(values, diameter / 30) - values)


def eyelid(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    y, x = np.indices(values.shape[:2], np.float32) / diameter
    edge = len(values) / diameter / 2 - 0.5 + 0.75 * strength + 0.4 * (x - x.mean()) ** 2
    cover = ((edge + 0.02 * np.sin(70 * x) - y) / 0.06).clip(0, 1)[..., None]
    return values + cover * (np.float32((170, 110, 90)) * rng.uniform(0.5, 1.2) - values)


UNSEEN: list[Fault] = [double_image, denoising, few_shades, blocks, floaters, eyelid]
