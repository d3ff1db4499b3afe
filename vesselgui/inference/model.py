"""Photograph in, prediction out."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

import numpy as np
import torch

from vesselgui.errors import VesselError
from vesselgui.imaging.bridging import mended
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB, Floats
from vesselgui.imaging.prediction import Prediction, threshold_level
from vesselgui.imaging.working_scale import (
    WorkingImage,
    as_square,
    at_native_scale,
    to_working_scale,
)
from vesselgui.inference.device import GPU_TURN, choose_device, describe, fastest_precision
from vesselgui.inference.features import CHANNELS, PREPROCESSING
from vesselgui.inference.memory import keep_freed_memory
from vesselgui.inference.model_file import Architecture, ModelFile, read_model_file
from vesselgui.inference.tiling import run_tiled
from vesselgui.networks import build_network
from vesselgui.networks.blocks import Network, fold_batch_norm

MAX_PHOTOGRAPHS_AT_ONCE = 8
OUTPUTS = {"vessels": 1, "kinds": 2, "landmarks": 4}  # learning/targets.py says what each means

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NetworkInput:
    working: WorkingImage
    features: Floats


def prepare(
    image: RGB,
    architecture: Architecture,
    field_diameter: float | None = None,
    fine_zoom: float = 1,
    field: FieldOfView | None = None,
) -> NetworkInput:
    if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)):
        raise VesselError(
            "The image must be a uint8 array of rows × columns × RGB, as read_image gives."
        )
    if architecture.framing == "native":
        working = at_native_scale(image, field)
    elif architecture.framing == "square":
        working = as_square(image, architecture.working_diameter)
    else:
        working = to_working_scale(
            image, architecture.working_diameter, field_diameter, fine_zoom, field
        )
    return NetworkInput(working, PREPROCESSING[architecture.preprocessing](working))


def new_network(architecture: Architecture) -> Network:
    settings = architecture.settings | {"channels": CHANNELS[architecture.preprocessing]}
    if architecture.task != "vessels":
        settings["outputs"] = OUTPUTS[architecture.task]
    return build_network(architecture.network, settings)


def restore_network(file: ModelFile) -> Network:
    network = new_network(file.info.architecture)
    try:
        network.load_state_dict({name: torch.tensor(w) for name, w in file.weights().items()})
    except RuntimeError as error:
        message = f"Model {file.info.name!r} is damaged: its weights do not fit its network."
        raise VesselError(message) from error
    return network


class Model:
    """A trained network, ready to run."""

    def __init__(self, file: ModelFile, device: str = "auto", float32: bool = False) -> None:
        self.file = file
        self.threshold = file.info.threshold
        self.hash = file.hash
        self._float32 = float32
        self._gpu_failed = False
        self.device = choose_device(device)
        keep_freed_memory()
        try:
            with nullcontext() if self.device.type == "cpu" else GPU_TURN:
                self._place(self.device)
        except RuntimeError as error:
            self._fall_back_to_cpu(error)

    @property
    def device_name(self) -> str:
        return describe(self.device) + (" (the GPU failed)" if self._gpu_failed else "")

    def predict(self, image: RGB, field_diameter: float | None = None) -> Floats:
        """The probability of vessel at each pixel: float32, 0 to 1, at the photograph's size.

        `field_diameter` overrides the scale: it is the number of pixels that an ordinary
        30–50° field would span in this picture. Give it for crops and ultra-widefield pictures.
        """
        return self.infer(self.prepare(image, field_diameter)).probability()

    def prepare(
        self, image: RGB, field_diameter: float | None = None, field: FieldOfView | None = None
    ) -> NetworkInput:
        """The work before the network, which other threads can do meanwhile."""
        architecture = self.file.info.architecture
        return prepare(image, architecture, field_diameter, architecture.fine_zoom, field)

    def infer(self, prepared: NetworkInput) -> Prediction:
        return self.prediction(self.logits(prepared), prepared)

    def prediction(self, logits: Floats, prepared: NetworkInput) -> Prediction:
        prediction = Prediction.from_logits(logits, prepared.working)
        if not self.file.info.architecture.bridges_gaps:
            return prediction
        level, pixel_size = threshold_level(self.threshold), prepared.working.pixel_size
        levels = mended(prediction.working_levels, level, pixel_size)
        return replace(prediction, working_levels=levels)

    def logits(self, prepared: NetworkInput) -> Floats:
        return np.ascontiguousarray(self.outputs(prepared)[..., 0])

    def outputs(self, prepared: NetworkInput) -> Floats:
        """The logits of every output, as rows × columns × outputs."""
        if self.device.type != "cpu":
            # cuDNN would round float32 to TF32.
            with GPU_TURN, torch.backends.cudnn.flags(enabled=True, allow_tf32=not self._float32):
                try:
                    return run_tiled(self._forward, prepared.features, self._network.tile)
                except RuntimeError as error:
                    self._fall_back_to_cpu(error)
        return run_tiled(self._forward, prepared.features, self._network.tile)

    @contextmanager
    def shared_by_threads(self, photographs: int) -> Iterator[int]:
        """Give the number of threads that should each take whole photographs through `infer`.

        Decoding and writing then overlap the network. On the CPU the threads share out the
        cores, which beats having all of them wait for one another after every layer.
        """
        cores = torch.get_num_threads()
        threads = max(1, min(photographs, cores, MAX_PHOTOGRAPHS_AT_ONCE))
        torch.set_num_threads(cores // threads)
        try:
            yield threads
        finally:
            torch.set_num_threads(cores)

    def _place(self, device: torch.device) -> None:
        network = restore_network(self.file).requires_grad_(False)
        fold_batch_norm(network)
        self.precision = torch.float32 if self._float32 else fastest_precision(device)
        self._network = network.to(device, self.precision, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device

    def _fall_back_to_cpu(self, error: RuntimeError) -> None:
        if self.device.type == "cpu":
            raise error
        log.warning("The GPU failed, so the CPU takes over: %s", error)
        self._gpu_failed = True
        self._place(torch.device("cpu"))

    def _forward(self, features: Floats) -> Floats:
        with torch.inference_mode():
            # Rows × columns × channels is already channels-last, so nothing is copied.
            batch = torch.from_numpy(features)[None].permute(0, 3, 1, 2)
            logits = self._network(batch.to(self.device, self.precision))
            return logits[0].permute(1, 2, 0).float().cpu().numpy()


def load_model(
    model: str | os.PathLike[str] = "default", device: str = "auto", float32: bool = False
) -> Model:
    """Load a shipped model by name, or a model file. `float32` forbids reduced precision."""
    return Model(read_model_file(model), device, float32)
