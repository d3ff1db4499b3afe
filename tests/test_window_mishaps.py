"""Closing, damaged files and fine-tuning: the reader's work survives them."""

import runpy
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt

from tests.pictures import block, rows_of
from tests.window_driver import choosing
from vesselgui import Project
from vesselgui.gui.dialogs.progress import run_job
from vesselgui.gui.state import toolbox
from vesselgui.inference.model_file import read_model_file
from vesselgui.workflows import Outcome

FILE = "annotations.vesselgui"


@pytest.fixture
def unsaved(ui, folder, tmp_path):
    """A stroke that cannot be saved, as the folder has gone."""
    ui.open(folder).key("B")
    folder.rename(tmp_path / "away")
    ui.stroke((10, 10))
    ui.wait(lambda: ui.save_status == "Not saved")
    yield ui
    with suppress(FileNotFoundError):
        (tmp_path / "away").rename(folder)


def test_closing_with_unsaved_work_asks_and_stay_keeps_it(unsaved, folder, tmp_path):
    assert "not saved" in unsaved.answering(unsaved.window.close, fill=choosing("Stay"))
    assert unsaved.window.isVisible() and unsaved.annotation.mask[10, 10]
    (tmp_path / "away").rename(folder)
    assert unsaved.window.close()
    with Project(folder) as project:
        assert project.mask("eye1.png")[10, 10]


def test_closing_with_unsaved_work_can_keep_it_elsewhere(unsaved, folder, tmp_path):
    file = tmp_path / "rescued.vesselgui"
    unsaved.answering(unsaved.window.close, file, choosing("Keep the project elsewhere"))
    assert not unsaved.window.isVisible()
    (tmp_path / "away").rename(folder)
    with Project(file) as project:
        assert project.mask("eye1.png")[10, 10]


def test_a_place_that_will_not_do_asks_again_and_only_discard_loses_work(unsaved, tmp_path):
    answers = choosing("Keep the project elsewhere", "OK", "Discard")
    said = unsaved.answering(unsaved.window.close, tmp_path / "nowhere/x.vesselgui", answers)
    assert "Choose another folder" in said and not unsaved.window.isVisible()
    assert not list(tmp_path.rglob("*.vesselgui"))


def test_a_damaged_project_is_recovered_into_a_new_file(ui, folder):
    with Project(folder) as project:
        project.annotation("eye1.png").apply(block(0, 0, 20, 20))
    damaged = bytes(100) + (folder / FILE).read_bytes()[100:]
    (folder / FILE).write_bytes(damaged)
    said = ui.answering(lambda: ui.window.open(folder), fill=choosing("Recover"))
    assert "damaged" in said and "(recovered)" in ui.notices
    assert ui.ready().annotation.mask[5, 5] and (folder / FILE).read_bytes() == damaged


def test_an_emptied_project_is_not_taken_for_a_new_one(ui, folder):
    (folder / FILE).touch()
    assert "damaged" in ui.answering(lambda: ui.window.open(folder), fill=choosing("Cancel"))
    assert ui.window.app.current is None


def test_damage_to_the_open_file_is_told_and_loses_nothing(ui, folder):
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    ui.project.store.flush()
    content = (folder / FILE).read_bytes()
    (folder / FILE).write_bytes(content[:-20_000] + bytes(20_000))
    ui.annotation.apply(block(30, 0, 50, 20))
    ui.wait(lambda: "damaged" in ui.notices and ui.save_status == "All changes saved")
    assert ui.open(folder).annotation.mask[5, [5, 40]].all()


def test_editing_and_exporting_go_on_during_fine_tuning(ui, folder, tmp_path):
    ui.open(folder).approve()
    ui.tuning.set_seconds(600)
    ui.key("Ctrl+T", "B")
    ui.wait(lambda: ui.tuning.losses, 180)
    ui.stroke((10, 10), (40, 10))
    assert "3 masks exported" in ui.run("export", tmp_path / "out")
    assert rows_of(tmp_path / "out/manifest.csv")["eye2.png"]["state"] == "edited"
    assert ui.tuning.running
    ui.press_button("Cancel")
    ui.wait(lambda: not ui.tuning.running)
    assert ui.project.settings.model == "default" and ui.annotation.mask[10, 20]


def test_a_tuned_model_waits_for_the_end_of_an_export(ui, folder, monkeypatch):
    may_end, has_ended, models = threading.Event(), threading.Event(), []
    other = read_model_file("pcrtam-net")

    class Run:
        deadline, seconds = 0, 1

        def __init__(self, project, *options):
            self.project = project

        def run(self, report):
            may_end.wait(60)
            return SimpleNamespace(result=SimpleNamespace(problems=[]), problems=[])

        def conclude(self, report):
            self.project.models.use("pcrtam-net")
            return "The new model is now used."

    def export(progress):
        may_end.set()
        has_ended.wait(60)
        models.append(ui.project.settings.model)
        return Outcome()

    monkeypatch.setattr("vesselgui.gui.state.tuning.FineTuning", Run)
    ui.open(folder).key("Ctrl+T")
    ui.tuning._worker._finished.connect(has_ended.set, Qt.ConnectionType.QueuedConnection)
    ui.answering(lambda: run_job(ui.window, ui.window.app.current, "Exporting", export, "exported"))
    assert models == ["default"] and ui.ready().annotation.base.model_hash == other.hash
    assert "now used" in ui.notices
    ui.session.use_model("default")
    assert not ui.notices


@pytest.mark.skipif(sys.platform == "win32", reason="one process cannot send another Ctrl-C there")
def test_ctrl_c_closes_an_idle_window(tmp_path):
    code = (
        "from vesselgui.gui import app;"
        "app.clear_stale_snapshots = lambda: print('open', flush=True);"
        "raise SystemExit(app.run(None))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as window:
        try:
            window.stdout.readline()
            with suppress(subprocess.TimeoutExpired):
                window.wait(1)
            window.send_signal(signal.SIGINT)
            assert window.wait(90) == 0
        finally:
            window.kill()


def test_the_hints_name_the_command_key_on_macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    hints = [entry.hint for entry in runpy.run_path(toolbox.__file__)["TOOLS"].values()]
    assert any("⌘" in hint for hint in hints) and not any("Ctrl" in hint for hint in hints)
