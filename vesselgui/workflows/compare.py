"""How well two readers agree, with each other and with the model."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.geometry import Mask
from vesselgui.imaging.views import difference_map
from vesselgui.io.files import write_picture
from vesselgui.io.folders import LABEL_ENDING, find_masks
from vesselgui.io.photographs import read_image
from vesselgui.io.tables import write_table
from vesselgui.measure.columns import MEASURED
from vesselgui.measure.measurements import Measurements, measure
from vesselgui.metrics.agreement import Agreement
from vesselgui.metrics.overlap import Confusion, centreline_dice, dice, mean_of_defined
from vesselgui.project.linking import SUFFIX
from vesselgui.project.project import Project
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.import_masks import pair_with_project, read_with_marks
from vesselgui.workflows.outputs import claim_folder, masks_folder, output_names
from vesselgui.workflows.readings import MeasureOptions, take_reading

SCORES = ["dice", "cldice", "kappa", "dice_a_model", "dice_b_model"]
COLUMNS = ["image", "state_a", "state_b", *SCORES]


@dataclass
class Reader:
    """One side of a comparison: a project's worked-on images, or a folder of masks."""

    files: Mapping[str, Path | None]  # by the image's name; None in a project
    project: Project | None = None  # for a folder, the other side's, which has the photographs
    folder: Path | None = None

    @classmethod
    def of_project(cls, project: Project) -> "Reader":
        # An image that the reader never touched is the model's opinion, not theirs.
        records = map(project.record, project.names)
        names = [record.path for record in records if record.pinned and record.state != "excluded"]
        return cls(dict.fromkeys(names), project)

    def state(self, name: str) -> str:
        return self.project.state(name) if self.project and not self.folder else "file"

    def measure(self, name: str) -> Measurements:
        file = self.files[name]
        if self.project:
            return take_reading(
                self.project, name, MeasureOptions(masks=self.folder), file
            ).measured
        assert file and self.folder
        mask, marks = read_with_marks(file, self.folder)
        return measure(Vessels(mask), np.ones_like(mask), marks=marks)


@dataclass
class Comparison(Outcome):
    rows: list[dict[str, Any]] = field(default_factory=list)
    agreements: dict[str, Agreement] = field(default_factory=dict)  # by measurement

    def mean(self, score: str) -> float:
        return mean_of_defined(row.get(score, math.nan) for row in self.rows)


def compare(first: Path, second: Path, out: Path, progress: Progress = iter) -> Comparison:
    result, values = Comparison(), []
    with ExitStack() as stack:
        a, b = _readers([first.absolute(), second.absolute()], stack, result)
        names = [name for name in a.files if name in b.files]
        result.skipped = len({*a.files, *b.files}) - len(names)
        if not names:
            raise VesselError(
                f"{first.name} and {second.name} have no image that both have worked on."
            )
        claim_folder(out / "differences", "compare")
        outputs = output_names(names)
        for name in progress(names):
            try:
                both = a.measure(name), b.measure(name)
                masks = both[0].vessels.mask, both[1].vessels.mask
                row = _overlap(name, masks, b.project if a.folder else a.project)
            except VesselError as error:
                result.fail(name, str(error))
                continue
            write_picture(out / "differences" / outputs[name], difference_map(*masks))
            result.rows.append(row | {"state_a": a.state(name), "state_b": b.state(name)})
            rows = [measured.row() for measured in both]
            values.append(
                np.array([[r.get(column, math.nan) for r in rows] for column in MEASURED])
            )
    result.done = len(result.rows)
    for column, pairs in zip(MEASURED, np.stack(values, 1) if values else [], strict=False):
        if len(complete := pairs[np.isfinite(pairs).all(1)]):
            result.agreements[column] = Agreement.of(complete)
    write_table(out / "comparison.csv", COLUMNS, result.rows)
    table = ({"measurement": name} | each._asdict() for name, each in result.agreements.items())
    write_table(out / "agreement.csv", ["measurement", *Agreement._fields], table)
    return result


def _overlap(name: str, masks: tuple[Mask, Mask], project: Project | None) -> dict[str, Any]:
    if masks[0].shape != masks[1].shape:
        sizes = " and ".join(f"{mask.shape[1]}×{mask.shape[0]}" for mask in masks)
        raise VesselError(f"{name} has masks of different sizes: {sizes}.")
    counts = Confusion.of(*masks)
    row = {
        "image": name,
        "dice": counts.dice,
        "cldice": centreline_dice(*masks),
        "kappa": counts.kappa,
    }
    if project:
        history = project.history(name)
        start, threshold = history.start, project.models.threshold
        # The very prediction that was corrected, where there is one; the same for both readers.
        if start and start.kind == "model":
            prediction = start.prediction
            if start.model_hash != project.models.current.hash:
                threshold = history.threshold or threshold
        else:
            prediction = project.predict(name, read_image(project.photograph(name)))
        model = prediction.mask(threshold)
        row |= {"dice_a_model": dice(masks[0], model), "dice_b_model": dice(masks[1], model)}
    return row


def _readers(paths: list[Path], stack: ExitStack, result: Comparison) -> list[Reader]:
    if wrong := [path for path in paths if not path.is_dir() and path.suffix.lower() != SUFFIX]:
        raise UsageError(f"{wrong[0].name} is neither a project file nor a folder of masks.")
    projects = {p: stack.enter_context(Project(p, read_only=True)) for p in paths if not p.is_dir()}
    readers = []
    for path in paths:
        if path in projects:
            readers.append(Reader.of_project(projects[path]))
        elif projects:
            (project,) = projects.values()
            files, problems = pair_with_project(project, path)
            result.problems += problems
            readers.append(Reader(files, project, path))
        else:
            readers.append(Reader(_masks_by_name(masks_folder(path)), folder=path))
    return readers


def _masks_by_name(folder: Path) -> dict[str, Path]:
    masks: dict[str, Path] = {}
    for path in find_masks(folder):
        name = (
            path.parent.relative_to(folder) / f"{LABEL_ENDING.sub('', path.stem)}.png"
        ).as_posix()
        if masks.setdefault(name, path) != path:
            raise VesselError(
                f"{masks[name].name} and {path.name} in {folder} are masks of one image."
            )
    return masks
