"""The whole loop with the simulated reader: correct, approve, fine-tune, next images."""

from pathlib import Path

import click
import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QApplication

from benchmarks.finetuning import scratch_project
from benchmarks.reader import SimulatedReader
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import BaseMask
from vesselgui.inference.model import load_model
from vesselgui.learning.datasets import read_dataset
from vesselgui.workflows.finetune import FineTuning


def plot(rows: list[tuple[int, int]], batch: int, path: Path) -> None:
    app = QApplication(["plot", "-platform", "offscreen"])
    pyqtgraph.setConfigOptions(background="w", foreground="k", antialias=True)
    chart = pyqtgraph.PlotWidget(labels={"bottom": "Image", "left": "Simulated corrections"})
    chart.addLegend(offset=(-10, -10))
    numbers = np.arange(1, len(rows) + 1)
    for values, name, tint in zip(
        np.transpose(rows),
        ("Fine-tuned at each line", "Default model"),
        ("#0072b2", "#e69f00"),
        strict=True,
    ):
        chart.plot(numbers, values, name=name, pen={"color": tint, "width": 2}, symbolBrush=tint)
    for number in numbers[batch - 1 : -1 : batch]:
        chart.addLine(x=number + 0.5, pen="#999")
    chart.setYRange(0, np.max(rows))
    chart.resize(720, 340)
    chart.show()
    app.processEvents()
    chart.grab().save(str(path))


@click.command()
@click.argument("dataset")
@click.argument("root", type=Path)
@click.argument("picture", type=Path)
@click.option("--batch", default=4, help="Images between two presses of Fine-tune.")
def main(dataset: str, root: Path, picture: Path, batch: int) -> None:
    """Count the corrections that each training image needs, and plot them in PICTURE."""
    images, default, rows = read_dataset(dataset, root, "train"), load_model(), []
    with scratch_project(images) as project:
        for number, image in enumerate(images):
            if number and number % batch == 0:
                tuning = FineTuning(project)
                print(tuning.conclude(tuning.run()), flush=True)
            pixels, truth = image.read()
            untuned = Annotation(truth.shape)
            untuned.offer(
                BaseMask("model", default.infer(default.prepare(pixels))), default.threshold
            )
            both = project.annotation(image.name), untuned
            wrong = [int((annotation.mask ^ truth).sum()) for annotation in both]
            tuned, plain = (
                len(list(SimulatedReader(a, truth, all_tools=True).actions())) for a in both
            )
            project.approve(image.name)
            rows.append((tuned, plain))
            print(f"{image.name}: {tuned} corrections (default {plain}), wrong pixels {wrong}")
    after_tuning = np.mean(rows[batch:], axis=0)
    print(
        "After the first batch: {:.1f} corrections an image (default {:.1f})".format(*after_tuning)
    )
    plot(rows, batch, picture)


if __name__ == "__main__":
    main()
