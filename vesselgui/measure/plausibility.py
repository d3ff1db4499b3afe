"""Signs, in one photograph, that its disc or the kinds of its main vessels are wrong."""

import math

import numpy as np

from vesselgui.imaging.geometry import RGB, Floats
from vesselgui.imaging.marks import KINDS
from vesselgui.measure.measurements import Measurements
from vesselgui.measure.trunks import Trunk

NEAR_DISC = 0.5, 1.5  # disc diameters from its centre
BESIDE = 1.0  # vessel widths from the centreline, where the retina's own shade is taken
FAINTEST = 0.005  # optical density


def disc_misfit(measured: Measurements) -> float:
    """From 0 if the wide vessels around the disc all point at it, to 1 if they all circle it."""
    disc, lines = measured.disc, measured.vessels.lines
    if not disc or len(lines.line) < 3:
        return math.nan
    distances = disc.distances(lines.points)
    near = lines.clear & (distances > NEAR_DISC[0]) & (distances < NEAR_DISC[1])
    if not near.any():
        return 1.0
    angles = np.angle(np.gradient(lines.line)[near] / (lines.line[near] - complex(disc.x, disc.y)))
    weights = lines.steps[near] * lines.widths[near] ** 2 + 1e-9
    return float(np.average(np.sin(angles) ** 2, weights=weights))


def kind_conflict(measured: Measurements, photograph: RGB) -> float:
    """The log of the light that the boldest artery takes, over what the boldest vein takes.

    Veins are wider and darker than their arteries, so it is negative unless kinds are swapped.
    """
    boldest = []
    for kind in KINDS.values():
        trunks = [t for t in measured.trunks if t.kind == kind and not t.rejected and len(t.edges)]
        if not trunks:
            return math.nan
        boldest.append(max(t.width * _darkness(t, photograph) for t in trunks[:3]))
    return math.log(boldest[0] / boldest[1])


def kind_doubt(measured: Measurements, doubts: Floats | None) -> float:
    """The model's doubt about the vessels behind the equivalents, the wide ones counting more."""
    if doubts is None or not (used := measured.used):
        return math.nan
    weights = [trunk.width**2 for trunk in used]
    return float(np.average([doubts[trunk.segment] for trunk in used], weights=weights))


def _darkness(trunk: Trunk, photograph: RGB) -> float:
    """The optical density of its middle, in red and green together."""
    middles, across = trunk.edges.mean(1), trunk.edges[:, 1] - trunk.edges[:, 0]
    places = middles + np.multiply.outer([-BESIDE, -0.2, 0, 0.2, BESIDE], across)
    last = np.array(photograph.shape[1::-1]) - 1
    columns, rows = np.moveaxis(places.round().astype(int).clip(0, last), -1, 0)
    shades = np.log(photograph[rows, columns, :2] + 1.0).sum(-1)
    return max(float(np.median(shades[[0, -1]].mean(0) - shades[1:-1].mean(0))), FAINTEST)
