"""The threshold slider, over a histogram of the image's probabilities."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.session import Session
from vesselgui.gui.theme import colour
from vesselgui.gui.widgets import button, column, label, row, slider
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.prediction import OUTSIDE, PROBABILITY_OF_LEVEL, Prediction

BARS = 36
HANDLE = 7  # half the slider handle's width, so that the bars line up with it


class Histogram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(40)
        self.threshold = 0.5
        self.heights: Floats = np.zeros(BARS)

    def show_prediction(self, prediction: Prediction | None) -> None:
        self.heights = np.zeros(BARS)
        if prediction:
            counts = cv2.calcHist([prediction.working_levels], [0], None, [256], [0, 256]).ravel()
            counts[OUTSIDE] = 0
            # Levels are uneven in probability, so the bars are cut from the running total.
            totals = np.interp(np.linspace(0, 1, BARS + 1), PROBABILITY_OF_LEVEL, counts.cumsum())
            sizes = np.log1p(np.diff(totals))
            self.heights = (sizes - 0.85 * sizes.min()) / max(sizes.max() - 0.85 * sizes.min(), 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        step, full = (self.width() - 2 * HANDLE) / BARS, self.height()
        below, above = colour("off"), colour("accent")
        with QPainter(self) as painter:
            for bar, height in enumerate(self.heights.tolist()):
                area = QRectF(
                    round(HANDLE + bar * step), full * (1 - height), int(step) - 1, full * height
                )
                painter.fillRect(area, above if (bar + 0.5) / BARS >= self.threshold else below)


class ThresholdPanel(QWidget):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        self._charted: Prediction | None = None
        self.histogram, self.slider = Histogram(), slider(1, 99, 50, "Threshold")
        self.value, self.source = label(look="name"), label(look="quiet")
        self.value.setFixedSize(36, 18)
        self.reset = button("Reset", self._reset, "link", tip="Go back to the project's threshold")
        self.share = button(
            "Use for all",
            self._share,
            "link",
            tip="Make this the threshold of all images without their own",
        )
        self.setLayout(column(
            row(label("THRESHOLD", "heading"), None, self.value),
            column(self.histogram, self.slider, spacing=0),
            row(self.source, None, self.reset, self.share, spacing=10),
            spacing=4,
        ))  # fmt: skip
        self.slider.valueChanged.connect(self._on_moved)
        self.slider.sliderReleased.connect(self._keep)
        session.changed.connect(self._refresh)
        session.shown.connect(self._refresh)

    def nudge(self, steps: int) -> None:
        if self.slider.isEnabled():
            self.slider.setValue(self.slider.value() + steps)

    def _on_moved(self, hundredths: int) -> None:
        self._show_value(hundredths / 100)
        self._canvas.try_threshold(hundredths / 100)
        if not self.slider.isSliderDown():
            self._keep()

    def _keep(self) -> None:
        image, trial = self._session.image, self._canvas.trial_threshold
        if image and trial and self._session.can_edit and not self._fixed_because():
            self._canvas.trial_threshold = None
            image.annotation.set_threshold(trial)

    def _reset(self) -> None:
        if self._session.image:
            self._session.image.annotation.reset_threshold()

    def _share(self) -> None:
        if self._session.image:
            self._session.project.models.set_threshold(self._session.image.annotation.threshold)
            self._session.reload_settings()
            self._reset()

    def _fixed_because(self) -> str:
        image, project = self._session.image, self._session.project
        if not (image and image.annotation.start):
            return "Waiting for the model" if image and not self._session.problem else "No mask"
        if image.annotation.start.kind != "model":
            return "A drawn mask has no threshold"
        if project.settings.locked:
            return "Locked for this study"
        return (
            "Approved: reopen it to change this"
            if project.record(image.name).state == "approved"
            else ""
        )

    def _show_value(self, threshold: float) -> None:
        self.value.setText(f"{threshold:.2f}")
        self.histogram.threshold = threshold
        self.histogram.update()

    def _refresh(self) -> None:
        image, fixed = self._session.image, self._fixed_because()
        start = image.annotation.start if image else None
        prediction = start.prediction if start and start.kind == "model" else None
        if prediction is not self._charted:
            self._charted = prediction
            self.histogram.show_prediction(prediction)
        default = self._session.project.models.threshold
        threshold = self._canvas.trial_threshold or (
            image.annotation.threshold if image else default
        )
        self.slider.setEnabled(not fixed)
        self.slider.blockSignals(True)
        self.slider.setValue(round(threshold * 100))
        self.slider.blockSignals(False)
        self._show_value(threshold)
        own = threshold != default
        self.source.setText(fixed or ("This image's own" if own else "The project's default"))
        for link in (self.reset, self.share):
            link.setVisible(own and not fixed and self._session.can_write)
        self.source.setMinimumHeight(self.reset.sizeHint().height())
