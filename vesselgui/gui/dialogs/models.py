"""Load and save model files, and compare with another model."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import (
    QFileDialog,
    QInputDialog,
    QWidget,
)

from vesselgui.gui.dialogs.model_picker import model_choices
from vesselgui.gui.dialogs.progress import wait_for
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.inference.model_file import SUFFIX, ModelFile, read_model_file
from vesselgui.inference.on_demand import loaded
from vesselgui.io.files import write_atomically

MODEL_FILES = f"Models (*{SUFFIX})"


def _read(parent: QWidget, path: str) -> ModelFile:
    """Loading it shows a damaged model up before the project takes it."""
    return wait_for(parent, "Loading the model", lambda: loaded(read_model_file(path)).file)


def load_model(window: QWidget, state: ProjectState) -> None:
    project = state.project
    project.rules.require_unlocked()
    if chosen := QFileDialog.getOpenFileName(window, "Load a model", "", MODEL_FILES)[0]:
        file = _read(window, chosen)
        project.models.keep(file)
        state.session.use_model(file.hash)


def save_model(window: QWidget, state: ProjectState) -> None:
    model = state.project.models.current
    if chosen := QFileDialog.getSaveFileName(
        window, "Save the model", model.info.name + SUFFIX, MODEL_FILES
    )[0]:
        write_atomically(Path(chosen), model.content)


def compare_with_model(window: QWidget, state: ProjectState) -> None:
    project, other = state.project, "A model file…"
    choices = {title: key for key, title in model_choices(project).items()}
    name, chosen = QInputDialog.getItem(
        window, "Compare", "Compare with", [*choices, other], editable=False
    )
    path = (
        QFileDialog.getOpenFileName(window, "Compare with", "", MODEL_FILES)[0]
        if chosen and name == other
        else ""
    )
    if not chosen or (name == other and not path):
        return
    file = _read(window, path) if path else project.models.file(choices[name])
    state.comparing.begin_with_model(file)
