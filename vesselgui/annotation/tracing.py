"""Follow a vessel that the mask lacks, to a point, along a stroke, or until it joins the tree."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.annotation.fitting import Fit, fit_to_logits, fit_to_photograph
from vesselgui.annotation.ridges import Frame, vessel_evidence
from vesselgui.annotation.routing import DEAREST, cheapest_path
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask
from vesselgui.imaging.prediction import LOGIT_OF_LEVEL, Prediction
from vesselgui.imaging.shapes import distance_to, evenly_spaced, pooled, smoothed_line

# Lengths are in working pixels.
REACH = 148  # from a click to the tree
LONGEST_BLANK = 30  # on the way there
ISLAND = 60  # a shorter piece is no tree, and the path goes on through it
# Between two points, vessels pull less, and those in the mask less still, so that no detour by a
# stronger neighbour pays.
PULL, AVOIDANCE = 0.35, 4.5
LEAST_SLACK, MOST_SLACK = 4, 12
LARGEST_SIDE = 330  # of a square that can be searched in every pixel within one frame
SETTLING = 4  # the length that a path takes to get from a click to its ridge
TRUST_IN_CLICKS = 0.6


class Course(NamedTuple):
    """In photograph pixels."""

    centres: Floats
    radii: Floats
    blank: int  # working pixels along which nothing suggests a vessel


@dataclass(frozen=True)
class Tracer:
    """It needs the model's answer or the photograph, and does best with both."""

    levels: Levels
    level: int
    scale: float
    guide: Prediction | None
    pixels: RGB | None

    def between(self, start: Floats, end: Floats) -> Course:
        # Vessels bow away from the straight line, so the search window needs a margin.
        margin = 20 + min(0.35 * math.dist(start, end) / self.scale, 60)
        frame, clicks = self._framed(np.array([start, end]), margin)
        found = frame.covered(self.levels[frame.box.slices] >= self.level)
        return self._to_point(frame, clicks, (distance_to(found) < 3) * np.float32(AVOIDANCE))

    def along(self, stroke: Floats, slack: float) -> Course:
        """The vessel that a rough stroke follows, to within `slack` photograph pixels or so."""
        slack = min(max(slack / self.scale, LEAST_SLACK), MOST_SLACK)
        frame, points = self._framed(stroke, 20 + slack)
        drawn = np.zeros(frame.shape, np.uint8)
        spine = smoothed_line(evenly_spaced(points, 2), 3)
        cv2.polylines(drawn, [spine.round().astype(np.int32)], False, 1)
        return self._to_point(frame, points[[0, -1]], (distance_to(drawn > 0) / slack) ** 2)

    def to_tree(self, start: Floats) -> Course | None:
        """None if the point is on the tree already, or no vessel leads to a tree within reach."""
        if Box.around([start]).clipped(self.levels.shape).is_empty:
            return None
        box = Box.around([start]).grown(round(REACH * self.scale)).clipped(self.levels.shape)
        frame, mask = Frame.of(box, self.scale), self.levels[box.slices] >= self.level
        tree, click = _without_islands(frame.covered(mask)), frame.to_working(start[None])
        if not tree.any() or tree[tuple(click[0].round().astype(int)[::-1])]:
            return None
        centres, radii, blank = self._follow(frame, click, tree)
        if blank > LONGEST_BLANK:
            return None
        # The path stops on the tree at working scale, which may be a few pixels short of it.
        near = Box.around(centres[-1:]).grown(round(6 * self.scale) + 2).overlap(box)
        touched = np.argwhere(mask[near.within(box).slices])[:, ::-1] + near.origin
        if len(touched):
            nearest = touched[np.hypot(*(touched - centres[-1]).T).argmin()]
            centres, radii = np.vstack([centres, nearest]), np.append(radii, radii[-1])
        return Course(centres, radii, blank)

    def _framed(self, points: Floats, margin: float) -> tuple[Frame, Floats]:
        points = points.clip(0, np.array(self.levels.shape[::-1]) - 1)
        box = Box.around(points).grown(round(margin * self.scale)).clipped(self.levels.shape)
        frame = Frame.of(box, self.scale)
        return frame, frame.to_working(points)

    def _to_point(self, frame: Frame, clicks: Floats, penalties: Floats) -> Course:
        goal = np.zeros(frame.shape, bool)
        goal[tuple(clicks[1].round().astype(int)[::-1])] = True
        return self._follow(frame, clicks, goal, penalties)

    def _follow(
        self, frame: Frame, clicks: Floats, goals: Mask, penalties: Floats | None = None
    ) -> Course:
        logits = frame.logits(self.guide) - LOGIT_OF_LEVEL[self.level] if self.guide else None
        darkness = None if self.pixels is None else frame.darkness(self.pixels)
        step = math.ceil(math.sqrt(goals.size) / LARGEST_SIDE)
        evidence = vessel_evidence(logits, darkness, step)
        if penalties is not None:
            evidence = (evidence - penalties[::step, ::step]) * np.float32(PULL)
        start = clicks[0].round().astype(int) // step
        steps = cheapest_path(evidence, start, pooled(goals.view(np.uint8), step) > 0)
        blank = np.count_nonzero(evidence[:, steps[:, 1], steps[:, 0]].max(0) < -DEAREST)
        steps = evenly_spaced(steps * step, 1.0) if step > 1 else steps
        path = smoothed_line(steps.astype(np.float32), 1.2 * step)
        fit = Fit.bare(len(path))
        if len(path) >= 3:
            fit = fit if logits is None else fit_to_logits(path, logits)
            if darkness is not None and self.pixels is not None:
                fit = fit_to_photograph(path, fit, darkness, frame, self.pixels, logits is None)
        centres, radii, faint = fit.along(path)
        centres = smoothed_line(centres + faint[:, None] * _toward_clicks(centres, clicks), 2)
        centres = centres.clip(0, np.array(frame.shape[::-1]) - 1)
        return Course(frame.to_photograph(centres), radii * self.scale, int(blank))


def _without_islands(mask: Mask) -> Mask:
    _, numbered, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    labels = np.asarray(numbered, np.int32)
    large = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) >= ISLAND
    for edge in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
        large[edge] = True  # it goes on out of sight
    return mask & large.take(labels)


def _toward_clicks(path: Floats, clicks: Floats) -> Floats:
    """Shifts for each point. On a faint vessel, the reader's one or two clicks are evidence too."""
    lead = min(SETTLING, (len(path) - 1) // 3)
    ridge_ends = 2 * path[[lead, -1 - lead]] - path[[2 * lead, -1 - 2 * lead]]
    offsets = np.zeros((2, 2))
    offsets[: len(clicks)] = TRUST_IN_CLICKS * (clicks - ridge_ends[: len(clicks)]).clip(-1.3, 1.3)
    moved = path + np.linspace(offsets[0], offsets[1], len(path))
    for click, inward in zip(clicks, (moved, moved[::-1]), strict=False):
        inward[: lead + 1] = np.linspace(click, inward[lead], lead + 1)
    return moved - path
