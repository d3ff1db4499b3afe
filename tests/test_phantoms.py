"""Measurements of drawn vessels, against their known geometry."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.phantoms import (
    WHEEL_DISC,
    WHEEL_WIDTHS,
    alone,
    arc,
    drawn,
    sine,
    spoke_point,
    straight,
    tree,
    wheel,
)
from tests.pictures import retina
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.marks import Mark
from vesselgui.measure.calibre import equivalent
from vesselgui.measure.measurements import measure
from vesselgui.measure.scale import ScaleSources
from vesselgui.metrics.agreement import Agreement

ANGLES, THIN = st.floats(0, 180), st.floats(3, 8)
SEEDS = st.integers(0, 10**6)


def row_of(mask, field=None, **given):
    return measure(Vessels(mask), np.ones_like(mask) if field is None else field, **given).row()


def marked(vessels, kinds, disc=None):
    """Click each point with its kind."""
    marks = np.zeros(vessels.mask.shape, np.uint8)
    for point, kind in kinds.items():
        segment = vessels.lines.segment_near((point.real, point.imag), 2)
        marking = vessels.marking(vessels.follow(segment, marks, disc), kind, marks)
        marks.flat[marking.indices] = marking.values
    return marks


def at(layer, *points):
    return [layer[round(point.imag), round(point.real)] for point in points]


@given(st.floats(3, 30), st.floats(0.5, 44.5), st.integers(0, 3))
def test_width_at_any_angle(width, degrees, eighths):
    measured = row_of(alone(straight(0, 300), width, degrees + 45 * eighths))["mean_width_px"]
    assert measured == pytest.approx(width, abs=0.3, rel=0.03)


@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_width_along_the_pixel_grid(degrees):
    for width in range(3, 31):
        measured = row_of(alone(straight(0, 200), width, degrees))["mean_width_px"]
        assert measured == pytest.approx(width, abs=0.75)


@st.composite
def curves(draw):
    kind, period = draw(st.sampled_from("las")), draw(st.floats(50, 200))
    if kind == "l":
        return straight(0, draw(st.floats(300, 600)))
    if kind == "a":
        return arc(draw(st.floats(65, 400)), 300)
    return sine(period**2 / (4 * np.pi**2 * draw(st.floats(25, 80))), period, 300)


@given(curves(), THIN, ANGLES)
def test_length_and_tortuosity(curve, width, degrees):
    row, length = row_of(alone(curve, width, degrees)), np.abs(np.diff(curve)).sum()
    assert row["total_length_px"] == pytest.approx(length, rel=0.01)
    assert row["mean_tortuosity"] == pytest.approx(length / abs(curve[-1] - curve[0]), rel=0.01)


@given(st.floats(50, 150), THIN, ANGLES)
def test_the_curvature_of_an_arc_is_one_over_its_radius(radius, width, degrees):
    measured = row_of(alone(arc(radius, 4 * radius), width, degrees))["mean_curvature_per_px"]
    assert measured == pytest.approx(1 / radius, rel=0.06)


@given(SEEDS, st.integers(1, 3))
def test_branch_points_of_a_tree_are_exact(seed, levels):
    rng = np.random.default_rng(seed)
    mask = drawn(tree(rng, levels, 400 + 400j, rng.uniform(0, 360)), (800, 800))
    assert row_of(mask)["branch_points"] == 2**levels - 1


def test_fractal_dimension():
    y, x = np.indices((512, 512))
    assert row_of(x & y == 0)["fractal_dimension"] == pytest.approx(math.log2(3), abs=0.05)
    for degrees in range(0, 180, 7):
        line = row_of(alone(straight(0, 600), 5, degrees))
        assert line["fractal_dimension"] == pytest.approx(1, abs=0.05)


def test_turning_or_doubling_a_mask_changes_little(model):
    image = cv2.resize(retina(), (2400, 2400), interpolation=cv2.INTER_CUBIC)
    mask, field = model.predict(image) >= model.threshold, image[..., 0] > 20
    turn = cv2.getRotationMatrix2D((1200, 1200), 30, 1)
    before = row_of(mask, field)
    for change, size in (
        (lambda m: cv2.warpAffine(m * np.uint8(255), turn, m.shape) > 127, 1),
        (lambda m: m.repeat(2, 0).repeat(2, 1), 2),
    ):
        after = row_of(change(mask), change(field))
        assert after["vessel_density"] == pytest.approx(before["vessel_density"], rel=0.01)
        assert after["mean_tortuosity"] == pytest.approx(before["mean_tortuosity"], rel=0.02)
        width = "area_weighted_width_px"
        assert after[width] == pytest.approx(size * before[width], rel=0.02)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), SEEDS)
def test_any_mask_at_all_can_be_measured_and_marked(rows, columns, share, seed):
    rng = np.random.default_rng(seed)
    vessels = Vessels(rng.random((rows, columns)) < share)
    marks = rng.integers(0, 8, (rows, columns), np.uint8)
    measured = measure(vessels, np.ones_like(vessels.mask), Disc(5, 5, 9, 9), marks)
    assert all(
        row["tortuosity"] > 0.999 or math.isnan(row["tortuosity"]) for row in measured.vessel_rows()
    )
    for segment in range(min(vessels.lines.segments.count, 3)):
        marking = vessels.marking(vessels.follow(segment, marks, None), Mark.VEIN, marks)
        assert len(marking.indices) == len(marking.values)


@given(st.floats(30, 150), ANGLES, st.sampled_from([5, 9]))
def test_a_mark_follows_its_vessel_through_a_crossing(between, degrees, width):
    one, other = (150 * np.exp(1j * np.radians(a)) for a in (degrees, degrees + between))
    middle = 200 + 200j
    mask = drawn(
        [
            (straight(middle - one, middle + one), 9),
            (straight(middle - other, middle + other), width),
        ],
        (400, 400),
    )
    vessels = Vessels(mask)
    marks = marked(vessels, {middle + one / 2: Mark.ARTERY})
    assert at(marks, middle - one / 2, middle + other / 2, middle - other / 2) == [1, 0, 0]
    marks = marked(vessels, {middle + one / 2: Mark.ARTERY, middle + other / 2: Mark.VEIN})
    assert at(marks, middle - one / 2, middle - other / 2, middle) == [1, 2, 3]
    row = measure(vessels, np.ones_like(mask), marks=marks).row()
    assert row["branch_points"] == 0
    assert row["vein_mean_width_px"] == pytest.approx(width, abs=0.75)


def test_a_mark_takes_a_whole_tree_but_stops_where_two_vessels_run_together():
    vessels = Vessels(drawn(tree(np.random.default_rng(0), 3, 40 + 250j, 0), (500, 500)))
    assert marked(vessels, {80 + 250j: Mark.VEIN})[vessels.mask].all()
    ends = [(20 + 20j, 150 + 100j), (20 + 180j, 150 + 100j), (150 + 100j, 350 + 100j)]
    ends += [(350 + 100j, 480 + 20j), (350 + 100j, 480 + 180j)]
    vessels = Vessels(drawn([(straight(*pair), 8) for pair in ends], (200, 500)))
    marks = marked(vessels, {85 + 60j: Mark.ARTERY})
    assert at(marks, 85 + 60j, 85 + 140j, 415 + 60j, 415 + 140j) == [1, 0, 0, 0]


def test_knudtsons_worked_example():
    widths = [80, 60, 110, 70, 100, 90]
    assert equivalent(widths, Mark.ARTERY) == pytest.approx(151.527, abs=5e-4)
    assert equivalent(widths, Mark.VEIN) == pytest.approx(185.300, abs=5e-4)


def test_crae_and_crve_take_each_of_the_six_widest_once():
    # The widest vein forks within zone B, into branches that are wider than the sixth vein.
    fork, outward = spoke_point(11, 260), np.exp(1j * np.angle(spoke_point(11) - 400 - 400j))
    curves = [curve for number, curve in enumerate(wheel()) if number != 11]
    curves += [(straight(spoke_point(11, 110), fork), 17)]
    curves += [(straight(fork, fork + 90 * outward * np.exp(turn)), 14) for turn in (0.5j, -0.5j)]
    vessels = Vessels(drawn(curves, (800, 800)))
    kinds = {spoke_point(n, 150): Mark(1 + n % 2) for n in range(len(WHEEL_WIDTHS))}
    marks, field = marked(vessels, kinds), np.ones((800, 800), bool)
    measured = measure(vessels, field, WHEEL_DISC, marks, ScaleSources(9))
    row = measured.row()
    assert row["crae_px"] == pytest.approx(equivalent(range(6, 12), Mark.ARTERY), rel=0.01)
    assert row["crve_um"] == pytest.approx(9 * equivalent(range(12, 18), Mark.VEIN), rel=0.01)
    assert row["avr"] == pytest.approx(row["crae_dd"] / row["crve_dd"])

    def without(trunk):
        marking = vessels.rejecting(trunk.points, True, marks)
        marks.flat[marking.indices] = marking.values
        return measure(vessels, field, WHEEL_DISC, marks)

    measured = without(measured.used[0])
    expected = equivalent([4, 6, 7, 8, 9, 10], Mark.ARTERY)
    assert measured.row()["crae_px"] == pytest.approx(expected, rel=0.01)
    measured = without(measured.used[0])
    assert "crae_px" not in measured.row() and "5 of the 6 arteries" in measured.notes


def test_a_zone_is_measured_over_what_is_visible():
    mask, field = drawn(wheel(), (800, 800)), np.ones((800, 800), bool)
    whole = row_of(mask, field, disc=WHEEL_DISC)
    assert whole["zone_b_total_length_px"] == pytest.approx(14 * 100, rel=0.01)
    assert whole["zone_b_vessel_density"] == pytest.approx(
        sum(WHEEL_WIDTHS) / (500 * np.pi), rel=0.02
    )
    half = measure(Vessels(mask[400:]), field[400:], WHEEL_DISC._replace(y=-0.5))
    assert (whole["zone_b_visible_share"], half.row()["zone_b_visible_share"]) == (1, 0.5)
    expected = sum(WHEEL_WIDTHS[:7]) / (250 * np.pi)
    assert half.row()["zone_b_vessel_density"] == pytest.approx(expected, rel=0.02)
    assert "50% is visible" in half.notes


@pytest.mark.parametrize(
    ("sources", "scale", "source", "questioned"),
    [
        (ScaleSources(), None, "none", False),
        (ScaleSources(assume_disc=True), 9, "assumed 1800 um disc", False),
        (ScaleSources(8, 10, True), 8, "user", False),
        (ScaleSources(None, 10, True), 10, "DICOM", False),
        (ScaleSources(80), 80, "user", True),
        (ScaleSources(None, 1000), None, "none", True),
    ],
)
def test_micrometres_need_a_scale_and_say_which(sources, scale, source, questioned):
    mask = alone(straight(0, 300), 10, 20)
    measured = measure(Vessels(mask), np.ones_like(mask), WHEEL_DISC, scales=sources)
    row = measured.row()
    assert row.get("mean_width_um") == (scale and pytest.approx(10 * scale, rel=0.03))
    assert row["mean_width_dd"] == pytest.approx(0.05, rel=0.03)
    assert (row["scale_source"], "no eye has" in measured.notes) == (source, questioned)


def test_agreement_of_a_worked_example():
    # The first and last judge of Shrout and Fleiss's table, by a plain analysis of variance.
    values = np.array([[9, 8], [6, 2], [8, 8], [7, 6], [10, 9], [6, 7]], float)
    grand = values.mean()
    subjects = 2 * ((values.mean(1) - grand) ** 2).sum() / 5
    judges = 6 * ((values.mean(0) - grand) ** 2).sum()
    error = (((values - grand) ** 2).sum() - 5 * subjects - judges) / 5
    result = Agreement.of(values)
    assert result.icc == pytest.approx(
        (subjects - error) / (subjects + error + (judges - error) / 3)
    )
    assert (result.bias, result.upper_limit) == pytest.approx((-1, -1 + 1.96 * 2.8**0.5))
