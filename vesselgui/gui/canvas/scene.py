"""Draw any rectangle of the screen from the photograph and its layers.

Zoomed out, a layer is thresholded at full size, halved by area and finished bilinearly. Sampling
would lose thin vessels, and taking the maximum would fatten them.
"""

from collections.abc import Callable
from functools import partial, reduce

import cv2
import numpy as np
from PySide6.QtGui import QImage, QPainter

from vesselgui.annotation.edits import Correction, Patch
from vesselgui.gui.state.overlays import Colour, Layer, colour_table
from vesselgui.gui.state.viewport import Viewport
from vesselgui.imaging.geometry import RGB, Box, Levels, halved

PREVIEW_COLOURS: dict[Correction, tuple[Colour, float]] = {
    Correction.VESSEL: ((255, 255, 255), 0.8),
    Correction.BACKGROUND: ((40, 10, 90), 0.85),
    Correction.NONE: ((255, 255, 255), 0.25),
}
STRIP_ROWS = 512  # of the photograph at a time, which spares full-size copies
CRISP_FROM = 2  # from this zoom on, a mask shows its true pixels


class Scene:
    def __init__(self) -> None:
        self.opacity = 0.85
        self._sizes: list[RGB] = []
        self._layers: list[Layer] = []
        self._reduced: dict[int, list[Levels]] = {}  # each layer, by the number of halvings
        self._backdrop: tuple[Viewport, Box, Levels] | None = None

    def set_photograph(self, sizes: list[RGB]) -> None:
        if sizes is not self._sizes:
            self._sizes, self._backdrop, self._reduced = sizes, None, {}

    def set_layers(self, layers: list[Layer]) -> None:
        self._layers, self._reduced = layers, {}

    def touch(self, box: Box) -> None:
        """The layers' values have changed within this box of the photograph."""
        for halvings, reduced in self._reduced.items():
            for layer, target in zip(self._layers, reduced, strict=True):
                part = _in_blocks(box, halvings).clipped(target.shape)
                if not part.is_empty:
                    target[part.slices] = _reduce(layer.values, part, halvings)

    def draw(self, painter: QPainter, view: Viewport, area: Box, overlay: bool) -> None:
        halvings = self._halvings(view)
        self._draw_photograph(painter, view, area, halvings)
        if not overlay:
            return
        for layer, reduced in zip(self._layers, self._reduced_layers(halvings), strict=True):
            reach = max(1, round(painter.device().devicePixelRatioF())) if layer.outline else 0
            values = _warp(reduced, view, area.grown(reach), halvings, crisp=bool(layer.colour))
            if layer.outline:
                grown = cv2.dilate(values, np.ones((2 * reach + 1,) * 2, np.uint8))
                values = cv2.subtract(grown, values)[reach:-reach, reach:-reach]
            if cv2.hasNonZero(values):
                _draw_values(painter, area, values, colour_table(layer.colour, self.opacity))

    def _halvings(self, view: Viewport) -> int:
        return min(view.halvings, len(self._sizes) - 1)

    def _draw_photograph(self, painter: QPainter, view: Viewport, area: Box, halvings: int) -> None:
        kept = self._backdrop
        if not (kept and kept[0] == view and kept[1].overlap(area) == area):
            pixels = _warp(self._sizes[halvings], view, area, halvings, crisp=False)
            kept = view, area, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA)
            if not (
                self._backdrop
                and self._backdrop[0] == view
                and np.prod(self._backdrop[1].shape) > np.prod(area.shape)
            ):
                self._backdrop = kept
        rows, columns = kept[1].shape
        image = QImage(kept[2].data, columns, rows, 4 * columns, QImage.Format.Format_RGB32)
        part = area.within(kept[1])
        painter.drawImage(area.left, area.top, image, part.left, part.top, *area.shape[::-1])

    def _reduced_layers(self, halvings: int) -> list[Levels]:
        if halvings not in self._reduced:
            whole = Box.whole(self._sizes[halvings].shape)
            self._reduced[halvings] = [
                _reduce(layer.values, whole, halvings) for layer in self._layers
            ]
        return self._reduced[halvings]

    def draw_previews(
        self, painter: QPainter, view: Viewport, area: Box, patches: list[Patch]
    ) -> None:
        """Those of one colour are drawn together, as Tidy has hundreds."""
        if not patches:
            return
        shown = view.in_photograph(area).grown(2 << view.halvings)
        for correction, look in PREVIEW_COLOURS.items():
            own = [p for p in patches if p.correction == correction and _meet(p.box, shown)]
            if own:
                box = reduce(Box.union, (patch.box for patch in own)).overlap(shown)
                self._draw_patches(painter, view, area, box, own, colour_table(*look))

    def _draw_patches(
        self,
        painter: QPainter,
        view: Viewport,
        area: Box,
        box: Box,
        patches: list[Patch],
        table: list[int],
    ) -> None:
        halvings = self._halvings(view)
        blocks = _in_blocks(box, halvings).grown(1)
        area = area.overlap(view.on_screen(box).grown(2))
        if not area.is_empty:
            reduced = _reduce(partial(_pasted, patches), blocks, halvings)
            moved = view.panned(*(blocks.origin * view.zoom * 2**halvings).tolist())
            _draw_values(painter, area, _warp(reduced, moved, area, halvings, crisp=True), table)


def _meet(one: Box, other: Box) -> bool:
    return not one.overlap(other).is_empty


def _pasted(patches: list[Patch], box: Box) -> Levels:
    picture = np.zeros(box.shape, np.uint8)
    for patch in patches:
        part = patch.box.overlap(box)
        picture[part.within(box).slices][patch.mask[part.within(patch.box).slices]] = 255
    return picture


def _in_blocks(box: Box, halvings: int) -> Box:
    """The pixels of a halved picture that a box of the photograph touches."""
    return Box(
        box.left >> halvings,
        box.top >> halvings,
        -(-box.right >> halvings),
        -(-box.bottom >> halvings),
    )


def _reduce(values: Callable[[Box], Levels], blocks: Box, halvings: int) -> Levels:
    reduced, rows = np.empty(blocks.shape, np.uint8), max(1, STRIP_ROWS >> halvings)
    for top in range(blocks.top, blocks.bottom, rows):
        strip = Box(blocks.left, top, blocks.right, min(top + rows, blocks.bottom))
        part = values(Box(*(side << halvings for side in strip)))
        for _ in range(halvings):
            part = halved(part)
        reduced[strip.within(blocks).slices] = part
    return reduced


def _warp(source: Levels, view: Viewport, area: Box, halvings: int, crisp: bool) -> Levels:
    step = 1 / (view.zoom * 2**halvings)
    x, y = (area.origin + 0.5 - (view.left, view.top)) * step - 0.5
    interpolation = cv2.INTER_NEAREST if crisp and view.zoom >= CRISP_FROM else cv2.INTER_LINEAR
    matrix = np.array([[step, 0, x], [0, step, y]])
    return cv2.warpAffine(
        source, matrix, area.shape[::-1], flags=interpolation | cv2.WARP_INVERSE_MAP
    )


def _draw_values(painter: QPainter, area: Box, values: Levels, table: list[int]) -> None:
    values = np.ascontiguousarray(values)
    image = QImage(values.data, *area.shape[::-1], values.strides[0], QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    painter.drawImage(area.left, area.top, image)
