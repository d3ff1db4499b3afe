"""Pictures of both models' answers, on tiles that the new one did not learn from."""

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Mask, as_bytes, resized
from vesselgui.imaging.views import red_free, tinted
from vesselgui.learning.tuning.cases import Case, KindCase, Truth
from vesselgui.learning.tuning.holdout import tiles_of
from vesselgui.learning.tuning.job import BeforeAndAfter
from vesselgui.learning.tuning.legends import LEGENDS

SIDE = 360  # of a picture, in pixels


def crops_of(
    case: Case, truth: Truth, before: Mask, after: Mask, count: int
) -> list[BeforeAndAfter]:
    """The tiles with most errors by both models together, which flatters neither."""
    working = case.prepared.working

    def errors(tile: Box) -> int:
        wanted, reviewed = truth.wanted[tile.slices], truth.reviewed[tile.slices]
        answers = np.stack([before[tile.slices], after[tile.slices]])
        return int(np.count_nonzero((answers ^ wanted) & reviewed))

    tiles = (tile.overlap(working.box) for tile in tiles_of(case.fold, working.photograph_shape))
    worst = sorted(filter(errors, tiles), key=errors, reverse=True)[:count]
    return [
        BeforeAndAfter(
            case.item.name, _picture(case, truth, before, tile), _picture(case, truth, after, tile)
        )
        for tile in worst
    ]


def _picture(case: Case, truth: Truth, answer: Mask, tile: Box) -> bytes:
    working, zoom = case.prepared.working, SIDE / max(tile.shape)
    rows, columns = (max(1, round(side * zoom)) for side in tile.shape)
    steps = np.divide(working.inside.shape, working.box.shape)[::-1]
    first = (tile.origin - working.box.origin + 0.5 / zoom) * steps - 0.5
    matrix = np.column_stack([np.diag(steps / zoom), first])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    grey = red_free(cv2.warpAffine(working.pixels, matrix, (columns, rows), flags=flags))
    # Dimmed, or yellow would vanish on the optic disc.
    picture = cv2.normalize(grey, grey, 20, 170, cv2.NORM_MINMAX)

    answer = answer[tile.slices]
    wanted, reviewed, unreviewed = (layer[tile.slices] for layer in truth)
    wrong = (answer ^ wanted) & reviewed
    if isinstance(case, KindCase):
        right = (reviewed | unreviewed) & ~wrong
        layers, legend = [right & answer, right & ~answer, wrong], LEGENDS["kinds"]
    else:
        layers, legend = [answer & ~wrong, wrong & wanted, wrong & answer], LEGENDS["vessels"]
    for layer, colour in zip(layers, legend.values(), strict=True):
        enlarged = resized(as_bytes(layer), (rows, columns), cv2.INTER_NEAREST_EXACT)
        picture = tinted(picture, enlarged > 127, colour)
    return cv2.imencode(".png", picture[..., ::-1])[1].tobytes()
