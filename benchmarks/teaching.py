"""The whole loop with the simulated reader: correct, approve, fine-tune, next images."""

from pathlib import Path

import click
import numpy as np

from benchmarks.finetuning import fine_tune, scratch_project, steps_option
from benchmarks.presses import annotation_of
from benchmarks.reader import SimulatedReader
from vesselgui.inference.model import load_model
from vesselgui.learning.datasets import Split, read_dataset
from vesselgui.workflows.finetune import DEFAULT_SECONDS


@click.command()
@click.argument("dataset")
@click.argument("root", type=Path)
@click.option("--split", default="test")
@click.option("--model", default="default")
@click.option("--batch", default=7, help="Images between two presses of Fine-tune.")
@steps_option
def main(dataset: str, root: Path, split: Split, model: str, batch: int, steps: int) -> None:
    """On each image, the reader halves the wrong centreline that the starting model leaves."""
    images, start, rows = read_dataset(dataset, root, split), load_model(model), []
    with scratch_project(images, start.file) as project:
        for number, image in enumerate(images):
            if number and number % batch == 0:
                fine_tune(project, DEFAULT_SECONDS, steps)
            (pixels, truth), annotation = image.read(), project.annotation(image.name)
            assert annotation.base
            untuned = start.infer(start.prepare(pixels))
            readers = [
                SimulatedReader(annotation, annotation.base.prediction, pixels, truth),
                SimulatedReader(annotation_of(untuned, start.threshold), untuned, pixels, truth),
            ]
            wrong = [int(reader.wrong_length) for reader in readers]
            presses = [reader.mend(wrong[1] / 2) for reader in readers]
            project.approve(image.name)
            rows.append(presses + wrong)
            print(f"{image.name}: presses {presses}, wrong length {wrong}", flush=True)
    print(
        "After the first batch: {:.1f} presses an image, against {:.1f} without tuning; wrong "
        "length {:.0f} against {:.0f}".format(*np.mean(rows[batch:], axis=0))
    )


if __name__ == "__main__":
    main()
