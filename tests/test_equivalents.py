"""CRAE, CRVE and their temporal kin, on drawn vessels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.phantoms import WHEEL_DISC, drawn, photographed, spoke_point, straight, wheel
from vesselgui.anatomy.profiles import find_edges
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.marks import Mark
from vesselgui.measure import wording
from vesselgui.measure.calibre import equivalent
from vesselgui.measure.columns import CONTEXT, MEASURED, PER_VESSEL
from vesselgui.measure.dictionary import describe
from vesselgui.measure.measurements import measure
from vesselgui.measure.scale import ScaleSources
from vesselgui.workflows.measure import COLUMNS

SHAPE, CENTRE = (800, 800), 400 + 400j
FIELD = np.ones(SHAPE, bool)
ARTERIES, VEINS = wheel()[::2], wheel()[1::2]
CRAE, CRVE = equivalent(range(6, 12), Mark.ARTERY), equivalent(range(12, 18), Mark.VEIN)


def measured_of(arteries=ARTERIES, veins=VEINS, unknown=(), field=FIELD, **given):
    """Veins lie on top of arteries, as they do in a layer that knows no crossings."""
    marks = drawn(arteries, SHAPE).astype(np.uint8)
    marks[drawn(veins, SHAPE)] = Mark.VEIN
    return measure(Vessels((marks > 0) | drawn(unknown, SHAPE)), field, WHEEL_DISC, marks, **given)


def again(measured, **given):
    return measure(measured.vessels, FIELD, WHEEL_DISC, measured.marks, **given)


def forked(number, radius, width, branch_width):
    fork, outward = spoke_point(number, radius), (spoke_point(number) - CENTRE) / 250
    branches = [
        (straight(fork, fork + 150 * outward * np.exp(t)), branch_width) for t in (0.3j, -0.3j)
    ]
    return [(straight(spoke_point(number, 110), fork), width), *branches]


def test_knudtsons_worked_example():
    widths = [80, 60, 110, 70, 100, 90]
    assert equivalent(widths, Mark.ARTERY) == pytest.approx(151.527, abs=5e-4)
    assert equivalent(widths, Mark.VEIN) == pytest.approx(185.300, abs=5e-4)


def test_each_of_the_six_widest_counts_once():
    # The widest vein forks late in zone B, into branches that are wider than the sixth vein.
    veins = [*VEINS[:5], *forked(11, 260, 17, 14), VEINS[6]]
    measured = measured_of(veins=veins, scales=ScaleSources(9))
    row = measured.row()
    assert (row["crae_px"], row["crve_um"]) == pytest.approx((CRAE, 9 * CRVE), rel=0.01)
    assert row["avr"] == pytest.approx(row["crae_dd"] / row["crve_dd"])
    assert (row["crae_vessels"], row["width_source"]) == (6, "mask")
    listed = [v["used_width_px"] for v in measured.vessel_rows() if v.get("used_for") == "crve"]
    assert equivalent(listed, Mark.VEIN) == pytest.approx(row["crve_px"])


@pytest.mark.parametrize("radius", range(185, 216, 6))
def test_a_twig_at_the_inner_edge_never_stands_in_for_its_trunk(radius):
    root, outward = spoke_point(10, radius), (spoke_point(10) - CENTRE) / 250
    twig = straight(root, root + 60 * outward * np.exp(0.7j)), 3
    assert measured_of([*ARTERIES, twig]).value("crae") == pytest.approx(CRAE, rel=0.015)


@pytest.mark.parametrize("degrees", [25, 45])
def test_an_artery_that_a_vein_crosses_still_counts(degrees):
    across = (spoke_point(10) - CENTRE) / 250 * np.exp(1j * np.radians(degrees))
    crossing = straight(spoke_point(10) - 90 * across, spoke_point(10) + 90 * across), 17
    measured = measured_of(veins=[*VEINS[:5], crossing, VEINS[6]])
    assert (measured.value("crae"), measured.value("crve")) == pytest.approx((CRAE, CRVE), rel=0.02)


def test_an_artery_and_a_vein_that_touch_are_measured_apart():
    beside = ARTERIES[5][0] + 14j * (spoke_point(10) - CENTRE) / 250, 17
    measured = measured_of(veins=[*VEINS[:5], beside, VEINS[6]])
    assert (measured.value("crae"), measured.value("crve")) == pytest.approx((CRAE, CRVE), rel=0.02)


def test_four_vessels_give_a_value_with_its_count_and_three_a_reason():
    measured = measured_of(ARTERIES[:4], VEINS[:3])
    assert measured.value("crae") == pytest.approx(equivalent([6, 7, 8, 9], Mark.ARTERY), rel=0.015)
    assert measured.row()["crae_vessels"] == 4 and "(of 4)" in wording.equivalents_text(measured)
    assert "crve_px" not in measured.row() and "fewer than 4 veins" in measured.notes


def test_a_wide_vessel_of_unknown_kind_withholds_the_value_and_is_offered():
    measured = measured_of(veins=VEINS[:5], unknown=VEINS[5:])
    assert "crae_px" not in measured.row() and "of unknown kind" in measured.notes
    assert measured.to_check()[0].width == pytest.approx(17, abs=0.5)
    # The thinnest spoke cannot count, whatever it is.
    measured = measured_of(ARTERIES[:6], unknown=ARTERIES[6:])
    assert measured.value("crae") == pytest.approx(CRAE, rel=0.01) and not measured.to_check()
    doubts = np.zeros(measured.vessels.lines.segments.count)
    doubts[[measured.trunks[0].segment, measured.trunks[-2].segment]] = 1
    assert measured.to_check(doubts) == measured.trunks[:1]


def test_temporal_equivalents_need_only_the_temporal_side():
    field = FIELD.copy()
    field[:, :320] = False
    measured = measured_of(field=field, temporal=(1, 0))
    # Spokes 0–3 and 11–13 lie within 95° of the right.
    assert measured.value("temporal_crae") == pytest.approx(0.88 * np.hypot(7, 6), rel=0.015)
    assert measured.value("temporal_crve") == pytest.approx(0.95 * np.hypot(17, 13), rel=0.015)
    assert "crae_px" not in measured.row() and "% of zone B is visible" in measured.notes
    assert "temporal side is not known" in measured_of().notes


def test_the_reader_can_leave_a_vessel_out_or_adjust_it_and_take_that_back():
    first = measured_of()
    widest = first.equivalents["crae"].trunks[0]

    def after_leaving_out(trunk, rejected):
        change = trunk.leaving_out(rejected, first.marks)
        first.marks.flat[change.indices] = change.values
        return again(first)

    without = after_leaving_out(widest, True)
    expected = equivalent([4, 6, 7, 8, 9, 10], Mark.ARTERY)
    assert without.value("crae") == pytest.approx(expected, rel=0.01)
    assert wording.trunk_rows(without)[0][3] == "left out"
    assert after_leaving_out(without.trunk_near(widest.middle, 0), False).ratio == first.ratio

    adjusted = again(first, widths=first.with_width(widest, 20))
    expected = equivalent([6, 7, 8, 9, 10, 20], Mark.ARTERY)
    assert adjusted.value("crae") == pytest.approx(expected, rel=0.01)
    trunk = adjusted.trunk_near(widest.middle, 0)
    assert np.linalg.norm(np.diff(trunk.edges, axis=1), axis=2) == pytest.approx(20)
    assert len(adjusted.with_width(trunk, 15)) == 1 and adjusted.with_width(trunk, None) == ()


def test_the_photographs_widths_do_not_depend_on_how_wide_the_mask_is():
    photograph = photographed(wheel(), SHAPE)
    for factor in (0.75, 1, 1.3):
        arteries, veins = ([(c, w * factor) for c, w in kind] for kind in (ARTERIES, VEINS))
        row = measured_of(arteries, veins, photograph=photograph).row()
        assert (row["crae_px"], row["crve_px"]) == pytest.approx((CRAE, CRVE), rel=0.015)
        assert row["width_source"] == "photograph"


@settings(max_examples=20)
@given(st.floats(6, 24), st.floats(3, 87), st.floats(0.6, 1.5), st.floats(-0.2, 0.2), st.booleans())
def test_edges_whatever_the_gamma_the_reflex_or_the_centrelines_error(
    width, degrees, gamma, error, has_reflex
):
    along = np.exp(1j * np.radians(degrees))
    curve = straight(100 + 100j - 80 * along, 100 + 100j + 80 * along)
    reflex = 0.5 if has_reflex and width > 14 else 0
    photograph = 255 * (photographed([(curve, width)], (200, 200), reflex=reflex) / 255) ** gamma
    line = curve[300:-300:16] + 1j * along * error * width
    same = np.ones(len(line), int)
    edges = find_edges(
        photograph.round().astype(np.uint8), line, along * same, width * same, 0 * same
    )
    expected = np.array([0.5 - error, 0.5 + error]) * width
    assert np.median(edges, 0) == pytest.approx(expected, abs=0.35 if reflex else 0.25)


def test_every_column_has_a_meaning_and_every_value_a_column():
    measured = measured_of(fovea=(700, 420), scales=ScaleSources(9))
    assert set(measured.row()) <= {*MEASURED, *CONTEXT} <= set(COLUMNS)
    assert all(set(row) <= set(PER_VESSEL) for row in measured.vessel_rows())
    assert len(set(COLUMNS)) == len(COLUMNS) and all(describe(name).meaning for name in COLUMNS)
    assert (describe("crae_um").unit, describe("arcade_angle").unit) == ("µm", "degrees")
    assert COLUMNS.index("avr") < 30
