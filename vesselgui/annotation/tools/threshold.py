from dataclasses import dataclass

import numpy as np

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tools import Pointer, Response
from vesselgui.annotation.tools.loops import LoopTool
from vesselgui.imaging.geometry import Box, Levels, Mask
from vesselgui.imaging.prediction import ADDED, LEVELS_PER_LOGIT, OUTSIDE, PROBABILITY_OF_LEVEL

NOTCH = 2 * LEVELS_PER_LOGIT // 3


@dataclass
class Lassoed:
    box: Box
    levels: Levels  # when the loop was drawn; OUTSIDE beyond it, where no threshold has a say
    level: int  # the image's own
    local_levels: dict[int, int]  # by the number of edits in force, so that it follows undo


class LocalThreshold(LoopTool):
    """The wheel moves the threshold inside a loop. Each turn is an edit; earlier ones stand."""

    name = "local threshold"
    needs_model = True
    _region: Lassoed | None = None

    def reset(self) -> None:
        super().reset()
        self._region = None

    def leave(self) -> None:
        """The loop stays."""

    def press(self, pointer: Pointer) -> Response:
        self.reset()
        return super().press(pointer)

    def release(self, pointer: Pointer) -> Response:
        outline = np.array([*self.path, *self.path[:1]])
        response = super().release(pointer)
        self.lines = [outline] if self._region else []
        return response

    def enclosed(self, pointer: Pointer, box: Box, inside: Mask) -> Response:
        annotation = pointer.annotation
        if not (annotation.base and annotation.base.kind == "model"):
            self.status = "This mask was drawn or imported, so it has no threshold."
            return Response()
        levels = np.maximum(annotation.levels[box.slices] * inside, OUTSIDE)
        head = annotation.history.head
        self._region = Lassoed(box, levels, annotation.level, {head: annotation.level})
        self.hover(pointer)
        return Response()

    def hover(self, pointer: Pointer) -> None:
        region, annotation = self._region, pointer.annotation
        if not region:
            return
        if annotation.level != region.level or annotation.history.head not in region.local_levels:
            self.reset()  # something else has changed the mask
        else:
            self._describe(region.local_levels[annotation.history.head])

    def wheel(self, pointer: Pointer, notches: int) -> Response | None:
        self.hover(pointer)
        if not (region := self._region):
            return None
        head, own = pointer.annotation.history.head, region.level
        old = region.local_levels[head]
        new = min(max(old - NOTCH * notches, OUTSIDE + 1), ADDED)
        # Pixels between the two thresholds change: they go back to the model's, or are corrected.
        stop = min(max(own, min(old, new)), max(old, new))
        beyond = Correction.VESSEL if new < own else Correction.BACKGROUND
        patches = []
        for ends, correction in (((old, stop), Correction.NONE), ((stop, new), beyond)):
            if ends[0] != ends[1]:
                between = (region.levels >= min(ends)) & (region.levels < max(ends))
                patches += [Patch(region.box, between, correction)] if between.any() else []
        region.local_levels[head + bool(patches)] = new
        self._describe(new)
        return Response(patches, finished=True)

    def confirm(self, pointer: Pointer) -> Response:
        self.reset()
        return Response()

    def _describe(self, level: int) -> None:
        self.status = (
            f"The threshold in the loop is {PROBABILITY_OF_LEVEL[level]:.2f}. "
            "Turn the wheel up for more vessels, or down for fewer."
        )
