import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPushButton

from tests.pictures import block
from vesselgui import Project, VesselError, load_model, read_image
from vesselgui.gui.dialogs.progress import wait_for
from vesselgui.gui.dialogs.tuning_result import OutcomePages
from vesselgui.gui.panels.model import ModelPanel
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.state.tuning import Conclusion
from vesselgui.inference.model_file import read_model_file, shipped_models
from vesselgui.learning.tuning.job import BeforeAndAfter


def pick(ui, title):
    ui.pick(ui.find(ModelPanel).picker, title)
    ui.wait(lambda: ui.session.image.analysis.ready("vessels"))
    ui.ready()


def test_a_picked_model_gives_its_mask_and_leaves_edited_images_alone(folder, ui):
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    before = ui.annotation.mask
    pick(ui, "PCRTAM-Net")
    assert (ui.annotation.mask == before).all() and "keeps the mask of Default" in ui.find(
        ModelPanel
    ).remark.text()
    ui.click(ui.find(ModelPanel).adopt)
    other = load_model("pcrtam-net")
    expected = other.predict(read_image(folder / "eye1.png")) >= other.threshold
    expected[:20, :20] = True
    assert (ui.annotation.mask == expected).all()
    said = ui.run("history")
    assert "MCPANet" in said and said.count("Speed:") == 3 and "on this computer" in said


def test_a_model_is_saved_loaded_and_locked(folder, ui, tmp_path):
    ui.open(folder).run("load model", shipped_models()["pcrtam-net"])
    ui.run("save model", tmp_path / "copy.safetensors")
    assert read_model_file(tmp_path / "copy.safetensors") == read_model_file("pcrtam-net")
    ui.run("lock")
    assert not (
        ui.find(ModelPanel).picker.isEnabled() or ui.find(ThresholdPanel).slider.isEnabled()
    )


def test_comparing_with_another_model_and_another_reader(folder, ui):
    with Project(folder, folder / "other.vesselgui") as project:
        project.approve("eye1.png")
    ui.open(folder, folder / "annotations.vesselgui").run(
        "compare reader", folder / "other.vesselgui"
    )
    ui.wait(lambda: ui.pane.remark.text() == "Dice 1.000 with other")
    ui.run("compare model", fill=lambda d: d.findChild(QComboBox).setCurrentText("PCRTAM-Net"))
    ui.wait(lambda: ui.pane.remark.text().endswith("with PCRTAM-Net"))
    assert 0.8 < float(ui.pane.remark.text().split()[1]) < 1


def test_the_field_size_and_patient_details_are_taken(folder, ui, tmp_path):
    before = ui.open(folder).annotation.base.prediction.scale
    ui.run("field size", fill=lambda dialog: dialog.findChild(QLineEdit).insert("980"))
    assert ui.annotation.base.prediction.scale == pytest.approx(2 * before, rel=0.02)
    ui.run(
        "pattern",
        fill=lambda d: [field.setText("eye{patient}") for field in d.findChildren(QLineEdit)],
    )
    (tmp_path / "t.csv").write_text("image;eye\neye1;OD\n")
    ui.run("table", tmp_path / "t.csv")
    ui.wait(lambda: "Patient 1 · right eye" in ui.find(ReviewPanel).facts.text())


def test_slow_work_shows_a_dialog_that_cancels_it(ui):
    go_on, discarded = threading.Event(), []
    timer = QTimer(interval=20)
    timer.timeout.connect(lambda: (dialog := QApplication.activeModalWidget()) and dialog.reject())
    timer.start()
    with pytest.raises(VesselError, match="cancelled"):
        wait_for(ui.window, "Opening", go_on.wait, discarded.append)
    timer.stop()
    go_on.set()
    ui.wait(lambda: discarded == [True])


def test_a_refused_model_is_paged_through_and_tried_on_the_open_image(folder, ui):
    def png(grey):
        return cv2.imencode(".png", np.full((8, 8), grey, np.uint8))[1].tobytes()

    def turn_and_try(dialog):
        pages = dialog.findChild(OutcomePages)
        pages.findChildren(QPushButton)[1].click()
        seen.extend([pages.name.text(), pages.after.pixmap().toImage().pixelColor(0, 0).red()])

    crops, seen = (
        [BeforeAndAfter("a.png", png(1), png(2)), BeforeAndAfter("b.png", png(3), png(4))],
        [],
    )
    outcome = SimpleNamespace(task="vessels", model=read_model_file("pcrtam-net"), crops=crops)
    outcome.summary, outcome.legend = "It is no better.", {"missed": (255, 255, 0)}
    ui.open(folder).tuning.conclusion = Conclusion(SimpleNamespace(outcomes=[outcome]), "", None)
    said = ui.run("tuning result", fill=turn_and_try)
    assert seen == ["b.png", 4] and "Missed" in said and "no better" in said
    ui.wait(lambda: ui.pane.remark.text().startswith("Dice"))
    assert ui.project.settings.model == "default"
