"""The landmark model on IDRiD, its steadiness on other cameras, and a sheet to look at."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np

from vesselgui.anatomy.landmarks import Landmarks
from vesselgui.imaging.geometry import RGB, Box, halved, resized
from vesselgui.imaging.shapes import placed, polygon
from vesselgui.inference.landmarks import find_landmarks
from vesselgui.inference.model import Model
from vesselgui.inference.model_file import LANDMARK_MODEL, read_model_file
from vesselgui.io.files import write_picture
from vesselgui.io.photographs import read_image
from vesselgui.learning.datasets import Split, read_dataset
from vesselgui.learning.labelled import LabelledImage
from vesselgui.metrics.overlap import dice

SIDE, ACROSS = 150, 13
GAMMA = (255 * (np.arange(256) / 255) ** 0.8).round().astype(np.uint8)
CHANGES: dict[str, tuple[Callable[[RGB], RGB], float]] = {
    "mirrored": (lambda pixels: cv2.flip(pixels, 1), 1),
    "gamma 0.8": (lambda pixels: cv2.LUT(pixels, GAMMA), 1),
    "half size": (halved, 2),
}
Finder = Callable[[RGB], Landmarks]


def score_discs(find: Finder, images: list[LabelledImage]) -> None:
    scores = []
    for image in images:
        pixels, truth = image.read()
        disc = find(pixels).disc
        scores.append(
            disc and dice(placed(*polygon(disc.outline()), Box.whole(truth.shape)), truth)
        )
    scores = [score or 0 for score in scores]
    print(f"Disc, {len(scores)} photographs: Dice {np.mean(scores):.4f}, lowest {min(scores):.3f}")


def score_foveas(find: Finder, images: list[LabelledImage]) -> None:
    errors, sides = [], []
    for image in images:
        pixels = read_image(image.photograph)
        found, (disc, fovea) = find(pixels), np.array(image.centres) * pixels.shape[1]
        sides.append(bool(found.temporal and found.temporal[0] * (fovea - disc)[0] > 0))
        if found.fovea:
            errors.append(np.hypot(*(fovea - found.fovea)))
    print(
        f"Fovea found in {len(errors)} of {len(images)}: mean error {np.mean(errors):.1f} px, "
        f"median {np.median(errors):.1f}, worst {max(errors):.0f}; side right in {sum(sides)}"
    )


def steadiness(find: Finder, images: list[LabelledImage]) -> list[RGB]:
    """Print the largest change of the disc's diameter, and return a tile for each disc."""
    tiles, moves = [], {name: [] for name in CHANGES}
    for image in images:
        pixels = read_image(image.photograph)
        disc, _, temporal = find(pixels)
        for name, (change, factor) in CHANGES.items():
            other = find(change(pixels)).disc
            move = abs(other.diameter * factor / disc.diameter - 1) if disc and other else 1
            moves[name].append((move, image.name))
        if disc:
            lines = [disc.outline()]
            if temporal:
                lines.append(disc.centre + np.outer([0.6, 1], temporal) * disc.diameter)
            drawn = [line.round().astype(np.int32) for line in lines]
            cv2.polylines(pixels, drawn, True, (0, 90, 255), max(len(pixels) // 400, 1))
            around = Box.around([disc.centre]).grown(int(disc.diameter))
            pixels = pixels[around.clipped(pixels.shape).slices]
        tiles.append(resized(pixels, (SIDE, SIDE)))
    for name, each in moves.items():
        (median, _), (worst, where) = sorted(each)[len(each) // 2], max(each)
        print(f"  {name}: median {median:.1%}, worst {worst:.1%} ({where})")
    return tiles


@click.command()
@click.argument("data", type=Path)
@click.argument("sheet", type=Path)
@click.option("--sets", default="CHASE_DB1,HRF")
@click.option("--model", type=Path, default=LANDMARK_MODEL)
@click.option("--split", default="test", help="Of IDRiD. With `test`, the other sets are whole.")
@click.option("--every", default=1, help="Take every so-manyth photograph of IDRiD.")
def main(data: Path, sheet: Path, sets: str, model: Path, split: Split, every: int) -> None:
    """DATA holds the folders IDRiD, CHASE_DB1 and HRF. SHEET is the picture to write."""
    find = partial(find_landmarks, Model(read_model_file(model, "landmarks")))
    score_discs(find, read_dataset("IDRiD", data / "IDRiD", split)[::every])
    score_foveas(find, read_dataset("IDRiD/grading", data / "IDRiD", split)[::every])
    tiles = []
    for name in sets.split(","):
        print(f"{name}, change of the disc's diameter")
        tiles += steadiness(find, read_dataset(name, data / name, split.replace("test", "all")))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % ACROSS)
    rows = [np.hstack(tiles[first : first + ACROSS]) for first in range(0, len(tiles), ACROSS)]
    write_picture(sheet, np.vstack(rows))


if __name__ == "__main__":
    main()
