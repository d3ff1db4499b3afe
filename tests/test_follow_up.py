"""Two visits of drawn eyes, whose change is known."""

import csv
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.phantoms import SHAPE_OF_EYE, eye_at_visit
from tests.pictures import save
from vesselgui import Project
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.marks import Mark
from vesselgui.measure.alignment import NotAlignedError, Visit, align
from vesselgui.measure.change import carried_marks, compare_visits
from vesselgui.workflows.visits import VisitOrderError, visit_ranks


@cache
def visit(seed=0, **changes):
    pixels, field, kinds = eye_at_visit(seed, **changes)
    return Visit(pixels, Vessels(kinds > 0), field, kinds)


@settings(max_examples=5)
@given(st.floats(0.85, 1.15), st.floats(-20, 20), st.complex_numbers(max_magnitude=70))
def test_another_view_of_the_same_vessels_is_no_change(zoom, degrees, shift):
    pair = compare_visits(visit(), visit(zoom=zoom, degrees=degrees, shift=shift))
    assert pair.alignment.magnification == pytest.approx(zoom, rel=0.005)
    assert [pair.summaries[kind].change for kind in ("artery", "vein")] == pytest.approx(
        [0, 0], abs=0.01
    )
    overlaid = pair.alignment.later_as_earlier(pair.after.kinds * 100, SHAPE_OF_EYE)
    assert (visit().kinds[overlaid == 200] == Mark.VEIN).mean() > 0.85


def test_arteries_that_narrow_by_a_twentieth_are_found_as_such():
    pair = compare_visits(visit(), visit(artery=0.95, zoom=1.1, degrees=5))
    artery, vein = pair.summaries["artery"], pair.summaries["vein"]
    assert (artery.change, vein.change) == pytest.approx((-0.05, 0), abs=0.01)
    assert abs(vein.change) < artery.noise < -artery.change
    own = pair.changes[visit().vessels.kinds(visit().kinds) == Mark.ARTERY]
    assert np.nanmedian(own) == pytest.approx(-0.05, abs=0.015)


@pytest.mark.parametrize("other", [{"seed": 1}, {"seed": 2}, {"mirrored": True}])
def test_different_eyes_are_never_aligned(other):
    with pytest.raises(NotAlignedError, match="mixed up"):
        align(visit(), visit(**other))


def test_a_photograph_without_vessels_is_not_called_another_eye():
    pixels, field, kinds = eye_at_visit(0)
    with pytest.raises(NotAlignedError, match="Too few vessels"):
        align(visit(), Visit(pixels, Vessels(kinds > 9), field, kinds))


def test_marks_are_carried_over_but_the_later_visits_own_win():
    before, after = visit(), visit(degrees=10, shift=30j)
    pair, marks = compare_visits(before, after), np.zeros(SHAPE_OF_EYE, np.uint8)
    assert carried_marks(pair, marks, marks) is None
    marks[:200][after.kinds[:200] == Mark.VEIN] = Mark.ARTERY
    own = marks > 0
    change = carried_marks(pair, before.kinds, marks)
    marks.flat[change.indices] = change.values
    assert (marks[own] == Mark.ARTERY).all()
    carried = (marks > 0) & (after.kinds > 0) & ~own
    assert carried.sum() > 0.6 * (after.kinds > 0).sum()
    assert (marks[carried] & after.kinds[carried] > 0).mean() > 0.95


@pytest.mark.parametrize(
    "visits",
    [
        ["0", "1.5", "2", "10"],
        ["V1", "v2", "V 10"],
        ["month 6", "Month 12"],
        ["1 year", "2 years"],
        ["2023-12-01", "2024-01-02", "2024/2/1", "2024-02-01 14:30"],
        ["25/04/2023", "03.01.2024"],
        ["12/25/2023", "01/02/2024"],
        ["3 Dec 2023", "1 February 2024"],
        ["20231201", "20240102"],
        ["25122023", "13012024"],
        ["2023-11", "2024-02"],
        ["baseline"],
    ],
)
def test_visits_sort_as_people_mean_them(visits):
    assert visit_ranks(visits[::-1]) == {name: rank for rank, name in enumerate(visits)}


@pytest.mark.parametrize(
    ("visits", "cause"),
    [
        (["03/04/2024", "05/02/2024"], "more than one way"),
        (["23-01-24", "24-01-23"], "more than one way"),
        (["25/04/2024", "04/26/2024"], "no clear order"),
        (["week 2", "month 1"], "no clear order"),
        (["baseline", "follow-up"], "no clear order"),
        (["1", "2024-01-02"], "no clear order"),
    ],
)
def test_visits_without_one_order_are_refused_with_the_cause(visits, cause):
    with pytest.raises(VisitOrderError, match=cause):
        visit_ranks(visits)


def test_the_rest_of_the_study_settles_how_dates_are_written():
    visits = ["03/04/2024", "05/02/2024"]
    assert visit_ranks(visits, {*visits, "25/04/2024", "V1"})[visits[0]] == 1
    assert visit_ranks(visits, {*visits, "04/25/2024"})[visits[0]] == 0
    with pytest.raises(VisitOrderError):
        visit_ranks(visits, {*visits, "04/25/2024", "25/04/2024"})


def test_the_command_gives_each_later_visit_its_change_or_the_reason(tmp_path, cli):
    folder, table = tmp_path / "eyes", tmp_path / "change.csv"
    visits = {
        "=A_V2": visit(),
        "=A_V10": visit(artery=0.95, zoom=1.1, degrees=5),
        "=A_V3": visit(seed=1),
        "B_first": visit(seed=2),
        "B_last": visit(mirrored=True),
        "C_1": visit(degrees=10, shift=30j),
    }
    for name, each in visits.items():
        save(folder / f"{name}.png", each.pixels)
    assert "vesselgui details" in cli("follow-up", folder, "--out", table, status=1)
    (folder / "C_2.png").write_bytes(b"no picture")
    with Project(folder) as project:
        for name in project.names:
            patient, label = name.removesuffix(".png").split("_")
            project.describe(name, patient=patient, visit=label, eye="L")
            if each := visits.get(f"{patient}_{label}"):
                project.annotation(name, predict=False).import_mask(each.vessels.mask, each.kinds)
    said = cli("follow-up", folder, "--out", table, "--include-ungradable", status=1)
    assert "1 compared" in said and "mixed up" in said and "no clear order" in said
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = {row["image_after"].removesuffix(".png"): row for row in csv.DictReader(file)}
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=A_V3": "not aligned",
        "'=A_V10": "ok",
        "B_first": "no order",
        "B_last": "no order",
        "C_1": "one visit",
        "C_2": "failed",
    }
    row = rows["'=A_V10"]
    assert (row["patient"], row["eye"], row["image_before"]) == ("'=A", "L", "'=A_V2.png")
    assert float(row["artery_width_change"]) == pytest.approx(-0.05, abs=0.01)
    assert float(row["vein_width_noise"]) > 0 and rows["'=A_V3"]["artery_width_change"] == ""

    (tmp_path / "patients.csv").write_text("patient,eye\n")
    assert "overwritten" in cli("follow-up", folder, "--out", tmp_path / "patients.csv", status=2)
