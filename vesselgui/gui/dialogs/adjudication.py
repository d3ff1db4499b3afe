"""Ask for an adjudication's two graders, and take in their work."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.dialogs.progress import run_job, wait_for
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import button, label, row
from vesselgui.project.linking import SUFFIX, projects_in
from vesselgui.workflows.adjudication import grader_settings, take_in_graders

WORDS = "Your decisions go into a new project of your own. The two readers' projects are only read."


def ask_graders(window: QWidget, folder: Path) -> tuple[str, tuple[str, ...]] | None:
    """The adjudicator's name, and `Settings.graders`."""
    found = sorted(
        wait_for(window, "Looking", partial(projects_in, folder)), key=lambda f: f.is_default
    )
    form, choices = QFormLayout(), [QComboBox(), QComboBox()]
    for number, (letter, choice) in enumerate(zip("AB", choices, strict=True)):
        for entry in found:
            name = entry.path.name
            choice.addItem(f"{entry.reader} ({name})" if entry.reader else name, str(entry.path))
        choice.setCurrentIndex(number)
        choice.setAccessibleName(f"Grader {letter}")
        line = row(choice, button("Browse…", partial(_browse, choice, folder)))
        line.setStretch(0, 1)
        form.addRow(f"Grader {letter}", line)
    reader = QLineEdit(placeholderText="Your name, for the manifest")
    form.addRow("Adjudicator", reader)
    if not ask(window, "Adjudicate two readers", label(WORDS, wrap=True), form, accept="Start"):
        return None
    name, files = reader.text().strip(), [choice.currentData() for choice in choices]
    if not (name and all(files)):
        raise VesselError("Adjudication needs two readers' projects and the adjudicator's name.")
    return name, grader_settings(folder, *map(Path, files))


def take_in(window: QWidget, state: ProjectState) -> None:
    job = partial(take_in_graders, state.project)
    run_job(window, state, "Taking in", job, "images are taken in")
    state.adjudicating.read_images()


def _browse(choice: QComboBox, folder: Path) -> None:
    title = "A reader's project"
    if file := QFileDialog.getOpenFileName(choice, title, str(folder), f"*{SUFFIX}")[0]:
        choice.addItem(Path(file).name, file)
        choice.setCurrentIndex(choice.count() - 1)
