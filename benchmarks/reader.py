"""A simulated reader, who mends a mask's missed and false vessels through the real tools.

It also runs in a checkout of version 0.2, for comparison, and so imports only what both have.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks.wrong_lines import Error, WrongLines, errors_of
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.tools import Pointer, Tool
from vesselgui.annotation.tools.brushes import Brush, Eraser, SmartBrush
from vesselgui.annotation.tools.remove import Remove
from vesselgui.annotation.tools.trace import Trace
from vesselgui.imaging.geometry import RGB, Box, Floats, Mask
from vesselgui.imaging.prediction import LEVELS_PER_LOGIT, PROBABILITY_OF_LEVEL, Prediction

IS_0_2 = not hasattr(Tool, "wheel")
# Lengths are in working pixels, of which a field of view is 1024 across.
JITTER = 1  # the standard deviation of every pointer position
LONGEST_STROKE = 40
POINTER_STEP = 5
LONGEST_SWEEP, SWEEP_STEP, SWEEP_JITTER = 200, 15, 3  # a rough stroke, for tools that allow one
STROKE_YIELD = 0.85  # the share of the wrong pixels under it that a stroke is expected to mend
SHORTEST_ERROR = 3
THRESHOLD_MOVES = -1.5, -1, -0.5, 0.5, 1  # logits


class Action(NamedTuple):
    name: str
    presses: int
    previewed: bool
    do: Callable[[], None]


class SimulatedReader:
    """Always does what promises to mend the most wrong centreline for each press.

    Previews are free, so a tool that has one is only used where it helps. A brush stroke follows
    the label's own centreline at the label's width; if it does not help, undoing it is a press.
    Each tool's key counts once, since the reader could do all of one tool's work together.
    """

    def __init__(
        self, annotation: Annotation, guide: Prediction, pixels: RGB, truth: Mask, seed: int = 0
    ) -> None:
        self.annotation, self.guide, self.pixels, self.scale = (
            annotation,
            guide,
            pixels,
            guide.scale,
        )
        self.presses: Counter[str] = Counter()
        self._lines, self._rng = WrongLines(truth, self.scale), np.random.default_rng(seed)
        self._radii = cv2.distanceTransform(truth.astype(np.uint8), cv2.DIST_L2, 3)
        self._whole, self._given_up = Box.whole(truth.shape), np.zeros(truth.shape, bool)
        self._wrong = {True: np.zeros(truth.shape, bool), False: np.zeros(truth.shape, bool)}
        self.wrong_length = 0
        self._recount(self._whole)

    def mend(self, goal: float) -> int:
        """Work until the wrong length is at most `goal`, and give the number of presses."""
        if self.wrong_length > goal:
            self._move_threshold()
        if self.wrong_length > goal and not IS_0_2:
            self._tidy()
        while self.wrong_length > goal:
            before = self.wrong_length
            self._go_round(goal)
            self._recount(self._whole)
            if self.wrong_length >= before:
                break
        return self.presses.total()

    def _go_round(self, goal: float) -> None:
        """An error waits with the most that it could yield, then with its best action's yield."""
        waiting: list[tuple[float, int, Error, int, Action | None]] = []
        turns = itertools.count()

        def wait(error: Error) -> None:
            count = int(self._course(error)[1].sum())
            if count >= SHORTEST_ERROR * self.scale:
                heapq.heappush(waiting, (-count, next(turns), error, count, None))

        for missed, line in ((True, self._lines.line), (False, self._wrong[False])):
            for error in errors_of(line, self._wrong[missed], self.scale, missed):
                wait(error)
        while waiting and self.wrong_length > goal:
            _, _, error, count, action = heapq.heappop(waiting)
            points, wrong = self._course(error)
            if wrong.sum() != count:
                wait(error)
            elif action is None:
                worth, action = self._best_action(points, wrong, error.missed)
                heapq.heappush(waiting, (-worth, next(turns), error, count, action))
            else:
                if not self._take(action):
                    self._given_up[points[:, 1], points[:, 0]] = True
                wait(error)

    def _course(self, error: Error) -> tuple[Floats, Mask]:
        x, y = error.points.T
        return error.worst_course(self._wrong[error.missed][y, x] & ~self._given_up[y, x])

    def _best_action(self, points: Floats, wrong: Mask, missed: bool) -> tuple[float, Action]:
        travelled = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T).cumsum()
        stops = np.searchsorted(travelled, travelled + LONGEST_STROKE * self.scale)
        counts = np.append(0, wrong.cumsum())
        first = int((counts[stops] - counts[:-1]).argmax())
        under = np.flatnonzero(wrong[first : stops[first]]) + first
        best = STROKE_YIELD * len(under), self._stroke(points[under[0] : under[-1] + 1], missed)
        for name, presses, make, gestures in self._choices(points, missed):
            if wrong.sum() / presses > 1.15 * best[0]:
                action = self._previewed(name, presses, make, gestures)
                best = max(best, (self._gain(action) / presses, action), key=lambda pair: pair[0])
        return best

    def _choices(self, points: Floats, missed: bool) -> list[tuple[str, int, Any, list[Floats]]]:
        """Each is a name, its presses, a tool and its gestures."""
        ends = self._shaky(points[[0, -1]])
        points = points[: round(LONGEST_SWEEP * self.scale)]
        sweep = self._shaky(points[:: round(SWEEP_STEP * self.scale)], SWEEP_JITTER)[1:]
        sweep = np.vstack([ends[:1], sweep[:-1], self._shaky(points[-1:])])
        if not missed:
            middle = self._shaky(points[[len(points) // 2]])
            return [("remove", 1, Remove, [middle]), ("eraser", 1, self._wide(Eraser), [sweep])]
        # In version 0.2, a trace takes two clicks and Esc.
        choices = [
            ("smart brush", 1, self._wide(SmartBrush), [sweep]),
            ("trace", 3, Trace, [ends[:1], ends[1:]]),
        ]
        if not IS_0_2:
            choices[1:] = [("trace", 1, Trace, [way]) for way in (sweep, ends[:1], ends[1:])]
        return choices

    def _wide(self, make: type[Brush]) -> Callable[[], Brush]:
        def wide() -> Brush:
            tool = make()
            tool.size = 5 * SWEEP_JITTER * self.scale
            return tool

        return wide

    def _stroke(self, points: Floats, missed: bool) -> Action:
        tool = Brush() if missed else Eraser()
        x, y = points.T
        tool.size = max(1, 2 * self._radii[y, x].mean() - 0.7) if missed else 8 * self.scale
        path = self._shaky(np.vstack([points[:: round(POINTER_STEP * self.scale)], points[-1:]]))
        return Action(tool.name, 1, False, lambda: self._gesture(tool, path))

    def _previewed(self, name: str, presses: int, make: Any, gestures: list[Floats]) -> Action:
        def do() -> None:
            tool = make()
            for points in gestures:
                self._gesture(tool, points)

        return Action(name, presses, True, do)

    def _move_threshold(self) -> None:
        """One drag of the slider, to where the mask looks best."""
        levels, level = self.annotation.levels, self.annotation.level
        tried = [level + round(move * LEVELS_PER_LOGIT) for move in THRESHOLD_MOVES]
        lengths = [np.count_nonzero(self._lines.around(self._whole, levels, k)[1:]) for k in tried]
        if self.wrong_length - min(lengths) > LONGEST_STROKE * self.scale:
            self.annotation.set_threshold(float(PROBABILITY_OF_LEVEL[tried[np.argmin(lengths)]]))
            self.presses["threshold"] += 1
            self._recount(self._whole)

    def _tidy(self) -> None:
        """Tidy the whole photograph, and spare nothing. The key that shows the preview counts."""
        tool = import_module("vesselgui.annotation.tools.tidy").Tidy()
        pointer = self._pointer(np.zeros(2))
        tidy = Action("tidy", 1, True, lambda: tool.confirm(pointer).apply(self.annotation, "tidy"))
        if self._gain(tidy) > LONGEST_STROKE * self.scale:
            self._take(tidy)

    def _gain(self, action: Action, keep: bool = False) -> int:
        annotation, touched = self.annotation, list[Box]()
        annotation.pin()  # or the first undo would redraw everything
        head, before = annotation.history.head, self.wrong_length
        annotation.on_pixels = touched.append
        action.do()
        if annotation.history.head == head:
            return 0
        box = Box.around(np.reshape(touched, (-1, 2)))
        self._recount(box)
        gain = before - self.wrong_length
        if not (keep and gain > 0):
            annotation.undo()
            self._recount(box)
        return gain

    def _take(self, action: Action) -> bool:
        helped = self._gain(action, keep=True) > 0
        if helped or not action.previewed:
            self.presses["keys"] += (action.name not in self.presses) + (not helped)
            self.presses[action.name] += action.presses
        return helped

    def _recount(self, box: Box) -> None:
        window, *found = self._lines.around(box, self.annotation.levels, self.annotation.level)
        for layer, now in zip(self._wrong.values(), found, strict=True):
            self.wrong_length += np.count_nonzero(now) - np.count_nonzero(layer[window.slices])
            layer[window.slices] = now

    def _shaky(self, points: Floats, jitter: float = JITTER) -> Floats:
        return points + self._rng.normal(0, jitter * self.scale, points.shape)

    def _pointer(self, point: Floats, alone: bool = False) -> Pointer:
        seen: dict[str, Any] = {} if IS_0_2 else {"pixels": self.pixels}
        return Pointer(point, self.annotation, self.guide, snap=4 * self.scale, alone=alone, **seen)

    def _gesture(self, tool: Tool, points: Floats) -> None:
        pointers = list(map(self._pointer, points))
        if isinstance(tool, Trace) and len(points) > 2:  # only the last preview matters
            tool.press(self._pointer(points[0], alone=True))
            tool.path += list(points[1:-1])
            tool.drag(pointers[-1])
            tool.release(pointers[-1]).apply(self.annotation, tool.name)
            return
        steps = [tool.press, *[tool.drag] * (len(points) - 1), tool.release]
        for step, pointer in zip(steps, [*pointers, pointers[-1]], strict=True):
            step(pointer).apply(self.annotation, tool.name)
