"""Import, export, patient details, and masks to compare with."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.dialogs.jobs import run_job, wait_for
from vesselgui.gui.dialogs.projects import PROJECT_FILES
from vesselgui.gui.session import OpenImage
from vesselgui.gui.widgets import label
from vesselgui.imaging.geometry import Mask
from vesselgui.io.masks import read_mask
from vesselgui.project.project import Project
from vesselgui.workflows.details import details_from_names, details_from_table
from vesselgui.workflows.export import default_key_file, export
from vesselgui.workflows.import_masks import import_masks, pair_with_project

if TYPE_CHECKING:
    from vesselgui.gui.workspace import Workspace


def _choose_folder(workspace: Workspace, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(
        workspace, title, str(workspace.project.folder.parent)
    )
    return Path(chosen) if chosen else None


def import_dialog(workspace: Workspace) -> None:
    if not (masks := _choose_folder(workspace, "The folder of masks")):
        return
    approve, invert = (
        QCheckBox("Approve them in my name"),
        QCheckBox("The vessels are black on white"),
    )
    words = label(
        "Masks are paired with the photographs by name. Undo takes an import back.", wrap=True
    )
    if ask(workspace, "Import masks", words, approve, invert, accept="Import"):
        job = partial(
            import_masks, workspace.project, masks, approve.isChecked(), invert.isChecked()
        )
        run_job(workspace, "Importing", job, "masks imported")


def export_dialog(workspace: Workspace) -> None:
    project = workspace.project
    approved = project.count_states()["approved"]
    only = QCheckBox(f"Approved images only ({approved} of {len(project.names)})")
    only.setEnabled(approved > 0)
    coded = QCheckBox("Coded names, with the key saved beside the folder")
    words = label("Writes a mask for each image, and a table of who reviewed which.", wrap=True)
    if not ask(workspace, "Export masks", words, only, coded, accept="Choose a folder…"):
        return
    approved_only, with_codes = only.isChecked(), coded.isChecked()
    if out := _choose_folder(workspace, "Export to"):
        key = default_key_file(out) if with_codes else None
        done = f"masks exported to {out}" + (f", with the key in {key}" if key else "")
        run_job(workspace, "Exporting", partial(export, project, out, approved_only, key), done)


def details_table(workspace: Workspace) -> None:
    project = workspace.project
    title = "A table with the columns image, patient, eye, visit and scale"
    if table := QFileDialog.getOpenFileName(
        workspace, title, str(project.folder), "Tables (*.csv *.tsv *.txt)"
    )[0]:
        run_job(
            workspace,
            "Reading the table",
            lambda _: details_from_table(project, Path(table)),
            "images described",
        )


def details_pattern(workspace: Workspace) -> None:
    project, field = workspace.project, QLineEdit("{patient}_{eye}_{visit}")
    words = label(
        f"How is a name such as {project.names[0]} made up? "
        "Leave out the suffix, and use * for a part to ignore.",
        wrap=True,
    )
    if ask(workspace, "Details from file names", words, field):
        pattern = field.text()
        run_job(
            workspace,
            "Reading the names",
            lambda _: details_from_names(project, pattern),
            "images described",
        )


def compare_with_masks(workspace: Workspace) -> None:
    if folder := _choose_folder(workspace, "The folder of reference masks"):
        pairs, _ = wait_for(
            workspace, "Pairing the masks", partial(pair_with_project, workspace.project, folder)
        )

        def reference(image: OpenImage) -> Mask:
            if image.name not in pairs:
                raise VesselError(f"{folder.name} has no single mask for this image.")
            return read_mask(pairs[image.name], image.annotation.shape)

        workspace.compare(folder.name, reference)


def compare_with_reader(workspace: Workspace) -> None:
    folder = workspace.project.folder
    if file := QFileDialog.getOpenFileName(
        workspace, "The other reader's project", str(folder), PROJECT_FILES
    )[0]:
        other = wait_for(workspace, "Opening", partial(Project, folder, file, read_only=True))

        def reference(image: OpenImage) -> Mask:
            if not other.record(image.name).pinned or other.state(image.name) == "excluded":
                raise VesselError(f"{Path(file).stem} has no mask for this image.")
            return other.result(image.name, image.picture.photograph.pixels).mask

        workspace.compare(Path(file).stem, reference)
