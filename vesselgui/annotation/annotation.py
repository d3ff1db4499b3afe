"""One image's mask, with unlimited undo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import BaseMask, Correction, Edit, History, Patch, PixelChange
from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask, Shape
from vesselgui.imaging.marks import MarkChange
from vesselgui.imaging.prediction import ADDED, REMOVED, check_threshold, threshold_level

SNAPSHOT_EVERY = 100  # edits
DRAWN_THRESHOLD = 0.5  # an imported or blank start is the same mask at any threshold


class Annotation:
    """The mask is `levels >= level`: the start's levels, with corrections as 0 and 255.

    Until its first edit, an image shows whatever start it is `offer`ed. That edit pins the start
    and the threshold, so that the mask is the same on any machine later.
    """

    def __init__(self, shape: Shape, history: History = History()) -> None:  # noqa: B008
        self.shape = shape
        self.history = history
        self.corrections = history.corrections(shape)
        self.marks = history.marks(shape)
        self.offered: BaseMask | None = None
        self.found_disc: Disc | None = None  # None until the disc model has run
        self.approved_disc: Disc | None = None  # a later disc model must not move it
        self.default_threshold = DRAWN_THRESHOLD
        self.locked = False  # the study allows no other threshold
        self.refusal = ""  # why no edit is allowed
        self.on_pixels: Callable[[Box], None] = lambda box: None
        self.on_history: Callable[[History], None] = lambda history: None
        self._stroke: list[PixelChange] = []
        self._shown: BaseMask | None = None
        self._show(history.start or BaseMask.blank(shape))

    @property
    def start(self) -> BaseMask | None:
        return self.history.start or self.offered

    @property
    def threshold(self) -> float:
        if self.locked and not self.history.start:
            return self.default_threshold
        return self.history.threshold or self.default_threshold

    @property
    def disc(self) -> Disc | None:
        discs = self.history.disc, self.approved_disc, self.found_disc
        return next((disc for disc in discs if disc is not None), None)

    @property
    def level(self) -> int:
        return threshold_level(self.threshold)

    @property
    def mask(self) -> Mask:
        return self.levels >= self.level

    def changed_pixels(self) -> tuple[int, int]:
        """How many pixels the corrections add to the start's mask, and how many they remove."""
        mask, before = self.mask, self.start_levels >= self.level
        return int(np.count_nonzero(mask > before)), int(np.count_nonzero(mask < before))

    def offer(
        self, start: BaseMask | None, threshold: float = DRAWN_THRESHOLD, locked: bool = False
    ) -> None:
        if not self.history.start:  # a first stroke stays on the start that it began on
            self.finish_stroke("stroke")
        self.offered, self.default_threshold, self.locked = start, threshold, locked
        self._show(self.start or BaseMask.blank(self.shape))

    def paint(self, patch: Patch) -> None:
        """Show part of a stroke. `finish_stroke` makes all its parts one edit."""
        self._require_start()
        box = patch.box.clipped(self.shape)
        changes = patch.mask[box.within(patch.box).slices] & (
            self.corrections[box.slices] != int(patch.correction)
        )
        rows, columns = np.divmod(np.flatnonzero(changes), max(1, box.shape[1]))
        if len(rows):
            indices = (rows + box.top) * self.shape[1] + columns + box.left
            after = np.full(len(indices), patch.correction, np.uint8)
            self._stroke.append(PixelChange(indices, self.corrections.reshape(-1)[indices], after))
            self._set_pixels(indices, after)
            self.on_pixels(box)

    def finish_stroke(self, kind: str) -> None:
        if not self._stroke:
            return
        parts, self._stroke = self._stroke, []
        indices, first = np.unique(np.concatenate([p.indices for p in parts]), return_index=True)
        before = np.concatenate([part.before for part in parts])[first]
        packed = PixelChange(indices, before, self.corrections.reshape(-1)[indices]).pack()
        self._append(self._pinning(Edit(kind, packed)))

    def apply(self, patch: Patch, kind: str = "script") -> None:
        self.paint(patch)
        self.finish_stroke(kind)

    def mark(self, marking: MarkChange) -> None:
        self._begin_edit()
        self._require_start()
        if change := self._set_marks(marking):
            self._append(self._pinning(Edit("mark", marks=change.pack())))
            self.on_pixels(change.box(self.shape[1]))

    def place_disc(self, disc: Disc) -> None:
        """`Disc()` says that the photograph shows none."""
        self._begin_edit()
        self._require_start()
        if disc != self.disc:
            self._append(self._pinning(Edit("disc", disc=disc._replace(by_reader=True))))

    def set_threshold(self, threshold: float) -> None:
        self._begin_edit()
        if self.locked:
            raise VesselError("This project's threshold is locked.")
        check_threshold(threshold)
        if threshold != self.threshold and self._require_start().kind == "model":
            self._append(Edit("threshold", threshold=threshold))
            self.on_pixels(Box.whole(self.shape))

    def reset_threshold(self) -> None:
        """Take the project's default. An image with no work on it goes on following it."""
        if self.history.start:
            self.set_threshold(self.default_threshold)
        elif self.history.threshold:
            self._begin_edit()
            self._append(Edit("threshold", threshold=0))
            self.on_pixels(Box.whole(self.shape))

    def pin(self) -> None:
        self._begin_edit()
        if not self.history.start:
            self._append(Edit("pin", start=self._require_start(), threshold=self.threshold))

    def move_to(self, start: BaseMask, threshold: float) -> None:
        """Put another model's prediction under the corrections."""
        self._begin_edit()
        self._append(Edit("model", start=start, threshold=threshold))
        self._show(start)

    def import_mask(self, mask: Mask, marks: Levels | None = None) -> None:
        """Make this the mask, and these the marks. Earlier ones come back with undo."""
        self._begin_edit()
        if mask.shape != self.shape:
            raise VesselError(f"The mask's shape is {mask.shape}, the photograph's {self.shape}.")
        clearing = PixelChange.filling(self.corrections).reversed()
        self.corrections[:] = Correction.NONE
        start = BaseMask.imported(mask)
        packed = clearing.pack() if len(clearing.indices) else None
        edit = Edit("import", packed, start, DRAWN_THRESHOLD)
        if marks is not None:
            differing = np.flatnonzero(marks != self.marks)
            if change := self._set_marks(MarkChange(differing, marks.reshape(-1)[differing])):
                edit = replace(edit, marks=change.pack())
        self._append(edit)
        self._show(start)

    def undo(self) -> Edit | None:
        return self._step(-1)

    def redo(self) -> Edit | None:
        return self._step(+1)

    def _step(self, direction: int) -> Edit | None:
        self._begin_edit()
        head, level = self.history.head + direction, self.level
        if not 0 <= head <= len(self.history.edits):
            return None
        edit = self.history.edits[min(head, self.history.head)]
        self.history = self.history._replace(head=head)
        if edit.pixels:
            change = PixelChange.unpack(edit.pixels)
            self._set_pixels(change.indices, change.after if direction > 0 else change.before)
            self.on_pixels(change.box(self.shape[1]))
        if edit.marks:
            change = PixelChange.unpack(edit.marks)
            self._set_marks(
                MarkChange(change.indices, change.after if direction > 0 else change.before)
            )
            self.on_pixels(change.box(self.shape[1]))
        if edit.start:
            self._show(self.start or BaseMask.blank(self.shape))
        if self.level != level:
            self.on_pixels(Box.whole(self.shape))
        self.on_history(self.history)
        return edit

    def _begin_edit(self) -> None:
        if self.refusal:
            raise VesselError(self.refusal)
        self.finish_stroke("stroke")

    def _require_start(self) -> BaseMask:
        if self.refusal:
            raise VesselError(self.refusal)
        if not (start := self.start):
            raise VesselError("This image has no mask yet: the model has not run on it.")
        return start

    def _pinning(self, edit: Edit) -> Edit:
        if self.history.start:
            return edit
        return replace(edit, start=self.offered, threshold=self.threshold)

    def _set_marks(self, marking: MarkChange) -> PixelChange | None:
        before = self.marks.reshape(-1)[marking.indices]
        differs = before != marking.values
        change = PixelChange(
            marking.indices[differs], before[differs], marking.values[differs].astype(np.uint8)
        )
        self.marks.reshape(-1)[change.indices] = change.after
        return change if differs.any() else None

    def _append(self, edit: Edit) -> None:
        history = self.history.then(edit)
        if history.head - (history.snapshot or (0,))[0] >= SNAPSHOT_EVERY:
            packed = PixelChange.filling(self.corrections).pack()
            history = history._replace(snapshot=(history.head, packed))
        self.history = history
        self.on_history(self.history)

    def _set_pixels(self, indices: Floats, values: Levels) -> None:
        self.corrections.reshape(-1)[indices] = values
        uncorrected = self.start_levels.reshape(-1)[indices]
        self.levels.reshape(-1)[indices] = np.choose(
            values, [uncorrected, np.uint8(ADDED), np.uint8(REMOVED)]
        )

    def _show(self, start: BaseMask) -> None:
        if start is self._shown:
            return
        self._shown = start
        self.start_levels = start.prediction.levels()
        self.levels = self.start_levels.copy()
        if cv2.hasNonZero(self.corrections):
            corrected = PixelChange.filling(self.corrections)
            self._set_pixels(corrected.indices, corrected.after)
        self.on_pixels(Box.whole(self.shape))
