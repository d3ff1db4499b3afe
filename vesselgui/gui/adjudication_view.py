"""Two graders against each other: the images by disagreement, and each measurement's agreement."""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.agreement import GraderAgreement
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import (
    Actions,
    button,
    column,
    holding,
    label,
    row,
    rule,
    yielding,
)
from vesselgui.gui.widgets.grid import Cell, Grid, Heading, number_text
from vesselgui.gui.widgets.invitation import invitation
from vesselgui.gui.widgets.plots import plot_library
from vesselgui.gui.widgets.point_plots import Scatter, Series
from vesselgui.gui.widgets.theme import STATE_LOOKS
from vesselgui.imaging.geometry import Floats

SCORES = {
    "dice": Heading("Dice", "Of the two masks", True, "0.000"),
    "kappa": Heading("Kappa", "Cohen's, over all pixels", True, "0.000"),
    "kind_agreement": Heading(
        "Kinds", "Share of the shared area with the same kind", True, "0.000"
    ),
}
FIGURES = {
    "pairs": Heading("Images", "In which both have it", True),
    "icc": Heading("ICC", "Absolute agreement of single measurements: ICC(2,1)", True, "−0.000"),
    "bias": Heading("B − A", "The mean difference", True, "−0.0000000"),
    "lower_limit": Heading("Lower limit", "Of 95% agreement", True, "−0.0000000"),
    "upper_limit": Heading("Upper limit", "Of 95% agreement", True, "−0.0000000"),
}
INVITATION = (
    "Adjudication settles the differences between two readers of this folder. Each first works in "
    "a project of their own."
)
HINT = "Enter opens the image, and Tab goes to the other table. Click a point to find its image."


def adjudication_page(state: ProjectState, actions: Actions) -> QWidget:
    if state.adjudicating.is_on:
        return AdjudicationView(state, actions)
    return invitation(INVITATION, [actions["adjudicate"], actions["new project"]])


class AdjudicationView(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.agreement = agreement = GraderAgreement(state)
        self.title, self.summary = label(look="name"), yielding(label(look="quiet"))
        self.images = Grid("Images", self._image_cell, lambda place: place == agreement.current)
        self.images.show_headings([
            Heading("Image", widest=max(state.project.names, key=len)[-24:]),
            *SCORES.values(),
            Heading("To settle", "Real disagreements at the start", True),
            Heading("State", widest="—— Approved"),
        ])  # fmt: skip
        self.figures = Grid("Measurements", self._figure_cell, self._is_plotted)
        self.figures.show_headings([Heading("Measurement", widest="x" * 30), *FIGURES.values()])
        for grid in (self.images, self.figures):
            grid.horizontalHeader().setSectionsClickable(False)
            grid.horizontalHeader().setStretchLastSection(True)
        self.plot = Scatter("Bland–Altman plot", lambda number: agreement.names[number])
        again = actions["take in"]
        take_in = button(again.text(), again.trigger, symbol="sync")
        self.open = button("Adjudicate this image", agreement.open_current, "primary", tip="Enter")

        def titled(heading: QWidget, widget: QWidget) -> QWidget:
            return holding(column(row(heading, margin=8), widget, spacing=0))

        left = titled(label("IMAGES, THE LEAST AGREED FIRST", "heading"), self.images)
        table = titled(label("AGREEMENT OF THE MEASUREMENTS", "heading"), self.figures)
        right = column(table, titled(label("BLAND–ALTMAN PLOT", "heading"), self.plot), spacing=0)
        body = row(left, right, spacing=8)
        for layout, shares in ((right, (4, 5)), (body, (3, 4))):
            for place, share in enumerate(shares):
                layout.setStretch(place, share)
        head = row(self.title, self.summary, take_in, self.open, spacing=12, margin=8)
        self.setLayout(column(head, rule(), body, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.images)
        self.setTabOrder(self.images, self.figures)

        self.images.pointed_at.connect(lambda place, *held: agreement.choose_image(place))
        self.figures.pointed_at.connect(lambda place, *held: agreement.choose_measurement(place))
        self.images.opened.connect(agreement.open_current)
        self.plot.picked.connect(self._on_picked)
        agreement.changed.connect(self._refresh)
        agreement.choice_changed.connect(self._show_choice)
        state.session.changed.connect(self._show_summary)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._state.messages.set_hint(HINT)
        plot_library().load()

    def _image_cell(self, place: int, number: int) -> Cell:
        if place >= len(self.agreement.names):
            return Cell("")
        name = self.agreement.names[place]
        image, state = self._state.adjudicating.images[name], self._state.session.state_of(name)
        scores = (_score_text(image.scores.get(score, math.nan)) for score in SCORES)
        texts = [name, *scores, f"{image.disagreements:,}"]
        if number < len(texts):
            return Cell(texts[number])
        if state == "edited":  # as every image is, once it has been taken in
            return Cell("Open", sign=STATE_LOOKS["new"])
        return Cell(state.capitalize(), sign=STATE_LOOKS[state])

    def _figure_cell(self, place: int, number: int) -> Cell:
        if place >= len(self.agreement.agreements):
            return Cell("")
        name, figures = list(self.agreement.agreements.items())[place]
        if not number:
            return Cell(name)
        field = list(FIGURES)[number - 1]
        value = float(getattr(figures, field))
        return Cell(_score_text(value) if field == "icc" else number_text(value))

    def _is_plotted(self, place: int) -> bool:
        return list(self.agreement.agreements)[place] == self.agreement.measurement

    def _on_picked(self, rows: Floats, adding: bool) -> None:
        if len(rows):
            self.agreement.choose_image(int(rows[0]))
            self.images.setFocus()

    def _refresh(self) -> None:
        self._state.messages.set_hint(HINT)
        self.images.show_rows(len(self.agreement.names))
        self.figures.show_rows(len(self.agreement.agreements))
        self.open.setEnabled(bool(self.agreement.names))
        self._show_summary()
        self._show_choice()

    def _show_summary(self) -> None:
        agreement, images = self.agreement, self._state.adjudicating.images
        if not images:
            self.title.setText("No image has been taken in yet")
            return
        a, b = next(iter(images.values())).graders
        approved = sum(self._state.session.state_of(name) == "approved" for name in images)
        means = f"Mean Dice {agreement.mean('dice'):.3f}, mean kappa {agreement.mean('kappa'):.3f}"
        self.title.setText(f"A: {a[:30]} against B: {b[:30]}")
        self.summary.setText(f"{means} · {approved:,} of {len(images):,} adjudicated")
        self.images.viewport().update()

    def _show_choice(self) -> None:
        agreement, name = self.agreement, self.agreement.measurement
        self.images.show_current(agreement.current if agreement.names else None)
        if name not in agreement.pairs:
            return
        self.figures.show_current(list(agreement.pairs).index(name))
        (a, b), figures = agreement.pairs[name].T, agreement.agreements[name]
        levels = {
            "Mean": figures.bias,
            "−1.96 SD": figures.lower_limit,
            "+1.96 SD": figures.upper_limit,
        }
        self.plot.levels = {
            f"{text}: {number_text(level)}": level
            for text, level in levels.items()
            if math.isfinite(level) and (text == "Mean" or level != figures.bias)
        }
        means, rows = Series(f"{name}, mean of A and B", (a + b) / 2), np.arange(len(a))
        self.plot.show_rows(means, Series("B − A", b - a), [rows])
        self.plot.show_selected(rows == agreement.current)


def _score_text(score: float) -> str:
    return "" if math.isnan(score) else f"{score:.3f}"
