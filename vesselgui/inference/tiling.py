"""Run a network over a picture of any size in bounded memory."""

from collections.abc import Callable

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats

STRIDE = 16  # tiles start on the network's coarsest grid, so they agree where they meet
TILE = 1280
HALO = 128  # more than the default network sees around a pixel


def run_tiled(network: Callable[[Floats], Floats], features: Floats, tile: int = TILE) -> Floats:
    """Map rows × columns × channels to rows × columns of logits."""
    rows, columns = features.shape[:2]
    padded = cv2.copyMakeBorder(features, 0, -rows % STRIDE, 0, -columns % STRIDE, 0)
    if max(padded.shape[:2]) <= tile + 2 * HALO:
        return network(padded)[:rows, :columns]
    logits = np.empty(padded.shape[:2], np.float32)
    for top in range(0, rows, tile):
        for left in range(0, columns, tile):
            core = Box(left, top, left + tile, top + tile).clipped(padded.shape)
            window = core.grown(HALO).clipped(padded.shape)
            logits[core.slices] = network(padded[window.slices])[core.within(window).slices]
    return logits[:rows, :columns]
