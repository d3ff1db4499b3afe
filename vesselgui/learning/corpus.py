"""Turn a recipe's data sets into training examples and a validation set."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vesselgui.errors import VesselError, naming
from vesselgui.imaging.geometry import RGB, Floats, Mask
from vesselgui.imaging.prediction import PROBABILITY_OF_LEVEL, threshold_level
from vesselgui.inference.model import Model, NetworkInput, load_model, prepare
from vesselgui.io.files import write_atomically
from vesselgui.io.photographs import fingerprint
from vesselgui.learning.datasets import LabelledImage
from vesselgui.learning.examples import Example, coarse_copy
from vesselgui.learning.recipe import Recipe, Source
from vesselgui.metrics.curves import Curve

MOST_FITTED = 100  # images of each data set that the threshold is fitted on


@dataclass(frozen=True)
class HeldOut:
    group: str
    prepared: NetworkInput
    mask: Mask
    chance: float


@dataclass
class Corpus:
    examples: list[Example] = field(default_factory=list)
    validation: list[HeldOut] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)  # of both

    def validate(self, model: Model, fixed: float | None) -> tuple[float, float, dict[str, float]]:
        """The `fixed` or else the best threshold, and the mean and each group's Dice at it."""
        curves = np.array([
            Curve.of(model.infer(case.prepared).levels(), case.mask).dice_by_level()
            for case in self.validation
        ])  # fmt: skip
        mean = np.average(curves, axis=0, weights=[case.chance for case in self.validation])
        level, threshold = (threshold_level(fixed), fixed) if fixed else best_threshold(mean)
        groups = np.array([case.group for case in self.validation])
        by_group = {str(g): float(curves[groups == g, level].mean()) for g in np.unique(groups)}
        return threshold, float(mean[level]), by_group


def best_threshold(dice_by_level: Floats) -> tuple[int, float]:
    """The best level between probabilities .02 and .98, and a round threshold that selects it."""
    usable = (PROBABILITY_OF_LEVEL > 0.02) & (PROBABILITY_OF_LEVEL < 0.98)
    level = int(np.argmax(np.where(usable, dice_by_level, -1)))
    return level, round(float(PROBABILITY_OF_LEVEL[level - 1 : level + 1].mean()), 3)


def fit_threshold(model: Model, recipe: Recipe, data: Path) -> float:
    """The best threshold over the whole training splits, weighted as they are sampled.

    A few validation images are too few for this: one kind of eye among them sways it far.
    """

    def dice_by_level(image: LabelledImage, source: Source) -> Floats:
        pixels, mask = image.read(source.invert_masks)
        prediction = model.infer(model.prepare(pixels, source.field_diameter))
        return Curve.of(prediction.levels(), mask).dice_by_level()

    curves = []
    for source in recipe.data:
        images = source.training_images(data)
        images = images[:: math.ceil(len(images) / MOST_FITTED)]
        curves.append(source.weight * np.mean([dice_by_level(i, source) for i in images], axis=0))
    return best_threshold(np.sum(curves, axis=0))[1]


def choose_validation(images: list[LabelledImage], share: float, seed: int) -> list[str]:
    """The names of whole patients' images, about `share` of the patients."""
    patients = sorted({image.patient for image in images})
    if len(patients) < 2:
        raise VesselError("Training needs two patients or more: one is kept for validation.")
    count = min(max(1, round(share * len(patients))), len(patients) - 1)
    chosen = set(np.random.default_rng(seed).permutation(patients)[:count])
    return [image.name for image in images if image.patient in chosen]


def load_corpus(recipe: Recipe, data: Path, split_file: Path) -> Corpus:
    """Read the training splits. `split_file` records which images validate, and is reused."""
    sources = {source.folder or source.dataset: source for source in recipe.data}
    images = {folder: source.training_images(data) for folder, source in sources.items()}
    if not split_file.exists():
        split = {
            folder: choose_validation(found, recipe.validation_share, recipe.schedule.seed)
            for folder, found in images.items()
        }
        write_atomically(split_file, json.dumps(split, indent=2).encode())
    split = json.loads(split_file.read_text(encoding="utf-8"))

    corpus, teacher = Corpus(), _teacher(recipe)
    rng = np.random.default_rng(recipe.schedule.seed)
    for folder, source in sources.items():
        held_out = split[folder]
        for image in tqdm(images[folder], f"Reading {folder}", unit="image", disable=None):
            validates = image.name in held_out
            peers = len(held_out) if validates else len(images[folder]) - len(held_out)
            pixels, label = image.read(source.invert_masks)
            corpus.fingerprints.append(fingerprint(pixels))
            with naming(image.photograph):
                for kind, prepared, mask, share in _versions(pixels, label, source, recipe, rng):
                    chance = source.weight * share / peers
                    if validates:
                        corpus.validation.append(HeldOut(folder + kind, prepared, mask, chance))
                    else:
                        target = prepared.working.coverage(mask) / np.float32(255)
                        if teacher:
                            taught = 0.5 + 0.5 * np.tanh(teacher.logits(prepared) / 2)
                            target += recipe.schedule.teacher_share * (taught - target)
                        inside = prepared.working.inside
                        example = Example.of(
                            prepared.features, target, inside, chance, source.emphasis
                        )
                        corpus.examples.append(example)
    return corpus


def _teacher(recipe: Recipe) -> Model | None:
    if not recipe.schedule.teacher:
        return None
    teacher = load_model(recipe.schedule.teacher)
    if teacher.file.info.architecture.preprocessing != recipe.architecture.preprocessing:
        raise VesselError("The teacher must have the recipe's preprocessing.")
    return teacher


def _versions(
    pixels: RGB, mask: Mask, source: Source, recipe: Recipe, rng: np.random.Generator
) -> list[tuple[str, NetworkInput, Mask, float]]:
    """The photograph and its coarse copies, each with its share of the sampling."""
    copies = recipe.coarse_copies
    prepared = prepare(pixels, recipe.architecture, source.field_diameter)
    diameter = recipe.architecture.working_diameter / prepared.working.pixel_size
    versions = [("", prepared, mask, 1 - copies.share if copies.per_image else 1)]
    for _ in range(copies.per_image):
        scale = min(1, rng.uniform(*copies.diameters) / diameter)
        small, label = coarse_copy(pixels, mask, scale, copies.coverage, rng)
        coarse = prepare(small, recipe.architecture, diameter * scale)
        versions.append((" (coarse)", coarse, label, copies.share / copies.per_image))
    return versions
