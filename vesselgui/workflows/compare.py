"""How well two readers agree, with each other and with the model."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.kinds import KIND_BITS, source_of_kinds, with_imported_kinds
from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.imaging.marks import KINDS
from vesselgui.imaging.views import difference_map
from vesselgui.io.files import write_picture
from vesselgui.io.folders import LABEL_ENDING, find_masks
from vesselgui.io.tables import write_table
from vesselgui.measure.columns import MEASURED
from vesselgui.measure.measurements import measure
from vesselgui.metrics.agreement import Agreement
from vesselgui.metrics.overlap import Confusion, centreline_dice, dice, mean_of_defined
from vesselgui.project.linking import SUFFIX
from vesselgui.project.project import Project
from vesselgui.project.result import ImageResult
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.import_masks import pair_with_project, read_mask_file
from vesselgui.workflows.measured_image import measure_result
from vesselgui.workflows.outputs import claim_folder, masks_folder, output_names
from vesselgui.workflows.results import MeasureOptions, ProjectResults

SCORES = ["dice", "cldice", "kappa", "dice_a_model", "dice_b_model"]
KIND_SCORES = ["kind_agreement", "artery_dice", "vein_dice"]
COLUMNS = ["image", "state_a", "state_b", *SCORES, *KIND_SCORES, "kinds_source_a", "kinds_source_b"]


class Work(NamedTuple):
    """What one reader made of one image."""

    mask: Mask
    kinds: Levels
    kinds_source: str
    state: str
    numbers: dict[str, Any]
    result: ImageResult | None = None  # a folder of masks alone has no photographs


@dataclass
class Reader:
    """One side of a comparison: a project's worked-on images, or a folder of masks."""

    files: Mapping[str, Path | None]  # by the image's name; None in a project
    results: ProjectResults | None = None  # for a folder, from the other side's project
    folder: Path | None = None

    @classmethod
    def of_project(cls, project: Project, options: MeasureOptions) -> "Reader":
        # An image that the reader never touched is the model's opinion, not theirs.
        records = map(project.record, project.names)
        names = [record.path for record in records if record.pinned and record.state != "excluded"]
        return cls(dict.fromkeys(names), ProjectResults(project, options))

    def work_on(self, name: str, other: Work | None = None) -> Work:
        file = self.files[name]
        if self.results:
            result = self.results.of(
                name, file, other.result.analysis if other and other.result else None
            )
            numbers = measure_result(result, self.results.options).row
            state = "file" if file else result.state
            return Work(result.mask, result.kinds, result.kinds_source, state, numbers, result)
        assert file and self.folder
        mask, marks, _, model_kinds = read_mask_file(file, self.folder)
        marks = np.zeros(mask.shape, np.uint8) if marks is None else marks
        kinds = with_imported_kinds(marks, model_kinds)
        numbers = measure(Vessels(mask), np.ones_like(mask), marks=kinds).row()
        return Work(mask, kinds, source_of_kinds(mask, marks, kinds), "file", numbers)


@dataclass
class ReaderAgreement(Outcome):
    rows: list[dict[str, Any]] = field(default_factory=list)
    agreements: dict[str, Agreement] = field(default_factory=dict)  # by measurement

    def mean(self, score: str) -> float:
        return mean_of_defined(row.get(score, math.nan) for row in self.rows)


def compare(
    first: Path,
    second: Path,
    out: Path,
    progress: Progress = iter,
    widths: Literal["photograph", "mask"] = "photograph",
) -> ReaderAgreement:
    result, values = ReaderAgreement(), []
    with ExitStack() as stack:
        a, b = _readers(
            [first.absolute(), second.absolute()], MeasureOptions(widths=widths), stack, result
        )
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
                work_a = a.work_on(name)
                work_b = b.work_on(name, work_a)
                row = overlap_of(name, work_a, work_b)
                own, reader = (work_b, b) if a.folder else (work_a, a)
                if own.result and reader.results:
                    model = _model_mask(reader.results.project, own.result)
                    row["dice_a_model"] = dice(work_a.mask, model)
                    row["dice_b_model"] = dice(work_b.mask, model)
            except VesselError as error:
                result.fail(name, str(error))
                continue
            difference = difference_map(work_a.mask, work_b.mask)
            write_picture(out / "differences" / outputs[name], difference)
            result.rows.append(row)
            both = work_a.numbers, work_b.numbers
            values.append(np.array([[r.get(c, math.nan) for r in both] for c in MEASURED], float))
    result.done = len(result.rows)
    for column, pairs in zip(MEASURED, np.stack(values, 1) if values else [], strict=False):
        if len(complete := pairs[np.isfinite(pairs).all(1)]):
            result.agreements[column] = Agreement.of(complete)
    write_table(out / "comparison.csv", COLUMNS, result.rows)
    table = ({"measurement": name} | each._asdict() for name, each in result.agreements.items())
    write_table(out / "agreement.csv", ["measurement", *Agreement._fields], table)
    return result


def overlap_of(name: str, a: Work, b: Work) -> dict[str, Any]:
    if a.mask.shape != b.mask.shape:
        sizes = " and ".join(f"{work.mask.shape[1]}×{work.mask.shape[0]}" for work in (a, b))
        raise VesselError(f"{name} has masks of different sizes: {sizes}.")
    counts = Confusion.of(a.mask, b.mask)
    row: dict[str, Any] = {
        "image": name,
        "state_a": a.state,
        "state_b": b.state,
        "dice": counts.dice,
        "cldice": centreline_dice(a.mask, b.mask),
        "kappa": counts.kappa,
        "kinds_source_a": a.kinds_source,
        "kinds_source_b": b.kinds_source,
    }
    if "none" not in (a.kinds_source, b.kinds_source):
        either = a.mask | b.mask
        own, other = ((work.kinds[either] & KIND_BITS) * work.mask[either] for work in (a, b))
        for kind, mark in KINDS.items():
            row[f"{kind}_dice"] = dice((own & mark.value) > 0, (other & mark.value) > 0)
        is_told = np.isin(own, list(KINDS.values())) & np.isin(other, list(KINDS.values()))
        if is_told.any():
            row["kind_agreement"] = float(np.mean(own[is_told] == other[is_told]))
    return row


def _model_mask(project: Project, result: ImageResult) -> Mask:
    """The very prediction that was corrected, where there is one; the same for both readers."""
    base = result.base
    if base.kind != "model":
        settings = replace(result.analysis.settings, model=project.models.current)
        base = result.analysis.with_settings(settings).vessels
    return base.prediction.mask(project.models.threshold_for(base))


def _readers(
    paths: list[Path], options: MeasureOptions, stack: ExitStack, result: ReaderAgreement
) -> list[Reader]:
    if wrong := [path for path in paths if not path.is_dir() and path.suffix.lower() != SUFFIX]:
        raise UsageError(f"{wrong[0].name} is neither a project file nor a folder of masks.")
    projects = {p: stack.enter_context(Project(p, read_only=True)) for p in paths if not p.is_dir()}
    readers = []
    for path in paths:
        if path in projects:
            readers.append(Reader.of_project(projects[path], options))
        elif projects:
            (project,) = projects.values()
            files, problems = pair_with_project(project, path)
            result.problems += problems
            readers.append(
                Reader(files, ProjectResults(project, replace(options, masks=path)), path)
            )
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
