import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.pictures import block, drawn_eye, save
from tests.window_driver import LEFT
from vesselgui import Project
from vesselgui.imaging.views import VESSEL_COLOUR
from vesselgui.metrics.overlap import dice

NO_KEYS = Qt.KeyboardModifier.NoModifier


def test_the_sample_opens_with_its_vessels_and_the_device(ui):
    ui.click(ui.window.welcome.sample)
    assert 0.03 < ui.ready().annotation.mask.mean() < 0.2
    assert ui.window.status.device.text().startswith("Runs on:")


def test_a_dropped_folder_shows_the_mask_that_predict_gives(ui, folder, model):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(folder))])
    ui.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
    mask = model.predict(drawn_eye(1)[0]) >= model.threshold
    assert (ui.ready().annotation.mask == mask).all()

    ui.display.opacity.setValue(100)
    ui.key("1")
    left, top = (round(side) for side in ui.canvas.view[1:])
    ui.canvas.view = ui.canvas.view._replace(left=left, top=top)
    painted = (ui.screen()[top : top + 512, left : left + 512] == VESSEL_COLOUR).all(2)
    assert (painted == mask).all()
    assert not (folder / "annotations.vesselgui").exists()


def test_the_window_fits_a_small_laptop(ui, folder):
    ui.open(folder)
    needed = ui.window.minimumSizeHint()
    assert needed.width() <= 1366 and needed.height() <= 700
    for name, page in ui.pages.items():
        ui.tabs.choose(name)
        ui.wait(lambda: not (ui.measuring.active and ui.measuring.is_busy))
        assert page.widget().minimumSizeHint().width() <= page.viewport().width()
    assert ui.window.minimumSizeHint().height() <= 500  # 1920×1080 at 200%


def test_no_prediction_lands_on_another_image(ui, folder):
    ui.open(folder)
    ui.key("Right", "Right", "Left", "Right")
    assert ui.ready().session.name == "eye10.png"
    assert dice(ui.annotation.mask, drawn_eye(10)[1]) > 0.8


def test_an_unreadable_file_is_named_and_the_others_go_on(ui, folder):
    (folder / "<b>a.jpg").write_text("no")
    assert ui.open(folder).canvas.message.startswith("<b>a.jpg is not an image")
    assert ui.stage.title.textFormat() == Qt.TextFormat.PlainText
    ui.key("Right")
    assert ui.ready().annotation.mask.any()


def test_a_folder_without_photographs_says_so(ui, tmp_path):
    ui.window.open(tmp_path)
    assert "no photographs" in ui.notices


def test_the_slider_moves_the_mask_live_without_editing_the_image(ui, folder):
    slider = ui.open(folder).threshold.slider
    before, area = ui.screen(), ui.annotation.mask.sum()
    handle = QPoint(7 + (slider.width() - 14) * slider.value() // 100, slider.height() // 2)
    QTest.mousePress(slider, LEFT, pos=handle)
    QTest.mouseMove(slider, QPoint(slider.width(), handle.y()))
    live = ui.screen()
    QTest.mouseRelease(slider, LEFT)
    assert (live != before).any() and (ui.screen() == live).all()
    assert ui.annotation.mask.sum() < area
    assert (ui.annotation.threshold, ui.project.state("eye1.png")) == (0.99, "new")

    ui.wait(ui.threshold.share.isVisible)
    ui.click(ui.threshold.share)
    ui.key("Right")
    assert ui.ready().annotation.threshold == 0.99


def test_every_display_differs_and_h_hides_the_overlay(ui, folder):
    ui.open(folder).annotation.apply(block(0, 0, 20, 20))
    screens = []
    for key in "OOOOGG":
        ui.key(key)
        screens.append(ui.screen().tobytes())
    assert len(set(screens)) == 6
    QTest.keyPress(ui.canvas, Qt.Key.Key_H)
    hidden = ui.screen()
    QTest.keyRelease(ui.canvas, Qt.Key.Key_H)
    assert ui.screen().tobytes() == screens[-1] != hidden.tobytes()
    ui.display.opacity.setValue(0)
    assert (ui.screen() == hidden).all()


def test_the_wheel_zooms_about_the_cursor(ui, folder):
    view, spot = ui.open(folder).canvas.view, QPointF(200, 150)
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        spot, spot, QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, NO_KEYS, phase, False
    )
    QApplication.sendEvent(ui.canvas, wheel)
    assert ui.canvas.view.zoom > 1.5 * view.zoom
    position = np.array([200, 150])
    assert ui.canvas.view.to_photograph(position) == pytest.approx(view.to_photograph(position))


def test_thin_vessels_stay_visible_and_true_to_width_when_zoomed_out(ui, tmp_path):
    save(tmp_path / "big/a.png", np.zeros((2336, 3504), np.uint8))
    columns = range(101, 3400, 83)
    with Project(tmp_path / "big") as project:
        project.configure(blind=True)
        annotation = project.annotation("a.png")
        for x in columns:
            annotation.apply(block(x, 0, x + 1, 2336))
    ui.open(tmp_path / "big").display.opacity.setValue(100)
    line = ui.screen()[ui.canvas.height() // 2, :, 2] / 255
    widths = [line[ui.at((x, 0)).x() - 3 :][:7].sum() / ui.canvas.view.zoom for x in columns]
    assert min(widths) > 0.6
    assert np.mean(widths) == pytest.approx(1, abs=0.08)


def test_the_list_filters_and_sorts_by_doubt(ui, folder):
    (folder / "eye5.png").write_text("unreadable, so most in need of a look")
    ui.open(folder).key("A")
    ui.wait(lambda: ui.images.progress.text() == "1 of 4 approved")
    ui.images.state.setCurrentText("New")
    ui.images.search.setText("EYE1")
    assert ui.session.order == ["eye10.png"]
    ui.images.search.clear()
    ui.images.sorting.setCurrentText("By doubt")
    ui.wait(lambda: ui.session.order[0] == "eye5.png")
    assert len(ui.window.prefetcher.doubts) == 4
