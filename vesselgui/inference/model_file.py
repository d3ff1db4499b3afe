"""A model is one `.safetensors` file: weights, and a description in its metadata."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import numpy as np
import safetensors.numpy
from msgspec import Meta
from numpy.typing import NDArray

from vesselgui.errors import UsageError, VesselError, naming

if TYPE_CHECKING:
    from torch import nn

FORMAT = 2
SUFFIX = ".safetensors"
MAX_BYTES = 2**30
SHIPPED = Path(str(files("vesselgui.resources") / "models"))
LANDMARK_MODEL = SHIPPED / f"landmarks{SUFFIX}"
KINDS_MODEL = SHIPPED / f"artery-vein{SUFFIX}"

Task = Literal["vessels", "kinds", "landmarks"]
Threshold = Annotated[float, Meta(gt=0, lt=1)]


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    network: str = "lean-unet"
    settings: dict[str, Any] = {}
    preprocessing: Literal["local-contrast", "grey-clahe", "colour"] = "local-contrast"
    framing: Literal["field", "native", "square"] = "field"  # see working_scale.py
    working_diameter: Annotated[int, Meta(ge=64, le=4096)] = 1024
    fine_zoom: Annotated[float, Meta(ge=1, le=2)] = 1  # when predicting; see to_working_scale
    task: Task = "vessels"
    bridges_gaps: bool = False  # when predicting; see bridging.py


class Tuning(msgspec.Struct, frozen=True):
    """How this network is fine-tuned."""

    learning_rate: Annotated[float, Meta(gt=0)] = 4e-4
    batch: Annotated[int, Meta(ge=1, le=64)] = 6
    crop: Annotated[int, Meta(ge=32, le=512, multiple_of=16)] = 128


class ModelInfo(msgspec.Struct, frozen=True):
    name: str
    architecture: Architecture
    threshold: Threshold
    training_data: list[str] = []
    parent: str = ""  # the hash of the model that this one started from
    trained_on: list[str] = []  # fingerprints of what it and its ancestors learnt from
    tuning: Tuning = Tuning()


@dataclass(frozen=True)
class ModelFile:
    """A model's bytes and description. Reading one needs no torch."""

    content: bytes = field(compare=False)
    info: ModelInfo = field(compare=False)
    hash: str

    @classmethod
    def parse(cls, content: bytes, name: str = "The file") -> ModelFile:
        try:
            safetensors.deserialize(content)
            header = content[8 : 8 + int.from_bytes(content[:8], "little")]
            described = msgspec.json.decode(
                msgspec.json.decode(header)["__metadata__"]["vesselgui"]
            )
            if described["format"] > FORMAT:
                raise VesselError(f"{name} is from a newer VesselGUI. Upgrade to use it.")
            info = msgspec.convert(described, ModelInfo)
        except safetensors.SafetensorError as error:
            raise VesselError(f"{name} is damaged, or is not a safetensors file.") from error
        except (KeyError, TypeError, msgspec.DecodeError) as error:
            raise VesselError(f"{name} is not a VesselGUI model ({error}).") from error
        return cls(content, info, hashlib.sha256(content).hexdigest())

    @classmethod
    def of_network(cls, network: nn.Module, info: ModelInfo) -> ModelFile:
        weights = {}
        for name, value in network.state_dict().items():
            # Only the kernels are large; a batch norm's variance can overflow float16.
            weights[name] = (value.half() if value.ndim > 1 else value).cpu().contiguous().numpy()
        described = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(info)})
        return cls.parse(safetensors.numpy.save(weights, {"vesselgui": described.decode()}))

    def weights(self) -> dict[str, NDArray[Any]]:
        weights = safetensors.numpy.load(self.content)
        if not all(np.isfinite(value).all() for value in weights.values()):
            raise VesselError(f"Model {self.info.name!r} is damaged: some weights are not numbers.")
        return weights


def shipped_models() -> dict[str, Path]:
    """The vessel models."""
    return {name: SHIPPED / f"{name}{SUFFIX}" for name in ("default", "mcpanet", "pcrtam-net")}


def read_model_file(model: str | os.PathLike[str], task: Task | None = "vessels") -> ModelFile:
    """Read a shipped vessel model by its name, or any model by its path. None takes any task."""
    path = shipped_models().get(str(model), Path(model))
    if not path.exists():
        names = ", ".join(shipped_models())
        raise UsageError(f"There is no model {str(model)!r}. Give a model file or one of: {names}.")
    with naming(path):
        if path.stat().st_size > MAX_BYTES:
            raise VesselError(f"{path.name} is over 1 GB, too large to be a VesselGUI model.")
        file = ModelFile.parse(path.read_bytes(), path.name)
    if task not in (None, its := file.info.architecture.task):
        raise UsageError(f"{path.name} is a model of {its}, and one of {task} is needed here.")
    return file
