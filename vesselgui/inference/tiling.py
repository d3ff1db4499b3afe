"""Run a network over a picture of any size in bounded memory."""

from collections.abc import Callable

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats

STRIDE = 16  # tiles start on the network's coarsest grid, so they agree where they meet
HALO = 128  # more than the default network sees around a pixel
FADE = 16  # either side of a tile's edge; networks with attention see further than the halo


def run_tiled(network: Callable[[Floats], Floats], features: Floats, tile: int) -> Floats:
    """Map rows × columns × channels to rows × columns × outputs."""
    rows, columns = features.shape[:2]
    padded = cv2.copyMakeBorder(features, 0, -rows % STRIDE, 0, -columns % STRIDE, 0)
    padded = np.atleast_3d(padded)
    if max(padded.shape[:2]) <= tile + 2 * HALO:
        return network(padded)[:rows, :columns]
    logits = np.zeros(0, np.float32)
    for top in range(0, rows, tile):
        for left in range(0, columns, tile):
            core = Box(left, top, left + tile, top + tile)
            window = core.grown(HALO).clipped(padded.shape)
            down = _share(np.arange(window.top, window.bottom), top, tile, rows)
            across = _share(np.arange(window.left, window.right), left, tile, columns)
            answer = network(padded[window.slices])
            if not logits.size:
                logits = np.zeros((*padded.shape[:2], answer.shape[2]), np.float32)
            logits[window.slices] += answer * np.outer(down, across)[..., None]
    return logits[:rows, :columns]


def _share(pixels: Floats, start: int, tile: int, length: int) -> Floats:
    """A tile's weight along one axis. Neighbours' weights add up to one."""

    def past(edge: int) -> Floats:
        if not 0 < edge < length:
            return np.full(len(pixels), edge == 0, np.float32)
        return np.clip((pixels - edge + 0.5) / (2 * FADE) + 0.5, 0, 1).astype(np.float32)

    return past(start) - past(start + tile)
