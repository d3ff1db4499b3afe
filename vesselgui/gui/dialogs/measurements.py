"""The sizes of a pixel and of the field, the table of measurements, and one image's report."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QWidget

from vesselgui.gui.dialogs.forms import NumberField, ask
from vesselgui.gui.dialogs.progress import run_job
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import label
from vesselgui.measure.scale import ASSUMED_DISC, PIXEL_SIZES
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.measure import Outputs, measure_images
from vesselgui.workflows.measured_image import measure_result

FIELD_SIZES = 32, 30000


def set_pixel_size(window: QWidget, state: ProjectState) -> None:
    project, name = state.project, state.session.name
    shared = NumberField(project.settings.micrometres_per_pixel, "Not given", PIXEL_SIZES)
    own = NumberField(project.record(name).micrometres_per_pixel, "As for all", PIXEL_SIZES)
    assume = QCheckBox(f"Without either, assume that the disc is {ASSUMED_DISC:,} µm across")
    assume.setChecked(project.settings.assume_disc)
    words = label(
        "How many micrometres of retina does one pixel span? This comes before a DICOM file's.",
        wrap=True,
    )
    if ask(window, "Pixel size", words, _for_all_or_one(shared, own), assume):
        for_all, for_this = shared.value(), own.value()
        project.configure(micrometres_per_pixel=for_all, assume_disc=assume.isChecked())
        if own.isModified():
            project.describe(name, micrometres_per_pixel=for_this)
        state.session.announce()


def set_field_size(window: QWidget, state: ProjectState) -> None:
    project, name = state.project, state.session.name
    project.rules.require_unlocked()
    shared = NumberField(project.settings.field_diameter, "Found automatically", FIELD_SIZES)
    own = NumberField(project.record(name).field_diameter, "As for all", FIELD_SIZES)
    words = label(
        "For crops and ultra-widefield pictures, give the number of pixels that an ordinary 30–50° "
        "field would span: about eight optic discs.",
        wrap=True,
    )
    if ask(window, "Field size", words, _for_all_or_one(shared, own)):
        for_all, for_this = shared.value(), own.value()
        before = project.analysis_settings(name)
        project.configure(field_diameter=for_all)
        if own.isModified():
            project.describe(name, field_diameter=for_this)
        if project.analysis_settings(name) == before:
            state.session.reload_settings()
        else:
            state.session.follow_field_size()


def _for_all_or_one(shared: NumberField, own: NumberField) -> QFormLayout:
    form = QFormLayout()
    form.addRow("All images", shared)
    form.addRow("This image alone", own)
    return form


def choose_file(
    window: QWidget, state: ProjectState, title: str, proposal: str, kind: str
) -> Path | None:
    suffix, start = Path(proposal).suffix, str(state.project.folder / proposal)
    chosen = QFileDialog.getSaveFileName(window, title, start, f"{kind} (*{suffix})")[0]
    if not chosen:
        return None
    return Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)


def measure_folder(window: QWidget, state: ProjectState) -> None:
    project = state.project
    vessels, reports = (
        QCheckBox("Also a table with a row for each vessel"),
        QCheckBox("Also a PDF report of each image"),
    )
    words = label(
        f"Writes a row for each of the {len(project.names):,} images, from the masks as shown. "
        "Choose the same file again to bring it up to date.",
        wrap=True,
    )
    if not ask(window, "Measure all images", words, vessels, reports, accept="Choose a file…"):
        return
    per_vessel, with_reports = vessels.isChecked(), reports.isChecked()
    if table := choose_file(window, state, "Save the measurements", "measurements.csv", "Tables"):
        folder = table.with_name(f"{table.stem}-reports") if with_reports else None

        def job(progress: Progress) -> Outcome:
            outcome = measure_images(project, Outputs(table, per_vessel, folder), progress=progress)
            outcome.done += outcome.skipped
            if outcome.ungradable:
                outcome.remarks.append(
                    f"Ungradable, and so without numbers: {outcome.ungradable:,}."
                )
            return outcome

        run_job(window, state, "Measuring", job, f"images are measured in {table}")


def report_image(window: QWidget, state: ProjectState) -> None:
    project, name = state.project, state.session.name
    if file := choose_file(window, state, "Save the report", f"{Path(name).stem}.pdf", "Reports"):

        def job(progress: Progress) -> Outcome:
            from vesselgui.workflows.report import write_report

            write_report(file, measure_result(project.result(name)))
            return Outcome(1)

        run_job(window, state, "Writing the report", job, f"report is written to {file}")
