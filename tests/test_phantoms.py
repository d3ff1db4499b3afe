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
from vesselgui.measure.measurements import measure
from vesselgui.measure.scale import ScaleSources, choose_scale
from vesselgui.metrics.agreement import Agreement, repeatability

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


def test_a_whole_vessels_tortuosity_runs_through_its_junctions():
    bow = 200 * np.exp(1j * np.radians(straight(25.5, 154.5))) + 353 + 200j
    exact = np.radians(129) / (2 * np.sin(np.radians(64.5)))
    branch, crossing = straight(353 + 400j, 353 + 460j), straight(250 + 320j, 226 + 362j)
    for others in ([], [(branch, 3)], [(branch, 3), (crossing + 0.6j * 10, 4)]):
        row = row_of(drawn([(bow, 7), *others], (706, 706)))
        assert row["vessel_tortuosity"] == pytest.approx(exact, rel=0.02)
    assert row["mean_tortuosity"] < 1.1


@given(st.integers(4, 8), st.floats(10, 20), THIN, ANGLES)
def test_tortuosity_density_of_a_sine_wave(bends, amplitude, width, degrees):
    curve = sine(amplitude, 160, 80 * bends)
    length = np.abs(np.diff(curve)).sum()
    # Grisan: (n − 1) / n × the sum of each bend's arc over chord less 1, over the length.
    exact = (bends - 1) * (length / (80 * bends) - 1) / length
    row = row_of(alone(curve, width, degrees))
    assert row["tortuosity_density_per_px"] == pytest.approx(exact, rel=0.1)


def test_an_artery_that_runs_into_a_vein_is_not_one_winding_vessel():
    halves = straight(50 + 50j, 300 + 170j), straight(300 + 170j, 550 + 50j)
    mask = drawn([(half, 7) for half in (*halves, straight(300 + 170j, 300 + 210j))], (250, 600))
    marks = np.where(np.indices(mask.shape)[1] < 300, 1, 2).astype(np.uint8)
    assert row_of(mask, marks=marks)["vessel_tortuosity"] == pytest.approx(1, abs=0.005)
    assert row_of(mask)["vessel_tortuosity"] > 1.08


def test_a_single_bend_has_no_tortuosity_density():
    assert row_of(alone(arc(150, 400), 5, 20))["tortuosity_density_per_px"] == 0


@given(st.floats(45, 100), ANGLES)
def test_bifurcation_angle(between, degrees):
    curves = []
    for fork in (150 + 150j, 450 + 150j, 750 + 150j):
        for turn, width in ((180, 10), (between / 2, 8), (-between / 2, 7)):
            end = fork + 120 * np.exp(1j * np.radians(degrees + turn))
            curves.append((straight(fork, end), width))
    row = row_of(drawn(curves, (300, 900)))
    assert row["bifurcation_angle"] == pytest.approx(between, abs=5)


@pytest.mark.parametrize("degrees", [8, 172])
def test_what_the_disc_and_fovea_make_measurable(degrees):
    disc, axis = 500 + 500j, 250 * np.exp(1j * np.radians(degrees))
    up = -1 if degrees < 90 else 1

    def ray(bearing, width):
        turn = axis * np.exp(1j * np.radians(up * bearing))
        return straight(disc + 0.3 * turn, disc + 1.5 * turn), width

    above, below = [ray(60, 12), ray(85, 5)], [ray(-50, 8)]
    spot = straight(disc + 0.8 * axis - 60j, disc + 1.2 * axis - 60j), 6
    fovea = (disc + axis).real, (disc + axis).imag
    mask = drawn([*above, *below, spot], (1000, 1000))
    field = np.hypot(*np.indices(mask.shape) - 500) < 480
    row = row_of(mask, field, disc=Disc(500, 500, 100, 100), fovea=fovea)
    assert row["disc_fovea_distance_dd"] == pytest.approx(2.5)
    assert row["arcade_angle"] == pytest.approx(110, abs=1)
    half = np.pi * 480**2 / 2
    for name, curves in (("superior", [*above, spot]), ("inferior", below)):
        area = drawn(curves, mask.shape).sum()
        assert row[f"{name}_vessel_density"] == pytest.approx(area / half, rel=0.01)
    area = 100 * 6 + np.pi * 3**2
    assert row["macular_vessel_density"] == pytest.approx(area / (np.pi * 150**2), rel=0.03)

    field[:, 780:] = field[:, :220] = field[:400] = False
    cut = measure(Vessels(mask), field, Disc(500, 500, 100, 100), fovea=fovea)
    assert np.isnan([cut.row()["macular_vessel_density"], cut.row()["arcade_angle"]]).all()
    assert "of the macula" in cut.notes and "of the arcades" in cut.notes


def test_no_number_comes_from_scraps():
    vessels = Vessels(drawn(wheel(), (800, 800)))
    marks = marked(vessels, {spoke_point(0): Mark.ARTERY, spoke_point(1): Mark.VEIN})
    measured = measure(vessels, np.ones((800, 800), bool), WHEEL_DISC, marks)
    assert not [name for name in measured.row() if "artery_" in name or "vein_" in name]
    assert "known as artery or vein" in measured.notes
    assert "zone_b_fractal_dimension" not in measured.row()
    dots = drawn([(straight(z, z + 8), 3) for z in (20 + 20j, 500 + 90j, 200 + 500j)], (600, 600))
    assert math.isnan(row_of(dots)["fractal_dimension"])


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


@pytest.mark.filterwarnings("error")
@given(SEEDS, st.floats(1, 5), st.floats(10, 600), st.floats(-20, 220), st.floats(-100, 300))
def test_any_blobs_and_landmarks_give_sound_numbers_or_none(seed, grain, diameter, x, fovea_x):
    rng = np.random.default_rng(seed)
    shades = cv2.GaussianBlur(rng.normal(size=(150, 200, 3)), (0, 0), grain)
    marks = (1 + (shades[..., 2] > 0)).astype(np.uint8)
    measured = measure(
        Vessels(shades[..., 0] > 0.7 * shades.std()),
        np.ones((150, 200), bool),
        Disc(x, 70, diameter, diameter),
        marks,
        photograph=rng.integers(0, rng.choice([1, 256]), (150, 200, 3), np.uint8),
        fovea=(fovea_x, 80),
    )
    numbers = [
        measured.row().get(column, math.nan) for column in ("crae_px", "avr", "arcade_angle")
    ]
    assert all(0 < value < math.inf for value in numbers if not math.isnan(value))
    assert not measured.row().get("vessel_tortuosity", 1) < 0.999
    assert all(trunk.width > 0 and np.isfinite(trunk.edges).all() for trunk in measured.trunks)
    assert measured.notes or not np.isnan(numbers).any()
    for trunk in measured.trunks[:2]:
        assert (np.diff(trunk.leaving_out(True, marks).indices) > 0).all()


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
    assert "% of zone B is visible" in half.notes and "crae_px" not in half.row()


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


@pytest.mark.parametrize(
    ("dicom", "side", "is_used"),
    [(12, 1500, True), (1000, 450, False), (1, 3000, False), (50, 3000, False)],
)
def test_a_dummy_dicom_scale_is_not_used_even_without_a_disc(dicom, side, is_used):
    scale = choose_scale(ScaleSources(dicom=dicom, picture_side=side), None)
    assert (scale.micrometres_per_pixel == dicom, "not used" in scale.question) == (
        is_used,
        not is_used,
    )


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


def test_repeatability_of_shrout_and_fleisss_table():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    icc, deviation = repeatability(np.array([*table, [np.nan] * 4]))
    assert (icc, deviation**2) == pytest.approx((0.17, 6.26), abs=0.005)
