"""Signatures, blinding and verdicts: nothing is lost, shown or signed unnoticed."""

import os
import threading

import numpy as np
import pytest
import skimage.data
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QRadioButton

from tests.pictures import block, drawn_eye, retina, save
from tests.window_driver import LEFT, choosing
from vesselgui import Project
from vesselgui.analysis.analysis import Analysis
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.panels.measurements import EquivalentsPanel
from vesselgui.gui.panels.quality import QualityPanel
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.metrics.overlap import dice


@pytest.fixture
def held_back(monkeypatch):
    """Nothing but the vessels is found until this is set."""
    go_on, compute = threading.Event(), Analysis.compute

    def slowly(analysis, part):
        if part != "vessels":
            go_on.wait(60)
        return compute(analysis, part)

    monkeypatch.setattr(Analysis, "compute", slowly)
    yield go_on
    go_on.set()


def test_an_approved_image_is_read_only_until_one_key_reopens_it(ui, folder):
    ui.open(folder).approve().key("Left")
    signed, mask = ui.ready().session.record.signature, ui.annotation.mask
    for keys in (["B"], ["C"], ["Shift+C"]):
        ui.key(*keys)
        ui.stroke((10, 10), (40, 10))
        assert "Backspace" in ui.hint
    ui.key("F", "F", "Ctrl+Z", ",", "A", "Left")
    assert ui.ready().session.record.signature == signed and (ui.annotation.mask == mask).all()
    assert ui.pane.locked.isVisible()
    ui.key("Backspace", "B")
    ui.stroke((10, 10), (40, 10))
    assert ui.project.state("eye1.png") == "edited" and ui.annotation.mask[10, 20]


def test_a_does_not_approve_an_excluded_image(ui, folder):
    ui.open(folder).run("exclude")
    ui.key("Left")
    ui.ready().key("A")
    record = ui.session.record
    assert (record.path, record.state, record.reason) == ("eye1.png", "excluded", "Out of focus")
    assert "Press X" in ui.hint


def test_the_panel_gives_the_time_of_the_approval_after_an_undo(ui, folder, monkeypatch):
    with Project(folder) as project:
        monkeypatch.setattr("vesselgui.project.project.now", lambda: "2020-01-02T03:04:05+00:00")
        project.approve("eye1.png")
        monkeypatch.undo()
        project.annotation("eye1.png").apply(block(0, 0, 20, 20))
    ui.open(folder).key("Ctrl+Z")
    ui.wait(lambda: "2020-01-02 03:04" in ui.find(ReviewPanel).facts.text())
    assert ui.find(ReviewPanel).facts.text().startswith("Approved")


def test_the_overlay_does_not_wait_for_the_disc_but_an_approval_does(ui, tmp_path, held_back):
    save(tmp_path / "one/a.png", retina())
    ui.open(tmp_path / "one").key("A", "B")
    assert ui.annotation.mask.any() and not ui.annotation.has_landmarks
    ui.stroke((10, 10))
    assert not ui.annotation.mask[10, 10] and ui.save_status == "Saving…"
    held_back.set()
    ui.window.close()
    with Project(tmp_path / "one") as project:
        assert project.approvals("a.png")[0].disc.diameter > 50


def test_one_models_threshold_is_never_given_to_anothers_mask(ui, folder):
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    own = ui.annotation.threshold
    ui.key(".", ".")
    ui.session.use_model("pcrtam-net")
    ui.project.models.set_threshold(0.2)
    ui.session.reload_settings()
    panel = ui.ready().find(ThresholdPanel)
    assert panel.reset.isVisible() and not panel.share.isVisible()
    ui.click(panel.reset)
    assert ui.annotation.threshold == own


def test_the_panel_shows_the_scale_that_measuring_uses(ui, tmp_path):
    save(tmp_path / "one/a.png", retina())
    with Project(tmp_path / "one") as project:
        project.configure(assume_disc=True)
    ui.open(tmp_path / "one").key("M")
    used = ui.measured().scale.micrometres_per_pixel
    ui.key("M")
    ui.wait(lambda: f"{used:.3g} µm/px" in ui.find(ReviewPanel).facts.text())


def test_a_returning_grader_is_asked_whose_project_to_open(ui, folder):
    with Project(folder, folder / "b.vesselgui") as project:
        project.configure(reader="Reader B", blind=True)
    offered = []

    def look(dialog):
        offered.extend(choice.text() for choice in dialog.findChildren(QRadioButton))

    ui.answering(lambda: ui.window.open(folder), fill=look)
    assert offered[0] == "Reader B (b.vesselgui), blind"
    assert ui.ready().project.reader == "Reader B" and not ui.annotation.mask.any()
    ui.answering(lambda: ui.window.open(folder), fill=choosing("The shared project"))
    assert ui.ready().annotation.mask.any()


def test_a_new_blind_project_hides_doubt_and_kinds(ui, tmp_path):
    def fill(dialog):
        dialog.findChild(QLineEdit).setText("second")
        dialog.findChild(QCheckBox).setChecked(True)

    save(tmp_path / "one/a.png", retina())
    mask = ui.open(tmp_path / "one").annotation.mask
    ui.run("new project", fill=fill)
    assert ui.find(ImageList).sorting.findText("By doubt") == -1
    ui.annotation.import_mask(mask)
    ui.key("M")
    ui.measured()
    assert not ui.viewer.findings.kinds.any()


def test_keys_go_back_to_the_canvas_after_a_click_on_a_search_result(ui, folder):
    images = ui.open(folder).find(ImageList)
    for text, name in (("eye2", "eye2.png"), ("", "eye1.png")):
        images.search.setFocus()
        images.search.setText(text)
        row = images.view.visualRect(images.view.model().index(0))
        QTest.mouseClick(images.view.viewport(), LEFT, pos=row.center())
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_F)
        assert ui.project.record(name).flagged and images.search.text() == text
    ui.find(ReviewPanel).note.setFocus()
    ui.press_button("Outline")
    assert QApplication.focusWidget() is ui.canvas


def test_a_photograph_that_comes_back_is_shown(ui, folder, tmp_path):
    ui.open(folder).wait(lambda: ui.session.prefetcher.is_idle)
    (folder / "eye10.png").rename(tmp_path / "away.png")
    ui.session.prefetcher.read_again("eye10.png")
    ui.open_image("eye10.png")
    ui.wait(lambda: "cannot be opened" in ui.session.problem)
    (tmp_path / "away.png").rename(folder / "eye10.png")
    ui.wait(lambda: ui.session.has_mask and not ui.session.problem)
    ui.wait(lambda: ui.thumbnails.get("eye10.png") is not None)


def test_a_photograph_that_is_replaced_while_shown_is_not_approved_unseen(ui, folder):
    ui.open(folder)
    save(folder / "eye1.png", drawn_eye(7)[0])
    ui.key("A")
    assert ui.session.state_of("eye1.png") == "new" and "changed on disk" in ui.hint
    ui.wait(lambda: "changed on disk" in ui.notices)
    assert dice(ui.ready().annotation.mask, drawn_eye(7)[1]) > 0.8


def test_a_photograph_that_is_only_touched_stays_as_it_is(ui, folder):
    image = ui.open(folder).session.image
    os.utime(folder / "eye1.png", (1e9, 1e9))
    ui.wait(lambda: not ui.session.image.analysis.is_stale)
    assert ui.session.image is image and not ui.notices
    assert ui.ready().approve().project.state("eye1.png") == "approved"


def test_the_verdict_is_listed_filtered_and_overruled(ui, tmp_path):
    save(tmp_path / "eyes/a.png", skimage.data.coffee())
    save(tmp_path / "eyes/b.png", retina())
    images = ui.open(tmp_path / "eyes").find(ImageList)
    ui.pick(images.filter, "Ungradable")
    ui.wait(lambda: not ui.selection.still_to_score)
    assert ui.selection.order == ["a.png"]
    assert images.view.itemDelegate().remarks("a.png")[1][2] == "Ungradable"
    ui.wait(lambda: "no numbers" in ui.find(QualityPanel).reason.text())
    ui.key("M")
    assert ui.measured() is None and "no numbers" in ui.find(EquivalentsPanel).warning.text()
    ui.press_button("Measure it anyway")
    assert np.isfinite(ui.measured().row()["vessel_density"])
    assert ui.selection.quality_of("a.png") == "usable"
    ui.key("M")
    ui.open_image("b.png")
    ui.pick(ui.ready().find(QualityPanel).verdict, "Ungradable, by your word")
    assert not ui.project.result("b.png").is_gradable


def test_a_crop_asks_for_its_field_size(ui, tmp_path):
    save(tmp_path / "eyes/a.png", retina()[140:400, 300:560])
    panel = ui.open(tmp_path / "eyes").find(QualityPanel)
    ui.wait(panel.field_size.isVisible)
    ui.answering(
        panel.field_size.click, fill=lambda dialog: dialog.findChildren(QLineEdit)[1].insert("700")
    )
    assert ui.ready().annotation.base.prediction.scale == pytest.approx(700 / 1024, rel=0.25)
    assert (ui.session.record.field_diameter, ui.project.settings.field_diameter) == (700, None)
