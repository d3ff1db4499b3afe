"""Pictures for tests: the CC0 sample, and drawn eyes whose vessels are known."""

import csv
import re
import sys
from functools import cache

import cv2
import numpy as np
import skimage.data
from PIL import Image

from vesselgui.annotation.edits import BaseMask, Correction, Patch
from vesselgui.imaging.geometry import Box
from vesselgui.imaging.prediction import Prediction


@cache
def retina():
    return cv2.resize(skimage.data.retina(), (706, 706), interpolation=cv2.INTER_AREA)


@cache
def drawn_eye(seed, side=512):
    rng = np.random.default_rng(seed)
    vessels = np.zeros((side, side), np.uint8)
    for angle in np.linspace(0, 2 * np.pi, 11)[:-1]:
        headings = angle + np.cumsum(rng.normal(0, 0.09, 60))
        steps = np.column_stack([np.cos(headings), np.sin(headings)]) * side / 100
        line = (side * np.array([0.4, 0.5]) + steps.cumsum(0)).astype(np.int32)
        cv2.polylines(vessels, [line], False, 1, int(rng.integers(2, 5)))
    y, x = np.indices(vessels.shape) / side - 0.5
    inside = np.hypot(x, y) < 0.48
    light = (1 - np.hypot(x, y) ** 2) * (1 - 0.3 * cv2.GaussianBlur(vessels * 1.0, (0, 0), 0.9))
    image = light[..., None] * (200, 105, 50) + rng.normal(0, 1.2, (side, side, 3))
    return (image * inside[..., None]).clip(0, 255).astype(np.uint8), (vessels > 0) & inside


def allowed(name):
    """As awkward a file name as this system takes."""
    return re.sub("[<>?]", "&", name) if sys.platform == "win32" else name


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def load_mask(path):
    with Image.open(path) as picture:
        return np.asarray(picture) > 0


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["image"]: row for row in csv.DictReader(file)}


def start_of(levels):
    prediction = Prediction(levels.astype(np.uint8), Box.whole(levels.shape), levels.shape)
    return BaseMask("model", prediction, "made up", "0")


def block(left, top, right, bottom, correction=Correction.VESSEL):
    box = Box(left, top, right, bottom)
    return Patch(box, np.ones(box.shape, bool), correction)
