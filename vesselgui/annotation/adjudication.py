"""Settle one image's disagreements.

A decision is an ordinary edit, and a disagreement is open until edits cover half of it. So undo
reopens one, and any tool can settle one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from vesselgui.annotation import edits
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.disagreements import Opinion
from vesselgui.annotation.edits import Correction, Disagreement, Graded
from vesselgui.annotation.history import History, payloads_of
from vesselgui.annotation.kinds import KIND_BITS
from vesselgui.annotation.pixels import PixelChange
from vesselgui.imaging.geometry import Levels
from vesselgui.imaging.marks import MarkChange

Side = Literal[0, 1]  # A or B
VESSEL = 8  # in a grader's layer, beside the bits of the kind


def packed_layer(opinion: Opinion) -> bytes:
    return PixelChange.filling(opinion.kinds | opinion.mask * np.uint8(VESSEL)).pack()


def graded_in(history: History) -> Graded | None:
    """None unless the mask still rests on two graders' work."""
    is_adjudicated = history.base and history.base.kind == "adjudicated"
    return history.latest(Graded) if is_adjudicated else None


def edits_since_grading(history: History) -> Sequence[edits.Edit]:
    done = history.edits[: history.head]
    starts = [number for number, edit in enumerate(done) if any(payloads_of([edit], Graded))]
    return done[starts[-1] + 1 :] if starts else done


class Adjudication:
    def __init__(self, annotation: Annotation, graded: Graded) -> None:
        self.annotation, self.graded = annotation, graded
        self.layers: list[Levels] = [
            PixelChange.unpack(packed).apply_to(np.zeros(annotation.shape, np.uint8))
            for packed in graded.layers
        ]

    @property
    def open(self) -> list[Disagreement]:
        return [each for each in self.graded.disagreements if self._is_open(each)]

    def drawn_by(self, disagreement: Disagreement) -> Side:
        """Of a vessel that only one has."""
        return 0 if self.layers[0].reshape(-1)[disagreement.pixels[0]] & VESSEL else 1

    def kind_by(self, side: Side, disagreement: Disagreement) -> int:
        kinds = self.layers[side].reshape(-1)[disagreement.pixels] & KIND_BITS
        return 1 + int(np.bincount(kinds, minlength=3)[1:3].argmax())

    def take(self, side: Side, disagreements: Sequence[Disagreement]) -> None:
        """As one step of undo. What the adjudicator has drawn or marked there stays."""
        annotation, nothing = self.annotation, np.zeros(0, int)

        def pixels_of(subject: edits.Subject) -> np.ndarray:
            parts = [each.pixels for each in disagreements if each.subject == subject]
            return np.unique(np.concatenate([nothing, *parts]))

        pixels = pixels_of("vessel")
        pixels = pixels[annotation.corrections.reshape(-1)[pixels] == Correction.NONE]
        is_vessel = self.layers[side].reshape(-1)[pixels] & VESSEL
        after = np.where(is_vessel, Correction.VESSEL, Correction.BACKGROUND).astype(np.uint8)

        kinds = np.zeros(annotation.marks.size, np.uint8)
        for each in disagreements:
            if each.subject == "kind":
                own = self.layers[side].reshape(-1)[each.pixels] & KIND_BITS
                kinds[each.pixels] = np.where(own, own, self.kind_by(side, each))
        marks, marked = annotation.marks.reshape(-1), pixels_of("kind")
        marked = marked[marks[marked] & KIND_BITS == 0]

        has_disc = any(each.subject == "disc" for each in disagreements)
        disc = self.graded.discs[side]
        annotation.decide(
            PixelChange(pixels, np.zeros_like(after), after),
            MarkChange(marked, marks[marked] | kinds[marked]),
            edits.PlacedDisc(disc._replace(by_reader=True) if disc else None) if has_disc else None,
        )

    def _is_open(self, disagreement: Disagreement) -> bool:
        annotation, pixels = self.annotation, disagreement.pixels
        if disagreement.subject == "disc":
            return not any(payloads_of(edits_since_grading(annotation.history), edits.PlacedDisc))
        if disagreement.subject == "kind":
            decided = annotation.marks.reshape(-1)[pixels] & KIND_BITS
        else:
            decided = annotation.corrections.reshape(-1)[pixels]
        return 2 * int(np.count_nonzero(decided)) < len(pixels)
