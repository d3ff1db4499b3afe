"""Lay two photographs of one eye over one another, by their vessels. Points are x + iy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import sampled
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask, Shape, as_bytes, resized

SIDE = 512  # the field's size while searching; the tolerances are in these pixels
DISTINCT = 0.85  # a feature's best match must be this much nearer than its second best
TOLERANCES = 6, 5, 4, 3, 3, 2, 2, 1.5
MAGNIFICATIONS = 0.4, 2.5  # between the fields; beyond this a match is chance
FEWEST_MATCHES = 5
SAMPLES, FEWEST_POINTS = 2000, 150
PARALLEL = 0.45  # the sine of the angle between vessels that may be the same
DAMPING = 0.1  # holds the map still where no vessel speaks for it
LEAST_SHARED = 0.15  # of the earlier visit's vessels
LEAST_AGREEMENT = 0.65
MIXED_UP = "The vessels do not match: these may be different eyes, mixed up."
TOO_FEW = "Too few vessels are visible to align the photographs."
TOO_FAR = "The photographs share too little of the retina to be aligned."


class NotAlignedError(VesselError):
    pass


@dataclass(frozen=True, eq=False)
class Visit:
    """One photograph with what is known of it. Keep it: its features serve every pair."""

    pixels: RGB
    vessels: Vessels
    field: Mask
    kinds: Levels
    disc: Disc | None = None

    @cached_property
    def box(self) -> Box:
        return Box.of_mask(self.field)

    @property
    def unit(self) -> float:
        """Photograph pixels for each pixel of the search."""
        return max(self.box.shape) / SIDE

    @cached_property
    def features(self) -> tuple[Floats, Floats]:
        """The places and SIFT descriptors of the mask's corners and forks."""
        shape = round(self.box.shape[0] / self.unit), round(self.box.shape[1] / self.unit)
        small = resized(as_bytes(self.vessels.mask[self.box.slices]), shape)
        sift = cv2.SIFT.create(nfeatures=1500, edgeThreshold=20)
        found, descriptors = sift.detectAndCompute(cv2.GaussianBlur(small, (0, 0), 1), None)
        places = np.array([each.pt for each in found]).reshape(-1, 2)
        return (places + 0.5) * self.unit - 0.5 + self.box.origin, descriptors

    @cached_property
    def samples(self) -> tuple[Floats, Floats]:
        """Points spread along the vessels, and the vessels' directions there."""
        strands = self.vessels.strands
        chosen = np.flatnonzero(strands.clear)[:: max(1, len(strands.line) // SAMPLES)]
        return strands.line[chosen], strands.directions[chosen]

    @cached_property
    def tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.vessels.strands.points)

    def sees(self, points: Floats) -> Mask:
        return value_at(self.field.view(np.uint8), points) > 0


class Warp(NamedTuple):
    """A quadratic map, which is what the eye's curvature does to a shifted view."""

    centre: complex
    size: float
    weights: Floats = np.zeros(6, complex)

    def terms(self, points: Floats) -> Floats:
        place = (points - self.centre) / self.size
        x, y = place.real, place.imag
        return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)

    def __call__(self, points: Floats) -> Floats:
        return self.terms(points) @ self.weights

    def fitted(self, points: Floats, targets: Floats) -> Warp:
        return self._replace(weights=np.linalg.lstsq(self.terms(points), targets)[0])

    def along(self, points: Floats, directions: Floats) -> Floats:
        """What becomes of a step of one pixel."""
        return self(points + directions / 2) - self(points - directions / 2)


@dataclass(frozen=True)
class Alignment:
    forward: Warp  # from the earlier photograph's pixels to the later one's
    backward: Warp
    agreement: float  # the share of the vessels in view of both that coincide
    shared: float  # the share of the earlier visit's vessels that the later one has in view
    magnification: float  # of the later photograph, in the middle of what they share

    def later_as_earlier(self, picture: Floats, shape: Shape) -> Floats:
        """A picture of the later visit, redrawn on the earlier photograph's pixels."""
        step = 8
        rows, columns = (-(-side // step) for side in shape)
        y, x = (np.mgrid[:rows, :columns] + 0.5) * step - 0.5
        coarse = self.forward(x + 1j * y).astype(np.complex64).view(np.float32)
        places = cv2.resize(coarse.reshape(rows, columns, 2), None, fx=step, fy=step)
        return cv2.remap(picture, places[: shape[0], : shape[1]], None, cv2.INTER_LINEAR)


def value_at(picture: Floats, points: Floats) -> Floats:
    """Zero outside the picture."""
    return sampled(picture, points, 0 * points, np.zeros(1), cv2.INTER_NEAREST, 0)[:, 0]


def align(before: Visit, after: Visit) -> Alignment:
    """Raises `NotAlignedError` with the reason, above all for two different eyes."""
    if min(len(visit.samples[0]) for visit in (before, after)) < FEWEST_POINTS:
        raise NotAlignedError(TOO_FEW)
    forward, points = _first_guess(before, after), before.samples[0]
    for tolerance in TOLERANCES:
        forward = _refined(forward, before, after, tolerance)
    shared = points[after.sees(forward(points))]
    if len(shared) < FEWEST_POINTS:
        raise NotAlignedError(TOO_FAR)
    backward = _centred_on(after).fitted(forward(shared), shared)
    # A hazy photograph shows fewer vessels, so it is enough that one side's are found in the other.
    agreement = max(_agreement(forward, before, after), _agreement(backward, after, before))
    if agreement < LEAST_AGREEMENT:
        raise NotAlignedError(MIXED_UP)
    if len(shared) < LEAST_SHARED * len(points):
        raise NotAlignedError(TOO_FAR)
    east, south = forward.along(np.full(2, shared.mean()), np.array([1, 1j]))
    magnification = math.sqrt(abs((east.conjugate() * south).imag))
    return Alignment(forward, backward, agreement, len(shared) / len(points), magnification)


def _partners(warp: Warp, source: Visit, target: Visit, tolerance: float) -> tuple[Mask, Floats]:
    """Which of the source's samples land on a parallel vessel, and on which of its points."""
    (points, directions), strands = source.samples, target.vessels.strands
    reach = tolerance * target.unit + target.vessels.lines.smoothing / 4
    gaps, nearest = target.tree.query(warp(points).view(float).reshape(-1, 2))
    turns = np.angle(warp.along(points, directions) * strands.directions[nearest].conj())
    found = (gaps < reach) & (np.abs(np.sin(turns)) < PARALLEL)
    return found, nearest[found]


def _agreement(warp: Warp, source: Visit, target: Visit) -> float:
    seen = target.sees(warp(source.samples[0]))
    found = _partners(warp, source, target, TOLERANCES[-1])[0]
    return int(np.count_nonzero(found & seen)) / max(int(np.count_nonzero(seen)), FEWEST_POINTS)


def _refined(warp: Warp, before: Visit, after: Visit, tolerance: float) -> Warp:
    """One robust step toward the nearest vessels. A point may slide along its vessel."""
    found, partners = _partners(warp, before, after, tolerance)
    points, strands = before.samples[0][found], after.vessels.strands
    terms, normals = warp.terms(points), 1j * strands.directions[partners]
    misses = ((strands.line[partners] - warp(points)) / normals).real
    trust = 1 / np.hypot(1, 4 * misses / (tolerance * after.unit))
    rows = np.hstack([terms * (trust * part)[:, None] for part in (normals.real, normals.imag)])
    step = np.linalg.solve(rows.T @ rows + DAMPING * np.eye(12), rows.T @ (trust * misses))
    return warp._replace(weights=warp.weights + step[:6] + 1j * step[6:])


def _centred_on(visit: Visit) -> Warp:
    left, top, right, bottom = visit.box
    return Warp(complex(left + right, top + bottom) / 2, max(visit.box.shape) / 2)


def _first_guess(before: Visit, after: Visit) -> Warp:
    """A turn, a shift and a magnification, from matching features."""
    (places, descriptors), (targets, others) = before.features, after.features
    if min(len(places), len(targets)) < FEWEST_MATCHES:
        raise NotAlignedError(TOO_FEW)
    matches = [
        (best.queryIdx, best.trainIdx)
        for best, second in cv2.BFMatcher().knnMatch(descriptors, others, k=2)
        if best.distance < DISTINCT * second.distance
    ]
    # Many features that match a single one would fit a map that shrinks the eye to a point.
    matches = list({theirs: (ours, theirs) for ours, theirs in matches}.values())
    if len(matches) < FEWEST_MATCHES:
        raise NotAlignedError(MIXED_UP)
    ours, theirs = np.array(matches).T
    matrix, agreeing = cv2.estimateAffinePartial2D(
        places[ours], targets[theirs], None, cv2.RANSAC, TOLERANCES[0] * after.unit, 5000
    )
    if matrix is None or agreeing.sum() < FEWEST_MATCHES:
        raise NotAlignedError(MIXED_UP)
    turn, shift = complex(*matrix[:, 0]), complex(*matrix[:, 2])
    if not MAGNIFICATIONS[0] < abs(turn) * before.unit / after.unit < MAGNIFICATIONS[1]:
        raise NotAlignedError(MIXED_UP)
    warp = _centred_on(before)
    linear = [turn * warp.centre + shift, turn * warp.size, 1j * turn * warp.size]
    return warp._replace(weights=np.array([*linear, 0, 0, 0]))
