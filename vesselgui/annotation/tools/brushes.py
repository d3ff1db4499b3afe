"""Tools that act on what lies under a round tip."""

from typing import ClassVar

import cv2
import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.removal import with_surround
from vesselgui.annotation.tools import Pointer, Response, Tool
from vesselgui.imaging.geometry import Box, Levels, Mask
from vesselgui.imaging.prediction import LEVELS_PER_LOGIT, Prediction
from vesselgui.imaging.shapes import capsule, placed


class Brush(Tool):
    name = "brush"
    size: float = 6
    correction: ClassVar[Correction] = Correction.VESSEL
    inverse: ClassVar[Correction] = Correction.BACKGROUND

    def hover(self, pointer: Pointer) -> None:
        self.previews = self.patches(pointer, *capsule(pointer.point, pointer.point, self.size / 2))

    def press(self, pointer: Pointer) -> Response:
        self.previews, self._last = [], pointer.point
        return self.drag(pointer)

    def drag(self, pointer: Pointer) -> Response:
        start, self._last = self._last, pointer.point
        return Response(self.patches(pointer, *capsule(start, pointer.point, self.size / 2)))

    def patches(self, pointer: Pointer, box: Box, under: Mask) -> list[Patch]:
        return [Patch(box, under, self.inverse if pointer.inverse else self.correction)]


class Eraser(Brush):
    name = "eraser"
    size = 20
    correction, inverse = Correction.BACKGROUND, Correction.VESSEL


class Restore(Brush):
    name = "restore"
    size = 40
    correction = inverse = Correction.NONE


class SmartBrush(Brush):
    """Adds the vessel under a careless stroke by a lower threshold; inverted, trims by a higher."""

    name = "smart brush"
    needs_model = True
    size = 50
    LOWER, HIGHER, RIDGE = (round(logits * LEVELS_PER_LOGIT) for logits in (2.6, 1.8, 0.7))
    _enlarged: tuple[Prediction, Levels] | None = None

    def patches(self, pointer: Pointer, box: Box, under: Mask) -> list[Patch]:
        annotation, level = pointer.annotation, pointer.annotation.level
        reach = max(1, round(2 * pointer.scale))
        window = box.grown(reach).clipped(annotation.shape)
        if window.is_empty:
            return []
        levels, under = self._model_levels(pointer)[window.slices], placed(box, under, window)
        if pointer.inverse:
            weak = (
                under & (levels < level + self.HIGHER) & (annotation.levels[window.slices] >= level)
            )
            cleared = with_surround(annotation.levels, level, window, weak, pointer.scale)
            return [Patch(*cleared, Correction.BACKGROUND)]
        # Only the ridge is taken, or the lower threshold would fatten the vessels beside it.
        peaks = cv2.dilate(levels, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))
        faint = (levels >= max(level - self.LOWER, 3)) & (peaks - levels <= self.RIDGE)
        return [Patch(window, under & (faint | (levels >= level)), Correction.VESSEL)]

    def _model_levels(self, pointer: Pointer) -> Levels:
        start, guide = pointer.annotation.base, pointer.guide
        assert guide and start
        if start.prediction is guide:
            return pointer.annotation.base_levels
        if not self._enlarged or self._enlarged[0] is not guide:
            self._enlarged = guide, guide.levels()
        return self._enlarged[1]
