"""How right the tools' previews are, and how long they take."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.spatial import KDTree

from benchmarks.presses import annotation_of
from benchmarks.reader import JITTER, SWEEP_JITTER, SWEEP_STEP
from benchmarks.tables import print_head, print_row
from benchmarks.wrong_lines import WrongLines, errors_of
from vesselgui.annotation.doubt import PLACE, doubtful_places
from vesselgui.annotation.edits import Correction
from vesselgui.annotation.tidying import gaps_and_islands
from vesselgui.annotation.tools import Pointer, Tool
from vesselgui.annotation.tools.remove import Remove
from vesselgui.annotation.tools.split import Split as SplitTool
from vesselgui.annotation.tools.threshold import LocalThreshold
from vesselgui.annotation.tools.tidy import Tidy
from vesselgui.annotation.tools.trace import Trace
from vesselgui.annotation.tools.width import Width
from vesselgui.annotation.tracing import Course, Tracer
from vesselgui.imaging.geometry import Box, Floats
from vesselgui.imaging.prediction import threshold_level
from vesselgui.imaging.shapes import distance_to
from vesselgui.inference.model import load_model
from vesselgui.learning.datasets import Split, read_dataset

# Lengths are in working pixels.
SHORTEST_TRACED, NEAR = 25, 2.5
TRACES_PER_IMAGE = 6


@click.group()
def main() -> None:
    """DATA holds a folder for each data set."""


def is_recovered(course: Course | None, missed: Floats, to_label: Floats, scale: float) -> bool:
    """Whether 90% of the course is near a labelled vessel, and 80% of the missed one near it."""
    if course is None:
        return False
    x, y = course.centres.round().astype(int).clip(0, np.array(to_label.shape[::-1]) - 1).T
    covered = KDTree(course.centres).query(missed)[0] <= NEAR * scale
    return bool((to_label[y, x] <= NEAR * scale).mean() >= 0.9 and covered.mean() >= 0.8)


def traces(tracer: Tracer, missed: Floats, rng: np.random.Generator) -> dict[str, Course | None]:
    """`missed` runs from its far end toward the mask."""
    start, end = missed[[0, -1]] + rng.normal(0, JITTER * tracer.scale, (2, 2))
    between = missed[:: round(SWEEP_STEP * tracer.scale)][1:-1]
    between = between + rng.normal(0, SWEEP_JITTER * tracer.scale, between.shape)
    return {
        "one click": tracer.to_tree(start),
        "two clicks": tracer.between(start, end),
        "a rough stroke": tracer.along(np.vstack([start, between, end]), 0),
    }


@main.command()
@click.argument("data", type=Path)
@click.option("--model", default="default")
@click.option("--sets", default="DRIVE,CHASE_DB1,STARE,HRF")
@click.option("--split", default="test")
def accuracy(data: Path, model: str, sets: str, split: Split) -> None:
    loaded, rng = load_model(model, float32=True), np.random.default_rng(0)
    level = threshold_level(loaded.threshold)
    shares: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for name in sets.split(","):
        for image in read_dataset(name, data / name, split):
            pixels, truth = image.read()
            guide = loaded.infer(loaded.prepare(pixels))
            levels, scale, to_label = guide.levels(), guide.scale, distance_to(truth)
            _, missed, false = WrongLines(truth, scale).around(
                Box.whole(truth.shape), levels, level
            )
            to_mask = distance_to(levels >= level)
            errors = errors_of(missed, missed, scale, True)
            courses = [error.worst_course(np.ones(len(error.points), bool))[0] for error in errors]
            courses = [course for course in courses if len(course) >= SHORTEST_TRACED * scale]
            for index in rng.permutation(len(courses))[:TRACES_PER_IMAGE]:
                x, y = courses[index][[0, -1]].T
                course = courses[index][:: 1 if to_mask[y, x].argmax() == 0 else -1]
                for seen, remark in ((guide, ""), (None, ", without the model")):
                    tracer = Tracer(levels, level, scale, seen, pixels)
                    for way, traced in traces(tracer, course, rng).items():
                        found = is_recovered(traced, course, to_label, scale)
                        shares[f"Recovered by {way}{remark}"][name].append(found)

            for patch in gaps_and_islands(levels, level, scale):
                inside = patch.box.clipped(truth.shape)
                near = to_label[inside.slices][patch.mask[inside.within(patch.box).slices]]
                if patch.correction == Correction.VESSEL:
                    shares["Tidy's gaps on a vessel"][name].append(near.max() <= 2 * NEAR * scale)
                else:
                    shares["Tidy's islands on none"][name].append(near.min() > 0)

            faults = KDTree(np.argwhere(missed | false)[:, ::-1])
            top = doubtful_places(guide, loaded.threshold, np.zeros(truth.shape, np.uint8), 10)
            anywhere = rng.choice(np.argwhere(to_mask == 0)[:, ::-1], 200)
            for title, places in (("Top ten doubtful", top), ("Random", anywhere)):
                counts = faults.query_ball_point(
                    places, PLACE * scale / 2, np.inf, return_length=True
                )
                shares[f"{title} places that hold an error"][name] += list(counts >= 6 * scale)
    print_head("", *sets.split(","))
    for title, by_set in shares.items():
        cells = (by_set[name] for name in sets.split(","))
        print_row(title, *(f"{np.mean(cell):.0%} of {len(cell)}" if cell else "" for cell in cells))


@main.command()
@click.argument("data", type=Path)
def previews(data: Path) -> None:
    """Processor time, in milliseconds, on the first HRF test photograph."""
    pixels, truth = read_dataset("HRF", data / "HRF", "test")[0].read()
    model, rng = load_model(), np.random.default_rng(0)
    guide = model.infer(model.prepare(pixels))
    annotation = annotation_of(guide, model.threshold)
    times, scale = defaultdict(list), guide.scale

    def at(point: Floats, blind: bool = False) -> Pointer:
        seen = None if blind else guide
        return Pointer(point, annotation, seen, snap=8 * scale, pixels=pixels, field_scale=scale)

    def timed(name: str, step: Callable[[], object]) -> None:
        began = time.thread_time()
        step()
        times[name].append(1000 * (time.thread_time() - began))

    def begun(tool: Tool, points: list[Floats]) -> Tool:
        tool.press(at(points[0]))
        tool.path = points
        return tool

    def turn(tool: Tool, point: Floats) -> None:
        if response := tool.wheel(at(point), 1):
            response.apply(annotation, tool.name)

    for point in rng.choice(np.argwhere(truth & annotation.mask)[:, ::-1], 41).astype(float):
        aside, stroke = point + 25 * scale, list(np.linspace(point, point + 140 * scale, 20))
        timed("Trace, one click", partial(Trace().hover, at(aside)))
        timed("Trace, one click, blind", partial(Trace().hover, at(aside, blind=True)))
        timed(
            "Trace, a stroke of 200 working pixels",
            partial(begun(Trace(), stroke[:-1]).drag, at(stroke[-1])),
        )
        timed(
            "Split, the same stroke", partial(begun(SplitTool(), stroke[:-1]).drag, at(stroke[-1]))
        )
        timed("Tidy, the whole photograph", partial(Tidy().begin, at(point)))
        timed("Remove", partial(Remove().hover, at(point)))
        timed("Width, finding the branch", partial((width := Width()).hover, at(point)))
        timed("Width, one notch", partial(turn, width, point))
        loop = begun(
            LocalThreshold(),
            list(point + 150 * scale * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])),
        )
        loop.release(at(point))
        timed("Local threshold, one notch in 300² working pixels", partial(turn, loop, point))
    print_head("", "Median", "95th percentile")
    for name, taken in times.items():  # the first of each imports its libraries
        print_row(name, *np.percentile(taken[1:], [50, 95]), form=".0f")


if __name__ == "__main__":
    main()
