import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog, QLabel, QLineEdit

from tests.pictures import drawn_eye, rows_of, save
from tests.test_tools import BRANCH, FAINT, NEAR_FAINT, SHAPE, SPECK, WAVE, made_up_start
from tests.window_driver import LEFT
from vesselgui import Project
from vesselgui.gui.commands import COMMANDS
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.metrics.overlap import dice


@pytest.fixture
def known(ui, tmp_path):
    """The window, on the made-up prediction whose vessels are known exactly."""
    grain = np.random.default_rng(0).normal((200, 105, 50), 1.2, (*SHAPE, 3))
    save(tmp_path / "known/a.png", grain.astype(np.uint8))
    with Project(tmp_path / "known") as project:
        project.annotation("a.png", predict=False).move_to(made_up_start(), 0.5)
    return ui.open(tmp_path / "known")


def answer_dialog(answer):
    """Have `answer` deal with the next dialog that opens."""
    dialog = QApplication.activeModalWidget()
    answer(dialog) if dialog else QTimer.singleShot(10, lambda: answer_dialog(answer))


def test_brush_eraser_restore_undo_and_redo(known):
    before = known.annotation.mask
    known.key("B", "]", "]")
    known.stroke((150, 180), (450, 180))
    assert known.annotation.mask[177:184, 150:451].all()
    assert not known.annotation.mask[186, 150:451].any()
    known.key("E")
    assert [known.editing.tools[name].size for name in ("Brush", "Eraser")] == [8, 20]
    known.stroke((300, 40), (300, 200))
    assert not known.annotation.mask[40:200, 292:308].any()
    known.key("U")
    known.stroke((300, 30), (300, 130))
    assert (known.annotation.mask == before)[:140].all()
    last = known.annotation.mask
    known.key(*["Ctrl+Z"] * 3)
    assert (known.annotation.mask == before).all()
    known.key(*["Ctrl+Y"] * 3)
    assert (known.annotation.mask == last).all()


def test_what_is_painted_in_parts_is_what_a_full_repaint_shows(known):
    known.key("-", "-", "O", "O", "O", "B")
    known.screen()
    known.stroke((150, 180), (450, 200))
    known.stroke((300, 40), (310, 80), button=Qt.MouseButton.RightButton)
    in_parts = known.screen()
    known.viewer.refresh_layers()
    assert (known.screen() == in_parts).all()
    assert [text for text, _ in known.pane.legend.entries] == ["Model", "Added", "Removed"]


def test_trace_previews_along_a_rough_stroke_and_adds(known):
    before = known.annotation.mask
    known.key("T")
    known.press(WAVE[0])
    for point in [*WAVE[::25], WAVE[-1]]:
        QTest.mouseMove(known.canvas, known.at(point))
    assert known.editing.tool.previews[0].mask.sum() > 280
    assert (known.annotation.mask == before).all()
    QTest.mouseRelease(known.canvas, LEFT, pos=known.at(WAVE[-1]))
    assert dice(known.annotation.mask & ~before, FAINT) > 0.6
    assert known.editing.tool.path == []


def test_tidy_shows_what_it_drops_and_its_key_again_does_it_in_one_step(known):
    plain, before = known.screen(), known.annotation.mask
    known.key("Y")
    spot = known.at(np.argwhere(SPECK).mean(0)[::-1])
    assert (known.screen() != plain)[spot.y(), spot.x()].any() and "Islands to drop" in known.hint
    known.key("Y")
    assert not (known.annotation.mask & SPECK).any()
    known.key("Ctrl+Z")
    assert (known.annotation.mask == before).all()


def test_the_wheel_goes_to_the_tool_that_has_a_use_for_it_and_else_zooms(known):
    known.key("J")
    before, zoom = known.annotation.mask.sum(), known.viewer.view.zoom
    known.move((100, 200))
    for _ in range(8):  # as a touch pad sends it
        known.wheel((100, 200), 0.5)
    assert known.annotation.mask.sum() > before + 200 and known.viewer.view.zoom == zoom
    known.key("K")
    left, top = np.min(WAVE, 0) - 10
    right, bottom = np.max(WAVE, 0) + 10
    known.stroke((left, top), (right, top), (right, bottom), (left, bottom))
    known.wheel(WAVE[0], 4)
    assert (known.annotation.mask & FAINT).sum() > FAINT.sum() / 2
    known.key("Esc")
    known.wheel(WAVE[0], 1)
    assert known.viewer.view.zoom > zoom


def test_smart_brush_adds_and_trims(known):
    before = known.annotation.mask
    known.key("S")
    known.stroke(*WAVE[::20])
    added = known.annotation.mask & ~before
    assert added.sum() > 200 and NEAR_FAINT[added].mean() > 0.9
    known.stroke(*WAVE[::20], button=Qt.MouseButton.RightButton)
    assert not (known.annotation.mask & FAINT).any()


def test_remove_previews_and_lasso_clears(known):
    known.key("R")
    known.move((100, 200))
    assert known.editing.tool.previews[0].box.shape[0] > 250
    known.stroke((100, 200))
    assert not (known.annotation.mask & BRANCH)[70:].any()
    known.key("L")
    known.stroke((280, 100), (330, 100), (330, 125), (280, 125))
    assert not (known.annotation.mask & SPECK).any()
    assert known.annotation.mask[130, 270:350].all()


def test_space_and_the_middle_button_pan_with_any_tool(known):
    known.key("B")
    head, left = known.annotation.history.head, known.viewer.view.left
    known.stroke((200, 200), (230, 200), button=Qt.MouseButton.MiddleButton)
    middle = known.viewer.view.left
    QTest.keyPress(known.canvas, Qt.Key.Key_Space)
    known.stroke((200, 200), (230, 200))
    assert left < middle < known.viewer.view.left
    assert known.annotation.history.head == head


def test_d_goes_to_a_doubtful_place(known):
    known.key("D")
    assert np.hypot(*(WAVE - known.viewer.centre).T).min() < 10


def test_a_stroke_stays_on_its_image_when_the_next_is_called(ui, folder):
    ui.open(folder).key("B")
    ui.press((10, 10))
    ui.key("Right")
    ui.ready()
    QTest.mouseMove(ui.canvas, ui.at((30, 30)))
    QTest.mouseRelease(ui.canvas, LEFT, pos=ui.at((30, 30)))
    assert [ui.project.state(name) for name in ui.project.names] == ["edited", "new", "new"]
    assert ui.project.mask("eye1.png")[10, 10]


def test_a_notice_in_mid_stroke_draws_no_stray_line(ui, folder):
    ui.open(folder).key("B")
    spot = ui.at((20, 60))
    ui.press((20, 60))
    painted, height = ui.annotation.mask, ui.canvas.height()
    ui.messages.notify("news", "This pushes the canvas down.")
    ui.wait(lambda: ui.canvas.height() < height)
    QTest.mouseRelease(ui.canvas, LEFT, pos=spot)
    assert painted[60, 20] and (ui.annotation.mask == painted).all()


def test_work_is_saved_unasked_and_reopening_returns_to_it(ui, folder):
    ui.open(folder).approve().key("B")
    ui.stroke((10, 10), (40, 10))
    ui.wait(lambda: ui.save_status == "All changes saved")
    with Project(folder, read_only=True) as seen:
        assert seen.mask("eye2.png")[10, 10:40].all()
        assert seen.state("eye1.png") == "approved"
    ui.key("+", "+")
    view = ui.viewer.view
    assert ui.open(folder).session.name == "eye2.png"
    assert ui.viewer.view == pytest.approx(view, abs=1)
    ui.key("Ctrl+Z")
    assert not ui.annotation.mask[10, 10:40].any()


def test_flag_note_and_exclude(ui, folder):
    ui.open(folder).key("F")
    QTest.keyClicks(ui.find(ReviewPanel).note, "a bad axe")  # letters that are also shortcuts
    answer_dialog(lambda dialog: dialog.accept())
    ui.selection.step(+1)
    ui.key("X")
    first, second, _ = map(ui.project.record, ui.project.names)
    assert (first.state, first.note) == ("flagged", "a bad axe")
    assert (second.state, second.reason, second.note) == ("excluded", "Out of focus", "")


def test_a_second_window_is_read_only_and_says_why(ui, folder):
    with Project(folder):
        ui.open(folder).key("B")
        ui.stroke((10, 10))
        assert "open in another window" in ui.notices
        assert not ui.annotation.mask[10, 10]


def test_a_lost_disk_is_said_at_once_and_the_edit_saved_later(ui, folder, tmp_path):
    ui.open(folder).key("B")
    folder.rename(tmp_path / "away")
    ui.stroke((10, 10))
    ui.wait(lambda: ui.save_status == "Not saved")
    assert "stay in memory" in ui.notices
    (tmp_path / "away").rename(folder)
    ui.wait(lambda: not ui.notices)
    with Project(folder, read_only=True) as seen:
        assert seen.mask("eye1.png")[10, 10]


def test_a_blind_reader_starts_from_nothing(ui, folder):
    def fill(dialog):
        dialog.findChild(QLineEdit).setText("second")
        dialog.findChild(QCheckBox).setChecked(True)
        dialog.accept()

    ui.open(folder)
    answer_dialog(fill)
    ui.window.commands["new project"].trigger()
    ui.ready().key("S")
    ui.stroke((100, 256), (400, 256))
    assert not ui.annotation.mask.any()
    assert ui.project.store.path == folder / "second.vesselgui"
    assert not ui.window.commands["compare model"].isEnabled()


def test_import_compare_and_export(ui, folder, tmp_path, monkeypatch):
    told, chosen = [], [tmp_path / "out", tmp_path / "truth", tmp_path / "truth"]
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(chosen.pop()))
    monkeypatch.setattr("vesselgui.gui.dialogs.progress.tell", lambda *words: told.append(words[2]))
    expected = dice(ui.open(folder).annotation.mask, drawn_eye(1)[1])
    ui.window.commands["compare masks"].trigger()
    ui.wait(lambda: ui.pane.remark.text() == f"Dice {expected:.3f} with truth")
    for command in ("import", "export"):
        answer_dialog(lambda dialog: dialog.accept())
        ui.window.commands[command].trigger()
    ui.wait(lambda: ui.pane.remark.text() == "Dice 1.000 with truth")
    assert told[0] == "3 masks imported."
    assert rows_of(tmp_path / "out/manifest.csv")["eye2.png"]["starting_point"] == "imported"


def test_the_question_mark_shows_every_shortcut(ui, folder):
    texts = []
    ui.open(folder)
    answer_dialog(lambda d: (texts.extend(w.text() for w in d.findChildren(QLabel)), d.accept()))
    ui.key("?")
    assert {c.label.rstrip("…") for c in COMMANDS if c.keys} <= set(texts)
    keys = [key for command in COMMANDS for key in command.keys]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_paint_lands_under_the_cursor_on_scaled_displays(monkeypatch, scale):
    monkeypatch.setenv("QT_SCALE_FACTOR", scale)
    test = f"{__file__}::test_paint_appears_under_the_pointer"
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", test], check=False).returncode == 0


def test_paint_appears_under_the_pointer(known):
    known.key("B")
    spot = known.at((400, 180))
    known.stroke((400, 180))
    known.key("V")
    x, y = (round(side * known.canvas.devicePixelRatioF()) for side in (spot.x(), spot.y()))
    rows, columns = np.nonzero(known.screen()[y - 20 : y + 21, x - 20 : x + 21, 2] > 180)
    assert (rows.mean(), columns.mean()) == pytest.approx((20, 20), abs=2)
