"""The disc finder's Dice on IDRiD, and a sheet of its discs on other cameras to look at."""

from pathlib import Path

import click
import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, resized
from vesselgui.imaging.shapes import placed, polygon
from vesselgui.inference.on_demand import find_disc
from vesselgui.io.files import write_picture
from vesselgui.io.photographs import read_image
from vesselgui.learning.datasets import read_dataset
from vesselgui.metrics.overlap import dice

SIDE, ACROSS = 150, 13


@click.command()
@click.argument("data", type=Path)
@click.argument("sheet", type=Path)
@click.option("--sets", default="CHASE_DB1,HRF")
def main(data: Path, sheet: Path, sets: str) -> None:
    """DATA holds the folders IDRiD, CHASE_DB1 and HRF. SHEET is the picture to write."""
    scores = []
    for image in read_dataset("IDRiD", data / "IDRiD", "test"):
        pixels, truth = image.read()
        disc = find_disc(pixels)
        drawn = placed(*polygon(disc.outline()), Box.whole(truth.shape))
        scores.append(dice(drawn, truth) if disc else 0)
    print(f"IDRiD 55–81, the ellipse: mean Dice {np.mean(scores):.4f}, lowest {min(scores):.3f}")

    tiles = []
    for name in sets.split(","):
        for image in read_dataset(name, data / name, "all"):
            pixels = read_image(image.photograph)
            if disc := find_disc(pixels):
                outline, thickness = disc.outline().round().astype(np.int32), len(pixels) // 500
                cv2.polylines(pixels, [outline], True, (0, 90, 255), max(thickness, 1))
                around = Box.around([disc.centre]).grown(int(disc.diameter))
                pixels = pixels[around.clipped(pixels.shape).slices]
            else:
                print(f"No disc in {image.name}")
            tiles.append(resized(pixels, (SIDE, SIDE)))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % ACROSS)
    rows = [np.hstack(tiles[first : first + ACROSS]) for first in range(0, len(tiles), ACROSS)]
    write_picture(sheet, np.vstack(rows))


if __name__ == "__main__":
    main()
