"""The model history, model files, and the result of fine-tuning."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QFileDialog,
    QInputDialog,
    QLabel,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.session import OpenImage
from vesselgui.gui.widgets import Part, button, column, holding, label, row, rule, yielding
from vesselgui.imaging.files import write_atomically
from vesselgui.imaging.geometry import Mask
from vesselgui.inference.model_file import SUFFIX, read_model_file, shipped_models
from vesselgui.project.models import LOCKED
from vesselgui.project.project import Project
from vesselgui.project.records import ModelVersion
from vesselgui.workflows.finetune import Report

if TYPE_CHECKING:
    from vesselgui.gui.workspace import Workspace
    from vesselgui.inference.model import Model

MODEL_FILES = f"Models (*{SUFFIX})"


def model_choices(project: Project) -> dict[str, str]:
    """Each model's key, by a name to show."""
    held = {f"{v.name} ({v.hash[:6]})": v.hash for v in project.settings.versions}
    return {name: name for name in shipped_models()} | held


def show_history(workspace: Workspace) -> None:
    project = workspace.project
    buttons: dict[str, QPushButton] = {}

    def use(key: str) -> None:
        project.models.use(key)
        workspace.session.reload_settings()
        mark_current()

    def mark_current() -> None:
        for key, choice in buttons.items():
            current = key == project.settings.model
            choice.setText("In use" if current else "Use this")
            choice.setEnabled(
                not (current or project.settings.locked) and workspace.session.can_write
            )

    entries = {v.hash: (v.name, _describe(v)) for v in reversed(project.settings.versions)}
    for name in shipped_models():
        data = ", ".join(project.models.file(name).info.training_data)
        entries[name] = (
            name,
            f"Ships with VesselGUI. Trained on {data}.",
        )
    rows: list[Part] = []
    for key, (name, facts) in entries.items():
        buttons[key] = button("", partial(use, key))
        buttons[key].setAutoDefault(False)
        words = column(
            label(name.capitalize(), "name"), yielding(label(facts, "quiet", wrap=True)), spacing=3
        )
        line = row(words, buttons[key], spacing=16)
        line.setStretch(0, 1)
        rows += [line, rule()]
    mark_current()
    listing = QScrollArea(widgetResizable=True)
    listing.setWidget(holding(column(*rows, None, spacing=10)))
    listing.setMinimumSize(560, 320)
    note = (
        LOCKED
        if project.settings.locked
        else "Images that you have edited or approved keep their masks."
    )
    ask(workspace, "Model history", listing, label(note, "quiet"), accept="Close", cancel=False)


def _describe(version: ModelVersion) -> str:
    lines = [version.time[:16].replace("T", " ")]
    if version.images:
        lines[0] += f" · held-out Dice {version.dice_before:.3f} → {version.dice_after:.3f}"
        lines += [version.summary, f"Learnt from {', '.join(version.images)}"]
    return "\n".join(lines)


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


def load_model(workspace: Workspace) -> None:
    project = workspace.project
    if project.settings.locked:
        raise VesselError(LOCKED)
    if chosen := QFileDialog.getOpenFileName(workspace, "Load a model", "", MODEL_FILES)[0]:
        from vesselgui.inference.model import restore_network

        file = read_model_file(chosen)
        restore_network(file)  # a damaged model is refused before the project takes it
        project.models.keep(file)
        project.models.use(file.hash)
        workspace.session.reload_settings()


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
    field = QSpinBox(
        maximum=30000, value=round(settings.field_diameter or 0), singleStep=100, suffix=" pixels"
    )
    field.setSpecialValueText("Automatic")
    words = label(
        "For crops and ultra-widefield pictures, give the number of pixels that an ordinary 30–50° "
        "field would span: about eight optic discs. Set 0 to have it found automatically.",
        wrap=True,
    )
    if ask(workspace, "Scale", words, field):
        workspace.project.configure(field_diameter=field.value() or None)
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
    file = read_model_file(path) if path else project.models.file(choices[name])

    @cache
    def loaded() -> Model:
        from vesselgui.inference.model import Model

        return Model(file)

    def reference(image: OpenImage) -> Mask:
        prepared = loaded().prepare(
            image.picture.photograph.pixels, project.settings.field_diameter
        )
        return loaded().infer(prepared).mask(project.models.threshold_of(file))

    workspace.comparison.begin(file.info.name, reference)
