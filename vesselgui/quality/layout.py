"""Where the retina lies in a picture that shows more than one plain field."""

from collections.abc import Sequence

import cv2
import numpy as np

from vesselgui.imaging.field_of_view import FieldOfView, fit_circle, off_the_edge
from vesselgui.imaging.geometry import RGB, Floats, Mask
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.quality.views import shrunk, square

LEAST_WARMTH = 0.15  # red less blue, as a share of their sum
TURNS = np.linspace(0, 2 * np.pi, 90, endpoint=False)
RING = np.column_stack([np.cos(TURNS), np.sin(TURNS)])


def shows_two_eyes(pixels: RGB, field: FieldOfView) -> bool:
    """Whether two round fields of about one size lie apart or touch."""
    if field.frame == "circle" and field.diameter > 0.7 * max(pixels.shape):
        return False
    red, green, blue = cv2.split(shrunk(pixels, 160 / max(pixels.shape)))
    light, is_paper = cv2.max(red, green), cv2.min(green, blue) > 235
    lit = (light > max(8, 0.2 * np.percentile(light * ~is_paper, 90))) & ~is_paper
    lit = np.pad(_filled(cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, square(3))), 1)
    depth = cv2.distanceTransform(lit.view(np.uint8), cv2.DIST_L2, 5)
    _, radius, _, first = cv2.minMaxLoc(depth)
    elsewhere = cv2.circle(depth.copy(), first, round(1.5 * radius), (0,), -1)
    _, other_radius, _, second = cv2.minMaxLoc(elsewhere)
    if other_radius < max(0.6 * radius, 10):
        return False
    between = np.linspace(first, second, 40).round().astype(int)
    if depth[between[:, 1], between[:, 0]].min() > 0.75 * other_radius:
        return False
    return _ends_around(lit, first, radius) and _ends_around(lit, second, other_radius)


def _ends_around(lit: Mask, centre: Sequence[int], radius: float) -> bool:
    x, y = (1.4 * radius * RING + centre).clip(0, np.subtract(lit.shape[::-1], 1)).astype(int).T
    return bool(lit[y, x].mean() < 0.45)


def _filled(region: Floats) -> Mask:
    contours = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(np.zeros_like(region), contours, -1, (1,), -1).view(bool)


def field_within_lens(view: WorkingImage, field: FieldOfView) -> FieldOfView | None:
    """The round, warm-coloured retina, if a hand-held lens's rim or the room lies around it."""
    red, _, blue = cv2.split(cv2.blur(view.pixels, (3, 3)).astype(np.float32))
    warmth = (red - blue) / (red + blue + 20)
    typical = float(np.percentile(warmth[::2, ::2][view.inside[::2, ::2]], 90))
    warm = (warmth > max(LEAST_WARMTH, 0.5 * typical)) & view.inside
    area = np.count_nonzero(view.inside)
    # An ordinary camera's field may fade at its edge, so more must be foreign there.
    most = area * (0.79 if field.frame == "circle" else 0.95)
    opened = cv2.morphologyEx(warm.view(np.uint8), cv2.MORPH_OPEN, square(5))
    # The retina may be an island within a ring of skin, so inner outlines count too.
    contours = cv2.findContours(opened, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    for contour in sorted(contours, key=cv2.contourArea, reverse=True):
        size = -cv2.contourArea(contour, oriented=True)  # a hole's is negative
        circle = (
            fit_circle(off_the_edge(contour[:, 0].astype(float), warm.shape))
            if 0.03 * area < size < most
            else None
        )
        if circle is None or size < 0.6 * np.pi * circle[1] ** 2:
            continue
        centre, radius = circle
        if not _is_framed(warmth, centre, radius, 0.05 if field.frame == "circle" else 0.1):
            continue
        middle = (centre + 0.5) / view.pixel_size - 0.5 + view.box.origin
        radius /= view.pixel_size
        circle_outline = (middle + 0.96 * radius * RING).astype(np.float32)
        overlap, outline = cv2.intersectConvexConvex(
            circle_outline, field.outline.astype(np.float32)
        )
        if overlap > 0:
            return FieldOfView(outline.reshape(-1, 2).astype(float), 2 * radius, "circle")
    return None


def _is_framed(warmth: Floats, centre: Floats, radius: float, margin: float) -> bool:
    """Whether the warmth ends within this share of the radius. A retina's own fades slowly."""
    inner, outer = (
        (centre + share * radius * RING).round().astype(int) for share in (1 - margin, 1 + margin)
    )
    seen = ((outer >= 0) & (outer < warmth.shape[::-1])).all(1)
    if seen.mean() < 0.3:
        return False
    inner = inner[seen].clip(0, np.subtract(warmth.shape[::-1], 1))
    within, beyond = (warmth[points[:, 1], points[:, 0]] for points in (inner, outer[seen]))
    return bool(np.mean(beyond < 0.45 * within) > 0.6)
