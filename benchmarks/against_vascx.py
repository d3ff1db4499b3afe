"""From photograph to complete row, against VascX's features alone from ready masks, on one core.

Install `retinalysis-vascx` outside this environment and without its inference package, and put it
on PYTHONPATH. It is given our masks at 1024 pixels, as its own pipeline would give it its own.
"""

import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import torch
from PIL import Image

from benchmarks.tables import print_head, print_row
from vesselgui.imaging.geometry import Box, Floats, as_bytes
from vesselgui.io.marks import marks_picture
from vesselgui.project.project import Project
from vesselgui.project.result import ImageResult
from vesselgui.workflows.measured_image import measure_result

SIDE = 1024


def inputs_for_vascx(result: ImageResult, folder: Path) -> dict[str, Any]:
    box = Box.of_mask(result.field)
    zoom = SIDE / max(box.shape)
    shift = SIDE / 2 - zoom * (box.origin + np.array(box.shape[::-1]) / 2)

    def saved(name: str, picture: Floats) -> Path:
        matrix = np.column_stack([zoom * np.eye(2), shift])
        square = cv2.warpAffine(picture, matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST)
        Image.fromarray(square).save(folder / f"{name}.png")
        return folder / f"{name}.png"

    disc = np.zeros(result.mask.shape, np.uint8)
    cv2.fillPoly(disc, [result.disc.outline().round().astype(np.int32)], 255)
    return {
        "av_path": saved("kinds", marks_picture(result.kinds_in_mask > 0, result.kinds)),
        "vessels_path": saved("vessels", as_bytes(result.mask)),
        "disc_path": saved("disc", disc),
        "fundus_path": saved("photograph", result.analysis.pixels),
        "roi_mask": np.asarray(Image.open(saved("field", as_bytes(result.field)))) > 0,
        "fovea_location": tuple(zoom * np.array(result.fovea) + shift),
    }


def time_both(project: Project, name: str) -> list[float] | None:
    """Our seconds and VascX's, then how many numbers each gave."""
    from vascx.fundus.feature_sets.full_v3 import fs_full_v3
    from vascx.fundus.retina import Retina

    began = time.process_time()
    result = project.result(name)
    row = measure_result(result).row
    ours = time.process_time() - began
    if not (result.disc and result.fovea):
        return None
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        inputs = inputs_for_vascx(result, Path(folder))
        began = time.process_time()
        features = Retina.from_file(**inputs).calc_features(fs_full_v3)
        theirs = time.process_time() - began
    filled = [
        sum(isinstance(value, float) and np.isfinite(value) for value in each.values())
        for each in (row, features)
    ]
    return [ours, theirs, *filled]


@click.command()
@click.argument("folders", type=Path, nargs=-1, required=True)
@click.option("--count", default=6, help="Photographs from each folder.")
def main(folders: list[Path], count: int) -> None:
    """Each of FOLDERS holds photographs. Times are medians of processor time."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    print_head("Photographs", "Ours, s", "VascX, s", "Times faster", "Our numbers", "VascX's")
    for folder in folders:
        with Project(folder, read_only=True) as project:
            runs = [time_both(project, name) for name in project.names[: count + 1]]
        # The first loads our models and compiles VascX's kernels.
        ours, theirs, *filled = np.median(list(filter(None, runs))[1:], axis=0)
        print_row("/".join(folder.parts[-3:]), ours, theirs, theirs / ours, *map(int, filled))


if __name__ == "__main__":
    main()
