"""Tidy, the local threshold, Split and Width, on vessels that are known exactly."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import block
from tests.test_tools import FAINT, SHAPE, TRUNK, annotation_of, gesture, line, pointer_at
from tests.test_tracing import START, anywhere, faint, photograph_of, pieces, sure
from vesselgui.annotation.edits import Correction
from vesselgui.annotation.tools.remove import Remove
from vesselgui.annotation.tools.split import Split
from vesselgui.annotation.tools.threshold import NOTCH, LocalThreshold
from vesselgui.annotation.tools.tidy import Tidy
from vesselgui.annotation.tools.width import Width
from vesselgui.imaging.geometry import Box
from vesselgui.imaging.shapes import distance_to

GAPS, ISLANDS = [(100, 170), (400, 220)], [(200, 300), (330, 150)]
RIGHT_HALF = (260, 5), (495, 5), (495, 395), (260, 395)


def untidy():
    """Two branches of the trunk with a faint gap in each, and two specks."""
    levels = sure(TRUNK | line([ISLANDS[0]] * 2, 6) | line([ISLANDS[1]] * 2, 6))
    for x, y in GAPS:
        branch = line([(x, 60), (x, y - 9)], 4) | line([(x, y + 9), (x, 350)], 4)
        levels = np.maximum.reduce([levels, sure(branch), faint([(x, 60), (x, 350)], 118)])
    return annotation_of(levels)


def shown(annotation, points):
    return [bool(annotation.mask[y, x]) for x, y in points]


def confirm(tool, annotation, point=(0, 0), **keywords):
    tool.confirm(pointer_at(point, annotation, **keywords)).apply(annotation, tool.name)


def turn(tool, annotation, notches, point=(0, 0)):
    tool.wheel(pointer_at(point, annotation), notches).apply(annotation, tool.name)


def test_tidy_previews_and_then_does_it_all_as_one_undo_step():
    annotation, tool = untidy(), Tidy()
    before = annotation.mask
    tool.begin(pointer_at((0, 0), annotation))
    tool.leave()
    assert sorted(patch.correction for patch in tool.previews) == [1, 1, 2, 2]
    assert pieces(before) == 5 and (annotation.mask == before).all()
    confirm(tool, annotation)
    assert pieces(annotation.mask) == 1
    assert shown(annotation, GAPS + ISLANDS) == [True, True, False, False]
    annotation.undo()
    assert (annotation.mask == before).all()


def test_a_click_spares_a_gap_or_an_island_and_another_takes_that_back():
    annotation, tool = untidy(), Tidy()
    for point in (GAPS[0], ISLANDS[0], ISLANDS[1], ISLANDS[1]):
        gesture(tool, annotation, point)
    confirm(tool, annotation)
    assert shown(annotation, GAPS + ISLANDS) == [False, True, True, False]


@pytest.mark.parametrize("by_loop", [False, True])
def test_tidy_keeps_to_the_view_or_the_loop(by_loop):
    annotation, tool = untidy(), Tidy()
    if by_loop:
        gesture(tool, annotation, *RIGHT_HALF)
    confirm(tool, annotation, view=None if by_loop else Box(260, 0, 500, 400))
    assert shown(annotation, GAPS + ISLANDS) == [False, True, True, False]


def test_tidy_leaves_what_the_reader_drew_or_cut():
    annotation = untidy()
    annotation.apply(block(250, 350, 254, 354))
    annotation.apply(block(90, 100, 110, 104, Correction.BACKGROUND))
    confirm(Tidy(), annotation)
    assert shown(annotation, [(251, 351), (100, 102), GAPS[0]]) == [True, False, True]


@given(st.lists(st.sampled_from([-3, -1, 1, 2, 4, "undo"]), min_size=1, max_size=6))
def test_a_local_threshold_is_the_threshold_inside_its_loop_and_nowhere_else(turns):
    annotation, tool = annotation_of(START), LocalThreshold()
    annotation.apply(block(300, 20, 310, 30))
    annotation.apply(block(300, 50, 310, 70, Correction.BACKGROUND))
    levels, inside = annotation.levels.copy(), np.zeros(SHAPE, bool)
    inside[5:396, 260:496] = True
    gesture(tool, annotation, *RIGHT_HALF)
    local = {2: annotation.level}
    for notches in turns:
        if notches != "undo":
            wanted = np.clip(local[annotation.history.head] - NOTCH * notches, 2, 255)
            turn(tool, annotation, notches)
            local[annotation.history.head] = wanted
        elif annotation.history.head > 2:
            annotation.undo()
        expected = levels >= np.where(inside, local[annotation.history.head], annotation.level)
        assert (annotation.mask == expected).all()


def test_the_wheel_zooms_until_there_is_a_loop_and_then_finds_the_faint_vessel():
    annotation, tool = annotation_of(START), LocalThreshold()
    assert tool.wheel(pointer_at((0, 0), annotation), 1) is None
    gesture(tool, annotation, *RIGHT_HALF)
    turn(tool, annotation, 4)
    assert annotation.mask[:, 270:][FAINT[:, 270:]].all()
    turn(tool, annotation, -4)
    assert not annotation.corrections.any()


def test_a_rough_stroke_parts_two_vessels_along_the_bright_line():
    xs = np.arange(120, 381)
    bend = 15 * np.sin((xs - 120) / 60)
    upper = line([(20, 140), *zip(xs, 200 + bend, strict=True), (480, 120)], 8)
    lower = line([(20, 270), *zip(xs, 210 + bend, strict=True), (480, 260)], 6)
    fused = cv2.morphologyEx((upper | lower).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5))) > 0
    annotation = annotation_of(np.where(fused, 236, 20))
    assert pieces(annotation.mask) == 1
    shake = np.random.default_rng(0).uniform(-5, 2, len(xs))
    stroke = np.column_stack([xs, 205 + bend + shake])[4::16]
    gesture(Split(), annotation, *stroke, pixels=photograph_of(0.35 * (upper | lower)))
    assert pieces(annotation.mask) == 2
    assert min(annotation.mask[vessel].mean() for vessel in (upper, lower)) > 0.98


@pytest.fixture
def side_branch():
    return annotation_of(sure(TRUNK | line([(200, 60), (260, 380)], 10)))


def width_of_branch(annotation):
    return annotation.mask[120:320].sum() / np.hypot(200, 37.5)


def test_the_wheel_changes_one_branch_and_can_change_it_back(side_branch):
    before, width, tool = side_branch.mask, width_of_branch(side_branch), Width()
    assert tool.wheel(pointer_at((400, 300), side_branch), 1) is None
    widths = []
    for notches in (1, 1, 1, -1, -1, -1, -1, -1):
        turn(tool, side_branch, notches, (232, 220))
        widths.append(width_of_branch(side_branch))
        assert (side_branch.mask == before)[:64].all() and pieces(side_branch.mask) == 1
    assert list(np.sign(np.diff([width, *widths]))) == [1, 1, 1, -1, -1, -1, -1, -1]
    assert widths[5] == pytest.approx(width, abs=0.4)
    side_branch.set_threshold(0.2)
    assert width_of_branch(side_branch) == widths[-1]


@pytest.mark.parametrize("true_width", [6, 14])
def test_one_key_snaps_a_branch_to_the_photographs_edges(side_branch, true_width):
    vessel = line([(201, 60), (261, 380)], true_width)
    confirm(Width(), side_branch, (230, 220), pixels=photograph_of(0.3 * (TRUNK | vessel)))
    wrong = (side_branch.mask ^ vessel)[120:320]
    assert wrong.sum() < 200 and distance_to(vessel)[120:320][wrong].max() <= 1


def test_without_edges_in_the_photograph_nothing_snaps(side_branch):
    tool, grey = Width(), np.full((*SHAPE, 3), 100, np.uint8)
    confirm(tool, side_branch, (230, 220), pixels=grey)
    tool.hover(pointer_at((230, 220), side_branch, pixels=grey))
    assert side_branch.history.head == 0 and "no clear edges" in tool.status


@pytest.mark.parametrize("make", [Tidy, LocalThreshold, Split, Width, Remove])
@given(st.integers(0, 99), st.lists(anywhere, min_size=1, max_size=4), st.sampled_from([0.5, 2.7]))
def test_any_gesture_on_any_mask_can_be_undone(make, seed, points, scale):
    rng = np.random.default_rng(seed)
    blobs = cv2.resize(rng.random((30, 40)) * 20 * (seed % 13), (125, 100)) + 2
    annotation, tool = annotation_of(blobs), make()
    before, points = annotation.mask, np.divide(points, 4)
    mode = {
        "guide": None,
        "field_scale": scale,
        "pixels": rng.integers(0, 255, (100, 125, 3), "u1"),
    }
    gesture(tool, annotation, *points, **mode)
    pointer = pointer_at(points[0], annotation, **mode)
    for response in filter(None, [tool.wheel(pointer, 2)]):
        response.apply(annotation, tool.name)
    confirm(tool, annotation, points[0], **mode)
    while annotation.undo():
        pass
    assert (annotation.mask == before).all()
