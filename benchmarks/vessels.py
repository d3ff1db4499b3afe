"""How whole and how right a vessel model's masks are, and its arteries and veins."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import vesselgui
from vesselgui.imaging.geometry import halved
from vesselgui.io.masks import read_binary
from vesselgui.learning.datasets import Split, read_dataset
from vesselgui.metrics.overlap import centreline_f1, count_pieces, dice
from vesselgui.workflows.evaluate import evaluate


@click.group()
def main() -> None:
    """DATA holds a folder for each data set."""


@main.command()
@click.argument("data", type=Path)
@click.option("--model", default="default")
@click.option("--sets", default="DRIVE,CHASE_DB1,STARE,HRF")
@click.option("--split", default="test")
@click.option("--halved", "also_halved", is_flag=True, help="Also halve each photograph.")
def masks(data: Path, model: str, sets: str, split: Split, also_halved: bool) -> None:
    loaded = vesselgui.load_model(model, float32=True)
    for name in sets.split(","):
        scores, changes = [], []
        for image in read_dataset(name, data / name, split):
            pixels, truth = image.read()
            mask = loaded.predict(pixels) >= loaded.threshold
            scores.append([dice(mask, truth), centreline_f1(mask, truth), count_pieces(mask)])
            if also_halved:
                small = loaded.predict(halved(pixels)) >= loaded.threshold
                changes.append(small.mean() / mask.mean() - 1)
        means = np.mean(scores, axis=0)
        line = "{}: Dice {:.4f}, centreline F1 {:.4f}, {:.0f} pieces".format(name, *means)
        print(line + (f", density when halved {np.mean(changes):+.1%}" if changes else ""))


@main.command()
@click.argument("data", type=Path)
@click.option("--model", default="default")
def haemorrhages(data: Path, model: str) -> None:
    loaded, counts = vesselgui.load_model(model, float32=True), []
    for image in read_dataset("IDRiD/lesions", data / "IDRiD", "test"):
        mask = loaded.predict(vesselgui.read_image(image.photograph)) >= loaded.threshold
        (lesions,) = (read_binary(path) for path in image.lesions if path.stem.endswith("_HE"))
        counts.append([np.count_nonzero(mask & lesions), np.count_nonzero(lesions)])
    taken, total = np.array(counts).T
    print(f"In the mask: {taken.sum() / total.sum():.2%} of all, {np.mean(taken / total):.2%} mean")


@main.command("hrf-kinds")
@click.argument("data", type=Path)
@click.option("--split", default="test")
def hrf_kinds(data: Path, split: Split) -> None:
    """DATA/HRF_AV holds Hemelings's artery and vein labels."""
    images = [
        replace(image, mask=data / "HRF_AV" / f"{image.stem}_AVmanual.png")
        for image in read_dataset("HRF", data / "HRF", split)
    ]
    model = vesselgui.load_model(float32=True)
    print(evaluate(images, model, model.threshold, with_kinds=True).overall["artery_vein"])


if __name__ == "__main__":
    main()
