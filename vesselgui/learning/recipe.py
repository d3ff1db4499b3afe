"""A TOML recipe: everything that decides a training run. docs/training.md explains each key."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from vesselgui.errors import VesselError, naming
from vesselgui.inference.model_file import Architecture, Tuning

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Source(Section, frozen=True):
    dataset: str
    folder: str | None = None  # below --data; the data set's name if left out
    weight: Positive = 1
    invert_masks: bool = False
    field_diameter: Positive | None = None


class Augmentation(Section, frozen=True):
    zoom: tuple[Positive, Positive] = (0.8, 1.25)
    upright: bool = False  # no mirroring and only a tilt, for a model meant for one camera
    colour: Share = 0.8
    grey: Share = 0.12
    blur: Share = 0.25
    noise: Share = 0.4
    lesions: Share = 0.3
    choroid: Share = 0.12


class CoarseCopies(Section, frozen=True):
    per_image: Annotated[int, Meta(ge=0)] = 0
    share: Annotated[float, Meta(ge=0, lt=1)] = 0.33
    diameters: tuple[Count, Count] = (450, 740)
    coverage: Share = 0.31


class Schedule(Section, frozen=True):
    steps: Count | None = None
    seconds: Positive | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    batch: Count = 8
    crop: Annotated[int, Meta(ge=32, multiple_of=16)] = 160
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive = 4e-3
    weight_decay: Annotated[float, Meta(ge=0)] = 0.03
    dice_weight: Annotated[float, Meta(ge=0)] = 0.5
    averaging: Share = 0.05  # the share of the run that the weight average spans
    validations: Count = 10
    freeze_norm: bool = False

    def __post_init__(self) -> None:
        if not (self.steps or self.seconds):
            raise ValueError("give a budget: steps, seconds or both")


class Stage(Section, frozen=True):
    schedule: Schedule
    augmentation: Augmentation = Augmentation()
    coarse_copies: CoarseCopies = CoarseCopies()
    blend: Share = 0  # its weights' share in the result


class Recipe(Section, frozen=True):
    name: str
    data: Annotated[list[Source], Meta(min_length=1)]
    schedule: Schedule
    architecture: Architecture = Architecture()
    augmentation: Augmentation = Augmentation()
    coarse_copies: CoarseCopies = CoarseCopies()
    validation_share: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    tuning: Tuning = Tuning()
    first_stage: Stage | None = None  # runs before, on the same data and validation split


def read_recipe(path: Path) -> Recipe:
    with naming(path):
        try:
            return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Recipe)
        except UnicodeDecodeError as error:
            raise VesselError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
        except msgspec.DecodeError as error:
            raise VesselError(f"{path.name} is not a valid recipe: {error}") from error
