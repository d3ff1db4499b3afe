"""Model files, the lock, the scale, and the result of fine-tuning."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QFileDialog,
    QInputDialog,
    QLabel,
    QWidget,
)

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import NumberField, ask
from vesselgui.gui.dialogs.jobs import wait_for
from vesselgui.gui.dialogs.model_picker import model_choices
from vesselgui.gui.session import OpenImage
from vesselgui.gui.widgets import column, label, row
from vesselgui.imaging.geometry import Mask
from vesselgui.inference.cards import title_of
from vesselgui.inference.model_file import SUFFIX, ModelFile, read_model_file
from vesselgui.inference.on_demand import loaded, predict
from vesselgui.io.files import write_atomically
from vesselgui.project.rules import LOCKED
from vesselgui.workflows.finetune import Report

if TYPE_CHECKING:
    from vesselgui.gui.workspace import Workspace

MODEL_FILES = f"Models (*{SUFFIX})"


def show_result(parent: QWidget, report: Report, words: str) -> None:
    sides = []
    for title, content in (("Before", report.result.before), ("After", report.result.after)):
        pixmap, picture = QPixmap(), QLabel()
        pixmap.loadFromData(content)
        picture.setPixmap(pixmap)
        sides.append(column(label(title, "name"), picture))
    key = label(
        "Cyan is vessel. Yellow needs correcting, among the pixels that were held out.",
        "quiet",
    )
    ask(
        parent,
        "Fine-tuning",
        label(words, wrap=True),
        row(*sides, spacing=12),
        key,
        accept="Close",
        cancel=False,
    )


def _read(parent: QWidget, path: str) -> ModelFile:
    """Loading it shows a damaged model up before the project takes it."""
    return wait_for(parent, "Loading the model", lambda: loaded(read_model_file(path)).file)


def load_model(workspace: Workspace) -> None:
    project = workspace.project
    if project.settings.locked:
        raise VesselError(LOCKED)
    if chosen := QFileDialog.getOpenFileName(workspace, "Load a model", "", MODEL_FILES)[0]:
        file = _read(workspace, chosen)
        project.models.keep(file)
        workspace.session.use_model(file.hash)


def save_model(workspace: Workspace) -> None:
    model = workspace.project.models.current
    if chosen := QFileDialog.getSaveFileName(
        workspace, "Save the model", model.info.name + SUFFIX, MODEL_FILES
    )[0]:
        write_atomically(Path(chosen), model.content)


def toggle_lock(workspace: Workspace) -> None:
    workspace.project.models.lock(not workspace.project.settings.locked)
    workspace.session.reload_settings()


def set_scale(workspace: Workspace) -> None:
    settings = workspace.project.settings
    if settings.locked:
        raise VesselError(LOCKED)
    field = NumberField(settings.field_diameter, "Found automatically", (32, 30000))
    words = label(
        "For crops and ultra-widefield pictures, give the number of pixels that an ordinary 30–50° "
        "field would span: about eight optic discs.",
        wrap=True,
    )
    if ask(workspace, "Field size", words, field):
        workspace.project.configure(field_diameter=field.value())
        workspace.session.reload_settings()


def compare_with_model(workspace: Workspace) -> None:
    project, other = workspace.project, "A model file…"
    choices = model_choices(project)
    name, chosen = QInputDialog.getItem(
        workspace, "Compare", "Compare with", [*choices, other], editable=False
    )
    path = (
        QFileDialog.getOpenFileName(workspace, "Compare with", "", MODEL_FILES)[0]
        if chosen and name == other
        else ""
    )
    if not chosen or (name == other and not path):
        return
    file = _read(workspace, path) if path else project.models.file(choices[name])

    def reference(image: OpenImage) -> Mask:
        prediction = predict(file, image.picture.photograph.pixels, project.settings.field_diameter)
        return prediction.mask(project.models.threshold_of(file))

    workspace.compare(title_of(file.info.name), reference)
