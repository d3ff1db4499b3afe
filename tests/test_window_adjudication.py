from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QRadioButton

from tests.test_adjudication import ARTERY, DISC_B, two_graders
from vesselgui.gui.adjudication_view import AdjudicationView
from vesselgui.gui.panels.adjudicate import AdjudicatePanel


def as_senior(dialog):
    for choice in dialog.findChildren(QRadioButton):
        choice.setChecked("adjudication" in choice.text())
    if field := dialog.findChild(QLineEdit):
        field.setText("Cy")


def test_an_adjudication_from_the_keyboard(ui, tmp_path):
    folder = tmp_path / "eyes"
    files = two_graders(folder, ["eye1.png", "eye2.png"])
    before = [file.read_bytes() for file in files]
    assert "2 images are taken in" in ui.answering(lambda: ui.window.open(folder), fill=as_senior)
    ui.ready()
    view = ui.find(AdjudicationView)
    assert view.title.text() == "A: Ann against B: Ben"
    assert [view.images.cell(place, 0).text for place in (0, 1)] == ["eye2.png", "eye1.png"]
    assert [view.images.cell(place, 4).text for place in (0, 1)] == ["4", "0"]
    assert view.plot.up.values[0] > 0 and view.plot.up.values[1] == 0  # B drew more in one
    assert ui.window.width() <= 1366 and ui.window.height() <= 730

    QTest.keySequence(view.images, "Return")
    ui.ready()
    panel = ui.find(AdjudicatePanel)
    ui.key("A")
    assert "Settle the open" in ui.hint and ui.session.state_of("eye2.png") == "edited"
    ui.key("6")
    assert [take.text() for take in panel.takes] == ["Artery (4)", "Vein (6)"]
    ui.key("4", "6", "Ctrl+Z")
    assert [take.text() for take in panel.takes] == ["Vessel (4)", "No vessel (6)"]
    ui.key("4")
    assert panel.progress.text() == "3 of 4 settled"
    ui.key("0", "B")  # the last is settled with a tool
    ui.editing.set_size(9)
    ui.stroke((301, 140), (301, 198))
    assert panel.progress.text() == "4 of 4 settled"
    ui.approve()
    assert ui.session.name == "eye1.png" and ui.project.record("eye2.png").reader == "Cy"
    result = ui.project.result("eye2.png")
    assert result.mask[250, 151] and result.kinds[352, 200] == ARTERY
    assert result.disc.x == DISC_B.x
    assert before == [file.read_bytes() for file in files]
