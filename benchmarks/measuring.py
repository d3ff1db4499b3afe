"""Measurements of real masks: turned, doubled, timed, and the model's against people's."""

import time
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from benchmarks.tables import print_head, print_row
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import Box, Mask, as_bytes
from vesselgui.inference.landmarks import find_landmarks
from vesselgui.inference.model_file import read_model_file
from vesselgui.inference.on_demand import landmark_model, loaded, predict
from vesselgui.io.masks import read_binary, read_mask
from vesselgui.learning.datasets import read_dataset
from vesselgui.measure.measurements import measure
from vesselgui.measure.regions import QUANTITIES
from vesselgui.metrics.agreement import Agreement

UNITS = {0: "", 1: "_px", -1: "_per_px"}
COLUMNS = {quantity.label: name + UNITS[quantity.power] for name, quantity in QUANTITIES.items()}
COLUMNS |= {"Mean width in zone B": "zone_b_mean_width_px"}


def row_of(mask: Mask, field: Mask, disc: Disc = Disc()) -> dict[str, Any]:  # noqa: B008
    return measure(Vessels(mask), field, disc).row()


def turned(mask: Mask) -> Mask:
    padded = np.pad(as_bytes(mask), [(600, 600), (0, 0)])
    turn = cv2.getRotationMatrix2D(np.divide(padded.shape[::-1], 2), 30, 1)
    return cv2.warpAffine(padded, turn, padded.shape[::-1]) > 127


def invariance(hrf: Path) -> None:
    columns, changes, times = (
        ["vessel_density", "area_weighted_width_px", "mean_tortuosity"],
        [],
        [],
    )
    for image in read_dataset("HRF", hrf, "test"):
        (pixels, mask), field = image.read(), read_binary(image.field_of_view)
        disc, began = find_landmarks(loaded(landmark_model()), pixels).disc, time.perf_counter()
        before = row_of(mask, field, disc)
        times.append(time.perf_counter() - began)
        for change, size in ((turned, 1), (lambda m: m.repeat(2, 0).repeat(2, 1), 2)):
            after = row_of(change(mask), change(field))
            changes.append(
                [after[c] / before[c] / (size if "width" in c else 1) - 1 for c in columns]
            )
    print(f"An HRF mask: median {np.median(times):.2f} s, slowest {max(times[1:]):.2f}")
    print(f"Largest change in {columns}, %: {100 * np.abs(changes).max(0).round(4)}")


def agreement(data: Path, names: list[str]) -> None:
    model, series, shifts = read_model_file("default"), {}, {}
    threshold = model.info.threshold
    for name in names:
        for image in read_dataset(name, data / name, "test"):
            pixels, label = image.read()
            given = (
                find_field_of_view(pixels).mask(Box.whole(label.shape)),
                find_landmarks(loaded(landmark_model()), pixels).disc,
            )
            prediction, first = predict(model, pixels), row_of(label, *given)
            series.setdefault(name, []).append((first, row_of(prediction.mask(threshold), *given)))
            if name == "CHASE_DB1":
                second = read_mask(image.mask.with_name(image.mask.name.replace("1st", "2nd")))
                series.setdefault("Its second observer", []).append((first, row_of(second, *given)))
            low, high = (
                row_of(prediction.mask(threshold + step), *given) for step in (-0.05, 0.05)
            )
            shifts.setdefault(name, []).append(
                [[r[c] for r in (low, high)] for c in ("mean_width_px", "area_weighted_width_px")]
            )
    print_head("ICC, bias", *series)
    for title, column in COLUMNS.items():
        cells = []
        for pairs in series.values():
            values = np.array([[row.get(column, np.nan) for row in pair] for pair in pairs])
            each = Agreement.of(values[np.isfinite(values).all(1)])
            cells.append(f"{each.icc:.2f}, {each.bias / each.mean_a:+.1%}")
        print_row(title, *cells)
    print_head("For +0.1 of threshold", *shifts)
    for place, title in enumerate(["Mean width", "Width by area"]):
        means = [np.mean(values, axis=0)[place] for values in shifts.values()]
        print_row(title, *(f"{high - low:+.2f} px, {high / low - 1:+.1%}" for low, high in means))


@click.command()
@click.argument("data", type=Path)
@click.option("--sets", default="CHASE_DB1,HRF")
def main(data: Path, sets: str) -> None:
    """DATA holds a folder for each data set."""
    invariance(data / "HRF")
    agreement(data, sets.split(","))


if __name__ == "__main__":
    main()
