"""Turn a recipe's data sets into training examples and a validation set."""

import itertools
import json
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vesselgui.errors import VesselError, naming
from vesselgui.imaging.geometry import Floats, Mask, resized
from vesselgui.imaging.prediction import PROBABILITY_OF_LEVEL, Prediction, threshold_level
from vesselgui.inference.features import PREPROCESSING
from vesselgui.inference.model import Model, NetworkInput, prepare
from vesselgui.io.files import write_atomically
from vesselgui.io.photographs import fingerprint, read_image
from vesselgui.learning.examples import Example, coarse_copy, coarse_outline
from vesselgui.learning.labelled import LabelledImage
from vesselgui.learning.recipe import Recipe, Source
from vesselgui.learning.targets import TARGETS, Lesson, Targets, trimmed
from vesselgui.metrics.curves import Curve
from vesselgui.prefetch import ahead

MOST_FITTED = 100  # images of each data set that the threshold is fitted on
READING_THREADS = 6


@dataclass(frozen=True)
class HeldOut:
    group: str
    prepared: NetworkInput
    truth: Mask  # of the first output: the photograph's size, or working scale if `scored` is given
    scored: Mask | None
    chance: float

    def dice_by_level(self, model: Model) -> Floats:
        prediction: Prediction = model.infer(self.prepared)
        levels = prediction.levels() if self.scored is None else prediction.working_levels
        return Curve.of(levels, self.truth, self.scored).dice_by_level()


@dataclass
class Corpus:
    examples: list[Example] = field(default_factory=list)
    validation: list[HeldOut] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)  # of both

    def validate(self, model: Model, fixed: float | None) -> tuple[float, float, dict[str, float]]:
        """The `fixed` or else the best threshold, and the mean and each group's Dice at it."""
        curves = np.array([case.dice_by_level(model) for case in self.validation])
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
    """The best threshold over the whole labelled training splits, weighted as they are sampled.

    A few validation images are too few for this: one kind of eye among them sways it far.
    """

    def dice_by_level(source: Source, image: LabelledImage) -> Floats:
        pixels, mask = image.read(source.invert_masks)
        prediction = model.infer(model.prepare(pixels, source.field_diameter))
        return Curve.of(prediction.levels(), mask).dice_by_level()

    curves = []
    for source in recipe.data:
        if images := [image for image in source.training_images(data) if image.mask]:
            images = images[:: math.ceil(len(images) / MOST_FITTED)]
            each = ahead(partial(dice_by_level, source), images, READING_THREADS)
            curves.append(source.weight * np.mean(list(each), axis=0))
    return best_threshold(np.sum(curves, axis=0))[1]


def choose_validation(images: list[LabelledImage], share: float, seed: int) -> list[str]:
    """The names of whole patients' images, about `share` of them, from each diagnosis in turn."""
    diagnosis_of = {image.patient: image.diagnosis for image in images}
    if len(diagnosis_of) < 2:
        raise VesselError("Training needs two patients or more: one is kept for validation.")
    count = min(max(1, round(share * len(diagnosis_of))), len(diagnosis_of) - 1)
    groups = defaultdict(list)
    for patient in np.random.default_rng(seed).permutation(sorted(diagnosis_of)):
        groups[diagnosis_of[patient]].append(patient)
    in_turn = [p for turn in itertools.zip_longest(*groups.values()) for p in turn if p]
    return [image.name for image in images if image.patient in in_turn[:count]]


def load_corpus(recipe: Recipe, data: Path, split_file: Path, teacher: Model | None) -> Corpus:
    """Read the training splits. `split_file` records which images validate, and is reused."""
    split = json.loads(split_file.read_bytes()) if split_file.exists() else {}
    corpus = Corpus()
    for source in recipe.data:
        images = source.training_images(data)
        if source.name not in split:
            share, seed = recipe.validation_share, recipe.schedule.seed
            split[source.name] = choose_validation(images, share, seed) if source.validates else []
        held_out = split[source.name]
        read = partial(_read, recipe, source, teacher, held_out, len(images))
        parts = ahead(read, enumerate(images), READING_THREADS)
        for part in tqdm(parts, f"Reading {source.name}", len(images), unit="image", disable=None):
            corpus.examples += part.examples
            corpus.validation += part.validation
            corpus.fingerprints += part.fingerprints
    if not corpus.validation:
        raise VesselError("None of the recipe's data sets has labels to validate with.")
    write_atomically(split_file, json.dumps(split, indent=2).encode())
    return corpus


def some_examples(recipe: Recipe, data: Path, teacher: Model | None) -> list[Example]:
    """Those of three photographs of each data set."""
    examples = []
    for source in recipe.data:
        images = source.training_images(data)
        images = images[:: math.ceil(len(images) / 3)]
        for numbered in enumerate(images):
            examples += _read(recipe, source, teacher, [], len(images), numbered).examples
    return examples


def _read(
    recipe: Recipe,
    source: Source,
    teacher: Model | None,
    held_out: list[str],
    images: int,
    numbered: tuple[int, LabelledImage],
) -> Corpus:
    number, image = numbered
    task, validates = recipe.architecture.task, image.name in held_out
    pixels = read_image(image.photograph)
    with naming(image.photograph):
        prepared = prepare(pixels, recipe.architecture, source.field_diameter)
    working, part = prepared.working, Corpus(fingerprints=[fingerprint(pixels)])
    mask = None
    if image.mask and (task == "vessels" or not image.disc):
        mask = image.read_mask(working.photograph_shape, source.invert_masks)
    is_complete = task == "vessels" and mask is not None and not recipe.schedule.teacher_share
    taught = None
    if teacher and not (validates or is_complete):
        taught = _taught(teacher, prepared, pixels, source)
    targets = TARGETS[task](Lesson(image, working, mask, taught, recipe))
    if source.trim:
        targets.values[..., -1] = trimmed(targets.values[..., -1].copy(), source.trim)
    targets.weights[~working.inside] = 0
    if not (validates or targets.weights.any()):
        raise VesselError(f"{source.name} has no labels for this task, so it needs a teacher.")
    if not validates:
        rng = np.random.default_rng([recipe.schedule.seed, number])
        chance = source.weight / (images - len(held_out))
        part.examples = _examples(prepared, targets, recipe, source, chance, rng)
    elif task == "vessels" and mask is not None:
        part.validation = [
            HeldOut(source.name, prepared, mask, None, source.weight / len(held_out))
        ]
    elif (known := targets.weights[..., 0]).any():
        truth, scored = targets.values[..., 0] > 0.5, known > known.max() / 2
        part.validation = [
            HeldOut(source.name, prepared, truth, scored, source.weight / len(held_out))
        ]
    return part


def _taught(teacher: Model, prepared: NetworkInput, pixels: Floats, source: Source) -> Floats:
    """The teacher's probabilities, from the mean of its answers for four mirrorings."""
    seen = teacher.prepare(pixels, source.field_diameter)
    logits = []
    for axes in ((), (0,), (1,), (0, 1)):
        mirrored = replace(seen, features=np.ascontiguousarray(np.flip(seen.features, axes)))
        logits.append(np.flip(teacher.outputs(mirrored), axes))
    mean = np.atleast_3d(resized(np.mean(logits, axis=0), prepared.working.inside.shape))
    return 0.5 + 0.5 * np.tanh(mean / 2)


def _examples(
    prepared: NetworkInput,
    targets: Targets,
    recipe: Recipe,
    source: Source,
    chance: float,
    rng: np.random.Generator,
) -> list[Example]:
    """The photograph and its coarse copies, which share its chance of being drawn."""
    architecture, copies, (values, weights) = recipe.architecture, recipe.coarse_copies, targets
    own_share = 1 - copies.share if copies.per_image else 1
    examples = [Example.of(prepared.features, values, weights, chance * own_share, source.emphasis)]
    for _ in range(copies.per_image):
        scale = rng.uniform(*copies.diameters) / architecture.working_diameter
        scale = min(scale, 1, 1 / prepared.working.pixel_size)
        copy = coarse_copy(prepared.working, scale, copies.exposure, rng)
        features = PREPROCESSING[architecture.preprocessing](copy)
        target = values
        if architecture.task == "vessels":
            target = coarse_outline(values[..., 0], scale, copies.coverage)
        share = copies.share / copies.per_image
        examples.append(Example.of(features, target, weights, chance * share, source.emphasis))
    return examples
