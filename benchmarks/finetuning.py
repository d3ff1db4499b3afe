"""What fine-tuning gains on a test split, beside what fitting the threshold alone gains."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from vesselgui.imaging.geometry import Floats, Mask
from vesselgui.imaging.prediction import threshold_level
from vesselgui.inference.model import Model, NetworkInput
from vesselgui.inference.model_file import ModelFile, read_model_file
from vesselgui.learning.corpus import best_threshold
from vesselgui.learning.datasets import read_dataset
from vesselgui.learning.labelled import LabelledImage
from vesselgui.learning.tuning.tune import tune
from vesselgui.metrics.curves import Curve
from vesselgui.project.project import Project
from vesselgui.workflows.finetune import DEFAULT_SECONDS, FineTuning, Report, TunedModel

steps_option = click.option(
    "--steps", default=0, help="Train for so many steps in this process, whatever time it takes."
)


def splits(dataset: str, root: Path) -> tuple[list[LabelledImage], list[LabelledImage]]:
    if dataset == "STARE":  # it has no published split
        images = read_dataset(dataset, root, "all")
        return images[::2], images[1::2]
    return read_dataset(dataset, root, "train"), read_dataset(dataset, root, "test")


def prepared(model: Model, images: list[LabelledImage]) -> list[tuple[NetworkInput, Mask]]:
    return [(model.prepare(pixels), truth) for pixels, truth in map(LabelledImage.read, images)]


def dice_by_level(model: Model, images: list[tuple[NetworkInput, Mask]]) -> Floats:
    curves = (Curve.of(model.infer(image).levels(), truth) for image, truth in images)
    return np.mean([curve.dice_by_level() for curve in curves], axis=0)


@contextmanager
def scratch_project(images: list[LabelledImage], model: ModelFile) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        for image in images:
            shutil.copyfile(image.photograph, Path(folder) / image.name)
        with Project(folder) as project:
            project.models.keep(model)
            project.models.use(model.hash)
            yield project


def fine_tune(project: Project, seconds: float, steps: int, seed: int = 0) -> TunedModel:
    began, tuning = time.time(), FineTuning(project, seconds, seed=seed, steps=steps)
    report = Report.of(tune(tuning.job(), lambda status: None)) if steps else tuning.run()
    words, outcome = tuning.conclude(report), report.outcomes[0]
    print(f"{outcome.steps} steps in {time.time() - began:.1f} s. {words}", flush=True)
    return outcome


@click.command()
@click.argument("dataset")
@click.argument("root", type=Path)
@click.option("--images", default="5", help="How many masks to give; several with commas.")
@click.option("--model", default="default")
@click.option("--seconds", default=DEFAULT_SECONDS)
@click.option("--seeds", default=3)
@steps_option
def main(
    dataset: str, root: Path, images: str, model: str, seconds: int, seeds: int, steps: int
) -> None:
    """Each seed draws its own images from the training split."""
    (train, test), start = splits(dataset, root), Model(read_model_file(model))
    tests = prepared(start, test)
    untuned = dice_by_level(start, tests)
    before = untuned[threshold_level(start.threshold)]
    for count in map(int, images.split(",")):
        rows = []
        for seed in range(seeds):
            chosen = [train[i] for i in np.random.default_rng(seed).permutation(len(train))[:count]]
            with scratch_project(chosen, start.file) as project:
                for image in chosen:
                    project.annotation(image.name, predict=False).import_mask(image.read()[1])
                    project.sign(image.name)
                outcome = fine_tune(project, seconds, steps, seed)
            new = Model(outcome.model)
            tuned = dice_by_level(new, tests)[threshold_level(new.threshold)]
            alone = untuned[best_threshold(dice_by_level(start, prepared(start, chosen)))[0]]
            rows.append([alone, tuned, outcome.better, tuned if outcome.better else before])
            print(f"Seed {seed}: the new model scores {tuned:.4f}", flush=True)
        alone, tuned, adopted, used = np.mean(rows, axis=0)
        print(
            f"{dataset}, ×{count}: before {before:.4f}, threshold alone {alone:.4f}, new model "
            f"{tuned:.4f}, adopted {adopted:.0%}, in use afterwards {used:.4f} "
            f"(worst {min(row[3] for row in rows):.4f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
