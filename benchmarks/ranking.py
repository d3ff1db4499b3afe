"""How many spoilt eyes the first tenth of "Most in need of review" holds.

python -m benchmarks.ranking FOLDER... [--most N] [--cache FOLDER]

Each folder is one cohort. In each of many draws, 5% of its eyes get one fault in what the models
answered, so that nothing marks them as edited. Pictures over 2,000 pixels wide are made smaller.
"""

import argparse
import dataclasses
import json
import math
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from msgspec.structs import replace

from benchmarks.tables import print_head, print_row
from vesselgui.analysis.analysis import Analysis
from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import ProposedKinds
from vesselgui.imaging.geometry import resized
from vesselgui.imaging.marks import KINDS
from vesselgui.imaging.prediction import OUTSIDE, Prediction
from vesselgui.io.folders import find_photographs
from vesselgui.io.photographs import read_photograph
from vesselgui.project.project import Project
from vesselgui.workflows.measured_image import MeasuredImage, row_of
from vesselgui.workflows.study.columns import NUMBERS, TEXTS
from vesselgui.workflows.study.ranking import rank
from vesselgui.workflows.study.rows import signs_in

WIDEST, DRAWS, SPOILT, FIRST = 2000, 400, 0.05, 0.1
FAULTS = {
    "moved": "Disc moved by 0.5–3 diameters",
    "resized": "Disc 1.3–2 times too large or small",
    "swapped": "Widest artery and vein swapped",
}
Cells = dict[str, Any]


def moved(disc: Disc, analysis: Analysis, rng: np.random.Generator) -> Disc:
    while True:
        step = rng.uniform(0.5, 3) * disc.diameter * np.exp(2j * np.pi * rng.random())
        x, y = disc.x + step.real, disc.y + step.imag
        rows, columns = analysis.shape
        if 0 <= x < columns and 0 <= y < rows and analysis.pixels[int(y), int(x)].max() > 20:
            return disc._replace(x=x, y=y)


def of_another_size(disc: Disc, rng: np.random.Generator) -> Disc:
    factor = float(rng.uniform(1.3, 2) ** rng.choice([-1, 1]))
    return disc._replace(width=disc.width * factor, height=disc.height * factor)


def swapped(image: MeasuredImage) -> ProposedKinds | None:
    """The model is as sure of the wrong kinds as it was of the right ones."""
    result, kinds = image.result, image.result.analysis.kinds
    chosen = np.zeros(result.vessels.lines.segments.count, np.uint8)
    for kind in KINDS.values():
        if not (trunks := [trunk for trunk in image.measured.trunks if trunk.kind == kind]):
            return None
        chosen[result.vessels.follow(trunks[0].segment, result.kinds, result.disc)] = 255
    levels, box = kinds.prediction.working_levels, kinds.prediction.box
    is_flipped = resized(result.vessels.painted(chosen)[box.slices], levels.shape) > 127
    levels = np.where(is_flipped & (levels > OUTSIDE), 255 - levels, levels).clip(OUTSIDE, 254)
    return replace(kinds, prediction=Prediction(levels, box, kinds.prediction.shape))


def versions_of(project: Project, name: str, rng: np.random.Generator) -> dict[str, Cells]:
    """The eye's row as it is, and with each fault that it can be given."""
    result = project.result(name)
    cells, image = row_of(result)
    rows = {"clean": cells | (signs_in(image) if image else {})}
    if not (image and (disc := result.trusted_disc)):
        return rows
    analysis = result.analysis
    for fault, part, answer in (
        ("moved", "landmarks", replace(analysis.landmarks, disc=moved(disc, analysis, rng))),
        ("resized", "landmarks", replace(analysis.landmarks, disc=of_another_size(disc, rng))),
        ("swapped", "kinds", swapped(image)),
    ):
        if answer:
            other = dataclasses.replace(analysis)
            vars(other).update(vars(analysis) | {part: answer})
            cells, spoilt = row_of(project.result(name, other, previous=result))
            rows[fault] = cells | signs_in(spoilt)
    return rows


def measure_cohort(folder: Path, most: int) -> list[dict[str, Cells]]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as copies:
        for path in find_photographs(folder)[:most]:
            pixels = read_photograph(path).pixels
            if (times := math.ceil(pixels.shape[1] / WIDEST)) > 1:
                pixels = cv2.resize(
                    pixels, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA
                )
            cv2.imwrite(str(Path(copies) / f"{path.stem}.bmp"), pixels[..., ::-1])
        with Project(copies, read_only=True) as project:
            return [versions_of(project, name, rng) for name in project.names]


def columns_of(rows: list[Cells]) -> dict[str, np.ndarray]:
    numbers = {name: np.array([row.get(name) for row in rows], float) for name in NUMBERS}
    return numbers | {name: np.array([row.get(name, "") for row in rows], object) for name in TEXTS}


def share_found(cohort: list[dict[str, Cells]], faults: dict[str, float]) -> float:
    """`faults` gives each one's chance."""
    rng, count, found = np.random.default_rng(0), len(cohort), []
    tables = {
        f: columns_of([eye.get(f, eye["clean"]) for eye in cohort]) for f in ("clean", *faults)
    }
    able = [number for number, eye in enumerate(cohort) if eye.keys() >= faults.keys()]
    for _ in range(DRAWS):
        spoilt = rng.choice(able, round(SPOILT * count), replace=False)
        columns = {name: values.copy() for name, values in tables["clean"].items()}
        for number in spoilt:
            table = tables[rng.choice(list(faults), p=list(faults.values()))]
            for name, values in columns.items():
                values[number] = table[name][number]
        first = np.argsort(-rank(columns)["review_need"])[: round(FIRST * count)]
        found.append(np.isin(spoilt, first).mean())
    return float(np.mean(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=1000, help="photographs of each folder")
    parser.add_argument("--cache", type=Path, help="keep the rows here; empty it for a new model")
    arguments = parser.parse_args()
    print_head("Cohort", "Eyes", "Half discs, half swaps", *FAULTS.values())
    for folder in arguments.folders:
        title = "-".join(folder.parts[-2:])
        file = arguments.cache and arguments.cache / f"{title}.json"
        if file and file.exists():
            cohort = json.loads(file.read_text())
        else:
            cohort = measure_cohort(folder, arguments.most)
        if file:
            file.write_text(json.dumps(cohort, default=float))
        mixtures = [{"moved": 0.25, "resized": 0.25, "swapped": 0.5}, *({f: 1} for f in FAULTS)]
        print_row(title, len(cohort), *(share_found(cohort, each) for each in mixtures), form=".0%")


if __name__ == "__main__":
    main()
