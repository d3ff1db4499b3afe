"""A TOML recipe: everything that decides a training run. docs/training.md explains each key."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from vesselgui.errors import VesselError, naming
from vesselgui.inference.model_file import Architecture, Threshold, Tuning
from vesselgui.learning.datasets import read_dataset
from vesselgui.learning.labelled import LabelledImage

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
    emphasis: Annotated[float, Meta(ge=1)] = 1  # how much more often crops centre on the label
    leave_out: str = ""  # the one photograph of a leave-one-out fold
    trim: Share = 0  # working pixels to take off each edge of labels that are drawn wide
    validates: bool = True  # false where only a teacher labels it

    @property
    def name(self) -> str:
        return self.folder or self.dataset

    @property
    def publication(self) -> str:
        """The data set that this is a part of."""
        return self.dataset.partition("/")[0]

    def root(self, data: Path) -> Path:
        if self.folder is not None:
            return data / self.folder
        return data / self.publication if (data / self.publication).is_dir() else data

    def training_images(self, data: Path) -> list[LabelledImage]:
        images = read_dataset(self.dataset, self.root(data), "train")
        return [image for image in images if image.name != self.leave_out]

    def test_images(self, data: Path) -> list[LabelledImage]:
        images = read_dataset(self.dataset, self.root(data), "test")
        return [image for image in images if self.leave_out in ("", image.name)]


class Augmentation(Section, frozen=True):
    warp: Share = 1  # of the crops are turned, mirrored and zoomed; the rest are cut as they are
    zoom: tuple[Positive, Positive] = (0.8, 1.25)
    upright: bool = False  # no mirroring and only a tilt, for a model meant for one camera
    colour: Share = 0.8
    grey: Share = 0.12
    blur: Share = 0.25
    noise: Share = 0.4
    lesions: Share = 0.3
    choroid: Share = 0.12
    lighting: Share = 0
    pixel_size: Share = 0
    cup: Share = 0
    narrow_field: Share = 0


class CoarseCopies(Section, frozen=True):
    per_image: Annotated[int, Meta(ge=0)] = 0
    share: Annotated[float, Meta(ge=0, lt=1)] = 0.33
    diameters: tuple[Count, Count] = (450, 740)
    coverage: Share = 0.31
    exposure: Annotated[float, Meta(ge=0)] = 0


class Schedule(Section, frozen=True):
    steps: Count | None = None
    seconds: Positive | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    batch: Count = 8
    echoes: Annotated[int, Meta(ge=1, le=8)] = 1  # uses of each batch, each turned another way
    crop: Annotated[int, Meta(ge=32, multiple_of=16)] = 160
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive = 4e-3
    weight_decay: Annotated[float, Meta(ge=0)] = 0.03
    decay: Literal["linear", "none"] = "linear"
    entropy_weight: Annotated[float, Meta(ge=0)] = 1
    dice_weight: Annotated[float, Meta(ge=0)] = 0.5
    centreline_weight: Annotated[float, Meta(ge=0)] = 0
    averaging: Share = 0.05  # the share of the run that the weight average spans
    validations: Count = 10
    freeze_norm: bool = False
    teacher: str = ""  # a model whose probabilities are mixed into the labels
    teacher_share: Share = 0.75

    def __post_init__(self) -> None:
        if not (self.steps or self.seconds):
            raise ValueError("give a budget: steps, seconds or both")


class Stage(Section, frozen=True):
    schedule: Schedule
    augmentation: Augmentation = Augmentation()
    coarse_copies: CoarseCopies = CoarseCopies()
    data: list[Source] = []  # the recipe's own if left out
    first_stage: Stage | None = None
    faintest_line: Share = 0
    blend: Share = 0  # its weights' share in the result


class Teacher(Section, frozen=True):
    """A larger network that is trained first, and then labels for the recipe's own."""

    schedule: Schedule
    architecture: Architecture
    data: Annotated[list[Source], Meta(min_length=1)]


class Recipe(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    data: Annotated[list[Source], Meta(min_length=1)]
    schedule: Schedule
    architecture: Architecture = Architecture()
    augmentation: Augmentation = Augmentation()
    coarse_copies: CoarseCopies = CoarseCopies()
    validation_share: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    tuning: Tuning = Tuning()
    first_stage: Stage | None = None  # runs before, with the same validation split
    teacher: Teacher | None = None
    faintest_line: Share = 0  # of a working pixel; a vessel that covers so much is kept whole
    threshold: Threshold | None = None  # fitted on the training images if left out
    test: list[Source] = []  # scored once the model is final
    leave_one_out: bool = False
    variants: dict[str, dict[str, Any]] = {}  # the rows of an ablation, as changed keys

    def varied(self, name: str) -> Recipe:
        table = _merged(msgspec.to_builtins(self), self.variants[name])
        return msgspec.convert(table | {"variants": {}}, Recipe)


def read_recipe(path: Path) -> Recipe:
    try:
        recipe = msgspec.convert(_read_table(path, []), Recipe)
        for name in recipe.variants:
            recipe.varied(name)
    except msgspec.ValidationError as error:
        raise VesselError(f"{path.name} is not a valid recipe: {error}") from error
    return recipe


def _read_table(path: Path, extending: list[Path]) -> dict[str, Any]:
    """The file's keys, laid over those of the recipes that it `extends`."""
    if path.resolve() in extending:
        raise VesselError(f"{path.name} extends itself.")
    with naming(path):
        try:
            table = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise VesselError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
        except msgspec.DecodeError as error:
            raise VesselError(f"{path.name} is not a valid recipe: {error}") from error
    inherited: dict[str, Any] = {}
    for name in msgspec.convert(table.pop("extends", []), list[str]):
        parent = _read_table(path.parent / name, [*extending, path.resolve()])
        inherited = _merged(inherited, parent)
    return _merged(inherited, table)


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    tables = [key for key in new if isinstance(old.get(key), dict) and isinstance(new[key], dict)]
    if new.get("network", old.get("network")) != old.get("network"):
        return old | {"settings": {}} | new  # another network's settings do not apply
    return old | new | {key: _merged(old[key], new[key]) for key in tables}
