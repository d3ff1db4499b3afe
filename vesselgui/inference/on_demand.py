"""Run a model file, for code that must not import torch until a model is needed."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vesselgui.anatomy.disc import Disc, disc_in
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB, resized
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model_file import DISC_MODEL, ModelFile, read_model_file

if TYPE_CHECKING:
    from vesselgui.inference.model import Model

# The disc's share of the field varies twofold between cameras. At one size alone, the model takes
# a large cup for the disc or misses a small disc. Both err on the small side, so at each pixel the
# two highest answers count.
DISC_ZOOMS = 0.7, 0.85, 1.1, 1.45
SURE = 4  # logits; no one size may overrule the others

_loading = threading.Lock()


def loaded(file: ModelFile, device: str = "auto") -> Model:
    with _loading:
        return _load(file, device)


def predict(
    file: ModelFile,
    pixels: RGB,
    field_diameter: float | None = None,
    device: str = "auto",
    field: FieldOfView | None = None,
) -> Prediction:
    model = loaded(file, device)
    return model.infer(model.prepare(pixels, field_diameter, field))


def find_disc(
    pixels: RGB,
    field_diameter: float | None = None,
    device: str = "auto",
    field: FieldOfView | None = None,
) -> Disc:
    model = loaded(disc_model(), device)
    prepared = model.prepare(pixels, field_diameter, field)
    shape, answers = prepared.features.shape[:2], []
    for zoom in DISC_ZOOMS:
        features = resized(prepared.features, (round(shape[0] * zoom), round(shape[1] * zoom)))
        logits = model.logits(replace(prepared, features=features))
        answers.append(resized(logits.clip(-SURE, SURE), shape))
    return disc_in(Prediction.from_logits(np.sort(answers, axis=0)[-2:].mean(0), prepared.working))


@cache
def disc_model() -> ModelFile:
    return read_model_file(DISC_MODEL)


def kinds_model() -> ModelFile | None:
    return None  # TRANSITION


@lru_cache(maxsize=5)  # vessels and kinds, one of each to compare with, and the landmarks
def _load(file: ModelFile, device: str) -> Model:
    from vesselgui.inference.model import Model

    return Model(file, device)
