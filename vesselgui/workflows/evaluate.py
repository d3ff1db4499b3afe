"""Score a model against labelled photographs."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from vesselgui.analysis.kinds import propose_kind_levels
from vesselgui.anatomy.kinds import propose_kinds
from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import VesselError, naming
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import RGB, Box, Levels, Mask
from vesselgui.imaging.prediction import Prediction, threshold_level
from vesselgui.inference.on_demand import kinds_model
from vesselgui.io.masks import read_binary
from vesselgui.learning.labelled import LabelledImage
from vesselgui.metrics.curves import Curve
from vesselgui.metrics.kinds import score_kinds
from vesselgui.metrics.overlap import centreline_dice, mean_of_defined
from vesselgui.prefetch import ahead
from vesselgui.quality.picture import inspect_picture
from vesselgui.workflows import Progress

if TYPE_CHECKING:
    from vesselgui.inference.model import Model

REGIONS = ["field_of_view", "whole_image"]
KINDS = "artery_vein"  # stands beside the regions
SCORES = [
    "dice",
    "cldice",
    "sensitivity",
    "specificity",
    "precision",
    "accuracy",
    "roc_auc",
    "pr_auc",
]
FIELD_SOURCES = {
    "publisher": "the publisher's mask",
    "found": "found in the photograph",
    "none": "the whole picture",
}
Scores = dict[str, dict[str, float]]  # region → score → value


@dataclass
class Evaluation:
    images: dict[str, Scores] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    counts: dict[str, list[list[int]]] = field(default_factory=dict)  # each image's curve
    fields: dict[str, str] = field(default_factory=dict)  # each image's key in FIELD_SOURCES

    @property
    def curve(self) -> Curve:
        """Of all pixels in the fields of view together."""
        return Curve(*np.sum(list(self.counts.values()), axis=0))

    @property
    def overall(self) -> Scores:
        """The mean over the images that have the score."""

        values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for scores in self.images.values():
            for part, each in scores.items():
                for score, value in each.items():
                    values[part][score].append(value)
        return {
            part: {score: mean_of_defined(every) for score, every in each.items()}
            for part, each in values.items()
        }


def score_levels(
    levels: Levels, ranks: Levels, threshold: float, truth: Mask, region: Mask | None
) -> tuple[dict[str, float], Curve]:
    """The curves come from `ranks`, which order the pixels as their unclipped logits do."""
    level, curve = threshold_level(threshold), Curve.of(ranks, truth, region)
    counts, mask = Curve.of(levels, truth, region).at(level), levels >= level
    if region is not None:
        mask, truth = mask & region, truth & region
    values = [counts.dice, centreline_dice(mask, truth), counts.sensitivity, counts.specificity]
    values += [counts.precision, counts.accuracy, curve.roc_auc, curve.pr_auc]
    return dict(zip(SCORES, values, strict=True)), curve


def field_source(image: LabelledImage) -> str:
    if image.field_of_view:
        return "publisher"
    return "found" if image.is_fundus else "none"


def _score_kinds(
    image: LabelledImage,
    pixels: RGB,
    truth: Mask,
    mask: Mask,
    field_diameter: float | None,
    model: Model,
) -> dict[str, float]:
    if (wanted := image.read_kinds(truth)) is None:
        raise VesselError(f"{image.name} has no red arteries and blue veins in its mask.")
    with naming(image.photograph):
        picture, device = inspect_picture(pixels), str(model.device)
        proposed = propose_kind_levels(picture, field_diameter, kinds_model(), device)
    kinds = np.zeros_like(wanted)
    if proposed.prediction:
        kinds = propose_kinds(Vessels(mask), proposed.prediction).layer
    return score_kinds(mask, kinds, wanted)


def evaluate(
    images: list[LabelledImage],
    model: Model,
    threshold: float,
    field_diameter: float | None = None,
    invert_masks: bool = False,
    progress: Progress = iter,
    with_kinds: bool = False,
) -> Evaluation:
    def run(image: LabelledImage) -> tuple[Scores, Curve] | VesselError:
        kinds: Scores = {}
        try:
            pixels, truth = image.read(invert_masks)
            with naming(image.photograph):
                prepared = model.prepare(pixels, field_diameter)
            logits = model.logits(prepared)
            levels = model.prediction(logits, prepared).levels()
            # Levels end at logits of ±10.5, which a Dice loss goes far beyond.
            ranks = Prediction.from_logits(2 * np.arcsinh(logits), prepared.working).levels()
            if image.field_of_view:
                inside = read_binary(image.field_of_view, truth.shape)
            elif not image.is_fundus:
                inside = np.ones_like(truth)
            else:
                inside = find_field_of_view(pixels).mask(Box.whole(truth.shape))
            if with_kinds:
                mask = levels >= threshold_level(threshold)
                kinds = {KINDS: _score_kinds(image, pixels, truth, mask, field_diameter, model)}
        except VesselError as error:
            return error
        in_field, curve = score_levels(levels, ranks, threshold, truth, inside)
        everywhere = score_levels(levels, ranks, threshold, truth, None)[0]
        return dict(zip(REGIONS, [in_field, everywhere], strict=True)) | kinds, curve

    evaluation = Evaluation()
    with model.shared_by_threads(len(images)) as threads:
        for image, result in zip(progress(images), ahead(run, images, threads), strict=True):
            if isinstance(result, VesselError):
                evaluation.problems.append(str(result))
            else:
                evaluation.images[image.name], curve = result
                evaluation.fields[image.name] = field_source(image)
                evaluation.counts[image.name] = [curve.hits.tolist(), curve.false_alarms.tolist()]
    return evaluation
