"""A simulated reader, who corrects a mask toward its label through the real tools."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from vesselgui.anatomy.graph import VesselGraph
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import Correction, Patch
from vesselgui.annotation.tools import Pointer, Tool
from vesselgui.annotation.tools.brushes import Brush, Eraser, SmartBrush
from vesselgui.annotation.tools.remove import Remove
from vesselgui.annotation.tools.trace import Trace
from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.shapes import distance_to

JITTER = 2  # photograph pixels, the standard deviation of every pointer position
# These are in working pixels, of which a field of view is 1024 across.
LONGEST_STROKE = 40
POINTER_STEP = 5
SHORTEST_ERROR = 6
STROKE_YIELD = 0.5  # the share of an error that a shaky stroke mends


@dataclass(frozen=True)
class Segment:
    """A stretch of one mask's centreline that the other mask lacks."""

    points: Floats  # (x, y), in order
    width: float
    missed: bool

    @property
    def length(self) -> float:
        corners = np.vstack([self.points[::5], self.points[-1:]])
        return float(np.hypot(*np.diff(corners, axis=0).T).sum())

    def pieces(self, longest: float) -> list["Segment"]:
        parts = np.array_split(self.points, int(np.ceil(self.length / longest)))
        return [Segment(part, self.width, self.missed) for part in parts]


def lacking(
    source: Mask, other: Mask, scale: float, missed: bool, gap: float, whole: bool = False
) -> list[Segment]:
    """The stretches of `source`'s branches that lie over `gap` working pixels from `other`.

    With `whole`, a stretch runs on through junctions, by its longest way.
    """
    graph = VesselGraph.of(source)
    away = distance_to(other)[graph.points[:, 1], graph.points[:, 0]] > gap * max(1.0, scale)
    chosen = away & ((graph.branches >= 0) | whole)
    if not chosen.any():
        return []
    points, radii = graph.points[chosen], graph.radii[chosen]
    # The branch as a third coordinate keeps two branches from joining.
    tree = KDTree(np.column_stack([points, 10 * graph.branches[chosen] * (not whole)]))
    links = tree.sparse_distance_matrix(tree, 1.5).tocsr()
    labels = csgraph.connected_components(links)[1]
    segments = []
    for label in np.flatnonzero(np.bincount(labels) >= SHORTEST_ERROR * scale):
        end = csgraph.breadth_first_order(links, np.argmax(labels == label))[0][-1]
        reached, previous = csgraph.breadth_first_order(links, end)
        order = [reached[-1]]
        while order[-1] != end:
            order.append(previous[order[-1]])
        segments.append(
            Segment(points[order], max(1, 2 * float(radii[order].mean()) - 0.7), missed)
        )
    return segments


def wrong_segments(mask: Mask, truth: Mask, scale: float) -> list[Segment]:
    """Missed and false vessels. One that is only drawn a little to the side is neither."""
    return lacking(truth, mask, scale, True, gap=1) + lacking(mask, truth, scale, False, gap=1)


def mend_largest_errors(annotation: Annotation, truth: Mask, count: int) -> None:
    """A careful reader, zoomed in, who repaints the largest errors of any kind exactly."""
    for _ in range(count):
        labels, stats = cv2.connectedComponentsWithStats((annotation.mask ^ truth).view(np.uint8))[
            1:3
        ]
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        # A stroke also covers the pixels beside the error, which were already right.
        stroke = distance_to(labels == largest) < 1.5
        for part, correction in ((truth, Correction.VESSEL), (~truth, Correction.BACKGROUND)):
            annotation.paint(Patch(Box.whole(truth.shape), stroke & part, correction))
        annotation.finish_stroke("brush")


class SimulatedReader:
    """Takes the largest error first. An action is one stroke, one Remove click or one trace.

    The reader looks at the preview of Trace and Remove, and reaches for a brush if it is wrong.
    A stroke that makes the mask worse is undone, and still counts as an action.
    """

    def __init__(self, annotation: Annotation, truth: Mask, all_tools: bool, seed: int = 0) -> None:
        assert annotation.start
        self.annotation, self.truth, self.all_tools = annotation, truth, all_tools
        self.guide = annotation.start.prediction
        self.rng = np.random.default_rng(seed)

    def actions(self) -> Iterator[str]:
        """Do one action for each name that is yielded, until no error is left to try."""
        longest = LONGEST_STROKE * self.guide.scale
        segments = wrong_segments(self.annotation.mask, self.truth, self.guide.scale)
        jobs = [(piece, False) for segment in segments for piece in segment.pieces(longest)]
        if self.all_tools:
            vessels = lacking(
                self.truth, self.annotation.mask, self.guide.scale, True, gap=1, whole=True
            )
            jobs += [(segment, True) for segment in vessels + segments]
        jobs.sort(key=lambda job: (-len(job[0].points) * job[0].width, not job[1]))
        for segment, by_clicks in jobs:
            if not self._still_wrong(segment):
                continue
            before, head = self._errors(), self.annotation.history.head
            name = self._click(segment) if by_clicks else self._stroke(segment)
            # A preview is taken only if it does about as much as a stroke would.
            worth = STROKE_YIELD * min(segment.length, longest) * segment.width * by_clicks
            helped = before - self._errors() > worth
            if not helped and self.annotation.history.head > head:
                self.annotation.undo()
            if helped or not by_clicks:
                yield name

    def _errors(self) -> int:
        return cv2.countNonZero((self.annotation.mask ^ self.truth).view(np.uint8))

    def _still_wrong(self, segment: Segment) -> bool:
        x, y = segment.points.T
        near = np.arange(-1, 2) * max(1, round(self.guide.scale)) * segment.missed
        rows = (y[:, None, None] + near[:, None]).clip(0, self.truth.shape[0] - 1)
        columns = (x[:, None, None] + near).clip(0, self.truth.shape[1] - 1)
        marked = (self.annotation.levels[rows, columns] >= self.annotation.level).any((1, 2))
        return float((marked != segment.missed).mean()) > 0.5

    def _click(self, segment: Segment) -> str:
        tool = Trace() if segment.missed else Remove()
        for point in segment.points[[0, -1] if segment.missed else [len(segment.points) // 2]]:
            self._gesture(tool, point[None])
        return tool.name

    def _stroke(self, segment: Segment) -> str:
        tool: Brush = Brush() if segment.missed else Eraser()
        tool.size = segment.width if segment.missed else segment.width + 2 * JITTER
        x, y = segment.points.T
        faint = (
            np.median(self.annotation.start_levels[y, x])
            >= self.annotation.level - SmartBrush.LOWER
        )
        if self.all_tools and segment.missed and faint and segment.width < 2 * JITTER:
            tool = SmartBrush()
            tool.size = segment.width + 6 * JITTER
        step = round(POINTER_STEP * self.guide.scale)
        self._gesture(tool, np.vstack([segment.points[::step], segment.points[-1:]]))
        return tool.name

    def _gesture(self, tool: Tool, points: Floats) -> None:
        shaky = points + self.rng.normal(0, JITTER, points.shape)
        first, *rest = (Pointer(point, self.annotation, self.guide) for point in shaky)
        for step, pointer in [
            (tool.press, first),
            *((tool.drag, p) for p in rest),
            (tool.release, first),
        ]:
            step(pointer).apply(self.annotation, tool.name)
