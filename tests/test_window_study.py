import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

from tests.pictures import block, drawn_eye, retina, rows_of, save
from tests.window_driver import LEFT
from vesselgui.gui.study_view import StudyView
from vesselgui.io.tables import read_table
from vesselgui.workflows.study.columns import ALL, STORED
from vesselgui.workflows.study.rows import StudyRows


def press(view, *keys):
    for key in keys:
        view.activateWindow()  # as a window manager does after a dialog
        QTest.qWait(10)
        QTest.keySequence(view.grid, key)


def open_study(ui, folder=None):
    if folder:
        ui.open(folder)
    ui.key("Ctrl+2")
    view = ui.find(StudyView)
    ui.wait(lambda: view.study.filling.is_complete)
    return view


def shown_names(view):
    return [view.grid.cell(place, 0).text for place in range(view.grid.model().rowCount())]


@pytest.fixture
def measurings(monkeypatch):
    names, measure = [], StudyRows.measure

    def counted(self, name, *others):
        names.append(name)
        return measure(self, name, *others)

    monkeypatch.setattr(StudyRows, "measure", counted)
    return names


def test_the_saved_rows_are_those_of_the_measure_command(ui, folder, cli, tmp_path, measurings):
    save(folder / "=1+1.png", drawn_eye(3)[0])
    (folder / "cut.png").write_bytes((folder / "eye1.png").read_bytes()[:500])
    view = open_study(ui, folder)
    study = view.study
    study.set_search("eye1")
    press(view, "Ctrl+A", "F")
    ui.answering(lambda: press(view, "U"), fill=lambda d: d.findChild(QLineEdit).setText("12,5"))
    study.set_search("eye2")
    ui.answering(lambda: press(view, "Ctrl+A", "X"))
    study.set_search("")
    study.set_columns(ALL)
    ui.wait(lambda: study.filling.is_complete)
    ui.answering(lambda: press(view, "Ctrl+S"), tmp_path / "study.csv")
    assert measurings.count("eye1.png") == 1  # neither the flag nor the scale needed a network

    ui.project.store.flush()
    cli("measure", folder, "--out", tmp_path / "measured.csv", status=1)
    ours, theirs = rows_of(tmp_path / "study.csv"), rows_of(tmp_path / "measured.csv")
    assert ours.keys() == theirs.keys() and "'=1+1.png" in ours
    for name, row in theirs.items():
        assert {c: ours[name][c] for c in STORED if c in row} == {
            c: cell for c, cell in row.items() if c != "source_version"
        }
    assert (ours["eye10.png"]["flagged"], ours["eye10.png"]["scale_source"]) == ("yes", "user")
    assert (ours["eye2.png"]["status"], ours["cut.png"]["status"]) == ("excluded", "failed")
    dictionary = read_table(tmp_path / "study-dictionary.csv")
    assert [entry["column"] for entry in dictionary] == ALL
    assert all(entry["meaning"] for entry in dictionary)
    assert dictionary[ALL.index("crae_um")]["unit"] == "µm"


def test_rows_are_kept_until_their_photograph_or_work_changes(ui, folder, measurings):
    view = open_study(ui, folder)
    press(view, "Home")
    row = view.study.current
    name, before = ui.project.names[row], view.study.table["vessel_density"][row]
    press(view, "Return")
    assert (ui.view, ui.session.name) == ("photographs", name)
    assert ui.selection.order == shown_names(view)
    ui.ready().annotation.apply(block(200, 200, 260, 260))
    open_study(ui)
    assert view.plots.scatter.up.values[row] > before + 0.01
    assert sorted(measurings) == sorted([*ui.project.names, name])

    other = next(each for each in ui.project.names if each != name)
    ui.window.app.close_project()
    save(folder / other, drawn_eye(7)[0])
    measurings.clear()
    assert open_study(ui, folder).study.table["state"][row] == "edited"
    assert measurings == [other]


def test_cancel_stops_measuring_and_no_old_number_is_saved(ui, folder, tmp_path):
    view = open_study(ui, folder)
    view.filters.cancel.click()
    ui.project.models.set_threshold(0.8)
    ui.session.reload_settings()
    ui.wait(lambda: view.filters.progress.text() == "0 of 3 measured")
    said = ui.answering(lambda: press(view, "Ctrl+S"), tmp_path / "study.csv")
    assert "3 of the rows are still to be measured" in said
    assert {row["vessel_density"] for row in read_table(tmp_path / "study.csv")} == {""}
    ui.press_button("Go on")
    ui.wait(lambda: view.study.filling.is_complete)
    assert set(view.study.table["threshold"]) == {0.8}


def test_sorting_filtering_and_selecting_in_a_plot(ui, folder):
    view = open_study(ui, folder)
    study, scatter = view.study, view.plots.scatter
    assert ui.window.width() <= 1366 and ui.window.height() <= 730
    press(view, "Home", "S")
    assert shown_names(view) == ["eye1.png", "eye2.png", "eye10.png"]
    press(view, "S", "Home", "Shift+Down")
    assert view.selection.names.stringList() == ["eye10.png", "eye2.png"]

    study.set_axes(x="total_length_px")
    widget, box = scatter.item.getViewWidget(), scatter.item.getViewBox()
    ui.qtbot.wait(50)

    def place_of(row):
        point = QPointF(scatter.across.values[row], scatter.up.values[row])
        return widget.mapFromScene(box.mapViewToScene(point))

    QTest.mouseClick(widget.viewport(), LEFT, pos=place_of(0))
    assert study.selected_names == ["eye1.png"] and view.grid.is_selected(2)
    corner, margin = place_of(1), QPoint(6, 6)
    QTest.mousePress(widget.viewport(), LEFT, pos=corner - margin)
    for step in (corner, corner + margin):
        QTest.mouseMove(widget.viewport(), step, delay=30)
    QTest.mouseRelease(widget.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, corner + margin)
    assert study.selected_names == ["eye2.png", "eye1.png"]

    densities = study.table["vessel_density"]

    def at_least_the_median(dialog):
        column, _, value = dialog.findChildren(QComboBox)
        column.setCurrentText("vessel_density")
        value.setEditText(repr(float(np.median(densities))))

    ui.answering(lambda: press(view, "L"), fill=at_least_the_median)
    assert sorted(study.shown) == sorted(np.argsort(densities)[1:]) == sorted(scatter.rows)
    ui.answering(lambda: press(view, "L"))
    assert "needs a number" in ui.notices and len(study.conditions) == 1
    press(view, "2")
    assert shown_names(view) == [] and study.selected_names == []


def test_a_disc_that_the_folder_doubts_is_left_out_once_and_for_all(
    ui, tmp_path, monkeypatch, measurings
):
    monkeypatch.setattr(
        "vesselgui.workflows.measure.unusual_discs", lambda discs: dict.fromkeys(discs, "Odd.")
    )
    folder = save(tmp_path / "eyes" / "eye.png", retina()).parent
    open_study(ui, folder)
    ui.window.app.close_project()
    table = open_study(ui, folder).study.table
    assert (table["disc_source"][0], table["review_reason"][0]) == ("none", "Disc in doubt")
    assert "Odd." in table["notes"][0] and measurings == ["eye.png", "eye.png"]
