"""Import, export, patient details, and masks to compare with."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.dialogs.progress import run_job, wait_for
from vesselgui.gui.dialogs.projects import PROJECT_FILES
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.session import OpenImage
from vesselgui.gui.widgets.builders import label, row
from vesselgui.imaging.geometry import Mask
from vesselgui.io.marks import parse_kinds
from vesselgui.io.masks import read_mask
from vesselgui.project.project import Project
from vesselgui.workflows.coding import default_key_file
from vesselgui.workflows.details import details_from_names, details_from_table
from vesselgui.workflows.export import export
from vesselgui.workflows.import_masks import import_masks, pair_with_project


def _choose_folder(window: QWidget, state: ProjectState, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(window, title, str(state.project.folder.parent))
    return Path(chosen) if chosen else None


def import_dialog(window: QWidget, state: ProjectState) -> None:
    if not (masks := _choose_folder(window, state, "The folder of masks")):
        return
    approve, invert = (
        QCheckBox("Approve them in my name"),
        QCheckBox("The vessels are black on white"),
    )
    words = label(
        "Masks are paired with the photographs by name. Undo takes an import back.", wrap=True
    )
    kinds = QLineEdit(placeholderText="Optional: artery=1,vein=2 or artery=red,vein=green")
    named = row(label("Arteries and veins", "quiet"), kinds, spacing=10)
    if ask(window, "Import masks", words, approve, invert, named, accept="Import"):
        try:
            mapping = parse_kinds(kinds.text()) if kinds.text().strip() else None
        except ValueError as error:
            raise VesselError(f"Nothing was imported: {error}") from error
        options = approve.isChecked(), invert.isChecked()
        job = partial(import_masks, state.project, masks, *options, kinds=mapping)
        run_job(window, state, "Importing", job, "masks imported")


def export_dialog(window: QWidget, state: ProjectState) -> None:
    project = state.project
    state.settle()
    approved = project.count_states()["approved"]
    only = QCheckBox(f"Approved images only ({approved} of {len(project.names)})")
    only.setEnabled(approved > 0)
    coded = QCheckBox("Coded names, with the key saved beside the folder")
    copies = QCheckBox("Also the photographs, without metadata or burnt-in text around the field")
    dicom = QCheckBox("Also DICOM Segmentation objects, for DICOM photographs")
    # Such an object names its patient.
    coded.toggled.connect(lambda on: dicom.setChecked(False) if on else None)
    dicom.toggled.connect(lambda on: coded.setChecked(False) if on else None)
    words = label("Writes a mask for each image, and a table of who reviewed which.", wrap=True)
    if not ask(
        window, "Export masks", words, only, coded, copies, dicom, accept="Choose a folder…"
    ):
        return
    approved_only, with_codes = only.isChecked(), coded.isChecked()
    writing = partial(export, photographs=copies.isChecked(), dicom_seg=dicom.isChecked())
    if out := _choose_folder(window, state, "Export to"):
        key = default_key_file(out) if with_codes else None
        done = f"masks exported to {out}" + (f", with the key in {key}" if key else "")
        run_job(
            window,
            state,
            "Exporting",
            partial(writing, project, out, approved_only, key),
            done,
        )


def details_table(window: QWidget, state: ProjectState) -> None:
    project = state.project
    title = "A table with the columns image, patient, eye, visit and scale"
    if table := QFileDialog.getOpenFileName(
        window, title, str(project.folder), "Tables (*.csv *.tsv *.txt)"
    )[0]:
        run_job(
            window,
            state,
            "Reading the table",
            lambda _: details_from_table(project, Path(table)),
            "images described",
        )


def details_pattern(window: QWidget, state: ProjectState) -> None:
    project, field = state.project, QLineEdit("{patient}_{eye}_{visit}")
    words = label(
        f"How is a name such as {project.names[0]} made up? "
        "Leave out the suffix, and use * for a part to ignore.",
        wrap=True,
    )
    if ask(window, "Details from file names", words, field):
        pattern = field.text()
        run_job(
            window,
            state,
            "Reading the names",
            lambda _: details_from_names(project, pattern),
            "images described",
        )


def compare_with_masks(window: QWidget, state: ProjectState) -> None:
    if folder := _choose_folder(window, state, "The folder of reference masks"):
        pairs, _ = wait_for(
            window, "Pairing the masks", partial(pair_with_project, state.project, folder)
        )

        def reference(image: OpenImage) -> Mask:
            if image.name not in pairs:
                raise VesselError(f"{folder.name} has no single mask for this image.")
            return read_mask(pairs[image.name], image.annotation.shape)

        state.comparing.begin(folder.name, reference)


def compare_with_reader(window: QWidget, state: ProjectState) -> None:
    folder = state.project.folder
    if file := QFileDialog.getOpenFileName(
        window, "The other reader's project", str(folder), PROJECT_FILES
    )[0]:
        other = wait_for(window, "Opening", partial(Project, folder, file, read_only=True))

        def reference(image: OpenImage) -> Mask:
            if not other.record(image.name).pinned or other.state(image.name) == "excluded":
                raise VesselError(f"{Path(file).stem} has no mask for this image.")
            return other.result(image.name).mask

        state.comparing.begin(Path(file).stem, reference)
