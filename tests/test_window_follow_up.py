import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.phantoms import eye_at_visit
from tests.pictures import save
from vesselgui import Project
from vesselgui.gui.follow_up_view import FollowUpView

VISITS = {
    "V1": {"seed": 0},
    "V2": {"seed": 0, "artery": 0.8, "degrees": 8, "shift": 20j},
    "V3": {"seed": 1},
}


@pytest.fixture
def view(ui, tmp_path):
    eyes = {f"{visit}.png": eye_at_visit(**changes) for visit, changes in VISITS.items()}
    for name, (pixels, _, _) in eyes.items():
        save(tmp_path / "eyes" / name, pixels)
    with Project(tmp_path / "eyes") as project:
        project.configure(blind=True)
        for name, (_, _, kinds) in eyes.items():
            project.describe(name, patient="<b>P", visit=name[:2], eye="L")
            annotation = project.annotation(name, predict=False)
            annotation.import_mask(kinds > 0, kinds if name == "V1.png" else None)
            annotation.overrule_quality("good")
    ui.open(tmp_path / "eyes").key("Ctrl+4")
    view = ui.find(FollowUpView)
    ui.wait(lambda: view.follow_up.pair or view.follow_up.problem)
    return view


def press(view, key):
    QTest.keySequence(view.visits, key)


def painted(pane):
    image = pane.grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
    return pixels[..., 2::-1].astype(int)


def test_the_change_is_shown_with_its_noise_and_both_visits_move_together(view):
    (_, change, noise), veins = (row.cells for row in view.panel.summary.rows[1:3])
    assert float(change.strip("−%")) == pytest.approx(20, abs=3) and change[0] == "−"
    assert noise.startswith("±") and float(veins[1].strip("+−%")) < 1.5
    assert (painted(view.panes[1])[..., 2] > 200).any()

    press(view, "O")
    press(view, "N")
    assert view.panel.largest.rows[view.panel.largest.chosen].cells[0] == "Artery"
    zoomed = painted(view.panes[0])
    QTest.mousePress(view.panes[1], Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    QTest.mouseMove(view.panes[1], QPoint(130, 100))
    QTest.mouseRelease(view.panes[1], Qt.MouseButton.LeftButton, pos=QPoint(130, 100))
    earlier, later = (painted(pane)[:, 30:300] for pane in view.panes)
    assert np.abs(earlier - zoomed[:, :270]).mean() < 0.5
    assert np.corrcoef(earlier[..., 1].ravel(), later[..., 1].ravel())[0, 1] > 0.9

    press(view, "Space")
    assert view.panes[0].isHidden() and view.titles[0].isEnabled()
    first = painted(view.panes[1])
    press(view, "Space")
    assert view.titles[1].isEnabled() and (painted(view.panes[1]) != first).any()


def test_another_eye_gets_a_warning_and_is_never_overlaid(ui, view):
    press(view, "Space")
    press(view, "Right")
    ui.wait(lambda: view.follow_up.problem)
    press(view, "Space")
    assert "mixed up" in view.panel.warning.text() and not view.panes[0].isHidden()
    assert view.panel.summary.rows[1].cells[1] == "–" and view.panel.carry.isHidden()


def test_marks_are_carried_over_as_one_edit(ui, view):
    ui.press_button("Carry the earlier marks over (C)")
    press(view, "Return")
    truth = eye_at_visit(**VISITS["V2"])[2]
    marks = ui.ready().annotation.marks
    assert (marks[truth > 0] & truth[truth > 0] > 0).mean() > 0.85
    ui.key("Ctrl+Z")
    assert not ui.annotation.marks.any()


def test_without_visits_the_page_asks_for_them(ui, folder):
    ui.open(folder).key("Ctrl+4")
    view = ui.find(FollowUpView)
    assert not view.visits.isVisible()
    for visit, name in enumerate(["eye1.png", "eye2.png"]):
        ui.project.describe(name, patient="P", visit=f"0{visit + 3}/02/2024")
    ui.wait(view.visits.isVisible)
    assert "more than one way" in view.panel.warning.text()
