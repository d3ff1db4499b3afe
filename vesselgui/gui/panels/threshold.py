"""The threshold slider, under a histogram of the image's probabilities."""

from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import button, column, label, reserve, row, set_quietly, slider
from vesselgui.gui.widgets.plots import Plot
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.prediction import OUTSIDE, PROBABILITY_OF_LEVEL, Prediction

BARS = 40
EDGES = np.linspace(0, 1, BARS + 1)
HANDLE = 7  # half the slider handle's width, so that the bars line up with it
REDRAW_MS = 50  # the mask is painted first


class LevelHistogram(Plot):
    def __init__(self) -> None:
        super().__init__(lines_high=4)
        self.shares: Floats = np.zeros(BARS)  # of the field's pixels
        self._prediction: Prediction | None = None
        self._threshold = 0.5
        self._later = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._later.timeout.connect(self.refresh)

    def show_prediction(self, prediction: Prediction | None, threshold: float) -> None:
        if prediction is self._prediction and threshold == self._threshold:
            return
        if prediction is not self._prediction:
            self.shares = _shares(prediction) if prediction else np.zeros(BARS)
        self._prediction, self._threshold = prediction, threshold
        if not self._later.isActive():
            self._later.start()

    def add_items(self, pyqtgraph: Any) -> None:
        self._parts = [
            pyqtgraph.BarGraphItem(x0=[], width=0, height=[], pen=(0, 0, 0, 0), brush=colour(tint))
            for tint in ("off", "accent")
        ]
        for part in self._parts:
            self.item.addItem(part)
        self.item.hideAxis("left")
        self.item.layout.setContentsMargins(HANDLE, 0, HANDLE, 0)
        self.item.setMouseEnabled(x=True, y=False)
        self.item.setLimits(xMin=0, xMax=1, minXRange=0.1)
        self.item.getAxis("bottom").setTickDensity(1.5)

    def draw(self) -> None:
        # A log scale, as nearly all pixels are sure background.
        sizes = np.log1p(1e6 * self.shares)
        heights = sizes - 0.85 * sizes.min()
        is_vessel = EDGES[:-1] + 0.5 / BARS >= self._threshold
        for part, chosen in zip(self._parts, (~is_vessel, is_vessel), strict=True):
            part.setOpts(x0=EDGES[:-1], width=0.8 / BARS, height=heights * chosen)
        self.item.setRange(xRange=(0, 1), yRange=(0, max(heights.max(), 1)), padding=0)

    def describe(self, x: float, y: float) -> str:
        bar = int(np.clip(x * BARS, 0, BARS - 1))
        span = f"{EDGES[bar]:.3f} to {EDGES[bar + 1]:.3f}"
        return (
            f"Probability {span}: {self.shares[bar]:.2%} of the field" if self._prediction else ""
        )


def _shares(prediction: Prediction) -> Floats:
    counts = cv2.calcHist([prediction.working_levels], [0], None, [256], [0, 256]).ravel()
    counts[OUTSIDE] = 0
    # Levels are uneven in probability, so the bars are cut from the running total.
    totals = np.interp(EDGES, PROBABILITY_OF_LEVEL, counts.cumsum())
    totals[0] = 0
    return np.diff(totals) / max(counts.sum(), 1)


class ThresholdPanel(QWidget):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._session, self._threshold = state.session, state.threshold
        self.histogram, self.slider = LevelHistogram(), slider(1, 99, 50, "Threshold")
        self.value, self.source = reserve(label(look="name"), "0.00"), label(look="quiet")
        self.reset = button("Reset", self._threshold.reset, "link", tip="Go back to the default")
        tip = "Make this the threshold of all images without their own"
        self.share = button("Use for all", self._threshold.use_for_all, "link", tip=tip)
        self.source.setMinimumHeight(self.reset.sizeHint().height())
        self.setLayout(column(
            row(label("THRESHOLD", "heading"), None, self.value),
            column(self.histogram, self.slider, spacing=0),
            row(self.source, None, self.reset, self.share, spacing=10),
            spacing=4,
        ))  # fmt: skip
        self.slider.valueChanged.connect(self._on_moved)
        self.slider.sliderReleased.connect(self._threshold.keep)
        state.session.changed.connect(self._refresh)
        state.session.shown.connect(self._refresh)
        state.viewer.layers_changed.connect(self._show_value)
        self._refresh()

    def _on_moved(self, hundredths: int) -> None:
        self._threshold.try_out(hundredths / 100)
        if not self.slider.isSliderDown():
            self._threshold.keep()

    def _show_value(self) -> None:
        image, value = self._session.image, self._threshold.value
        base = image.annotation.base if image else None
        self.histogram.show_prediction(
            base.prediction if base and base.kind == "model" else None, value
        )
        self.value.setText(f"{value:.2f}")
        set_quietly(self.slider, round(value * 100))

    def _refresh(self) -> None:
        threshold, fixed = self._threshold, self._threshold.fixed_because
        self._show_value()
        self.slider.setEnabled(not fixed)
        self.source.setText(fixed or ("This image's own" if threshold.is_own else "The default"))
        can_change = threshold.is_own and not fixed and self._session.can_write
        self.reset.setVisible(can_change)
        self.share.setVisible(can_change and self._session.has_current_model)
