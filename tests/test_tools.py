"""The tools on a made-up prediction, whose vessels are known exactly."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from tests.pictures import block, start_of
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.doubt import doubt_score, doubtful_places
from vesselgui.annotation.tools import Pointer
from vesselgui.annotation.tools.brushes import SmartBrush
from vesselgui.annotation.tools.remove import Remove
from vesselgui.imaging.shapes import capsule, distance_to

SHAPE = 400, 500


def line(points, width):
    return cv2.polylines(np.zeros(SHAPE, np.uint8), [np.int32(points)], False, 1, width) > 0


TRUNK, BRANCH = line([(0, 60), (499, 60)], 8), line([(100, 60), (100, 330)], 4)
SPECK, NEIGHBOUR = line([(300, 120), (312, 120)], 4), line([(260, 130), (360, 130)], 4)
WAVE = [(x, 290 + 40 * np.sin((x - 180) / 45)) for x in range(180, 463)]
TO_WAVE = KDTree(WAVE).query(np.indices(SHAPE)[::-1].T, distance_upper_bound=20)[0].T
FAINT, NEAR_FAINT = TO_WAVE < 1.1, TO_WAVE < 2


def made_up_start():
    levels = 20 + 90 * np.exp(-((TO_WAVE / 2.5) ** 2) / 2)  # peaks at probability 0.19
    for vessel, peak in ((TRUNK | BRANCH | NEIGHBOUR, 236), (SPECK, 200)):
        levels = np.maximum(levels, 20 + (peak - 20) * cv2.GaussianBlur(vessel * 1.0, (0, 0), 1.3))
    return start_of(levels)


def annotation_of(levels):
    annotation = Annotation(levels.shape)
    annotation.set_default_base(start_of(levels), 0.5)
    return annotation


@pytest.fixture
def annotation():
    return annotation_of(made_up_start().prediction.working_levels)


def pointer_at(point, annotation, **keywords):
    keywords = {"guide": annotation.base.prediction} | keywords
    return Pointer(np.array(point, float), annotation, **keywords)


def gesture(tool, annotation, *points, **keywords):
    pointers = [pointer_at(point, annotation, **keywords) for point in points]
    steps = [
        (tool.press, pointers[0]),
        *((tool.drag, p) for p in pointers[1:]),
        (tool.release, pointers[-1]),
    ]
    for step, pointer in steps:
        step(pointer).apply(annotation, tool.name)


points = st.tuples(st.floats(0, 200), st.floats(0, 200)).map(np.array)


@given(points, points, st.floats(0.5, 10))
def test_a_stroke_has_no_gaps_and_holds_both_ends(start, end, radius):
    box, mask = capsule(start, end, radius)
    assert cv2.connectedComponents(mask.view(np.uint8))[0] == 2
    for x, y in np.round([start, end]).astype(int) - box.origin:
        assert mask[y, x]


def test_corrections_survive_thresholds_and_models(annotation):
    annotation.apply(block(10, 200, 40, 205))
    annotation.set_threshold(0.99)
    annotation.move_to(start_of(np.full(SHAPE, 3)), 0.9)
    assert annotation.mask[200:205, 10:40].all() and annotation.mask.sum() == 150


def test_a_stroke_records_pixels_that_were_already_right(annotation):
    annotation.apply(block(200, 59, 210, 62))
    assert (annotation.mask == (annotation.base_levels >= annotation.level)).all()
    assert np.count_nonzero(annotation.corrections) == 30


def test_a_careless_smart_stroke_adds_only_the_vessel(annotation):
    before = annotation.mask
    gesture(SmartBrush(), annotation, *np.add(WAVE[::20], (0, 9)), WAVE[-1], (480, 60))
    added = annotation.mask & ~before
    assert NEAR_FAINT[added].mean() > 0.97
    assert added[FAINT].mean() > 0.4


def test_trimming_takes_the_weak_and_leaves_the_sure(annotation):
    annotation.set_threshold(0.1)
    assert (annotation.mask & FAINT).any()
    gesture(SmartBrush(), annotation, (100, 250), *WAVE[::10], WAVE[-1], inverse=True)
    annotation.set_threshold(0.02)
    assert not (annotation.mask & FAINT).any()
    assert annotation.mask[200:320, 100].all()


def test_remove_takes_a_branch_up_to_its_junction(annotation):
    before = annotation.mask
    gesture(Remove(), annotation, (104, 200))
    assert not annotation.mask[68:, 90:110].any()
    assert (annotation.mask == before)[:64].all()


@pytest.mark.parametrize("far_end", [(250, 390), (400, 330), (470, 290)])
@pytest.mark.parametrize(("trunk_width", "branch_width"), [(8, 6), (20, 14), (20, 4)])
def test_remove_leaves_no_knob_and_no_notch(far_end, trunk_width, branch_width):
    trunk = line([(0, 170), (499, 210)], trunk_width)
    both = trunk | line([(250, 190), far_end], branch_width)
    annotation = annotation_of(20 + 216 * cv2.GaussianBlur(both * 1.0, (0, 0), 2))
    gesture(Remove(), annotation, far_end)
    assert distance_to(trunk)[annotation.mask].max() <= 2
    assert distance_to(annotation.mask)[trunk].max() <= 1.5


def test_a_removed_piece_does_not_come_back_as_an_outline(annotation):
    untouched = annotation.base.prediction.mask(0.02)
    gesture(Remove(), annotation, (305, 120))
    annotation.set_threshold(0.02)
    assert untouched[112:125, 290:322].sum() > SPECK.sum()
    assert not annotation.mask[112:125, 290:322].any()
    assert (annotation.mask == untouched)[126:140].all()


def test_doubt_points_at_the_faint_vessel_until_it_is_corrected(annotation):
    prediction = annotation.base.prediction
    places = doubtful_places(prediction, 0.5, annotation.corrections)
    assert len(places) and all(np.hypot(*(WAVE - place).T).min() < 10 for place in places)
    annotation.apply(block(170, 240, 480, 340))
    assert len(doubtful_places(prediction, 0.5, annotation.corrections)) == 0
    assert doubt_score(prediction, 0.5) > 10 * doubt_score(
        start_of(20 + 216 * TRUNK).prediction, 0.5
    )
