"""Hold a fifth of each photograph out of training, the same fifth in every run.

A photograph is a grid of tiles, each in one of five folds. Tiles of a fold lie a knight's move
apart, so that it samples every part of the retina. A tuned model records each photograph's fold.
"""

from collections.abc import Collection

import numpy as np

from vesselgui.imaging.geometry import Box, Mask, Shape

GRID, FOLDS = 10, 5
FOLD_OF_TILE = (np.arange(GRID)[:, None] + 2 * np.arange(GRID)) % FOLDS


def choose_fold(
    fingerprint: str, work: Mask, trained_on: Collection[str], rng: np.random.Generator
) -> int | None:
    """The fold that holds nearest to a fifth of the reader's work, and so never most of it.

    None if the starting model has learnt from the whole photograph, so that none of it can check.
    """
    for fold in range(FOLDS):
        if learnt_mark(fingerprint, fold) in trained_on:
            return fold
    if any(mark.partition("/")[0] == fingerprint for mark in trained_on):
        return None
    shape = len(work), work.shape[1]
    amounts = np.array(
        [
            sum(np.count_nonzero(work[tile.slices]) for tile in tiles_of(fold, shape))
            for fold in range(FOLDS)
        ]
    )
    misfits = np.abs(amounts / (amounts.sum() or 1) - 1 / FOLDS).round(1)
    return int(rng.choice(np.flatnonzero(misfits == misfits.min())))


def learnt_mark(fingerprint: str, fold: int | None) -> str:
    """What a model's `trained_on` says of a photograph that it has learnt, but for that fold."""
    return fingerprint if fold is None else f"{fingerprint}/but-fold-{fold}"


def tiles_of(fold: int | None, shape: Shape) -> list[Box]:
    return [_tile(row, column, shape) for row, column in np.argwhere(fold == FOLD_OF_TILE).tolist()]


def held_pixels(fold: int | None, shape: Shape) -> Mask:
    held = np.zeros(shape, bool)
    for tile in tiles_of(fold, shape):
        held[tile.slices] = True
    return held


def _tile(row: int, column: int, shape: Shape) -> Box:
    left, right = (shape[1] * edge // GRID for edge in (column, column + 1))
    top, bottom = (shape[0] * edge // GRID for edge in (row, row + 1))
    return Box(left, top, right, bottom)
