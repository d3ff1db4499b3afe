import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from tests.pictures import allowed, block, drawn_eye, save
from tests.window_driver import LEFT
from vesselgui import Project
from vesselgui.gui.panels.display import DisplayPanel
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.widgets.deferred import Deferred
from vesselgui.gui.widgets.side_page import SidePage
from vesselgui.gui.widgets.text_table import TextTable
from vesselgui.imaging.views import VESSEL_COLOUR
from vesselgui.metrics.overlap import dice

NO_KEYS = Qt.KeyboardModifier.NoModifier


def test_the_sample_opens_with_its_vessels_and_the_device(ui):
    ui.press_button("Try the sample")
    assert 0.03 < ui.ready().annotation.mask.mean() < 0.2
    assert ui.window.statusBar().device.text().startswith("Runs on:")


def test_a_dropped_folder_shows_the_mask_that_predict_gives(ui, folder, model):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(folder))])
    ui.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
    mask = model.predict(drawn_eye(1)[0]) >= model.threshold
    assert (ui.ready().annotation.mask == mask).all()

    ui.find(DisplayPanel).opacity.setValue(100)
    ui.key("1")
    left, top = (round(side) for side in ui.viewer.view[1:])
    ui.viewer.view = ui.viewer.view._replace(left=left, top=top)
    painted = (ui.screen()[top : top + 512, left : left + 512] == VESSEL_COLOUR).all(2)
    assert (painted == mask).all()
    assert not (folder / "annotations.vesselgui").exists()


@pytest.mark.parametrize("font_size", [12, 16])
def test_the_window_fits_a_small_laptop_and_no_font_clips_its_panels(ui, folder, font_size):
    ui.window.setStyleSheet(f"QWidget {{ font-size: {font_size}px; }}")
    ui.open(folder)
    for step in ("Review", "Measure", "Landmarks", "More"):
        ui.press_button(step)
        ui.wait(lambda: not ui.measuring.is_busy and all(map(is_built, shown(ui, Deferred))))
        ui.qtbot.wait(50)
        needed = ui.window.minimumSizeHint()
        assert needed.width() <= 1366 and needed.height() <= 500  # 1920×1080 at 200%
        page = ui.find(SidePage)
        assert page.widget().minimumSizeHint().width() <= page.viewport().width()
        for widget in [*shown(ui, QPushButton), *shown(ui, TextTable)]:
            assert widget.width() >= widget.minimumSizeHint().width()


def shown(ui, kind):
    return [widget for widget in ui.window.findChildren(kind) if widget.isVisible()]


def is_built(deferred):
    return not deferred.layout().isEmpty()


def test_the_zoom_is_kept_between_images_if_asked(ui, folder):
    ui.open(folder).key("+", "+", "Right")
    assert ui.ready().viewer.fitted
    ui.run("keep zoom")
    ui.viewer.look_at(np.array([120.0, 300.0]), 4)
    ui.key("Right")
    assert ui.ready().viewer.view.zoom == 4
    assert ui.viewer.centre == pytest.approx((120, 300), abs=0.5)


def test_pyqtgraph_draws_the_histogram_and_it_zooms_and_tells_its_values(ui, folder):
    histogram = ui.open(folder).find(ThresholdPanel).histogram
    ui.wait(lambda: histogram.item and histogram.shares.any())
    assert histogram.shares.sum() == pytest.approx(1) and histogram.shares[0] > 0.7
    assert f"{histogram.shares[0]:.2%} of the field" in histogram.describe(0.01, 0)
    ui.qtbot.wait(100)
    viewport = histogram.item.getViewWidget().viewport()
    spot, phase = QPointF(viewport.rect().center()), Qt.ScrollPhase.NoScrollPhase
    on_screen = viewport.mapToGlobal(spot)
    turn = QWheelEvent(
        spot, on_screen, QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, NO_KEYS, phase, False
    )
    QApplication.sendEvent(viewport, turn)
    assert np.ptp(histogram.item.viewRange()[0]) < 0.8


def test_the_state_needs_no_widget():
    code = "import sys, vesselgui.gui.state.app_state; sys.exit('PySide6.QtWidgets' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_no_prediction_lands_on_another_image(ui, folder):
    ui.open(folder)
    ui.key("Right", "Right", "Left", "Right")
    assert ui.ready().session.name == "eye10.png"
    assert dice(ui.annotation.mask, drawn_eye(10)[1]) > 0.8


def test_an_unreadable_file_is_named_and_the_others_go_on(ui, folder):
    (folder / (name := allowed("<b>a.jpg"))).write_text("no")
    assert ui.open(folder).session.problem.startswith(f"{name} is not an image")
    assert ui.pane.title.textFormat() == Qt.TextFormat.PlainText
    ui.key("Right")
    assert ui.ready().annotation.mask.any()


def test_a_folder_without_photographs_says_so(ui, tmp_path):
    ui.window.open(tmp_path)
    assert "no photographs" in ui.notices


def test_the_slider_moves_the_mask_live_without_editing_the_image(ui, folder):
    slider = ui.open(folder).find(ThresholdPanel).slider
    before, area = ui.screen(), ui.annotation.mask.sum()
    handle = QPoint(7 + (slider.width() - 14) * slider.value() // 100, slider.height() // 2)
    QTest.mousePress(slider, LEFT, pos=handle)
    QTest.mouseMove(slider, QPoint(slider.width(), handle.y()))
    live = ui.screen()
    QTest.mouseRelease(slider, LEFT)
    assert (live != before).any() and (ui.screen() == live).all()
    assert ui.annotation.mask.sum() < area
    assert (ui.annotation.threshold, ui.project.state("eye1.png")) == (0.99, "new")

    ui.wait(ui.find(ThresholdPanel).share.isVisible)
    ui.click(ui.find(ThresholdPanel).share)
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
    ui.find(DisplayPanel).opacity.setValue(0)
    assert (ui.screen() == hidden).all()


def test_the_wheel_zooms_about_the_cursor(ui, folder):
    view, spot = ui.open(folder).viewer.view, QPointF(200, 150)
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        spot, spot, QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, NO_KEYS, phase, False
    )
    QApplication.sendEvent(ui.canvas, wheel)
    assert ui.viewer.view.zoom > 1.5 * view.zoom
    position = np.array([200, 150])
    assert ui.viewer.view.to_photograph(position) == pytest.approx(view.to_photograph(position))


def test_thin_vessels_stay_visible_and_true_to_width_when_zoomed_out(ui, tmp_path):
    save(tmp_path / "big/a.png", np.zeros((2336, 3504), np.uint8))
    columns = range(101, 3400, 83)
    with Project(tmp_path / "big") as project:
        project.configure(blind=True)
        annotation = project.annotation("a.png", predict=False)
        for x in columns:
            annotation.apply(block(x, 0, x + 1, 2336))
    ui.open(tmp_path / "big").find(DisplayPanel).opacity.setValue(100)
    line = ui.screen()[ui.canvas.height() // 2, :, 2] / 255
    widths = [line[ui.at((x, 0)).x() - 3 :][:7].sum() / ui.viewer.view.zoom for x in columns]
    assert min(widths) > 0.6
    assert np.mean(widths) == pytest.approx(1, abs=0.08)


def test_the_list_filters_and_sorts_by_doubt(ui, folder):
    (folder / "eye5.png").write_text("unreadable, so most in need of a look")
    ui.open(folder).key("A")
    ui.wait(lambda: ui.find(ImageList).progress.text() == "1 of 4 approved")
    ui.pick(ui.find(ImageList).filter, "New")
    ui.find(ImageList).search.setText("EYE1")
    assert ui.selection.order == ["eye10.png"]
    ui.find(ImageList).search.clear()
    ui.pick(ui.find(ImageList).sorting, "By doubt")
    ui.wait(lambda: ui.selection.order[0] == "eye5.png")
    assert len(ui.session.prefetcher.summaries) == 4
