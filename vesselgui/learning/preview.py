"""A sheet of what a network sees in training."""

import numpy as np

from vesselgui.imaging.geometry import RGB, Floats
from vesselgui.learning.examples import Example
from vesselgui.learning.recipe import Recipe
from vesselgui.learning.sampling import draw_batch

CROPS, GAP = 8, 4


def preview_sheet(examples: list[Example], recipe: Recipe) -> RGB:
    """A column for each augmented crop: the input, then each output's label and its weight."""
    outputs = examples[0].outputs
    crops: list[Floats] = []
    while len(crops) < CROPS:
        crops += list(draw_batch(examples, recipe.schedule, recipe.augmentation, len(crops)))
    columns = []
    for crop in crops[:CROPS]:
        tiles = [0.5 + crop[..., : min(3, crop.shape[2] - 2 * outputs)] / 6]
        for output in range(-outputs, 0):
            weight = crop[..., output]
            tiles += [crop[..., output - outputs], weight / max(weight.max(), 1e-6)]
        columns.append(np.vstack([_framed(tile) for tile in tiles]))
    return np.hstack(columns)


def _framed(tile: Floats) -> RGB:
    colour = np.broadcast_to(np.atleast_3d(tile), (*tile.shape[:2], 3))
    margins = (GAP, GAP), (GAP, GAP), (0, 0)
    return np.pad((255 * colour.clip(0, 1)).astype(np.uint8), margins, constant_values=90)
