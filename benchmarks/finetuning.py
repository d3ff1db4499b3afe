"""What fine-tuning gains on a test split, beside what fitting the threshold alone gains."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import click
import numpy as np

from benchmarks.reader import SimulatedReader, mend_largest_errors
from vesselgui.imaging.geometry import Floats
from vesselgui.imaging.prediction import threshold_level
from vesselgui.inference.model import Model, load_model
from vesselgui.learning.corpus import best_threshold
from vesselgui.learning.datasets import LabelledImage, read_dataset
from vesselgui.metrics.curves import Curve
from vesselgui.project.project import Project
from vesselgui.workflows.finetune import DEFAULT_SECONDS, FineTuning

CORRECTIONS = 20


def splits(dataset: str, root: Path) -> tuple[list[LabelledImage], list[LabelledImage]]:
    if dataset == "STARE":  # it has no published split
        images = read_dataset(dataset, root, "all")
        return images[::2], images[1::2]
    return read_dataset(dataset, root, "train"), read_dataset(dataset, root, "test")


def dice_by_level(model: Model, images: list[LabelledImage]) -> Floats:
    pairs = (image.read() for image in images)
    curves = [
        Curve.of(model.infer(model.prepare(pixels)).levels(), truth) for pixels, truth in pairs
    ]
    return np.mean([curve.dice_by_level() for curve in curves], axis=0)


@contextmanager
def scratch_project(images: list[LabelledImage]) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        for image in images:
            shutil.copyfile(image.photograph, Path(folder) / image.name)
        with Project(folder) as project:
            for image in images:
                project.describe(image.name, patient=image.patient)
            yield project


def label(project: Project, image: LabelledImage, work: str, seed: int) -> Floats:
    """Approve the whole label, or correct toward it. Gives Dice with that work at each level."""
    annotation, truth = project.annotation(image.name), image.read()[1]
    levels = annotation.start_levels
    if work == "repaint":
        mend_largest_errors(annotation, truth, CORRECTIONS)
    elif work == "tools":
        list(
            islice(
                SimulatedReader(annotation, truth, all_tools=True, seed=seed).actions(), CORRECTIONS
            )
        )
    else:
        annotation.import_mask(truth)
        project.sign(image.name)
    return Curve.of(levels, annotation.mask).dice_by_level()


@click.command()
@click.argument("dataset")
@click.argument("root", type=Path)
@click.option("--images", default=5)
@click.option(
    "--work",
    type=click.Choice(["masks", "repaint", "tools"]),
    default="masks",
    help="Whole masks, or 20 simulated corrections of the largest errors or of whole segments.",
)
@click.option("--seconds", default=DEFAULT_SECONDS)
@click.option("--seeds", default=3)
def main(dataset: str, root: Path, images: int, work: str, seconds: int, seeds: int) -> None:
    """Each seed draws its own images from the training split."""
    train, test = splits(dataset, root)
    default = load_model()
    untuned = dice_by_level(default, test)
    before, rows = untuned[threshold_level(default.threshold)], []
    for seed in range(seeds):
        chosen = [train[i] for i in np.random.default_rng(seed).permutation(len(train))[:images]]
        with scratch_project(chosen) as project:
            fits = [label(project, image, work, seed) for image in chosen]
            began = time.time()
            tuning = FineTuning(project, seconds, seed=seed)
            report = tuning.run()
            tuning.conclude(report)
            taken = time.time() - began
        tuned = dice_by_level(Model(report.model), test)[
            threshold_level(report.model.info.threshold)
        ]
        alone = untuned[best_threshold(np.mean(fits, axis=0))[0]]
        rows.append([tuned if report.better else before, alone, taken])
        print(
            f"Seed {seed}: {report.result.steps} steps, new model {tuned:.4f}. {report.summary}",
            flush=True,
        )
    used, alone, _ = np.mean(rows, axis=0)
    print(
        f"{dataset}, {images} × {work}: before {before:.4f}, after {used:.4f} (worst "
        f"{min(rows)[0]:.4f}), threshold alone {alone:.4f}, slowest {max(r[2] for r in rows):.1f} s"
    )


if __name__ == "__main__":
    main()
