"""Bring masks that were made elsewhere into a project."""

from pathlib import Path

import numpy as np

from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import Levels, Mask, Shape
from vesselgui.imaging.marks import Mark
from vesselgui.io.marks import read_marks
from vesselgui.io.masks import read_mask
from vesselgui.io.pairing import pair_masks
from vesselgui.project.project import Project
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.outputs import MARKS_FOLDER, is_ours, masks_folder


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


def read_with_marks(
    file: Path, masks: Path, shape: Shape | None = None, invert: bool = False
) -> tuple[Mask, Levels | None]:
    """Marks are the mask's own colours or, in an export, those of its twin in the next folder."""
    mask, folder = read_mask(file, shape, invert), masks_folder(masks.absolute())
    twin = folder.parent / MARKS_FOLDER / file.relative_to(folder)
    if is_ours(folder) and twin.exists():
        return mask, read_marks(twin, mask, known=True)
    return mask, read_marks(file, mask)


def import_masks(
    project: Project,
    masks: Path,
    approve: bool = False,
    invert: bool = False,
    progress: Progress = iter,
) -> Outcome:
    """Each import is an edit, so it can be undone. A mask that is already there changes nothing."""
    if project.store.refusal:
        raise VesselError(project.store.refusal)
    pairs, problems = pair_with_project(project, masks)
    outcome = Outcome(problems=problems)
    for name in progress(pairs):
        try:
            annotation = project.annotation(name, predict=False)
            mask, marks = read_with_marks(pairs[name], masks, annotation.shape, invert)
        except VesselError as error:
            outcome.fail(name, str(error))
            continue
        same_marks = marks is None or not ((marks ^ annotation.marks)[mask] & Mark.CROSSING).any()
        if annotation.history.start and same_marks and np.array_equal(mask, annotation.mask):
            outcome.skipped += 1
        else:
            annotation.import_mask(mask, marks)
            outcome.done += 1
        if approve and project.state(name) != "excluded":
            project.approve(name, annotation)
        project.store.flush()  # keeps memory flat, and stops early if the disk is full
    return outcome
