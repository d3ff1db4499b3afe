import numpy as np

from tests.phantoms import drawn, straight, tree
from vesselgui.anatomy.branches import with_branches
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.marks import Mark

SHAPE = 600, 700


def test_a_vessel_is_taken_with_its_branches_but_not_with_one_that_crosses_it():
    artery = drawn(tree(np.random.default_rng(0), 3, 150 + 300j, 0), SHAPE)
    other = drawn([(straight(230 + 100j, 260 + 500j), 9)], SHAPE)
    vessels = Vessels(artery | other)
    kinds = np.full(vessels.lines.segments.count, Mark.ARTERY, np.uint8)
    start = vessels.lines.segment_near(np.array([180, 300]), 3)
    chosen = np.zeros(len(kinds), np.uint8)
    chosen[with_branches(vessels, start, kinds, Disc(60, 300, 100, 100))] = 1
    taken = vessels.painted(chosen) > 0
    assert taken[artery].mean() > 0.97 and taken[other & ~artery].mean() < 0.05
