"""Open, start and move projects, and remember which were used."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.widgets import label
from vesselgui.io.sample import write_sample
from vesselgui.project.linking import SUFFIX
from vesselgui.project.project import Project

if TYPE_CHECKING:
    from vesselgui.gui.window import Window

PROJECT_FILES = f"VesselGUI projects (*{SUFFIX})"


def _preferences() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "VesselGUI", "VesselGUI"
    )


def _key(folder: Path) -> str:
    return f"project-files/{hashlib.sha256(bytes(folder.absolute())).hexdigest()}"


def remember_opened(path: Path, project_file: Path | None) -> None:
    preferences = _preferences()
    preferences.setValue(
        "last/path",
        str((path.parent if path.is_file() and path.suffix != SUFFIX else path).absolute()),
    )
    preferences.setValue("last/project", str(project_file.absolute()) if project_file else "")


def last_opened() -> tuple[Path, Path | None] | None:
    path, file = (str(_preferences().value(key, "")) for key in ("last/path", "last/project"))
    return (Path(path), Path(file) if file else None) if path else None


def remembered_file(path: Path) -> Path | None:
    """Where the reader chose to keep the project of a folder that cannot be written to."""
    files = (
        str(_preferences().value(_key(folder), "")) for folder in (path, *path.absolute().parents)
    )
    return next((Path(file) for file in files if file and Path(file).exists()), None)


def open_folder(main: Window) -> None:
    if folder := QFileDialog.getExistingDirectory(main, "Open a folder of fundus photographs"):
        main.open(Path(folder))


def open_project(main: Window) -> None:
    here = str(main.workspace.project.folder) if main.workspace else ""
    if file := QFileDialog.getOpenFileName(main, "Open a project", here, PROJECT_FILES)[0]:
        main.open(Path(file))


def open_sample(main: Window) -> None:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    main.open(write_sample(Path(data) / "Sample").parent)


def new_project(main: Window) -> None:
    assert main.workspace
    folder = main.workspace.project.folder
    name, blind = (
        QLineEdit(placeholderText="The reader's name"),
        QCheckBox("Start from blank masks, with the model hidden"),
    )
    words = label(
        "Each reader works in a project file of their own, and sees nobody else's work.", wrap=True
    )
    if not (ask(main, "New project", words, name, blind, accept="Start") and name.text().strip()):
        return
    reader, hidden = name.text().strip(), blind.isChecked()
    file = folder / (re.sub(r"[^\w -]", "_", reader) + SUFFIX)
    if file.exists():
        raise VesselError(
            f"{file.name} exists already. Open it from the File menu, or choose another name."
        )
    main.open(folder, file)
    if main.workspace and main.workspace.project.store.path == file:
        main.workspace.project.configure(reader=reader, blind=hidden)
        main.workspace.review.reader.setText(reader)
        main.workspace.session.reload_settings()


def keep_elsewhere(main: Window, project: Project) -> None:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    proposal = str(Path(documents) / f"{project.folder.name}{SUFFIX}")
    if chosen := QFileDialog.getSaveFileName(main, "Keep the project in", proposal, PROJECT_FILES)[
        0
    ]:
        file = Path(chosen if chosen.endswith(SUFFIX) else chosen + SUFFIX)
        project.move_file(file)
        _preferences().setValue(_key(project.folder), str(file))
        remember_opened(project.folder, file)
