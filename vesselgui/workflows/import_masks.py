"""Bring masks that were made elsewhere into a project."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vesselgui.annotation.edits import ImportedKinds
from vesselgui.errors import VesselError, naming
from vesselgui.imaging.geometry import Levels, Mask, Shape
from vesselgui.imaging.marks import Mark
from vesselgui.io.folders import first_names
from vesselgui.io.marks import Kinds, has_classes, mapped_marks, own_marks, read_marks
from vesselgui.io.masks import read_drawing
from vesselgui.io.pairing import pair_masks
from vesselgui.project.project import Project
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.kinds_files import split_by_source
from vesselgui.workflows.outputs import MARKS_FOLDER, is_ours, masks_folder

MERGED = (
    "The mask's classes were all read as plain vessel. Say which are arteries and veins with "
    "--kinds, such as artery=1,vein=2 or artery=red,vein=green."
)


def pair_with_project(project: Project, masks: Path) -> tuple[dict[str, Path], list[str]]:
    """Each image's mask file, and what could not be paired."""
    masks = masks_folder(masks.absolute())
    names = {project.photograph(name): name for name in project.names}
    if masks != project.scope and masks.is_relative_to(project.scope):
        names = {path: name for path, name in names.items() if not path.is_relative_to(masks)}
    pairing = pair_masks(list(names), project.scope, masks)
    if not pairing.pairs and not pairing.ambiguous:
        raise VesselError(f"No mask in {masks} has the name of a photograph in {project.scope}.")
    pairing.unpaired_photographs = []  # masks for only some of the photographs are normal
    return {names[path]: mask for path, mask in pairing.pairs.items()}, pairing.problems()


class MaskFile(NamedTuple):
    mask: Mask
    marks: Levels | None
    note: str = ""  # says so if classes were merged
    model_kinds: ImportedKinds | None = None  # those that the file says were a model's


def read_mask_file(
    file: Path,
    masks: Path,
    shape: Shape | None = None,
    invert: bool = False,
    kinds: Kinds | None = None,
) -> MaskFile:
    """Marks come from `kinds`, our own colours or, in an export, the twin in the next folder."""
    folder = masks_folder(masks.absolute())
    drawing = read_drawing(file, shape)
    with naming(file):
        mask = drawing.vessels(invert)
        if kinds:
            return MaskFile(mask, mapped_marks(drawing, mask, kinds))
    twin = folder.parent / MARKS_FOLDER / file.relative_to(folder)
    if is_ours(folder) and twin.exists():
        marks, model_kinds = split_by_source(twin, read_marks(twin, mask, known=True))
        return MaskFile(mask, marks, model_kinds=model_kinds)
    marks, model_kinds = split_by_source(file, own_marks(drawing, mask))
    note = MERGED if marks is None and has_classes(drawing, mask) else ""
    return MaskFile(mask, marks, note, model_kinds)


def import_masks(
    project: Project,
    masks: Path,
    approve: bool = False,
    invert: bool = False,
    progress: Progress = iter,
    kinds: Kinds | None = None,
) -> Outcome:
    """Each import is an edit, so it can be undone. A mask that is already there changes nothing."""
    if project.store.refusal:
        raise VesselError(project.store.refusal)
    pairs, problems = pair_with_project(project, masks)
    outcome = Outcome(problems=problems)
    merged = []
    for name in progress(pairs):
        try:
            analysis = project.analysis(name)
            annotation = project.open(name, analysis)
            mask, marks, note, model_kinds = read_mask_file(
                pairs[name], masks, analysis.shape, invert, kinds
            )
        except VesselError as error:
            outcome.fail(name, str(error))
            continue
        if note:
            merged.append(pairs[name].name)
        same_marks = marks is None or not ((marks ^ annotation.marks)[mask] & Mark.CROSSING).any()
        if annotation.history.base and same_marks and np.array_equal(mask, annotation.mask):
            outcome.skipped += 1
        else:
            annotation.import_mask(mask, marks, model_kinds=model_kinds)
            outcome.done += 1
        if approve and project.state(name) != "excluded":
            project.sign(name, analysis)
        project.store.flush()  # keeps memory flat, and stops early if the disk is full
    if merged:
        outcome.remarks.append(f"{first_names(merged)}: {MERGED}")
    return outcome
