"""How far the automatic CRAE, CRVE and AVR can be trusted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.tables import print_head, print_row
from vesselgui.imaging.geometry import Floats
from vesselgui.inference.model_file import read_model_file
from vesselgui.metrics.agreement import Agreement, repeatability
from vesselgui.project.project import Project
from vesselgui.project.result import ExternalMask, ImageResult
from vesselgui.workflows.import_masks import read_mask_file
from vesselgui.workflows.measured_image import measure_result, row_of
from vesselgui.workflows.results import MeasureOptions, ProjectResults

WHOLE = ["crae_dd", "crve_dd", "avr"]
TEMPORAL = [f"temporal_{name}" for name in WHOLE]
OTHERS = ["vessel_tortuosity", "tortuosity_density_per_dd", "bifurcation_angle", "arcade_angle"]
OTHERS += ["macular_vessel_density", "superior_vessel_density", "disc_fovea_distance_dd"]
STRIDE = 3  # the papers' networks are slow, so they get every third photograph
Row = dict[str, Any]


def photographs(data: Path, name: str, is_test: bool) -> Iterator[tuple[Project, str, Path | None]]:
    """Each photograph of a split, with its artery and vein label if it has one."""
    split = "test" if is_test else "train"
    folder = {"Fundus-AVSeg": f"{name}/{split}/images", "HRF": "HRF/images"}.get(name, name)
    with Project(data / folder, read_only=True) as project:
        for image in project.names:
            if name == "Fundus-AVSeg":
                yield project, image, data / name / split / "masks" / image
            elif name == "HRF" and (int(image[:2]) > 10) == is_test:
                yield project, image, data / "HRF_AV" / f"{Path(image).stem}_AVmanual.png"
            elif name == "CHASE_DB1" and (int(image[6:8]) > 10) == is_test:
                yield project, image, None


def values(rows: list[Row], column: str) -> Floats:
    return np.array([row.get(column, np.nan) for row in rows], float)


def with_label(result: ImageResult, label: Path) -> ImageResult:
    file = read_mask_file(label, label.parent, result.analysis.shape)
    return replace(result, external=ExternalMask(file.mask, file.marks))


def against_experts(data: Path, is_test: bool) -> None:
    ours, theirs = defaultdict(list), defaultdict(list)
    for name in ("Fundus-AVSeg", "HRF", "CHASE_DB1"):
        for project, image, label in photographs(data, name, is_test):
            result = project.result(image)
            ours[name].append(row_of(result)[0])
            if label:
                theirs[name].append(measure_result(with_label(result, label)).row)
    print_head("ICC, bias (photographs)", *theirs)
    for column in WHOLE + TEMPORAL + OTHERS[:-1]:
        cells = []
        for name, rows in theirs.items():
            pairs = np.column_stack([values(rows, column), values(ours[name], column)])
            each = Agreement.of(pairs[np.isfinite(pairs).all(1)])
            cells.append(f"{each.icc:.3f}, {each.bias / each.mean_a:+.1%} ({each.pairs})")
        print_row(column, *cells)
    print_head("Photographs", "All", "With an AVR", "With a full or a temporal AVR")
    for name, rows in ours.items():
        full, temporal = (np.isfinite(values(rows, c)) for c in ("avr", "temporal_avr"))
        print_row(name, len(rows), full.sum(), (full | temporal).sum())
        for row in np.array(rows)[~(full | temporal)]:
            print(f"  {row['image']}: {row['notes']}")


def repeats(data: Path, is_test: bool) -> None:
    eyes, rejected = [], 0
    for eye in range(1, 21 if is_test else 11):
        with Project(data / "RIDB" / f"P{eye}", read_only=True) as project:
            eyes.append([row_of(project.result(image))[0] for image in project.names])
        rejected += sum(row["status"] == "ungradable" for row in eyes[-1])
    print(f"\nRIDB: {rejected} of {5 * len(eyes)} photographs are ungradable.")
    groups = {"All": eyes, "Eyes 11–20": eyes[10:]} if is_test else {"Eyes 1–10": eyes}
    print_head("ICC, variation within an eye (photographs)", *groups)
    for column in [c.replace("_dd", "_px") for c in TEMPORAL + WHOLE] + TEMPORAL[:2] + OTHERS:
        cells = []
        for group in groups.values():
            table = np.array([values(rows, column) for rows in group])
            icc, deviation = repeatability(table)
            count = np.isfinite(table).sum()
            cells.append(f"{icc:.3f}, {deviation / np.nanmean(table):.1%} ({count})")
        print_row(column, *cells)


def across_models(data: Path, is_test: bool) -> None:
    variants = {f"Threshold {t}": MeasureOptions(threshold=t) for t in (0.3, 0.7)}
    for model in ("default", "mcpanet", "pcrtam-net"):
        variants[model] = MeasureOptions(model=read_model_file(model))
    rows = defaultdict(list)
    for name in ("Fundus-AVSeg", "HRF", "CHASE_DB1"):
        for project, image, _ in islice(photographs(data, name, is_test), 0, None, STRIDE):
            analysis = None
            for variant, options in variants.items():
                result = ProjectResults(project, options).of(image, analysis=analysis)
                rows[variant].append(measure_result(result).row)
                analysis = result.analysis
    columns = ["crae_px", "crve_px", "temporal_crae_px", "temporal_crve_px", "mean_width_px"]
    print_head(f"Median change in {len(rows['default'])} photographs", *columns)
    names = list(variants)
    for one, other in ((0, 1), (2, 3), (2, 4), (3, 4)):
        ratios = (values(rows[names[other]], c) / values(rows[names[one]], c) for c in columns)
        changes = (np.nanmedian(np.abs(ratio - 1)) for ratio in ratios)
        print_row(f"{names[one]}, {names[other]}", *changes, form=".1%")


PARTS = {"experts": against_experts, "repeats": repeats, "models": across_models}


@click.command()
@click.argument("data", type=Path)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, default=list(PARTS))
@click.option("--design", is_flag=True, help="Use the training photographs and RIDB's eyes 1–10.")
def main(data: Path, parts: list[str], design: bool) -> None:
    """DATA holds CHASE_DB1, HRF, HRF_AV (Hemelings's labels), Fundus-AVSeg and RIDB."""
    for part in parts:
        PARTS[part](data, not design)


if __name__ == "__main__":
    main()
