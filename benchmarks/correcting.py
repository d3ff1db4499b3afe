"""How well the tools correct: tracing, the doubtful places, and the simulated reader."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

import click
import numpy as np
from scipy.spatial import KDTree

from benchmarks.reader import Segment, SimulatedReader, lacking, wrong_segments
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.doubt import PLACE, doubtful_places
from vesselgui.annotation.edits import BaseMask
from vesselgui.annotation.tracing import Tracer
from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.prediction import Prediction, threshold_level
from vesselgui.imaging.shapes import distance_to, placed, ribbon
from vesselgui.imaging.skeleton import thin
from vesselgui.inference.model import load_model
from vesselgui.learning.datasets import Split, read_dataset
from vesselgui.metrics.overlap import centreline_dice, dice

SHORTEST_TRACED = 25  # working pixels
CHECKPOINTS = (10, 20, 50)


def trace_scores(
    prediction: Prediction, threshold: float, truth: Mask, segments: list[Segment]
) -> list[tuple[bool, float]]:
    """For each long missed segment: whether two clicks recover it, and the traced pixels' Dice."""
    scale, scores = prediction.scale, []
    to_vessel, centreline = distance_to(truth), thin(truth)
    for segment in segments:
        if segment.length < SHORTEST_TRACED * scale:
            continue
        tracer = Tracer(prediction.levels(), threshold_level(threshold), scale, prediction, None)
        path, radii, _ = tracer.between(segment.points[0], segment.points[-1])
        x, y = path.round().astype(int).clip(0, np.array(truth.shape[::-1]) - 1).T
        box, traced = ribbon(path, radii)
        window = box.union(Box.around(segment.points)).grown(round(8 * scale)).clipped(truth.shape)
        own = np.zeros(window.shape, bool)
        own[tuple((segment.points - window.origin).T[::-1])] = True
        label = truth[window.slices] & (
            distance_to(own) <= distance_to(centreline[window.slices] | own)
        )
        scores.append(
            ((to_vessel[y, x] <= 2 * scale).mean() >= 0.9, dice(placed(box, traced, window), label))
        )
    return scores


def share_holding_errors(places: Floats, segments: list[Segment], scale: float) -> float:
    if not (segments and len(places)):
        return 0.0
    errors = KDTree(np.vstack([segment.points for segment in segments]))
    return float((errors.query(places, p=np.inf)[0] <= PLACE * scale / 2).mean())


@click.command()
@click.argument("dataset")
@click.argument("root", type=Path)
@click.option("--split", default="test")
def main(dataset: str, root: Path, split: Split) -> None:
    """Print the tools' accuracy on one data set."""
    model, rng = load_model(), np.random.default_rng(0)
    traces, doubts, progress = [], [], defaultdict(list)
    for labelled in read_dataset(dataset, root, split):
        image, truth = labelled.read()
        prediction = model.infer(model.prepare(image))
        mask = prediction.mask(model.threshold)
        segments = wrong_segments(mask, truth, prediction.scale)
        missed = lacking(truth, mask, prediction.scale, True, gap=0)
        traces += trace_scores(prediction, model.threshold, truth, missed)

        top = doubtful_places(prediction, model.threshold, np.zeros(truth.shape, np.uint8), 10)
        edges = rng.choice(np.argwhere(mask & (distance_to(~mask) <= 1))[:, ::-1], 500)
        doubts.append([share_holding_errors(p, segments, prediction.scale) for p in (top, edges)])

        progress["No correction", 0].append((dice(mask, truth), centreline_dice(mask, truth)))
        for tools in ("Brush and eraser", "All tools"):
            annotation = Annotation(truth.shape)
            annotation.offer(BaseMask("model", prediction), model.threshold)
            actions = SimulatedReader(annotation, truth, tools == "All tools").actions()
            for count, more in zip(CHECKPOINTS, np.diff([0, *CHECKPOINTS]), strict=True):
                list(islice(actions, more))
                mask = annotation.mask
                progress[tools, count].append((dice(mask, truth), centreline_dice(mask, truth)))

    recovered, overlap = np.mean(traces, axis=0)
    print(
        f"Two clicks recover {recovered:.1%} of {len(traces)} missed segments, Dice {overlap:.3f}"
    )
    top, edge = np.mean(doubts, axis=0)
    print(f"Places holding an error: top ten {top:.0%}, random {edge:.0%}, ratio {top / edge:.1f}")
    for (tools, count), scores in progress.items():
        print(
            f"{tools}, {count} actions: Dice {{:.4f}}, clDice {{:.4f}}".format(
                *np.mean(scores, axis=0)
            )
        )


if __name__ == "__main__":
    main()
