"""A reviewed photograph, as something to learn from and something to be checked on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vesselgui.errors import VesselError, naming
from vesselgui.imaging.geometry import Floats, Levels, Mask
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model import Model, NetworkInput
from vesselgui.io.photographs import fingerprint, read_photograph
from vesselgui.learning.examples import Example
from vesselgui.learning.tuning.holdout import Candidate, held_regions
from vesselgui.learning.tuning.job import CORRECTED, VESSEL, Item, Role

CORRECTION_WEIGHT = 5


@dataclass
class Case:
    candidate: Candidate
    prepared: NetworkInput
    role: Role | None = None
    old_logits: Floats | None = None

    @classmethod
    def read(cls, item: Item, model: Model, field_diameter: float | None) -> Case:
        path = Path(item.photograph)
        photograph = read_photograph(path)
        candidate = Candidate(
            item, fingerprint(photograph.pixels), item.patient or photograph.patient
        )
        with naming(path):
            return cls(candidate, model.prepare(photograph.pixels, field_diameter))

    @property
    def item(self) -> Item:
        return self.candidate.item

    def labels(self) -> tuple[Mask, Mask]:
        """The reader's mask and the corrected pixels. Full-size arrays are too large to keep."""
        bits: Levels | None = cv2.imdecode(
            np.frombuffer(self.item.labels, np.uint8), cv2.IMREAD_GRAYSCALE
        )
        if bits is None or bits.shape != self.prepared.working.photograph_shape:
            raise VesselError(f"{self.item.name} changed while fine-tuning ran.")
        return (bits & VESSEL) > 0, (bits & CORRECTED) > 0

    def held(self) -> Mask:
        shape = self.prepared.working.photograph_shape
        return (
            held_regions(shape) if self.role == "regions" else np.full(shape, self.role == "held")
        )

    def old_levels(self) -> Levels:
        assert self.old_logits is not None
        return Prediction.from_logits(self.old_logits, self.prepared.working).levels()

    def example(self, old_threshold: float) -> Example:
        working = self.prepared.working
        mask, corrected = self.labels()
        emphasis = working.coverage(corrected) / np.float32(255)
        if self.item.approved:
            target = working.coverage(mask) / np.float32(255)
            # In a mask drawn from nothing, every vessel is a correction and none stands out.
            emphasis *= self.item.from_model
        else:
            # Corrected pixels alone would destroy the model, so the rest hold it where it was.
            assert self.old_logits is not None
            old = 1 / (
                1 + np.exp(-self.old_logits.clip(-20, 20)) * old_threshold / (1 - old_threshold)
            )
            target = working.coverage(mask & corrected) / np.float32(255) + (1 - emphasis) * old
        weight = (1 + (CORRECTION_WEIGHT - 1) * emphasis) * working.inside
        if self.role == "regions":
            weight[working.coverage(self.held()) > 0] = 0
        return Example.of(self.prepared.features, target, weight)
