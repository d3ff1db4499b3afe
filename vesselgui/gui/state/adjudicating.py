"""Go through the open image's disagreements, in an adjudicator's project."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from vesselgui.annotation.adjudication import Adjudication, Side, graded_in
from vesselgui.annotation.edits import Disagreement
from vesselgui.gui.state import overlays
from vesselgui.gui.state.overlays import Layer
from vesselgui.gui.state.review import Review
from vesselgui.gui.state.selection import Selection
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.viewer import ADJUDICATE, Viewer
from vesselgui.imaging.geometry import Box, Levels
from vesselgui.imaging.views import BOTH_COLOUR, CROSSING_COLOUR, VESSEL_COLOUR, WARNING_COLOUR
from vesselgui.workflows.adjudication import GradedImage, graded_images

SIDE_COLOURS = VESSEL_COLOUR, WARNING_COLOUR
LOOKS = {"Only A": VESSEL_COLOUR, "Only B": WARNING_COLOUR, "Kind disputed": CROSSING_COLOUR}
OF_KIND, IN_HAND = 3, 4  # in the picture of disagreements, where 1 and 2 are A's and B's alone
DIMMED = 105  # of 255
LEAST_SPAN = 0.16  # of the picture's height, around a disagreement
KIND_NAMES = {1: "an artery", 2: "a vein"}


class Adjudicating(QObject):
    changed = Signal()
    images_changed = Signal()

    def __init__(
        self, session: Session, viewer: Viewer, selection: Selection, review: Review
    ) -> None:
        super().__init__(session)
        self._session, self._viewer, self._selection = session, viewer, selection
        self.images: dict[str, GradedImage] = {}  # the lowest Dice first
        self.adjudication: Adjudication | None = None  # of the open image
        self.open: list[Disagreement] = []
        self.current: Disagreement | None = None
        self._picture: Levels = np.zeros((0, 0), np.uint8)
        if self.is_on:
            viewer.adjudication_layers = self._layers
            review.may_approve = self._may_approve
            session.shown.connect(self._follow)
            session.edited.connect(self._follow)
            self.read_images()

    @property
    def is_on(self) -> bool:
        return bool(self._session.project.settings.graders)

    def read_images(self) -> None:
        self.images = graded_images(self._session.project)
        self._selection.follow_order("By Dice", list(self.images))
        self.images_changed.emit()

    def claim_of(self, side: Side) -> str:
        """What this grader says of the current disagreement."""
        if not (self.adjudication and (current := self.current)):
            return ""
        if current.subject == "disc":
            return "this disc" if self.adjudication.graded.discs[side] else "no disc"
        if current.subject == "kind":
            return KIND_NAMES[self.adjudication.kind_by(side, current)]
        return "a vessel" if self.adjudication.drawn_by(current) == side else "no vessel"

    def step(self, direction: int = 1) -> None:
        self._viewer.set_tab(ADJUDICATE)
        if not (self.adjudication and self.open):
            self._say_where()
        elif self.current in self.open:
            self._go_to(self.open[(self.open.index(self.current) + direction) % len(self.open)])
        else:
            self._go_to(self.open[0])

    def take(self, side: Side) -> None:
        """Nothing is decided unseen: without a disagreement on the screen, it goes to one."""
        current, viewer = self.current, self._viewer
        if (
            not current
            or viewer.tab != ADJUDICATE
            or current.box.overlap(viewer.box_in_view).is_empty
        ):
            self.step(0)
        else:
            later = self.open[self.open.index(current) + 1 :]
            if self._take(side, [current]):
                self._go_to(next(iter(later + self.open), None))

    def take_rest(self, side: Side) -> None:
        if self.open and self._take(side, self.open):
            self._go_to(None)

    def _take(self, side: Side, disagreements: list[Disagreement]) -> bool:
        self._session.leaving.emit()
        if not (self.adjudication and self._session.annotation_to_edit()):
            return False
        self.adjudication.take(side, disagreements)
        return True

    def _may_approve(self) -> bool:
        if not self.open:
            return True
        self.step(0)
        text = f"Settle the open disagreements first. There are {len(self.open)}."
        self._session.messages.set_hint(text)
        return False

    def _go_to(self, disagreement: Disagreement | None) -> None:
        self.current = disagreement
        if disagreement:
            box, height = disagreement.box, len(self._picture)
            span = max(1.5 * max(box.shape), LEAST_SPAN * height)
            self._viewer.look_around(box.origin + np.array(box.shape[::-1]) / 2, span)
        else:
            self._viewer.fit()
        self._say_where()
        self._repaint()

    def _say_where(self) -> None:
        if self.current:
            text = f"4 takes A's ({self.claim_of(0)}), 6 takes B's ({self.claim_of(1)}), "
            text += "and 5 goes to the next. Hold H to see the photograph alone."
        elif self.adjudication:
            text = "Every disagreement is settled. A approves and goes on."
        else:
            text = "This image does not rest on two graders' work."
        self._session.messages.set_hint(text)

    def _follow(self) -> None:
        image, known = self._session.image, self.adjudication
        graded = graded_in(image.annotation.history) if image else None
        if not (image and graded):
            self.adjudication = None
        elif not (known and known.annotation is image.annotation and known.graded is graded):
            self.adjudication = Adjudication(image.annotation, graded)
        before, self.open = self.open, self.adjudication.open if self.adjudication else []
        reopened = [each for each in self.open if each not in before]
        if self.current not in self.open:
            self.current = None
        if self.adjudication is known and len(reopened) == 1 and self._viewer.tab == ADJUDICATE:
            self._go_to(reopened[0])  # an undo
        elif self.adjudication is not known or self.open != before:
            self._repaint()

    def _repaint(self) -> None:
        if adjudication := self.adjudication:
            self._picture = np.zeros(adjudication.annotation.shape, np.uint8)
            for each in self.open:
                shade = IN_HAND if self.current in (each, None) else 0
                if each.subject == "disc":
                    for side, disc in enumerate(adjudication.graded.discs, 1):
                        if disc:
                            outline = disc.outline().round().astype(np.int32)
                            width = 1 + len(self._picture) // 700
                            cv2.polylines(self._picture, [outline], True, side + shade, width)
                else:
                    code = OF_KIND if each.subject == "kind" else adjudication.drawn_by(each) + 1
                    self._picture.reshape(-1)[each.pixels] = code + shade
        self._viewer.refresh_layers()
        self.changed.emit()

    def _layers(self) -> list[Layer]:
        """The disagreement in hand is bright, and all else is dimmed."""
        viewer = self._viewer
        assert viewer.image
        (final,) = overlays.mask_layers("mask", viewer.image.annotation, viewer.level)
        if not (self.adjudication and self.adjudication.annotation is viewer.image.annotation):
            return [final]

        def having(code: int, box: Box) -> Levels:
            shades = np.zeros(256, np.uint8)
            shades[[code, code + IN_HAND]] = DIMMED, 255
            return cv2.LUT(self._picture[box.slices], shades)

        def settled(box: Box) -> Levels:
            return final.values(box) & np.uint8(DIMMED if self.current else 200)

        disputed = [Layer(*look, partial(having, n)) for n, look in enumerate(LOOKS.items(), 1)]
        return [Layer("Final", BOTH_COLOUR, settled), *disputed]
