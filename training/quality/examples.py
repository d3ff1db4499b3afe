"""Damage photographs, and record how far their numbers move."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from training.quality.damage import FAULTS, damaged, other_camera
from training.quality.drawn import drawn_eye
from training.quality.impostors import impostor
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import RGB, halved
from vesselgui.inference.landmarks import find_landmarks
from vesselgui.inference.model import Model
from vesselgui.inference.on_demand import landmark_model, loaded
from vesselgui.io.photographs import read_image
from vesselgui.measure.trunks import find_trunks
from vesselgui.quality.features import Features, describe
from vesselgui.quality.picture import inspect_picture
from vesselgui.quality.visible import visible_field

# The training parts of the openly licensed sets, and which share of each is used.
SOURCES = {
    "CHASE_DB1/Image_0*.jpg": 1,
    "HRF/images/0*": 1,
    "FIVES/Original/*": 1,
    "Fundus-AVSeg/train/images/*": 1,
    "AVRDB/*/IM??????.[jJ]*": 2,
    "IDRiD/B*/1*/a*/*": 5,
}
COPIES, IMPOSTORS = 5, 1  # damaged copies and impostors for each photograph
DRAWN, DRAWN_SHARE = "drawn", 0.4
WIDEST = 8


class Example(NamedTuple):
    source: str  # the photograph that it was made from; empty for an impostor
    features: Features
    length: float = 0  # of its vessels, in field diameters
    sound_length: float = 0  # before the damage
    calibre_change: float = 0  # as a share
    reason: str = ""


def photographs(data: Path) -> list[Path]:
    return [
        path for pattern, step in SOURCES.items() for path in sorted(data.glob(pattern))[::step]
    ]


def examples_of(path: Path, model: Model, rng: Generator) -> Iterator[Example]:
    pixels = read_image(path)
    sound, field_diameter = other_camera(halved(pixels) if len(pixels) > 2200 else pixels, rng)
    yield from _with_damage(path.name, sound, field_diameter, COPIES, model, rng)
    if rng.random() < DRAWN_SHARE:
        yield from _with_damage(f"{DRAWN} {path.name}", drawn_eye(rng), None, 1, model, rng)


def _with_damage(
    name: str, sound: RGB, field_diameter: float | None, copies: int, model: Model, rng: Generator
) -> Iterator[Example]:
    field = inspect_picture(sound).field
    disc = find_landmarks(loaded(landmark_model()), sound, field, field_diameter).disc
    features, sound_length, sound_calibre = _numbers(sound, model, field_diameter, disc)
    yield Example(name, features, sound_length, sound_length)
    for fault in rng.choice(list(FAULTS), copies, replace=False):
        faults = [(fault, rng.random())]
        if rng.random() < 0.35:
            faults.insert(0, (rng.choice(list(FAULTS)), 0.5 * rng.random() * faults[0][1]))
        with suppress(PictureError):  # so dark or bright that it is refused as blank
            copy = damaged(sound, field, faults, rng)
            features, length, calibre = _numbers(copy, model, field_diameter, disc)
            change = np.nan_to_num(abs(calibre / sound_calibre - 1))
            yield Example(name, features, length, sound_length, float(change), FAULTS[fault])


def impostor_examples(model: Model, rng: Generator) -> Iterator[Example]:
    for _ in range(IMPOSTORS):
        with suppress(PictureError):
            pixels = impostor(rng)
            picture = inspect_picture(pixels)
            prediction = model.infer(model.prepare(pixels, None, picture.field))
            yield Example("", describe(picture, prediction, None))


def _numbers(
    pixels: RGB, model: Model, field_diameter: float | None, disc: Disc | None
) -> tuple[Features, float, float]:
    """The features, the vessels' length, and the widest vessels' width around the disc."""
    picture = inspect_picture(pixels)
    prediction = model.infer(model.prepare(pixels, field_diameter, picture.field))
    features = describe(picture, prediction, field_diameter)
    vessels = Vessels(prediction.mask(model.threshold) & visible_field(picture))
    length = float(vessels.lines.steps.sum()) / (field_diameter or picture.field.diameter)
    trunks = (
        find_trunks(vessels, disc, np.zeros(pixels.shape[:2], np.uint8), pixels) if disc else []
    )
    widths = [trunk.width for trunk in trunks[:WIDEST]]
    return features, length, float(np.mean(widths)) if len(widths) > 3 else math.nan
