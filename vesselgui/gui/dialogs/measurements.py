"""The size of a pixel, the table of measurements, and one image's report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout

from vesselgui.gui.dialogs.forms import NumberField, ask
from vesselgui.gui.dialogs.jobs import run_job
from vesselgui.gui.widgets import label
from vesselgui.measure.scale import ASSUMED_DISC, PIXEL_SIZES
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.measure import Outputs, measure_images
from vesselgui.workflows.measured_image import measure_result

if TYPE_CHECKING:
    from vesselgui.gui.workspace import Workspace


def set_pixel_size(workspace: Workspace) -> None:
    project, name = workspace.project, workspace.session.name
    shared = NumberField(project.settings.micrometres_per_pixel, "Not given", PIXEL_SIZES)
    own = NumberField(project.record(name).micrometres_per_pixel, "As for all", PIXEL_SIZES)
    assume = QCheckBox(f"Without either, assume that the disc is {ASSUMED_DISC:,} µm across")
    assume.setChecked(project.settings.assume_disc)
    form = QFormLayout()
    form.addRow("All images", shared)
    form.addRow("This image alone", own)
    words = label(
        "How many micrometres of retina does one pixel span? This comes before a DICOM file's.",
        wrap=True,
    )
    if ask(workspace, "Pixel size", words, form, assume):
        for_all, for_this = shared.value(), own.value()
        project.configure(micrometres_per_pixel=for_all, assume_disc=assume.isChecked())
        if own.isModified():
            project.describe(name, micrometres_per_pixel=for_this)
        workspace.session.announce()


def _choose_file(workspace: Workspace, title: str, proposal: str, kind: str) -> Path | None:
    suffix, start = Path(proposal).suffix, str(workspace.project.folder / proposal)
    chosen = QFileDialog.getSaveFileName(workspace, title, start, f"{kind} (*{suffix})")[0]
    if not chosen:
        return None
    return Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)


def measure_folder(workspace: Workspace) -> None:
    project = workspace.project
    vessels, reports = (
        QCheckBox("Also a table with a row for each vessel"),
        QCheckBox("Also a PDF report of each image"),
    )
    words = label(
        f"Writes a row for each of the {len(project.names):,} images, from the masks as shown. "
        "Choose the same file again to bring it up to date.",
        wrap=True,
    )
    if not ask(workspace, "Measure all images", words, vessels, reports, accept="Choose a file…"):
        return
    per_vessel, with_reports = vessels.isChecked(), reports.isChecked()
    if table := _choose_file(workspace, "Save the measurements", "measurements.csv", "Tables"):
        folder = table.with_name(f"{table.stem}-reports") if with_reports else None

        def job(progress: Progress) -> Outcome:
            outcome = measure_images(project, Outputs(table, per_vessel, folder), progress=progress)
            outcome.done += outcome.skipped
            return outcome

        run_job(workspace, "Measuring", job, f"images are measured in {table}")


def report_image(workspace: Workspace) -> None:
    project, name = workspace.project, workspace.session.name
    if file := _choose_file(workspace, "Save the report", f"{Path(name).stem}.pdf", "Reports"):

        def job(progress: Progress) -> Outcome:
            from vesselgui.workflows.report import write_report

            write_report(file, measure_result(project.result(name)))
            return Outcome(1)

        run_job(workspace, "Writing the report", job, f"report is written to {file}")
