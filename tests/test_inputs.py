"""Awkward files, through the command line and through the window."""

import pickle
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QInputDevice, QMouseEvent, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication, QCheckBox

from tests.awkward import CLEAN, MASKS, PATIENT, PHOTOGRAPHS, REFUSED, write_photographs
from tests.pictures import block, drawn_eye, load_mask, rows_of, save
from vesselgui import Project, read_image
from vesselgui.gui import app
from vesselgui.gui.dialogs import projects
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.metrics.overlap import dice
from vesselgui.project.storage.store import Store


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return write_photographs(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="module")
def clean_mask(model):
    return model.predict(CLEAN) >= model.threshold


def test_every_photograph_on_the_command_line(awkward, clean_mask, tmp_path, cli):
    said = cli("segment", awkward, "--out", tmp_path, status=1)
    rows = {name.lstrip("'"): row for name, row in rows_of(tmp_path / "segment.csv").items()}
    assert rows.keys() == PHOTOGRAPHS.keys() | REFUSED.keys()
    for name, (_, least) in PHOTOGRAPHS.items():
        assert dice(load_mask(tmp_path / rows[name]["mask"]), clean_mask) >= least, name
    for name, (_, cause) in REFUSED.items():
        assert cause in rows[name]["message"] and rows[name]["message"] in said
    assert [rows[f"turned {n}.JPG"]["orientation"] for n in range(1, 9)] == list("12345678")


def test_every_photograph_in_the_window(awkward, clean_mask, ui):
    ui.open(awkward)
    assert set(ui.selection.order) == PHOTOGRAPHS.keys() | REFUSED.keys()
    for name in ui.selection.order:
        ui.ready()
        assert (ui.pane.title.text(), ui.pane.title.textFormat()) == (
            name,
            Qt.TextFormat.PlainText,
        )
        if name in REFUSED:
            assert REFUSED[name][1] in ui.session.problem and ui.session.refusal
        else:
            assert dice(ui.annotation.mask, clean_mask) >= PHOTOGRAPHS[name][1], name
        if name == "lossless.dcm":
            # Its 7 µm per pixel would make the disc too small for any eye, so no scale is shown.
            facts = ui.find(ReviewPanel).facts
            ui.wait(lambda facts=facts: facts.text().endswith(f"Patient {PATIENT} · left eye"))
        ui.key("Right")


@pytest.mark.parametrize("name", ["baseline.dcm", "lossless.dcm", "j2k.dcm"])
def test_compressed_dicom_has_its_true_colours(awkward, name):
    assert np.abs(read_image(awkward / name).astype(int) - CLEAN).mean() < 1


def test_a_dicom_headers_patient_reaches_no_output(awkward, tmp_path, cli):
    (tmp_path / "eyes").mkdir()
    (tmp_path / "eyes/a.dcm").write_bytes((awkward / "lossless.dcm").read_bytes())
    out = tmp_path / "out"
    said = cli("export", tmp_path / "eyes", "--out", out)
    said += cli("measure", tmp_path / "eyes", "--out", out / "m.csv", "--reports", out / "pdf")
    assert rows_of(out / "m.csv")["a.dcm"]["eye"] == "L"
    assert "The DICOM scale of 7 µm" in said  # this picture's disc would be 700 µm across
    texts = [path.read_text(encoding="utf-8") for path in out.glob("*.*")]
    texts += [said, PdfReader(out / "pdf/a.pdf").pages[0].extract_text()]
    assert not any(PATIENT in text for text in texts)


@pytest.fixture(params=["command line", "window"])
def run_import(request, cli, tmp_path):
    """Import `masks` into `eyes`, and return what was said."""
    if request.param == "command line":
        return lambda invert=False: cli(
            "import", tmp_path / "eyes", tmp_path / "masks", *["--invert-masks"] * invert, status=1
        )
    ui = request.getfixturevalue("ui")

    def run(invert=False):
        def tick(dialog):
            for box in dialog.findChildren(QCheckBox):
                box.setChecked(invert and "black on white" in box.text())

        said = ui.open(tmp_path / "eyes").run("import", tmp_path / "masks", tick)
        ui.project.store.flush()
        return said

    return run


def test_every_mask(run_import, tmp_path):
    image, mask = drawn_eye(1)
    (tmp_path / "masks").mkdir()
    for photograph, (name, write) in MASKS.items():
        save(tmp_path / "eyes" / photograph, image)
        write(tmp_path / "masks" / name, mask)
    for name, wrong in {"negative": ~mask, "small": mask[:500], "twice": mask}.items():
        save(tmp_path / f"eyes/{name}.png", image)
        save(tmp_path / f"masks/{name}.png", wrong)
    save(tmp_path / "masks/twice.gif", mask)
    save(tmp_path / "masks/orphan.png", mask)
    said = run_import()
    for cause in ("black vessels on white", "512×500", "512×512", "twice.gif", "orphan.png"):
        assert cause in said
    with Project(tmp_path / "eyes", read_only=True) as project:
        assert {name for name in project.names if project.state(name) == "edited"} == MASKS.keys()
        assert all((project.mask(name) == mask).all() for name in MASKS)
    run_import(invert=True)
    with Project(tmp_path / "eyes", read_only=True) as project:
        assert (project.mask("negative.png") == mask).all() and (
            project.mask("1.png") == mask
        ).all()


def test_an_export_into_the_folder_itself_is_not_read_back(folder, ui):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "3 masks exported" in ui.open(folder).run("export", folder)
    assert len(ui.open(folder).selection.order) == 3
    assert all(path.read_bytes() == content for path, content in before.items())


def test_work_follows_a_renamed_photograph_and_not_a_replaced_one(folder, ui, cli, tmp_path):
    with Project(folder) as project:
        for name in ("eye1.png", "eye2.png"):
            project.annotation(name).apply(block(0, 0, 20, 20))
    (folder / "eye1.png").rename(folder / "a.png")
    save(folder / "eye2.png", drawn_eye(7)[0])
    moved = folder.rename(tmp_path / "moved")
    assert "eye2.png has been replaced" in cli("export", moved, "--out", tmp_path / "out")
    assert [load_mask(tmp_path / f"out/masks/{n}.png")[5, 5] for n in ("a", "eye2")] == [
        True,
        False,
    ]
    assert ui.open(moved).annotation.mask[5, 5]
    ui.key("Right")
    assert (
        not ui.ready().annotation.mask[5, 5]
        and "Replaced by another photograph: eye2" in ui.notices
    )


def test_a_read_only_folder_opens_and_asks_where_to_keep_the_work(
    folder, ui, cli, tmp_path, monkeypatch
):
    acquire = Store._acquire

    def refusing(path):  # permissions would not stop a test that runs as root
        if path.parent == folder:
            raise PermissionError(13, "Permission denied")
        return acquire(path)

    monkeypatch.setattr(Store, "_acquire", staticmethod(refusing))
    assert "--project" in cli("import", folder, tmp_path / "truth", status=1)
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    ui.wait(lambda: "cannot be written" in ui.notices)
    monkeypatch.setattr(
        projects.QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "kept"), "")
    )
    ui.press_button("Keep the project elsewhere…")
    ui.wait(lambda: ui.save_status == "All changes saved")
    assert ui.open(folder).annotation.mask[5, 5] and not list(folder.glob("*.vesselgui"))


def test_the_window_tells_when_a_sync_client_replaces_the_project(folder, ui):
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    ui.project.store.flush()
    (folder / "annotations.vesselgui").write_bytes(b"an older copy" * 100)
    ui.annotation.apply(block(30, 0, 50, 20))
    ui.wait(lambda: "sync client" in ui.notices)
    assert ui.open(folder).annotation.mask[5, [5, 40]].all()


def test_a_newer_project_and_a_foreign_model_are_refused_and_left_alone(folder, ui, cli, tmp_path):
    (tmp_path / "m.safetensors").write_bytes(pickle.dumps({}))
    assert "not a safetensors" in cli(
        "segment", folder, "--out", tmp_path / "o", "--model", tmp_path / "m.safetensors", status=1
    )
    ui.open(folder).run("load model", tmp_path / "m.safetensors")
    assert "not a safetensors" in ui.notices and ui.project.settings.model == "default"
    ui.key("F")
    ui.window.close()
    with closing(sqlite3.connect(file := folder / "annotations.vesselgui")) as db:
        db.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    ui.window.open(folder)
    assert "newer VesselGUI" in ui.notices
    assert "newer VesselGUI" in cli("measure", folder, "--out", tmp_path / "m.csv", status=1)
    assert file.read_bytes() == before


def test_a_pen_paints_without_gaps(folder, ui):
    ui.open(folder).key("B")
    kinds = QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Pen
    pen = QPointingDevice("pen", 1, *kinds, QInputDevice.Capability.Position, 1, 3)
    left, none = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    first, last = (
        QPointF(*ui.viewer.view.to_screen(np.array(p, float))) for p in [(20, 30), (300, 30)]
    )
    # Qt turns a pen's event into a mouse event, but only if the widget leaves it alone.
    touch = QTabletEvent(
        QEvent.Type.TabletPress, pen, first, first, 0.5, 0, 0, 0, 0, 0, none, left, left
    )
    QApplication.sendEvent(ui.canvas, touch)
    assert not touch.isAccepted()
    steps = QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.MouseButtonRelease
    for kind, place in zip(steps, (first, last, last), strict=True):
        QApplication.sendEvent(ui.canvas, QMouseEvent(kind, place, place, left, left, none, pen))
    assert ui.annotation.corrections[30, 20:301].all() and not ui.annotation.corrections[35:].any()


def test_an_unexpected_error_gives_a_dialog_and_a_log_and_loses_nothing(folder, ui, monkeypatch):
    told = []
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(app, "tell", lambda parent, title, text: told.append(text))
    app.report_errors_in(ui.window)
    ui.open(folder).key("B")
    ui.press((20, 30))
    monkeypatch.setattr(ui.viewer, "zoom_by", lambda factor: 1 / 0)
    ui.window.commands["zoom in"].trigger()
    ui.wait(lambda: told)
    log = Path(told[0].rpartition(" in ")[2].rstrip("."))
    assert "ZeroDivisionError" in log.read_text(encoding="utf-8")
    assert ui.open(folder).annotation.corrections[30, 20]
