import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QToolTip

from tests.phantoms import WHEEL_WIDTHS, spoke_point, wheel_photograph
from tests.pictures import retina, rows_of, save
from vesselgui import Project
from vesselgui.imaging.marks import Mark
from vesselgui.imaging.views import ARTERY_COLOUR
from vesselgui.measure.calibre import equivalent

RIGHT = Qt.MouseButton.RightButton


def spoke(number, radius=250):
    point = spoke_point(number, radius)
    return round(point.real), round(point.imag)


def measured(ui):
    ui.wait(lambda: ui.measuring.measured and ui.measuring.is_current)
    return ui.measuring.measured


@pytest.fixture
def wheel(ui, tmp_path):
    image, mask = wheel_photograph()
    save(tmp_path / "eyes/wheel.png", image)
    with Project(tmp_path / "eyes") as project:
        project.annotation("wheel.png", predict=False).import_mask(mask)
    ui.open(tmp_path / "eyes").key("M")
    measured(ui)
    return ui


def place_disc(ui):
    ui.key("C")
    ui.stroke((400, 400))
    disc = measured(ui).disc
    ui.stroke((disc.x + disc.diameter / 2, disc.y), (disc.x + 100, disc.y))
    return measured(ui).disc


def test_the_panel_shows_what_measure_writes(ui, tmp_path):
    save(tmp_path / "eyes/a.png", retina())
    ui.open(tmp_path / "eyes").key("E", "M")
    assert ui.canvas.tool.name == "inspect"
    shown = measured(ui).row()
    assert "found by the model" in ui.measurements.disc.text() and ui.canvas.lines
    assert ui.measurements.cells[2][1].text() == f"{shown['mean_width_px']:.1f}"

    def tick(dialog):
        for box in dialog.findChildren(QCheckBox):
            box.setChecked(True)

    assert "1 images are measured" in ui.run("measure", tmp_path / "m", tick)
    row = rows_of(tmp_path / "m.csv")["a.png"]
    for column in ("vessel_density", "mean_width_dd", "zone_c_mean_tortuosity"):
        assert float(row[column]) == pytest.approx(shown[column], rel=1e-5)
    assert (tmp_path / "m-vessels.csv").exists() and (tmp_path / "m-reports/a.pdf").exists()
    ui.key("A")
    assert ui.project.approvals("a.png")[0].disc == measured(ui).disc
    ui.run("report", tmp_path / "one.pdf")
    assert "Approved by" in PdfReader(tmp_path / "one.pdf").pages[0].extract_text()


def test_numbers_follow_a_correction_and_its_undo(wheel):
    before = measured(wheel).row()["total_length_px"]
    wheel.key("R")
    wheel.stroke(spoke(3))
    assert measured(wheel).row()["total_length_px"] == pytest.approx(before - 260, abs=5)
    wheel.key("Ctrl+Z")
    assert measured(wheel).row()["total_length_px"] == before


def test_the_disc_is_placed_resized_moved_and_removed(wheel):
    assert "No optic disc" in wheel.measurements.disc.text()
    disc = place_disc(wheel)
    assert (disc.x, disc.y, disc.diameter) == pytest.approx((400, 400, 200), abs=4)
    wheel.stroke((400, 400), (430, 380))
    assert measured(wheel).disc.centre == pytest.approx(disc.centre + np.array([30, -20]), abs=2)
    wheel.stroke((400, 400), button=RIGHT)
    assert not measured(wheel).disc and not wheel.canvas.lines
    wheel.key("Ctrl+Z", "Ctrl+Z")
    assert measured(wheel).disc == disc


def test_a_dozen_keys_give_crae_and_crve_and_a_vessel_can_be_left_out(wheel):
    place_disc(wheel)
    wheel.key("N", *"W" * 6, *"Q" * 6)
    assert "six widest" in wheel.window.status.hint.text()
    crae = measured(wheel).value("crae")
    assert crae == pytest.approx(equivalent(range(6, 12), Mark.ARTERY), rel=0.01)
    assert f"CRAE {crae:.1f} px" in wheel.measurements.equivalents.text()
    wheel.key("0", "I")
    wheel.stroke(spoke(10), button=RIGHT)
    assert measured(wheel).row()["crae_vessels"] == 5
    wheel.click(wheel.vessel.reject)
    assert measured(wheel).value("crae") == crae


def test_one_click_marks_a_vessel_and_the_right_button_unmarks_it(wheel):
    wheel.key("Q")
    wheel.stroke(spoke(9))
    spot = wheel.at(spoke(9, 340))
    assert np.abs(wheel.screen()[spot.y(), spot.x()] - ARTERY_COLOUR).max() < 45
    share = WHEEL_WIDTHS[9] / sum(WHEEL_WIDTHS)
    assert measured(wheel).known_share == pytest.approx(share, abs=0.01)
    wheel.stroke(spoke(9), button=RIGHT)
    assert not wheel.annotation.marks.any()


def test_a_vessel_tells_its_width_in_the_chosen_unit(wheel):
    wheel.run("pixel size", fill=lambda dialog: dialog.findChildren(QLineEdit)[0].insert("10,0"))
    wheel.qtbot.wait(100)
    measured(wheel)
    wheel.key("I")
    wheel.move(spoke(1))
    assert QToolTip.text() == "Width 120 µm, tortuosity 1.000"
    wheel.stroke(spoke(1))
    along, widths = wheel.vessel.curve.along, wheel.vessel.curve.values
    assert (along.max(), np.nanmean(widths)) == pytest.approx((2600 - 60, 120), rel=0.02)


def test_the_overlay_is_coloured_by_width(wheel):
    wheel.key("O")
    screen = wheel.screen()
    thin, thick = (screen[(p := wheel.at(spoke(n))).y(), p.x()] for n in (0, 11))
    assert thick.sum() > thin.sum() + 100 and "px" in wheel.stage.legend.entries[-1][0]
    wheel.key("O")
    assert wheel.stage.legend.entries[-1][0] == "≥1.2"
    wheel.key("M")
    assert [text for text, _ in wheel.stage.legend.entries] == ["Vessel"]
