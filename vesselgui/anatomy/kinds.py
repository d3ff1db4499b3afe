"""Label a mask's arteries and veins, from the kind model's levels and the vessel tree."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.vessels import ARTERY, CROSSING, VEIN, Vessels
from vesselgui.imaging.geometry import Floats, Levels
from vesselgui.imaging.prediction import LEVELS_PER_LOGIT, LOGIT_OF_LEVEL, OUTSIDE, Prediction

# The values were chosen on training photographs.
SURE = 4  # logits; no pixel counts for more
REACH = 120  # working pixels of a segment that weigh as much as the vessel that it continues
BRANCH = 0.3  # how much a side branch and its vessel say about each other, beside 1 for that
TREE_SAY = 2.5  # the weight of a segment's belief, beside 1 for a pixel's own answer
ROUNDS = 12


class KindProposal(NamedTuple):
    layer: Levels  # marks at the photograph's size, on the mask's pixels
    doubts: Floats  # for each segment, from 0 to 1


def propose_kinds(vessels: Vessels, prediction: Prediction) -> KindProposal:
    """Each segment gets a belief, which sways the pixels that are unsure by themselves.

    An artery and a vein that run together are one segment without a belief, so they stay apart.
    """
    lines, levels = vessels.lines, prediction.working_levels
    segments, layer = lines.segments, np.zeros(vessels.mask.shape, np.uint8)
    if not segments.count:
        return KindProposal(layer, np.zeros(0))
    logits = cv2.LUT(levels, LOGIT_OF_LEVEL) * (levels > OUTSIDE)
    last = np.array(levels.shape[::-1]) - 1
    columns, rows = prediction.to_working(lines.points).round().astype(int).clip(0, last).T
    lengths = (lines.steps + 0.01) * np.where(lines.clear, 1, 0.2) / prediction.scale
    votes = logits[rows, columns].clip(-SURE, SURE)
    beliefs = _spread(segments.sums(votes * lengths), segments.sums(lengths), vessels)

    nearest = _nearest_values(levels.shape, rows, columns, beliefs[segments.of_point])
    swayed = (logits + TREE_SAY * nearest) / (1 + TREE_SAY) * LEVELS_PER_LOGIT + 128
    swayed = swayed.clip(OUTSIDE + 1, 254).astype(np.uint8)
    answers = Prediction(swayed, prediction.box, prediction.shape).levels().reshape(-1)
    pixels = vessels.pixels[answers[vessels.pixels] > OUTSIDE]
    layer.reshape(-1)[pixels] = np.where(answers[pixels] >= 128, ARTERY, VEIN)
    _mark_crossings(layer, vessels, beliefs)
    return KindProposal(layer, 2 / (1 + np.exp(np.abs(beliefs))))


def shown_kinds(proposed: Levels, marks: Levels) -> Levels:
    """The reader's marks always win."""
    unmarked = cv2.compare(cv2.bitwise_and(marks, (CROSSING,)), 0, cv2.CMP_EQ)  # type: ignore[call-overload]
    return cv2.bitwise_or(marks, cv2.bitwise_and(proposed, unmarked))


def _spread(votes: Floats, lengths: Floats, vessels: Vessels) -> Floats:
    """Each segment's mean vote, drawn towards its neighbours' the more, the shorter it is."""
    strands, junctions = vessels.strands, vessels.junctions
    along = vessels.lines.segments.of_point[strands.source]
    onward = np.flatnonzero((along != np.roll(along, 1)) & ~strands.opens)
    branches = [
        (one // 2, other // 2)
        for arms, forks in zip(junctions.arms, junctions.branch_points, strict=True)
        if forks == 1
        for one, other in combinations(arms, 2)
    ]
    links = np.vstack([along[np.column_stack([onward - 1, onward])], *branches])
    ties = REACH * np.repeat([1, BRANCH], [len(onward), len(branches)])
    ends, others, ties = links.ravel(), links[:, ::-1].ravel(), ties.repeat(2)
    own = votes / lengths
    # Neighbours that are each sure of another kind are two vessels that only touch.
    ties = ties / (1 + np.maximum(-own[ends] * own[others], 0))
    beliefs, weights = own, lengths + np.bincount(ends, ties, len(own))
    for _ in range(ROUNDS):
        beliefs = (votes + np.bincount(ends, ties * beliefs[others], len(own))) / weights
    return beliefs


def _nearest_values(
    shape: tuple[int, ...], rows: Floats, columns: Floats, values: Floats
) -> Floats:
    """A picture in which every pixel has the value of the nearest of these points."""
    away = np.ones(shape, np.uint8)
    away[rows, columns] = 0
    labels: Floats = cv2.distanceTransformWithLabels(
        away, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    value_of_label = np.zeros(len(values) + 1, np.float32)
    value_of_label[labels[rows, columns]] = values
    return value_of_label[labels]


def _mark_crossings(layer: Levels, vessels: Vessels, beliefs: Floats) -> None:
    lines, junctions = vessels.lines, vessels.junctions
    for arms, _ in junctions.crossings:
        arm = arms[0]
        other = next(each for each in arms[1:] if each != junctions.opposite[arm])
        kinds = [beliefs[a // 2] + beliefs[junctions.opposite[a] // 2] for a in (arm, other)]
        if kinds[0] * kinds[1] < 0:
            x, y = lines.points[lines.segments.ends.ravel()[arms]].mean(0).round().astype(int)
            radius = round(min(junctions.widths[a // 2] for a in (arm, other)) / 2)
            cv2.circle(layer, (x, y), radius, CROSSING, cv2.FILLED)
    cv2.multiply(layer, vessels.mask.view(np.uint8), layer)
