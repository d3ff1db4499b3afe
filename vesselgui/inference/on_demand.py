"""Run a model file, for code that must not import torch until a model is needed."""

from __future__ import annotations

import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model_file import KINDS_MODEL, LANDMARK_MODEL, ModelFile, read_model_file

if TYPE_CHECKING:
    from vesselgui.inference.model import Model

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


@cache
def landmark_model() -> ModelFile:
    return read_model_file(LANDMARK_MODEL, "landmarks")


@cache
def kinds_model() -> ModelFile:
    return read_model_file(KINDS_MODEL, "kinds")


@lru_cache(maxsize=5)  # vessels and kinds, one of each to compare with, and the landmarks
def _load(file: ModelFile, device: str) -> Model:
    from vesselgui.inference.model import Model

    return Model(file, device)
