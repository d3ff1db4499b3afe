import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from PySide6.QtCore import QSettings, QStandardPaths

import vesselgui
from tests.pictures import drawn_eye, save
from tests.window_driver import Driver
from vesselgui.cli import main
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.gui.window import Window

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return vesselgui.load_model(device="cpu")


@pytest.fixture
def folder(tmp_path):
    """Three drawn photographs, with their true masks in `../truth`."""
    for number in (1, 2, 10):
        image, mask = drawn_eye(number)
        save(tmp_path / "eyes" / f"eye{number}.png", image)
        save(tmp_path / "truth" / f"eye{number}.png", mask)
    return tmp_path / "eyes"


@pytest.fixture
def cli():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def ui(qtbot, qapp, tmp_path, monkeypatch):
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings")
    )
    QStandardPaths.setTestModeEnabled(True)
    if not qapp.styleSheet():
        apply_theme(qapp)
    window = Window()
    window.resize(1366, 730)
    window.show()
    window.activateWindow()
    yield Driver(qtbot, window, monkeypatch)
    window.app.close_project()  # a failed test must not leave a dialog waiting
    window.close()
    window.deleteLater()
