"""Trace, on made-up predictions and photographs whose vessels are known exactly."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_tools import (
    FAINT,
    SHAPE,
    TRUNK,
    WAVE,
    annotation_of,
    gesture,
    line,
    made_up_start,
    pointer_at,
)
from vesselgui.annotation.tools.trace import Trace
from vesselgui.imaging.shapes import distance_to
from vesselgui.metrics.overlap import dice

STRONG = line([(120, 60), (120, 399)], 8)
# It leaves the trunk and bends until it ends 14 pixels from the strong vessel's middle.
BESIDE = [(134 + 30 * np.cos(t) ** 2, 60 + 76 * t) for t in np.linspace(0, np.pi / 2, 60)]
BLIND = {"guide": None, "field_scale": 1}


def sure(mask):
    return 20 + 216 * cv2.GaussianBlur(mask * 1.0, (0, 0), 1.3)


def faint(points, peak=100):
    return 20 + (peak - 20) * np.exp(-((distance_to(line(points, 1)) / 2.5) ** 2) / 2)


def photograph_of(darkening, light=1):
    """`darkening` is the share of the light that the vessels take."""
    shade = light * (1 - cv2.GaussianBlur(darkening * 1.0, (0, 0), 1))
    noise = np.random.default_rng(0).normal(0, 1.2, (*SHAPE, 3))
    return (shade[..., None] * (200, 105, 50) + noise).clip(0, 255).astype(np.uint8)


def pieces(mask):
    return cv2.connectedComponents(mask.view(np.uint8))[0] - 1


@pytest.fixture
def annotation():
    return annotation_of(made_up_start().prediction.working_levels)


@pytest.mark.parametrize("blind", [False, True])
def test_one_click_joins_a_vessel_at_its_root_and_not_at_a_stronger_neighbour(blind):
    tree, vessel = TRUNK | STRONG, line(BESIDE, 2)
    annotation = annotation_of(np.maximum(sure(tree), faint(BESIDE)))
    mode = {"pixels": photograph_of(np.maximum(0.35 * tree, 0.12 * vessel))}
    mode |= BLIND if blind else {}
    before, tool = annotation.mask, Trace()
    tool.hover(pointer_at(BESIDE[-1], annotation, **mode))
    assert tool.previews and (annotation.mask == before).all()
    gesture(tool, annotation, BESIDE[-1], **mode)
    added = annotation.mask & ~before
    assert distance_to(vessel)[added].max() <= 2
    assert distance_to(annotation.mask)[vessel].max() <= 2
    assert pieces(annotation.mask) == 1 and annotation.history.head == 1


def test_a_trace_between_two_points_keeps_off_a_stronger_neighbour():
    course = [(131, 100), (133, 200), (131, 330)]
    annotation = annotation_of(np.maximum(sure(STRONG), faint(course)))
    before = annotation.mask
    tool = Trace()
    for end in (course[0], course[-1]):
        gesture(tool, annotation, end, alone=True)
    assert distance_to(annotation.mask & ~before)[line(course, 1)].max() <= 1.5


def test_one_click_goes_on_through_an_island():
    course = [(300, 60), (310, 120), (300, 190)]
    island = line([(309, 114), (310, 122)], 3)
    annotation = annotation_of(np.maximum(sure(TRUNK | island), faint(course)))
    assert pieces(annotation.mask) == 2
    gesture(Trace(), annotation, course[-1])
    assert pieces(annotation.mask) == 1 and annotation.mask[189, 300]


@pytest.mark.parametrize("blind", [False, True])
def test_a_thick_vessel_keeps_its_width_across_the_disc(blind):
    vessel = line([(100, 180), (250, 205), (400, 190)], 12)
    disc = line([(250, 200), (250, 200)], 130)
    light = 1 + 0.9 * cv2.GaussianBlur(disc * 1.0, (0, 0), 4)
    mode = {"pixels": photograph_of(0.35 * vessel, light)} | (BLIND if blind else {})
    annotation = annotation_of(sure(vessel & ~disc))
    gesture(Trace(), annotation, (180, 193), (320, 198), **mode)
    assert dice(annotation.mask & disc, vessel & disc) > 0.9


@pytest.mark.parametrize(
    "gestures", [[(0,), (-1,)], [(*range(0, 280, 20), -1)]], ids=["clicks", "drag"]
)
def test_a_vessel_that_joins_nothing_is_traced_from_end_to_end(annotation, gestures):
    before, tool = annotation.mask, Trace()
    assert not (before & FAINT).any()
    for indices in gestures:
        gesture(tool, annotation, *(WAVE[index] for index in indices))
    assert dice(annotation.mask & ~before, FAINT) > 0.7
    assert annotation.history.head == 1 and not tool.path


def test_a_rough_stroke_says_which_of_two_ways_is_meant():
    short, long = [(100, 200), (400, 200)], [(100, 200), (160, 320), (340, 320), (400, 200)]
    annotation = annotation_of(np.maximum(faint(short, 115), faint(long)))
    gesture(Trace(), annotation, long[0], (135, 260), (163, 324), (250, 315), (344, 322), long[-1])
    assert distance_to(annotation.mask)[line(long, 1)].max() <= 2
    assert distance_to(line(long, 1))[annotation.mask].max() <= 3


def test_a_trace_can_be_made_wider(annotation):
    widths, tool = [], Trace()
    gesture(tool, annotation, (200, 60))
    for tool.size in (100, 200):
        tool.hover(pointer_at((400, 60), annotation))
        (preview,) = tool.previews
        widths.append(preview.mask[:, preview.box.shape[1] // 2].sum())
    assert widths == pytest.approx([9, 18], abs=1)


anywhere = st.tuples(st.floats(-30, 530), st.floats(-30, 430))
START, PIXELS = made_up_start().prediction.working_levels, photograph_of(0.3 * TRUNK)


@given(anywhere, anywhere, st.sampled_from([{}, BLIND, BLIND | {"field_scale": 2.7}]))
def test_any_trace_is_one_unbroken_piece(start, end, mode):
    annotation = annotation_of(START)
    gesture(Trace(), annotation, start, end, pixels=PIXELS, **mode)
    assert pieces(annotation.corrections > 0) <= 1
