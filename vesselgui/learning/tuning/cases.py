"""A reviewed photograph, as something to learn from and something to be checked on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.imaging.geometry import Floats, Levels, Mask
from vesselgui.imaging.marks import Mark
from vesselgui.inference.model import NetworkInput
from vesselgui.learning.examples import Example
from vesselgui.learning.targets import CUE, artery_share
from vesselgui.learning.targets import KIND as KIND_WEIGHT
from vesselgui.learning.tuning.holdout import held_pixels
from vesselgui.learning.tuning.job import CORRECTED, KIND, MARKED, VESSEL, Item, Task
from vesselgui.metrics.overlap import Confusion

CORRECTION_WEIGHT = 3
DOUBT = 0.4  # the most probability of vessel that approved background is given, and the reverse


class Truth(NamedTuple):
    """At the photograph's size."""

    wanted: Mask  # vessel, or artery
    reviewed: Mask  # where `wanted` can judge a model
    unreviewed: Mask  # where only the starting model says what is right


@dataclass
class Case:
    item: Item
    fingerprint: str
    prepared: NetworkInput
    fold: int | None = None  # that is held out
    old_outputs: Floats | None = None  # the starting model's logits

    def labels(self) -> Levels:
        """Full-size arrays are too large to keep."""
        bits = cv2.imdecode(np.frombuffer(self.item.labels, np.uint8), cv2.IMREAD_GRAYSCALE)
        assert bits is not None
        return bits

    def held(self) -> Mask:
        return held_pixels(self.fold, self.prepared.working.photograph_shape)

    @property
    def needs_old_outputs(self) -> bool:
        """Corrections alone would destroy a model, so the other pixels hold it where it was."""
        raise NotImplementedError

    def work(self) -> Mask:
        """The pixels that the reader has put right, or else all that are labelled."""
        raise NotImplementedError

    def truth(self) -> Truth:
        raise NotImplementedError

    def example(self, old_threshold: float) -> Example:
        raise NotImplementedError

    @staticmethod
    def score(counts: Confusion) -> float:
        raise NotImplementedError

    def _share(self, mask: Mask) -> Floats:
        return self.prepared.working.coverage(mask) / np.float32(255)

    def _old(self, output: int, threshold: float = 0.5) -> Floats:
        """The starting model's probabilities, moved so that its threshold lies at one half."""
        assert self.old_outputs is not None
        odds = np.exp(-self.old_outputs[..., output].clip(-20, 20))
        return 1 / (1 + odds * threshold / (1 - threshold))

    def _example(self, target: Floats, weight: Floats, emphasis: Floats) -> Example:
        """Half of the crops are taken at corrections, however few they are."""
        learnt = self.prepared.working.inside & (self._share(self.held()) == 0)
        example = Example.of(
            self.prepared.features, target, np.atleast_3d(weight) * learnt[..., None]
        )
        corrected = np.argwhere((emphasis > 0) & learnt)[:, ::-1]
        if not len(corrected):
            return example
        spread = np.linspace(0, len(corrected) - 1, len(example.centres)).astype(int)
        return replace(example, centres=np.vstack([example.centres, corrected[spread]]))


class VesselCase(Case):
    @property
    def needs_old_outputs(self) -> bool:
        return self.item.from_model or not self.item.approved

    def work(self) -> Mask:
        bits = self.labels()
        corrected = bits & CORRECTED > 0
        return corrected if corrected.any() else bits & VESSEL > 0

    def truth(self) -> Truth:
        bits = self.labels()
        mask, corrected = bits & VESSEL > 0, bits & CORRECTED > 0
        if not self.item.approved:
            return Truth(mask, corrected, ~corrected)
        nowhere = np.zeros(mask.shape, bool)
        if not self.item.from_model:
            return Truth(mask, ~nowhere, nowhere)
        # Edges that the reader let stand are the old model's to the pixel, which no other model can
        # match. The reader accepted them as near enough, so near enough counts as right there.
        reach = max(1, round(1 / self.prepared.working.pixel_size))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
        edges = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, disc).view(bool)
        return Truth(mask, corrected | ~edges, nowhere)

    def example(self, old_threshold: float) -> Example:
        bits = self.labels()
        mask, corrected = bits & VESSEL > 0, bits & CORRECTED > 0
        if not self.needs_old_outputs:  # drawn or imported: no pixel stands out
            target = self._share(mask)
            return self._example(target, np.ones_like(target), np.zeros_like(target))
        emphasis, rest = self._share(corrected), self._old(0, old_threshold)
        if self.item.approved:
            # A reader lets faint vessels pass. Taught as sure background, they would contradict
            # the ones that were added, so the old model's doubts stay, on the reader's side.
            is_vessel = self._share(mask) > 0.5
            rest = np.where(is_vessel, np.maximum(rest, 1 - DOUBT), np.minimum(rest, DOUBT))
        target = self._share(mask & corrected) + (1 - emphasis) * rest
        return self._example(target, 1 + (CORRECTION_WEIGHT - 1) * emphasis, emphasis)

    @staticmethod
    def score(counts: Confusion) -> float:
        return counts.dice


class KindCase(Case):
    needs_old_outputs = True

    def work(self) -> Mask:
        bits = self.labels()
        marked = bits & MARKED > 0
        return marked if marked.any() else bits & KIND > 0

    def truth(self) -> Truth:
        bits = self.labels()
        kinds = bits & KIND
        arteries, veins = kinds == Mark.ARTERY.value, kinds == Mark.VEIN.value
        return Truth(arteries, arteries | veins, (bits & VESSEL > 0) & (kinds == 0))

    def example(self, old_threshold: float) -> Example:
        bits = self.labels()
        arteries, weight = artery_share(self.prepared.working, bits & KIND)
        unreviewed = KIND_WEIGHT * self._share(self.truth().unreviewed)
        emphasis = self._share(bits & MARKED > 0)
        weight *= 1 + (CORRECTION_WEIGHT - 1) * emphasis
        total = weight + unreviewed
        kind = (weight * arteries + unreviewed * self._old(0)) / np.maximum(total, 1e-6)
        # The second output, the vessels, only steadies the first.
        weights = np.dstack([total, np.full_like(total, CUE)])
        return self._example(np.dstack([kind, self._old(1)]), weights, emphasis)

    @staticmethod
    def score(counts: Confusion) -> float:
        return counts.accuracy if sum(counts) else 1


CASES: dict[Task, type[Case]] = {"vessels": VesselCase, "kinds": KindCase}
