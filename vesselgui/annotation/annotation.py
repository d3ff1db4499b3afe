"""One image's mask, marks and landmarks as the reader edits them, with unlimited undo."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation import edits
from vesselgui.annotation.edits import (
    DRAWN_THRESHOLD,
    BaseMask,
    ChosenThreshold,
    Edit,
    Payload,
    Point,
)
from vesselgui.annotation.history import History, Snapshot
from vesselgui.annotation.pixels import Patch, PixelChange, corrected, corrected_layer
from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask, Shape
from vesselgui.imaging.marks import MarkChange
from vesselgui.imaging.prediction import check_threshold, threshold_level

SNAPSHOT_EVERY = 100  # edits
LATE_PIN = "proposals"  # an edit that shows nothing, so is undone and redone with the one before


class Annotation:
    """The mask is `levels >= level`: the base's levels, with corrections as 0 and 255.

    Until its first edit, an image shows its default base. That edit pins the base, the threshold
    and the other proposals, so that the result is the same on any machine later.
    """

    def __init__(self, shape: Shape, history: History = History()) -> None:  # noqa: B008
        self.shape = shape
        self.history = history
        self.corrections = history.corrections(shape)
        self.marks = history.marks(shape)
        self.default_base: BaseMask | None = None
        self.default_threshold = DRAWN_THRESHOLD  # for the default base
        self.locked = False  # the study allows no other threshold
        self.proposals: dict[type, Any] = {}  # those that have arrived, by their type
        self.threshold_for: Callable[[BaseMask], float] = lambda base: self.default_threshold
        self.find_refusal: Callable[[], str] = lambda: ""
        self.on_pixels: Callable[[Box], None] = lambda box: None
        self.on_history: Callable[[History], None] = lambda history: None
        self._stroke: list[PixelChange] = []
        self._shown: BaseMask | None = None
        self._show_base()

    @property
    def refusal(self) -> str:
        """Why no edit is allowed, if none is."""
        return self.find_refusal()

    @property
    def base(self) -> BaseMask | None:
        return self.history.base or self.default_base

    @property
    def threshold(self) -> float:
        model_hash = self.default_base.model_hash if self.default_base else ""
        return self.history.threshold(self.default_threshold, model_hash, self.locked)

    @property
    def level(self) -> int:
        return threshold_level(self.threshold)

    @property
    def mask(self) -> Mask:
        return self.levels >= self.level

    @property
    def has_landmarks(self) -> bool:
        """Whether the landmark model has answered."""
        kind = edits.ProposedLandmarks
        return kind in self.proposals or self.history.latest(kind) is not None

    @property
    def disc(self) -> Disc | None:
        return self.history.disc(self.proposals.get(edits.ProposedLandmarks))

    @property
    def fovea(self) -> Point | None:
        return self.history.fovea(self.proposals.get(edits.ProposedLandmarks))

    def set_default_base(
        self, base: BaseMask | None, threshold: float = DRAWN_THRESHOLD, locked: bool = False
    ) -> None:
        if not self.history.base and base is not self.default_base:
            self.finish_stroke("stroke")  # a first stroke stays on the base that it began on
        self.default_base, self.default_threshold, self.locked = base, threshold, locked
        self._show_base()

    def paint(self, patch: Patch) -> None:
        """Show part of a stroke. `finish_stroke` makes all its parts one edit."""
        self._require_base()
        box = patch.box.clipped(self.shape)
        changes = patch.mask[box.within(patch.box).slices] & (
            self.corrections[box.slices] != int(patch.correction)
        )
        rows, columns = np.divmod(np.flatnonzero(changes), max(1, box.shape[1]))
        if len(rows):
            indices = (rows + box.top) * self.shape[1] + columns + box.left
            after = np.full(len(indices), patch.correction, np.uint8)
            self._stroke.append(PixelChange(indices, self.corrections.reshape(-1)[indices], after))
            self._correct(self._stroke[-1])
            self.on_pixels(box)

    def finish_stroke(self, kind: str) -> None:
        if not self._stroke:
            return
        parts, self._stroke = self._stroke, []
        indices, first = np.unique(np.concatenate([p.indices for p in parts]), return_index=True)
        before = np.concatenate([part.before for part in parts])[first]
        change = PixelChange(indices, before, self.corrections.reshape(-1)[indices])
        self._append(kind, *self._pins(), edits.Corrected(change.pack()))

    def apply(self, patch: Patch, kind: str = "script") -> None:
        self.paint(patch)
        self.finish_stroke(kind)

    def mark(self, marking: MarkChange) -> None:
        self._begin_edit()
        self._require_base()
        if change := self._set_marks(marking):
            self._append("mark", *self._pins(), edits.Marked(change.pack()))
            self.on_pixels(change.box(self.shape[1]))

    def decide(
        self, change: PixelChange, marking: MarkChange, disc: edits.PlacedDisc | None
    ) -> None:
        """Corrections, marks and a disc, as one step of undo."""
        self._begin_edit()
        self._correct(change)
        changes = {edits.Corrected: change, edits.Marked: self._set_marks(marking)}
        made = {kind: each for kind, each in changes.items() if each and len(each.indices)}
        payloads: list[Any] = [kind(each.pack()) for kind, each in made.items()]
        self._append("decision", *self._pins(), *payloads, *filter(None, [disc]))
        for each in made.values():
            self.on_pixels(each.box(self.shape[1]))

    def place_disc(self, disc: Disc | None) -> None:
        """None says that the photograph shows none."""
        self._set("disc", edits.PlacedDisc(disc._replace(by_reader=True) if disc else None))

    def place_fovea(self, fovea: Point | None) -> None:
        point = None if fovea is None else (float(fovea[0]), float(fovea[1]))
        self._set("fovea", edits.PlacedFovea(point))

    def set_eye(self, eye: Literal["L", "R", ""]) -> None:
        """An empty side goes back to what the details, the file or the landmarks say."""
        if eye not in ("L", "R", ""):
            raise VesselError(f"An eye's side is L or R; {eye!r} is neither.")
        self._set("eye", edits.ChosenEye(eye), pins=False)

    def overrule_quality(self, quality: edits.Quality | Literal[""] | None) -> None:
        """An empty verdict goes back to the proposed one."""
        if quality not in ("good", "usable", "reject", "", None):
            raise VesselError(f"A verdict is good, usable or reject; {quality!r} is none of them.")
        self._set("quality", edits.OverruledQuality(quality or None), pins=False)

    def set_visible(self, outline: Floats, is_visible: bool) -> None:
        """Take a polygon of (x, y) into the visible field, or leave it out."""
        points = tuple((float(x), float(y)) for x, y in outline)
        if len(points) >= 3:
            self._set("visible field", edits.VisibleRegion(points, bool(is_visible)))

    def set_widths(self, widths: Iterable[tuple[float, float, float]]) -> None:
        """Replace all the widths that the reader has adjusted, each given as x, y and width."""
        plain = tuple((float(x), float(y), float(width)) for x, y, width in widths)
        self._set("width", edits.AdjustedWidths(plain))

    def set_threshold(self, threshold: float) -> None:
        self._begin_edit()
        if self.locked:
            raise VesselError("This project's threshold is locked.")
        check_threshold(threshold)
        if threshold != self.threshold and (base := self._require_base()).kind == "model":
            self._append("threshold", ChosenThreshold(threshold, base.model_hash))
            self.on_pixels(Box.whole(self.shape))

    def reset_threshold(self) -> None:
        """Take the default of the image's own model. An untouched image goes on following it."""
        if base := self.history.base:
            self.set_threshold(self.threshold_for(base))
        elif self.threshold != self.default_threshold:
            self._begin_edit()
            self._append("threshold", ChosenThreshold(None))
            self.on_pixels(Box.whole(self.shape))

    def pin(self) -> None:
        """Keep all that the models have proposed, though nothing is corrected."""
        self._begin_edit()
        self._require_base()
        if pins := self._pins():
            self._append(LATE_PIN if self.history.base else "pin", *pins)

    def move_to(self, base: BaseMask, threshold: float) -> None:
        """Put what the models say now under the corrections."""
        self._begin_edit()
        check_threshold(threshold)
        self._append(
            "model", edits.Unpin(), *self.proposals.values(), base, ChosenThreshold(threshold)
        )
        self._show_base()

    def import_mask(
        self,
        mask: Mask,
        marks: Levels | None = None,
        graders: tuple[str, ...] = (),
        model_kinds: edits.ImportedKinds | None = None,
        also: Iterable[Payload] = (),
    ) -> None:
        """Make this the mask, and these the marks. Earlier ones come back with undo."""
        self._begin_edit()
        if mask.shape != self.shape:
            raise VesselError(f"The mask's shape is {mask.shape}, the photograph's {self.shape}.")
        base = BaseMask.imported(mask, tuple(graders))
        payloads: list[Payload] = [base, ChosenThreshold(DRAWN_THRESHOLD)]
        payloads.append(model_kinds or edits.ImportedKinds(None))
        clearing = PixelChange.filling(self.corrections).reversed()
        if len(clearing.indices):
            clearing.apply_to(self.corrections)
            payloads.append(edits.Corrected(clearing.pack()))
        if marks is not None:
            differing = np.flatnonzero(marks != self.marks)
            if change := self._set_marks(MarkChange(differing, marks.reshape(-1)[differing])):
                payloads.append(edits.Marked(change.pack()))
        self._append("import", *payloads, *also)
        self._show_base()

    def undo(self) -> Edit | None:
        edit = self._step(-1)
        return self.undo() if edit and edit.kind == LATE_PIN else edit

    def redo(self) -> Edit | None:
        edit = self._step(+1)
        while self.history.to_redo and self.history.to_redo.kind == LATE_PIN:
            self._step(+1)
        return edit

    def _step(self, direction: int) -> Edit | None:
        self._begin_edit()
        head, level = self.history.head + direction, self.level
        if not 0 <= head <= len(self.history.edits):
            return None
        edit = self.history.edits[min(head, self.history.head)]
        self.history = replace(self.history, head=head)
        for payload in edit.payloads:
            if isinstance(payload, edits.Corrected | edits.Marked):
                change = PixelChange.unpack(payload.packed)
                if direction < 0:
                    change = change.reversed()
                if isinstance(payload, edits.Corrected):
                    self._correct(change)
                else:
                    change.apply_to(self.marks)
                self.on_pixels(change.box(self.shape[1]))
        self._show_base()
        if self.level != level:
            self.on_pixels(Box.whole(self.shape))
        self.on_history(self.history)
        return edit

    def _set(self, kind: str, payload: Payload, pins: bool = True) -> None:
        self._begin_edit()
        if payload != self.history.latest(type(payload)):
            self._append(kind, *(self._pins() if pins else ()), payload)

    def _begin_edit(self) -> None:
        if refusal := self.refusal:
            raise VesselError(refusal)
        self.finish_stroke("stroke")

    def _require_base(self) -> BaseMask:
        if refusal := self.refusal:
            raise VesselError(refusal)
        if not (base := self.base):
            raise VesselError("This image has no mask yet: the model has not run on it.")
        return base

    def _pins(self) -> list[Payload]:
        """A proposal that arrives after the first edit is pinned by the next."""
        pins = [each for kind, each in self.proposals.items() if not self.history.latest(kind)]
        if not self.history.base:
            pins += [self.default_base or self._require_base(), ChosenThreshold(self.threshold)]
        return pins

    def _set_marks(self, marking: MarkChange) -> PixelChange | None:
        before = self.marks.reshape(-1)[marking.indices]
        differs = before != marking.values
        change = PixelChange(
            marking.indices[differs], before[differs], marking.values[differs].astype(np.uint8)
        )
        change.apply_to(self.marks)
        return change if differs.any() else None

    def _append(self, kind: str, *payloads: Payload) -> None:
        history = self.history.then(Edit(kind, payloads))
        if history.head - (history.snapshot.position if history.snapshot else 0) >= SNAPSHOT_EVERY:
            packed = PixelChange.filling(self.corrections).pack()
            history = replace(history, snapshot=Snapshot(history.head, packed))
        self.history = history
        self.on_history(history)

    def _correct(self, change: PixelChange) -> None:
        change.apply_to(self.corrections)
        uncorrected = self.base_levels.reshape(-1)[change.indices]
        self.levels.reshape(-1)[change.indices] = corrected(uncorrected, change.after)

    def _show_base(self) -> None:
        if self.base is self._shown and hasattr(self, "levels"):
            return
        self._shown = self.base
        self.base_levels = (self.base or BaseMask.blank(self.shape)).prediction.shared_levels()
        self.levels: Levels = corrected_layer(self.base_levels, self.corrections)
        self.on_pixels(Box.whole(self.shape))
