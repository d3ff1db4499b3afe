"""The Adjudicate tab: the disagreement in hand as each grader saw it, and how to settle it."""

import cv2
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QProgressBar, QWidget

from vesselgui.annotation.adjudication import VESSEL, Adjudication, Side
from vesselgui.annotation.edits import Disagreement
from vesselgui.annotation.kinds import KIND_BITS
from vesselgui.gui.state.adjudicating import SIDE_COLOURS
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import (
    Actions,
    button,
    column,
    holding,
    label,
    link_to,
    row,
    to_qimage,
    yielding,
)
from vesselgui.imaging.geometry import RGB, Box, resized
from vesselgui.imaging.views import MARK_COLOURS

SIDE = 130  # logical pixels
SIDES: tuple[Side, Side] = 0, 1
QUESTIONS = {"vessel": "Is this a vessel?", "kind": "Artery or vein?", "disc": "Where is the disc?"}
NOT_GRADED = (
    "This image does not rest on two graders' work. Either one of them has not graded it, or its "
    "start was undone: Redo brings that back."
)


class AdjudicatePanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._state, self._adjudicating = state, state.adjudicating
        self.progress, self._bar = yielding(label(look="name")), QProgressBar()
        self.scores, self.question = yielding(label(look="quiet")), yielding(label(wrap=True))
        self._names = [yielding(label(look="quiet")) for _ in SIDES]
        self.pictures = [QLabel(alignment=Qt.AlignmentFlag.AlignCenter) for _ in SIDES]
        takes = [actions[f"take {letter}"] for letter in "AB"]
        self.takes = [button("", take.trigger, tip=take.toolTip()) for take in takes]
        halves = []
        for name, picture, take in zip(self._names, self.pictures, self.takes, strict=True):
            picture.setFixedSize(SIDE, SIDE)
            picture.setProperty("look", "stage")
            take.setFixedWidth(SIDE)
            halves.append(column(name, picture, take, spacing=4))
        step = actions["next disagreement"]
        self.next = button("", step.trigger, symbol="skip-next-outline", tip=step.toolTip())
        rest = [link_to(f"{letter}'s", actions[f"rest {letter}"]) for letter in "AB"]
        self._choices = holding(column(
            row(*halves),
            self.next,
            row(label("For all that are open, take", "quiet"), *rest, None, spacing=10),
        ))  # fmt: skip
        heading = label("DISAGREEMENTS", "heading")
        self.setLayout(
            column(heading, self.progress, self._bar, self.scores, self.question, self._choices)
        )
        self._adjudicating.changed.connect(self._refresh)
        state.session.changed.connect(self._show_rights)
        self._refresh()

    def _show_rights(self) -> None:
        for take in self.takes:
            take.setEnabled(bool(self._adjudicating.current) and not self._state.session.refusal)

    def _refresh(self) -> None:
        adjudicating, image = self._adjudicating, self._state.session.image
        adjudication, current, left = (
            adjudicating.adjudication,
            adjudicating.current,
            adjudicating.open,
        )
        for widget in (self.progress, self._bar, self.scores, self._choices):
            widget.setVisible(bool(adjudication))
        if not (adjudication and image):
            self.question.setText(NOT_GRADED if image else "")
            return
        total = len(adjudication.graded.disagreements)
        self.progress.setText(f"{total - len(left)} of {total} settled" if total else "None")
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(max(total, 1) - len(left))
        if known := adjudicating.images.get(image.name):
            dice, kappa = known.scores["dice"], known.scores["kappa"]
            self.scores.setText(f"A against B: Dice {dice:.3f}, kappa {kappa:.3f}")
        waiting = "Go to the first to settle it." if left else "Look it over, and approve it."
        self.question.setText(QUESTIONS[current.subject] if current else waiting)
        self.next.setText("Skip to the next (5)" if current else "Go to the first (5)")
        self.next.setEnabled(bool(left))
        ratio = self.devicePixelRatioF()
        for side, letter, key in zip(SIDES, "AB", "46", strict=True):
            self._names[side].setText(f"{letter}: {adjudication.graded.graders[side]}")
            claim = adjudicating.claim_of(side).removeprefix("a ").removeprefix("an ")
            self.takes[side].setText(f"{claim.capitalize() or f'Take {letter}'} ({key})")
            seen = _as_seen_by(side, adjudication, current, image.pixels, round(SIDE * ratio))
            picture = QPixmap.fromImage(to_qimage(seen))
            picture.setDevicePixelRatio(ratio)
            self.pictures[side].setPixmap(picture)
        self._show_rights()


def _as_seen_by(
    side: Side, adjudication: Adjudication, place: Disagreement | None, pixels: RGB, size: int
) -> RGB:
    """The photograph around the disagreement, or all of it, with this grader's work on it."""
    box = Box.whole(pixels.shape)
    if place:
        centre = place.box.origin + np.array(place.box.shape[::-1]) / 2
        reach = max(0.65 * max(place.box.shape), len(pixels) / 25)
        box = Box.around([centre - reach, centre + reach]).clipped(pixels.shape)
    zoom = size / max(box.shape)
    shape = max(1, round(box.shape[0] * zoom)), max(1, round(box.shape[1] * zoom))
    sparse = (slice(None, None, max(1, int(0.25 / zoom))),) * 2  # a whole picture need not be read
    picture, layer = (
        resized(pixels[box.slices][sparse], shape),
        adjudication.layers[side][box.slices][sparse],
    )
    if place and place.subject == "disc":
        if disc := adjudication.graded.discs[side]:
            outline = ((disc.outline() - box.origin) * zoom).round().astype(np.int32)
            cv2.polylines(picture, [outline], True, SIDE_COLOURS[side], 2, cv2.LINE_AA)
        return picture
    tints = [(layer & VESSEL > 0, SIDE_COLOURS[side])]
    if place and place.subject == "kind":
        kinds = layer & KIND_BITS
        tints = [((kinds == n) & (layer > 0), tint) for n, tint in enumerate(MARK_COLOURS.values())]
    for mask, tint in tints:
        cover = 0.75 * resized(mask.astype(np.float32), shape, cv2.INTER_LINEAR)[..., None]
        picture = (picture * (1 - cover) + cover * np.array(tint)).astype(np.uint8)
    return picture
