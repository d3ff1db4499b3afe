"""How well an adjudication's two graders agree, image by image and in each measurement."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QObject, Signal

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.imaging.geometry import Floats
from vesselgui.measure.columns import MEASURED
from vesselgui.metrics.agreement import Agreement
from vesselgui.metrics.overlap import mean_of_defined

ADJUDICATION = "adjudication"


class GraderAgreement(QObject):
    changed = Signal()
    choice_changed = Signal()

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state = state
        self.names: list[str] = []
        self.pairs: dict[str, Floats] = {}  # by measurement: images × 2, NaN where either has none
        self.agreements: dict[str, Agreement] = {}
        self.measurement = "vessel_density"
        self.current = 0  # among the names
        state.adjudicating.images_changed.connect(self._follow)
        self._follow()

    def mean(self, score: str) -> float:
        images = self._state.adjudicating.images.values()
        return mean_of_defined(image.scores.get(score, math.nan) for image in images)

    def choose_image(self, number: int) -> None:
        self.current = number
        self.choice_changed.emit()

    def choose_measurement(self, number: int) -> None:
        self.measurement = list(self.agreements)[number]
        self.choice_changed.emit()

    def open_current(self) -> None:
        if self.names:
            self._state.open_image(self.names[self.current])

    def _follow(self) -> None:
        images, neither = self._state.adjudicating.images, (math.nan, math.nan)
        self.names, self.current, self.pairs, self.agreements = list(images), 0, {}, {}
        for name in MEASURED:
            pairs = np.array([image.numbers.get(name, neither) for image in images.values()])
            if len(pairs) and len(complete := pairs[np.isfinite(pairs).all(1)]):
                self.pairs[name], self.agreements[name] = pairs, Agreement.of(complete)
        if self.measurement not in self.pairs:
            self.measurement = next(iter(self.pairs), self.measurement)
        self.changed.emit()
