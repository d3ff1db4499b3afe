"""Open, start, move, recover and close projects."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QRadioButton, QWidget

from vesselgui.errors import DamagedProjectError, VesselError
from vesselgui.gui.dialogs import adjudication
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.dialogs.progress import wait_for
from vesselgui.gui.state import preferences
from vesselgui.gui.state.agreement import ADJUDICATION
from vesselgui.gui.state.app_state import AppState
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import column, label, tell
from vesselgui.io.sample import write_sample
from vesselgui.project.linking import SUFFIX, ProjectFile, default_project_file, projects_in
from vesselgui.project.project import Project
from vesselgui.project.storage.recovery import recover

PROJECT_FILES = f"VesselGUI projects (*{SUFFIX})"
ELSEWHERE, DISCARD, STAY = "Keep the project elsewhere…", "Discard the changes", "Stay"
RECOVER = "Recover what can be read"


def open_folder(window: QWidget, app: AppState) -> None:
    if folder := QFileDialog.getExistingDirectory(window, "Open a folder of fundus photographs"):
        open_path(window, app, Path(folder))


def open_project(window: QWidget, app: AppState) -> None:
    here = str(app.current.project.folder) if app.current else ""
    if file := QFileDialog.getOpenFileName(window, "Open a project", here, PROJECT_FILES)[0]:
        open_path(window, app, Path(file))


def open_sample(window: QWidget, app: AppState) -> None:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    open_path(window, app, write_sample(Path(data) / "Sample").parent)


def open_last(window: QWidget, app: AppState) -> None:
    if last := preferences.last_opened():
        open_path(window, app, *last)


def new_project(window: QWidget, app: AppState) -> None:
    if app.current:
        _start_project(window, app, app.current.project.folder)


def new_adjudication(window: QWidget, app: AppState) -> None:
    if app.current and _secure(window, app.current):  # it may be one of the two
        _start_adjudication(window, app, app.current.project.folder)


def open_path(window: QWidget, app: AppState, path: Path, file: Path | None = None) -> None:
    """Open a folder, a photograph or a project file, in place of the project that is open."""
    try:
        if file or path.suffix.lower() == SUFFIX:
            _open(window, app, path, file)
        else:
            _open_whose(window, app, path)
    except DamagedProjectError as error:
        window.show()
        if tell(window, "Damaged project", str(error), choices=[RECOVER, "Cancel"]) == RECOVER:
            _recover(window, app, error.path, path)
    except VesselError as error:
        app.messages.notify("refusal", str(error))


def recover_open_project(window: QWidget, app: AppState) -> None:
    if state := app.current:
        _recover(window, app, state.project.store.path, state.project.scope)


def close_project(window: QWidget, app: AppState) -> bool:
    """Whether it is closed: its work is saved, or the reader has given that up."""
    state = app.current
    if state and (state.session.is_lent or not _secure(window, state)):
        return False
    app.close_project()
    return True


def keep_elsewhere(window: QWidget, state: ProjectState) -> None:
    project = state.project
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    proposal = str(Path(documents) / f"{project.folder.name}{SUFFIX}")
    chosen, _ = QFileDialog.getSaveFileName(window, "Keep the project in", proposal, PROJECT_FILES)
    if chosen:
        file = Path(chosen if chosen.endswith(SUFFIX) else chosen + SUFFIX)
        project.move_file(file)
        preferences.remember_project_file(project.folder, file)
        preferences.remember_opened(project.folder, file)


def _open(
    window: QWidget, app: AppState, path: Path, file: Path | None, **settings: object
) -> None:
    if not close_project(window, app):
        return
    project = wait_for(window, "Opening", partial(Project, path, file), Project.close)
    try:
        project.configure(**settings)
        project.analysis_settings()  # a model that cannot be read shows up now
    except VesselError:
        project.store.close(discard=True)
        raise
    app.take_project(project, path.absolute())
    preferences.remember_opened(path, file)


def _open_whose(window: QWidget, app: AppState, path: Path) -> None:
    """The shared project shows the model's masks, which would unblind a returning grader."""
    folder = path if path.is_dir() else path.parent
    found = wait_for(window, "Opening", partial(projects_in, folder))
    elsewhere = preferences.remembered_project_file(path)
    readers = [entry for entry in found if not entry.is_default and entry.path != elsewhere]
    if not readers:
        _open(window, app, path, elsewhere)
        return
    files = {f"The one that you keep elsewhere ({elsewhere})": elsewhere} if elsewhere else {}
    files |= {_describe(entry): entry.path for entry in readers}
    files["The shared project, which shows the model's masks"] = default_project_file(folder)
    choices = {QRadioButton(text.replace("&", "&&")): file for text, file in files.items()}
    new = QRadioButton("A new project for another reader…")
    senior = QRadioButton("A new adjudication of two readers…")
    last = (preferences.last_opened() or (None, None))[1]
    next((b for b, file in choices.items() if file == last), next(iter(choices))).setChecked(True)
    words = label(f"{folder.name} holds more than one reader's work. Whose do you want to open?")
    if not ask(
        window, "Whose project?", words, column(*choices, new, senior, spacing=10), accept="Open"
    ):
        return
    if new.isChecked():
        _start_project(window, app, folder)
    elif senior.isChecked():
        _start_adjudication(window, app, folder)
    else:
        _open(window, app, path, next(file for b, file in choices.items() if b.isChecked()))


def _describe(entry: ProjectFile) -> str:
    text = f"{entry.reader} ({entry.path.name})" if entry.reader else entry.path.name
    return f"{text}, blind" if entry.blind else text


def _start_project(window: QWidget, app: AppState, folder: Path) -> None:
    name = QLineEdit(placeholderText="The reader's name")
    blind = QCheckBox("Start from blank masks, with the model hidden")
    words = label(
        "Each reader works in a project file of their own, and sees nobody else's work.", wrap=True
    )
    if not (ask(window, "New project", words, name, blind, accept="Start") and name.text().strip()):
        return
    reader = name.text().strip()
    file = _new_project_file(folder, reader)
    _open(window, app, folder, file, reader=reader, blind=blind.isChecked())


def _start_adjudication(window: QWidget, app: AppState, folder: Path) -> None:
    if not (answer := adjudication.ask_graders(window, folder)):
        return
    (reader, graders), before = answer, app.current
    file = _new_project_file(folder, f"adjudication by {reader}")
    _open(window, app, folder, file, reader=reader, graders=graders)
    if (state := app.current) and state is not before:
        adjudication.take_in(window, state)
        state.session.show(state.selection.order[0])
        state.set_view(ADJUDICATION)


def _new_project_file(folder: Path, title: str) -> Path:
    file = folder / (re.sub(r"[^\w -]", "_", title) + SUFFIX)
    if file.exists():
        raise VesselError(
            f"{file.name} exists already. Open it from the File menu, or choose another name."
        )
    return file


def _recover(window: QWidget, app: AppState, damaged: Path, path: Path) -> None:
    if not close_project(window, app):
        return
    try:
        recovery = wait_for(window, "Recovering", partial(recover, damaged))
        _open(window, app, recovery.path if path == damaged else path, recovery.path)
        app.messages.notify("recovery", recovery.summary)
    except VesselError as error:
        app.messages.notify("refusal", str(error))


def _secure(window: QWidget, state: ProjectState) -> bool:
    state.settle()
    while True:
        try:
            state.project.store.flush()
        except VesselError as error:
            text = f"{error}\n\nYour latest changes are not saved."
        else:
            return True
        choice = tell(window, "Unsaved work", text, choices=[ELSEWHERE, DISCARD, STAY])
        if choice != ELSEWHERE:
            return choice == DISCARD
        try:
            keep_elsewhere(window, state)
        except VesselError as error:
            tell(window, "Unsaved work", str(error))
