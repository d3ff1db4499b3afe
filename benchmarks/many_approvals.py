"""The time and memory that fine-tuning takes in a project of 500 approved HRF photographs."""

import tempfile
import time
from pathlib import Path

import click
import psutil

from vesselgui.io.masks import read_mask
from vesselgui.learning.datasets import read_dataset
from vesselgui.project.project import Project
from vesselgui.workflows.finetune import FineTuning

COUNT = 500


@click.command()
@click.argument("hrf", type=Path)
def main(hrf: Path) -> None:
    """The 30 training photographs are copied over and over."""
    images = read_dataset("HRF", hrf, "train")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(COUNT):
            content = images[number % len(images)].photograph.read_bytes()
            (Path(folder) / f"{number}.jpg").write_bytes(content + str(number).encode())
        with Project(folder) as project:
            for number, name in enumerate(project.names):
                mask = read_mask(images[number % len(images)].mask)
                analysis = project.analysis(name)
                project.open(name, analysis).import_mask(mask)
                project.sign(name, analysis)
                if number % 4 == 0:
                    project.store.flush()
            project.store.flush()

            print("Fine-tuning", flush=True)
            own, memory, began = psutil.Process(), [], time.time()
            tuning = FineTuning(project)
            report = tuning.run(
                lambda _: memory.append(sum(p.memory_info().rss for p in (own, *own.children())))
            )
            print(tuning.conclude(report))
            taken, steps = time.time() - began, report.outcomes[0].steps
            print(f"{taken:.1f} s, {steps} steps, {max(memory) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
