"""Find the part of a photograph that shows the retina."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from vesselgui.errors import PictureError
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask, Shape

SEARCH_SIDE = 512
SMALLEST_SIDE = 32
CUTS = 0.12, 0.2, 0.3, 0.45  # shares of the field's contrast with its surround
STRIP_CONTRAST = 20  # grey levels between a name strip and the surround
KERNEL = np.ones((5, 5), np.uint8)

Frame = Literal["circle", "other", "none"]  # the shape of the surround's edge, if there is one


@dataclass(frozen=True)
class FieldOfView:
    outline: Floats  # a convex polygon of (x, y), in photograph pixels
    diameter: float  # of the whole circle, also where the picture cuts it
    frame: Frame = "circle"
    centre: Floats | None = None  # of the circle, if one was fitted

    def mask(self, box: Box, shape: Shape | None = None) -> Mask:
        """The field within `box` of the photograph, drawn at `shape`."""
        shape = shape or box.shape
        scale = np.divide(shape, box.shape)[::-1]
        points = (self.outline + 0.5 - box.origin) * scale - 0.5
        canvas = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(canvas, np.round(points * 16).astype(np.int32), 1, shift=4)
        return canvas.view(bool)


def find_field_of_view(image: RGB) -> FieldOfView:
    rows, columns = image.shape[:2]
    if min(rows, columns) < SMALLEST_SIDE:
        raise PictureError(f"is only {columns}×{rows} pixels, too small to show vessels.")
    step = max(1.0, min(max(rows, columns) / SEARCH_SIDE, min(rows, columns) / SMALLEST_SIDE))
    size = round(columns / step), round(rows / step)
    small = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
    _refuse_unless_photograph(small)
    found = _search(cv2.medianBlur(small, 3))
    scale = np.divide((columns, rows), size)
    outline = (found.outline + 0.5) * scale - 0.5
    centre = None if found.centre is None else (found.centre + 0.5) * scale - 0.5
    # Where the field meets the picture's edge, it reaches the very last pixel.
    last = np.array([columns - 1, rows - 1])
    outline = np.where(outline < scale, 0, np.where(outline > last - scale, last, outline))
    return FieldOfView(outline, found.diameter * float(scale.mean()), found.frame, centre)


def _refuse_unless_photograph(small: RGB) -> None:
    counts = cv2.calcHist([small], [0, 1, 2], None, [64] * 3, [0, 256] * 3).ravel()
    if cv2.meanStdDev(small)[1].max() < 1:
        raise _blank()
    if np.count_nonzero(counts) == 2:
        raise PictureError("has only two colours, so it is a mask or a blank, not a photograph.")


def _blank() -> PictureError:
    return PictureError("is blank: it shows no retina.")


def _search(small: RGB) -> FieldOfView:
    rows, columns = small.shape[:2]
    rim = _find_rim(small)
    corners = np.array([(0, 0), (columns - 1, 0), (columns - 1, rows - 1), (0, rows - 1)])
    rim = (corners if rim is None else rim).astype(float)
    box = Box.around(rim)
    inner = box.grown(-1)
    if cv2.contourArea(rim.astype(np.float32)) > 0.97 * (box.shape[0] - 1) * (box.shape[1] - 1):
        if box.shape == (rows, columns):  # a crop, at most with a corner of the surround
            return FieldOfView(_hull(rim), float(np.hypot(rows, columns)), "none")
        # A rectangle is a page margin or letterbox: the real surround, if any, lies within it.
        found = _search(small[inner.slices])
        centre = None if found.centre is None else found.centre + inner.origin
        return FieldOfView(found.outline + inner.origin, found.diameter, found.frame, centre)
    circle = fit_circle(off_the_edge(rim, small.shape))
    diameter = float(max(box.shape))
    if circle is not None and 0.85 * diameter < 2 * circle[1] < 1.5 * diameter:
        centre, radius = circle
        distance = np.hypot(*(rim - centre).T)[:, None]
        # Pull a notch, or text that touches the rim, back onto the circle.
        rim = centre + (rim - centre) * np.minimum(1, (radius + 1) / np.maximum(distance, 1))
        return FieldOfView(_hull(rim), 2 * radius + 1, "circle", centre)
    return FieldOfView(_hull(rim), diameter, "other")


def _hull(rim: Floats) -> Floats:
    return cv2.convexHull(rim.astype(np.float32))[:, 0].astype(float)


def off_the_edge(rim: Floats, shape: tuple[int, ...]) -> Floats:
    return rim[(rim > 0).all(1) & (rim < (shape[1] - 1, shape[0] - 1)).all(1)]


def _find_rim(small: RGB) -> Floats | None:
    """The outline of what differs from the corners, or None if they show retina too."""
    side = max(2, min(small.shape[:2]) // 40)
    ends = slice(0, side), slice(-side, None)
    corners = np.array([small[y, x].reshape(-1, 3) for y in ends for x in ends], np.float32)
    colours = np.median(corners, axis=1)
    # Text or an off-centre field may cover two corners, so take the most typical one.
    gaps = np.abs(colours[:, None] - colours).max(2)
    typical = np.lexsort((colours.sum(1), -(gaps <= 6).sum(1)))[0]
    surround = colours[typical]
    noise = float(np.median(np.abs(corners[typical] - surround).max(1)))
    distance = cv2.absdiff(small, np.array([*surround, 0], float))
    distance = np.maximum(np.maximum(distance[..., 0], distance[..., 1]), distance[..., 2])
    distance[find_name_strips(small, distance > STRIP_CONTRAST)] = 0
    contrast = float(np.percentile(distance[::2, ::2], 90 if distance.mean() > 20 else 97))
    cuts = [max(2.0, 3 * noise, share * contrast) for share in CUTS]
    rims = [rim for cut in cuts if (rim := _largest_outline(distance > cut)) is not None]
    if not rims:
        if np.mean(distance > 40) > 0.01:  # fine marks all over, as on a page
            return None
        raise _blank()
    # Glare hazes the surround of scanned film. The true rim is a step all the way round.
    steps = cv2.morphologyEx(distance, cv2.MORPH_GRADIENT, KERNEL)
    along = [steps[tuple(off_the_edge(rim, small.shape).T[::-1])] for rim in rims]
    sharpness = np.array([np.percentile(values, 15) if len(values) else 0 for values in along])
    best = int(np.argmax(sharpness >= 0.7 * sharpness.max()))
    if surround.max() < max(0.35 * contrast, 20):
        return rims[best]
    # A pale surround is flat and ends sharply. Retina in the corners of a crop shades off slowly.
    flat = (gaps[typical] <= 8).sum() >= 3 and noise <= 3
    if len(along[best]) and np.median(along[best]) > (
        max(2 * cuts[0], 15) if flat else 0.5 * contrast + 15
    ):
        return rims[best]
    return None


def find_name_strips(small: RGB, among: Mask) -> Mask:
    """Rectangles of one flat white or grey, with the text on them."""
    strips = np.zeros(small.shape[:2], np.uint8)
    red, green, blue = cv2.split(small)
    flat = among & (cv2.absdiff(red, blue) <= 8) & (cv2.absdiff(red, green) <= 8)
    flat &= cv2.morphologyEx(green, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) <= 2
    if np.count_nonzero(flat) < 0.002 * flat.size:
        return strips.view(bool)
    shade = int(np.bincount(green[flat]).argmax())
    flat &= (green >= max(shade - 2, 0)) & (green <= min(shade + 2, 255))
    joined = cv2.morphologyEx(flat.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box.around(contour[:, 0])
        if not 0.002 * flat.size < box.shape[0] * box.shape[1] < 0.5 * flat.size:
            continue
        # Rows and columns that few flat pixels reach are a grey retina's, where it meets the strip.
        rows, columns = (joined[box.slices].mean(axis) > 0.15 for axis in (1, 0))
        box = Box.of_mask(rows[:, None] & columns).moved(box.left, box.top)
        if box.is_empty or min(box.shape) < 4:
            continue
        if _is_sharp_rectangle(box, joined, green, shade):
            strips[box.grown(2).clipped(small.shape).slices] = 1
    return strips.view(bool)


def _is_sharp_rectangle(box: Box, flat: Levels, green: Levels, shade: int) -> bool:
    inner, ends = flat[box.slices], (slice(3), slice(-3, None))
    if sum(inner[y, x].any() for y in ends for x in ends) < 3 or inner.mean() < 0.4:
        return False
    other = (np.abs(green[box.slices].astype(int) - shade) > 2).view(np.uint8)
    if cv2.erode(other, np.ones((25, 25), np.uint8), borderValue=(0,)).mean() > 0.05:
        return False  # it holds more than text: it is a photograph's own surround, on a page
    outer = box.grown(4).clipped(flat.shape)
    around = np.ones(outer.shape, bool)
    around[box.grown(3).overlap(outer).within(outer).slices] = False
    steps = np.abs(green[outer.slices][around].astype(int) - shade)
    return bool(len(steps) and np.mean(steps > STRIP_CONTRAST) > 0.6)


def _largest_outline(region: Mask) -> Floats | None:
    opened = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_OPEN, KERNEL)
    contours = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contour = max(contours, key=cv2.contourArea, default=None)
    return (
        None if contour is None or cv2.contourArea(contour) < 0.01 * region.size else contour[:, 0]
    )


def fit_circle(rim: Floats) -> tuple[Floats, float] | None:
    """The circle through most of these points (RANSAC), or None if they form no circle."""
    if len(rim) < 30:
        return None
    rim = rim[:: max(1, len(rim) // 300)]
    # A circle is linear in (a, b, c): x² + y² = 2ax + 2by + c.
    terms, squares = np.column_stack([2 * rim, np.ones(len(rim))]), (rim**2).sum(1)
    trios = np.random.default_rng(0).integers(len(rim), size=(64, 3))
    fits = (np.linalg.pinv(terms[trios]) @ squares[trios, None])[..., 0]
    radii = np.sqrt(np.abs(fits[:, 2] + (fits[:, :2] ** 2).sum(1)))
    on_rim = np.abs(np.linalg.norm(rim - fits[:, None, :2], axis=2) - radii[:, None]) < 1.5
    on_rim[radii > np.ptp(rim, axis=0).max()] = False  # a straight cut is a huge circle
    best = on_rim[on_rim.sum(1).argmax()]
    if best.mean() < 0.45:
        return None
    fit = np.linalg.lstsq(terms[best], squares[best])[0]
    return fit[:2], float(np.sqrt(fit[2] + (fit[:2] ** 2).sum()))
