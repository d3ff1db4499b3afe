import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import retina, save
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import UsageError
from vesselgui.io.identity import FileStamp
from vesselgui.measure.measurements import measure
from vesselgui.measure.plausibility import disc_misfit, kind_conflict
from vesselgui.measure.scale import ScaleSources
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord
from vesselgui.workflows.study.rows import StudyRow, StudyRows, folder_doubts, packed
from vesselgui.workflows.study.table import READY_FILTERS, Condition, StudyTable, save_table

USUAL = {
    "avr": 0.67,
    "disc_misfit": 0.2,
    "kind_conflict": -0.6,
    "disc_diameter_px": 130,
    "field_diameter_px": 1000,
    "vessel_density": 0.1,
}


def table_of(cells):
    names = [f"{number}.png" for number in range(len(cells))]
    plain = {"status": "ok", "state": "new", "disc_source": "model", "picture_size": "1000x1000"}
    rows = [
        StudyRow(
            "",
            FileStamp(),
            ImageRecord("", name),
            ScaleSources(),
            **packed(plain | own),
            found_disc=own.get("disc_diameter_px", 0),
        )
        for name, own in zip(names, cells, strict=True)
    ]
    return StudyTable(names, rows)


def cohort(count, seed=0, **middles):
    rng = np.random.default_rng(seed)
    return [
        {name: value * rng.uniform(0.93, 1.07) for name, value in (USUAL | middles).items()}
        for _ in range(count)
    ]


def test_wrong_eyes_come_first_with_their_reason_and_approval_settles_them():
    cells = cohort(40)
    cells[5] |= {"kind_conflict": 0.3, "avr": 0.95}
    cells[9] |= {"disc_misfit": 0.7}
    cells[12] |= {"disc_misfit": 0.7, "state": "approved"}
    cells[20] = {"status": "ungradable", "disc_source": ""}
    cells[30] = {"status": "excluded", "state": "excluded", "disc_source": ""}
    table = table_of(cells)
    order = table.order("review_need", descending=True)
    assert {n: table["review_reason"][n] for n in order[:3]} == {
        5: "An artery may be a vein",
        9: "The disc may be misplaced",
        20: "Ungradable",
    }
    assert table["review_need"][12] == 0 and order[-1] == 30
    assert np.flatnonzero(READY_FILTERS["outlier"].passes(table)).tolist() == [5]
    assert READY_FILTERS["not reviewed"].passes(table).sum() == 38


def test_a_second_camera_is_no_outlier():
    other = [row | {"picture_size": "2000x2000"} for row in cohort(30, 1, vessel_density=0.2)]
    assert not (table_of(cohort(70) + other)["outlier"] != "").any()


def test_a_disc_out_of_line_with_the_folder_is_doubted():
    table = table_of([*cohort(20), USUAL | {"disc_diameter_px": 260}])
    assert list(folder_doubts(table.rows, table.columns)) == ["20.png"]


@given(st.lists(st.none() | st.integers(0, 30), min_size=1, max_size=20), st.booleans())
def test_sorting_is_natural_and_puts_empty_cells_last(values, descending):
    table = table_of([{} if n is None else {"avr": n, "patient": f"P{n}"} for n in values])
    known = sorted((n for n in values if n is not None), reverse=descending)
    for column in ("avr", "patient"):
        ordered = [values[row] for row in table.order(column, descending)]
        assert ordered == known + [None] * values.count(None)


def test_conditions_and_groups():
    table = table_of([{"avr": 0.5, "eye": "L"}, {"avr": 0.7, "eye": "R"}, {"eye": "R"}, {}])
    for condition, rows in {
        Condition("avr", "≥", "0,6"): [1],
        Condition("avr", "≤", "0.7"): [0, 1],
        Condition("avr", "is empty"): [2, 3],
        Condition("eye", "is", "r"): [1, 2],
        Condition("eye", "is not", "R"): [0, 3],
    }.items():
        assert np.flatnonzero(condition.passes(table)).tolist() == rows
    groups = table.groups("eye", np.arange(4), most=1)
    assert {name: rows.tolist() for name, rows in groups.items()} == {
        "R": [1, 2],
        "(others)": [0, 3],
    }


def test_another_table_is_not_overwritten_by_the_dictionary(tmp_path):
    (tmp_path / "study-dictionary.csv").write_text("mine")
    with pytest.raises(UsageError, match="another table"):
        save_table(table_of([{}]), np.arange(1), ["image"], tmp_path / "study.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_new_scale_gives_the_row_that_measuring_would(tmp_path):
    save(tmp_path / "eye.png", retina())
    with Project(tmp_path) as project:
        project.annotation("eye.png").place_disc(Disc(112, 325, 90, 90))
        row = StudyRows(project).measure("eye.png", FileStamp())
        for changes in (
            {"micrometres_per_pixel": 1.0},
            {"micrometres_per_pixel": None, "assume_disc": True},
        ):
            project.configure(**changes)
            row = StudyRows(project).brought_up_to_date(row)
            measured = StudyRows(project).measure("eye.png", FileStamp())
            assert row.cells == pytest.approx(measured.cells, nan_ok=True)
            assert ("no eye has" in row.cells["notes"]) == ("assume_disc" not in changes)
        project.describe("eye.png", eye="R", patient="P1")
        row = StudyRows(project).brought_up_to_date(row)
        measured = StudyRows(project).measure("eye.png", FileStamp())
        assert row.cells == pytest.approx(measured.cells, nan_ok=True) and row.cells["eye"] == "R"
        assert row.cells["disc_diameter_um"] == pytest.approx(1800)


def test_the_signs_tell_a_wrong_disc_and_swapped_kinds():
    y, x = np.indices((500, 500)) - 250
    veins, arteries = np.abs(y) < 6, np.abs(x) < 4
    photograph = (
        np.where(veins, 0.6, np.where(arteries, 0.8, 1))[..., None] * (200, 120, 60)
    ).astype(np.uint8)
    vessels, field, disc = (
        Vessels(veins | arteries),
        np.ones((500, 500), bool),
        Disc(250, 250, 100, 100),
    )

    def measured(disc, first, second):
        return measure(vessels, field, disc, (first * 1 | second * 2).astype(np.uint8))

    assert kind_conflict(measured(disc, arteries, veins), photograph) < -0.7
    assert kind_conflict(measured(disc, veins, arteries), photograph) > 0.7
    assert disc_misfit(measured(disc, arteries, veins)) < 0.02
    assert disc_misfit(measured(disc._replace(x=340, y=340), arteries, veins)) > 0.5
