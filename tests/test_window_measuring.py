import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit, QToolTip

from tests.phantoms import WHEEL_WIDTHS, spoke_point, wheel_photograph
from tests.pictures import retina, rows_of, save
from vesselgui import Project
from vesselgui.gui.panels.landmarks import LandmarksPanel
from vesselgui.gui.panels.measurements import EquivalentsPanel, NumbersPanel
from vesselgui.gui.panels.vessel import VesselList, VesselPanel
from vesselgui.imaging.marks import Mark
from vesselgui.imaging.views import ARTERY_COLOUR, VEIN_COLOUR
from vesselgui.measure.calibre import equivalent

RIGHT = Qt.MouseButton.RightButton


def spoke(number, radius=250):
    point = spoke_point(number, radius)
    return round(point.real), round(point.imag)


@pytest.fixture
def wheel(ui, tmp_path):
    image, mask = wheel_photograph()
    save(tmp_path / "eyes/wheel.png", image)
    with Project(tmp_path / "eyes") as project:
        project.configure(blind=True)  # so that no model proposes kinds for the drawing
        annotation = project.annotation("wheel.png", predict=False)
        annotation.import_mask(mask)
        annotation.overrule_quality("good")
        annotation.set_visible([(0, 0), (800, 0), (800, 800), (0, 800)], True)
    ui.open(tmp_path / "eyes").key("M")
    ui.measured()
    return ui


def place_disc(ui):
    ui.key("C")
    ui.stroke((400, 400))
    disc = ui.measured().disc
    ui.stroke((disc.x + disc.diameter / 2, disc.y), (disc.x + 100, disc.y))
    return ui.measured().disc


def mark_twelve(ui):
    ui.key("N", *"W" * 6, *"Q" * 6)


def test_the_panel_shows_what_measure_writes(ui, tmp_path):
    save(tmp_path / "eyes/a.png", retina())
    ui.open(tmp_path / "eyes").key("E", "M")
    assert ui.editing.tool.name == "inspect"
    shown = ui.measured().row()
    ui.press_button("Landmarks")
    assert "found by the model" in ui.find(LandmarksPanel).disc.text() and ui.canvas.figures.lines
    ui.press_button("More")
    table = {row.cells[0]: row.cells[1] for row in ui.find(NumbersPanel).by_region.rows}
    assert table["Mean width, px"] == f"{shown['mean_width_px']:.1f}"

    def tick(dialog):
        for box in dialog.findChildren(QCheckBox):
            box.setChecked(True)

    assert "1 image is measured" in ui.run("measure", tmp_path / "m", tick)
    row = rows_of(tmp_path / "m.csv")["a.png"]
    for column in ("vessel_density", "mean_width_dd", "zone_c_mean_tortuosity"):
        assert float(row[column]) == pytest.approx(shown[column], rel=1e-5)
    assert (tmp_path / "m-vessels.csv").exists() and (tmp_path / "m-reports/a.pdf").exists()
    ui.press_button("Approve and go on")
    ui.wait(lambda: ui.project.state("a.png") == "approved")
    assert ui.project.approvals("a.png")[0].disc == ui.measured().disc
    ui.run("report", tmp_path / "one.pdf")
    assert "Approved by" in PdfReader(tmp_path / "one.pdf").pages[0].extract_text()


def test_numbers_follow_a_correction_and_its_undo(wheel):
    before = wheel.measured().row()["total_length_px"]
    wheel.key("R")
    wheel.stroke(spoke(3))
    assert wheel.measured().row()["total_length_px"] == pytest.approx(before - 260, abs=5)
    wheel.key("Ctrl+Z")
    assert wheel.measured().row()["total_length_px"] == before


def test_the_disc_is_placed_resized_moved_and_removed(wheel):
    wheel.key("C")
    wheel.stroke((400, 400), button=RIGHT)
    wheel.press_button("Landmarks")
    wheel.wait(lambda: "No optic disc" in wheel.find(LandmarksPanel).disc.text())
    disc = place_disc(wheel)
    assert (disc.x, disc.y, disc.diameter) == pytest.approx((400, 400, 200), abs=4)
    wheel.stroke((400, 400), (430, 380))
    assert wheel.measured().disc.centre == pytest.approx(disc.centre + np.array([30, -20]), abs=2)
    wheel.stroke((400, 400), button=RIGHT)
    assert not wheel.measured().disc
    wheel.key("Ctrl+Z", "Ctrl+Z")
    assert wheel.measured().disc == disc


def test_a_dozen_keys_give_crae_and_crve_and_a_vessel_can_be_left_out(wheel):
    place_disc(wheel)
    mark_twelve(wheel)
    wheel.wait(lambda: "No vessel that counts" in wheel.hint)
    crae = wheel.measured().value("crae")
    assert crae == pytest.approx(equivalent(range(6, 12), Mark.ARTERY), rel=0.01)
    assert wheel.find(EquivalentsPanel).table.rows[1].cells[1] == f"{crae:.1f} px"
    wheel.key("0", "I")
    wheel.stroke(spoke(10), button=RIGHT)
    assert wheel.measured().row()["crae_vessels"] == 5
    wheel.press_button("Use it again")
    assert wheel.measured().value("crae") == crae


def test_one_click_marks_a_vessel_and_the_right_button_unmarks_it(wheel):
    wheel.key("Q")
    wheel.stroke(spoke(9))
    spot = wheel.at(spoke(9, 340))
    assert np.abs(wheel.screen()[spot.y(), spot.x()] - ARTERY_COLOUR).max() < 45
    share = WHEEL_WIDTHS[9] / sum(WHEEL_WIDTHS)
    assert wheel.measured().known_share == pytest.approx(share, abs=0.01)
    wheel.stroke(spoke(9), button=RIGHT)
    assert not wheel.annotation.marks.any()


def test_a_vessel_tells_its_width_in_the_chosen_unit(wheel):
    wheel.run("pixel size", fill=lambda dialog: dialog.findChildren(QLineEdit)[0].insert("10,0"))
    wheel.qtbot.wait(100)
    wheel.measured()
    wheel.key("I")
    wheel.move(spoke(1))
    assert QToolTip.text() == "Width 120 µm, tortuosity 1.000"
    wheel.stroke(spoke(1))
    along, widths = wheel.find(VesselPanel).curve.along, wheel.find(VesselPanel).curve.values
    assert (along.max(), np.nanmean(widths)) == pytest.approx((2600 - 60, 120), rel=0.02)


def test_the_overlay_is_coloured_by_width(wheel):
    wheel.key("O")
    screen = wheel.screen()
    thin, thick = (screen[(p := wheel.at(spoke(n))).y(), p.x()] for n in (0, 11))
    assert thick.sum() > thin.sum() + 100 and "px" in wheel.pane.legend.entries[-1][0]
    wheel.key("O")
    assert wheel.pane.legend.entries[-1][0] == "≥1.2"
    wheel.key("M")
    assert [text for text, _ in wheel.pane.legend.entries] == ["Vessel"]


def test_undo_during_n_steps_back_to_the_vessel_that_was_marked(wheel):
    place_disc(wheel)
    wheel.key("N")
    first = wheel.vessel_tour.stop.trunk.middle
    wheel.key("Q")
    assert np.hypot(*(wheel.vessel_tour.stop.trunk.middle - first)) > 100
    wheel.key("Ctrl+Z")
    assert (wheel.vessel_tour.stop.trunk.middle == first).all()
    wheel.key("W")
    x, y = first.round().astype(int)
    assert wheel.annotation.marks[y, x] == Mark.VEIN
    assert set(np.unique(wheel.annotation.marks)) == {Mark.NONE, Mark.VEIN}


def test_a_flip_is_painted_before_anything_is_measured_again(wheel):
    wheel.key("Q")
    wheel.stroke(spoke(9))
    wheel.measured()
    wheel.key("Z")
    wheel.stroke(spoke(9))
    spot = wheel.at(spoke(9, 340))
    assert not wheel.measuring.is_current
    painted = wheel.canvas.grab().toImage().pixelColor(spot).getRgb()[:3]
    assert np.abs(np.subtract(painted, VEIN_COLOUR)).max() < 45
    wheel.stroke(spoke(8))
    assert "no kind yet" in wheel.hint


def test_a_listed_vessel_is_shown_with_its_edges_and_its_width_can_be_adjusted(wheel):
    place_disc(wheel)
    mark_twelve(wheel)
    before = wheel.measured().value("crae")
    listing = wheel.find(VesselList)
    assert len(listing.rows) == 12
    QTest.mouseClick(listing, Qt.MouseButton.LeftButton, pos=QPoint(5, 3))
    trunk = wheel.inspection.trunk
    assert trunk.width == pytest.approx(11, abs=0.5)
    assert wheel.viewer.centre == pytest.approx(trunk.middle, abs=1)
    drawn = np.vstack([line.points for line in wheel.canvas.figures.lines]).tolist()
    assert all(point in drawn for point in trunk.edges[len(trunk.edges) // 2].tolist())
    wheel.find(VesselPanel).width_field.setValue(14)
    expected = equivalent([6, 7, 8, 9, 10, 14], Mark.ARTERY)
    assert wheel.measured().value("crae") == pytest.approx(expected, rel=0.01)
    wheel.press_button("Reset")
    assert wheel.measured().value("crae") == before


def test_the_fovea_gives_the_eyes_side_and_both_can_be_corrected(wheel):
    place_disc(wheel)
    wheel.key("Shift+C")
    wheel.stroke((700, 420))
    wheel.measured()
    result = wheel.measuring.result
    assert result.fovea == pytest.approx((700, 420), abs=2)
    assert (result.eye, result.eye_source) == ("L", "estimated")
    wheel.press_button("Landmarks")
    wheel.press_button("Right")
    wheel.wait(lambda: wheel.find(LandmarksPanel).eye.text() == "Right eye, by your word")


def test_a_lasso_takes_a_part_out_of_the_field_shades_it_and_brings_it_back(wheel):
    before, plain = wheel.measured().row()["total_length_px"], wheel.screen()
    share, half = wheel.measuring.visible_share, [(400, 0), (799, 0), (799, 799), (400, 799)]
    wheel.key("Shift+L")
    wheel.stroke(*half)
    assert wheel.measured().row()["total_length_px"] == pytest.approx(before / 2, rel=0.1)
    assert wheel.measuring.visible_share == pytest.approx(share / 2, abs=0.02)
    inside, outside = wheel.at((450, 400)), wheel.at((350, 400))
    changed = (wheel.screen() != plain).any(2)
    assert changed[inside.y(), inside.x()] and not changed[outside.y(), outside.x()]
    wheel.stroke(*half, button=RIGHT)
    assert wheel.measured().row()["total_length_px"] == pytest.approx(before, rel=0.01)


def test_the_models_kinds_appear_and_one_click_flips_a_vessel_with_its_branches(ui, tmp_path):
    save(tmp_path / "eyes/a.png", retina())
    ui.open(tmp_path / "eyes").key("Z")
    trunk = ui.measured().used[0]
    shown, mask = ui.viewer.findings.kinds, ui.annotation.mask
    proposed = shown.copy()
    assert not ui.annotation.marks.any() and (proposed[mask] > 0).mean() > 0.9
    ui.stroke(trunk.middle)
    flipped = mask & (shown != proposed)
    assert flipped.sum() > 3 * trunk.width * np.hypot(*np.diff(trunk.course, axis=0).T).sum()
    assert (proposed[flipped] == trunk.kind).mean() > 0.9
    ui.key("Ctrl+Z")
    assert (shown == proposed).all()
    assert ui.approve().project.approvals("a.png")[0].kinds_seen
