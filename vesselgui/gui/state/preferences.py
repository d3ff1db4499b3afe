"""What this user's window remembers between runs, outside any project."""

import hashlib
from pathlib import Path

from PySide6.QtCore import QSettings

from vesselgui.project.linking import SUFFIX


def _settings() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "VesselGUI", "VesselGUI"
    )


def remember_opened(path: Path, project_file: Path | None) -> None:
    is_photograph = path.is_file() and path.suffix != SUFFIX
    settings = _settings()
    settings.setValue("last/path", str((path.parent if is_photograph else path).absolute()))
    settings.setValue("last/project", str(project_file.absolute()) if project_file else "")


def last_opened() -> tuple[Path, Path | None] | None:
    path, file = (str(_settings().value(key, "")) for key in ("last/path", "last/project"))
    return (Path(path), Path(file) if file else None) if path else None


def remember_project_file(folder: Path, file: Path) -> None:
    _settings().setValue(_key(folder), str(file))


def remembered_project_file(path: Path) -> Path | None:
    """Where the reader chose to keep the project of a folder that cannot be written to."""
    settings = _settings()
    files = (str(settings.value(_key(folder), "")) for folder in (path, *path.absolute().parents))
    return next((Path(file) for file in files if file and Path(file).exists()), None)


def keeps_zoom() -> bool:
    return bool(_settings().value("view/keep-zoom", False, bool))


def set_keeps_zoom(keep: bool) -> None:
    _settings().setValue("view/keep-zoom", keep)


def study_columns() -> list[str]:
    return str(_settings().value("study/columns", "")).split()


def set_study_columns(columns: list[str]) -> None:
    _settings().setValue("study/columns", " ".join(columns))


def _key(folder: Path) -> str:
    return f"project-files/{hashlib.sha256(bytes(folder.absolute())).hexdigest()}"
