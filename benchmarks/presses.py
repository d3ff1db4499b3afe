"""How many presses the simulated reader needs to halve the wrong centreline of version 0.2's masks.

presses-0.2.json holds that length and version 0.2's own presses. To remake it, copy this file,
reader.py and wrong_lines.py into a checkout of 0.2, and run this there.
"""

import json
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.reader import IS_0_2, SimulatedReader
from vesselgui.annotation.annotation import Annotation
from vesselgui.imaging.prediction import Prediction
from vesselgui.inference.model import load_model
from vesselgui.learning.datasets import Split, read_dataset

BASELINE = Path(__file__).with_name("presses-0.2.json")


def annotation_of(prediction: Prediction, threshold: float) -> Annotation:
    annotation: Any = Annotation(prediction.shape)
    edits = import_module("vesselgui.annotation.edits")
    if IS_0_2:
        annotation.offer(edits.Start("model", prediction), threshold)
    else:
        annotation.set_default_base(edits.BaseMask("model", prediction), threshold)
    return annotation


@click.command()
@click.argument("data", type=Path)
@click.option("--model", default="default")
@click.option("--sets", default="DRIVE,CHASE_DB1,STARE,HRF")
@click.option("--split", default="test")
def main(data: Path, model: str, sets: str, split: Split) -> None:
    """DATA holds a folder for each data set."""
    loaded = load_model(model, float32=True)
    baseline = json.loads(BASELINE.read_text()) if BASELINE.exists() else {}
    for name in sets.split(","):
        rows, kinds = [], Counter[str]()
        for image in read_dataset(name, data / name, split):
            pixels, truth = image.read()
            prediction, key = loaded.infer(loaded.prepare(pixels)), image.name.partition(".")[0]
            annotation = annotation_of(prediction, loaded.threshold)
            reader = SimulatedReader(annotation, prediction, pixels, truth)
            wrong = int(reader.wrong_length)
            goal = (wrong if IS_0_2 else baseline[key]["wrong"]) / 2
            presses = reader.mend(goal)
            if IS_0_2:
                baseline[key] = {"wrong": wrong, "presses": presses}
            kinds += reader.presses
            rows.append(
                [baseline[key]["presses"], presses, wrong / goal / 2, reader.wrong_length > goal]
            )
        before, now, share, _ = np.mean(rows, axis=0)
        print(
            f"{name}: {now:.1f} presses against {before:.1f}, {before / now:.2f}× fewer. The model "
            f"leaves {share:.0%} as much. Unfinished: {sum(row[3] for row in rows)}. {dict(kinds)}",
            flush=True,
        )
    if IS_0_2:
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in baseline.items())
        BASELINE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
