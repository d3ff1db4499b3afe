"""What the disc and the fovea make measurable: the macula, the hemifields and the arcades."""

import math

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import sampled
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Box, Mask
from vesselgui.measure.regions import ring

# Shares of the distance from the disc to the fovea, which is about 4.8 mm.
MACULA = 0.6  # its radius
ARCADE_CIRCLES = np.linspace(0.5, 0.9, 11)

LEAST_VISIBLE = 0.9
ARCADE_BEARINGS = math.radians(15), math.radians(100)  # from the direction of the fovea
ARCADE_SEEN = np.radians(np.linspace(20, 85, 14))  # the bearings that must lie in the field


def macular_density(vessels: Vessels, field: Mask, disc: complex, fovea: complex) -> float:
    radius = MACULA * abs(fovea - disc)
    box, macula = ring(np.array([fovea.real, fovea.imag]), 0, radius, field.shape)
    macula &= field[box.slices]
    if np.count_nonzero(macula) < max(LEAST_VISIBLE * math.pi * radius**2, 1):
        return math.nan
    return _density(vessels, box, macula)


def hemifield_densities(
    vessels: Vessels, field: Mask, disc: complex, temporal: complex
) -> tuple[float, float]:
    """Above and below the line from the disc through the fovea."""
    along = 2 * sum(field.shape) * (temporal if temporal.real > 0 else -temporal)
    corners = disc + along * np.array([-1, 1, 1 - 1j, -1 - 1j])
    above = np.zeros(field.shape, np.uint8)
    cv2.fillConvexPoly(above, corners.view(float).reshape(-1, 2).round().astype(np.int32), 1)
    superior, box = above.view(bool) & field, Box.whole(field.shape)
    return _density(vessels, box, superior), _density(vessels, box, field ^ superior)


def arcade_angle(
    vessels: Vessels, chosen: Mask, field: Mask, disc: complex, fovea: complex
) -> float:
    """Degrees, at the disc's centre, between the widest chosen vessel on each side of the fovea.

    `chosen` are points of the centrelines. The median of several circles counts.
    """
    lines, axis = vessels.lines, fovea - disc
    points = np.flatnonzero(chosen & lines.clear)[::2]
    places = (lines.line[points] - disc) / axis
    widths = lines.segment_widths[lines.segments.of_point[points]]
    bearings, distances = np.angle(places), np.abs(places)
    rays = axis * np.exp(1j * np.concatenate([ARCADE_SEEN, -ARCADE_SEEN]))
    centres = np.full(len(rays), disc)
    seen = sampled(field.view(np.uint8), centres, rays, ARCADE_CIRCLES, cv2.INTER_NEAREST, 0)
    low, high = ARCADE_BEARINGS
    angles = []
    for radius in ARCADE_CIRCLES[seen.all(0)]:
        near = np.flatnonzero(np.abs(distances - radius) < 0.02)
        near = near[np.argsort(np.abs(distances[near] - radius))]
        sides = [near[(b > low) & (b < high)] for b in (bearings[near], -bearings[near])]
        if all(map(len, sides)):
            angles.append(sum(abs(bearings[side[widths[side].argmax()]]) for side in sides))
    return math.degrees(np.median(angles)) if len(angles) >= 3 else math.nan


def _density(vessels: Vessels, box: Box, region: Mask) -> float:
    covered = np.count_nonzero(vessels.mask[box.slices] & region)
    return covered / np.count_nonzero(region) if covered else math.nan
