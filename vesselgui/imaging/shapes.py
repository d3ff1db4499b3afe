"""Draw strokes and regions as patches, in photograph pixels."""

import math

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Mask


def capsule(start: Floats, end: Floats, radius: float) -> tuple[Box, Mask]:
    """Every pixel within `radius` of the segment, so that a fast stroke has no gaps."""
    x0, y0, x1, y1 = (round(float(value)) for value in (*start, *end))
    box = Box(min(x0, x1), min(y0, y1), max(x0, x1) + 1, max(y0, y1) + 1).grown(int(radius) + 1)
    x = np.arange(box.left - x0, box.right - x0, dtype=np.float32)
    y = np.arange(box.top - y0, box.bottom - y0, dtype=np.float32)[:, None]
    dx, dy = x1 - x0, y1 - y0
    along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1)).clip(0, 1)
    return box, (x - along * dx) ** 2 + (y - along * dy) ** 2 <= radius**2 + 1e-3


def ribbon(points: Floats, radii: Floats) -> tuple[Box, Mask]:
    """Discs along a smooth line whose points are at most a few pixels apart."""
    box = Box.around(points).grown(int(radii.max()) + 2)
    distance = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    steps = np.linspace(0, distance[-1], int(distance[-1] / max(0.5, radii.min() / 3)) + 2)
    x, y, radius = (np.interp(steps, distance, v) for v in (*(points - box.origin).T, radii))
    reach = np.arange(-int(radii.max()) - 1, int(radii.max()) + 2)
    columns, rows = (
        np.round(x).astype(int)[:, None] + reach,
        np.round(y).astype(int)[:, None] + reach,
    )
    squares = ((rows - y[:, None]) ** 2)[:, :, None] + ((columns - x[:, None]) ** 2)[:, None]
    disc, row, column = np.nonzero(squares <= radius[:, None, None] ** 2)
    mask = np.zeros(box.shape, bool)
    mask[rows[disc, row], columns[disc, column]] = True
    mask[rows[:, len(reach) // 2], columns[:, len(reach) // 2]] = True
    return box, mask


def polygon(points: Floats) -> tuple[Box, Mask]:
    box = Box.around(points)
    canvas = np.zeros(box.shape, np.uint8)
    cv2.fillPoly(canvas, [np.round(points - box.origin).astype(np.int32)], 1)
    return box, canvas.view(bool)


def placed(box: Box, mask: Mask, window: Box) -> Mask:
    """A patch's mask as seen through another window."""
    seen = np.zeros(window.shape, mask.dtype)
    shared = box.overlap(window)
    if not shared.is_empty:
        seen[shared.within(window).slices] = mask[shared.within(box).slices]
    return seen


def distance_to(mask: Mask) -> Floats:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def pooled(picture: Floats, step: int) -> Floats:
    """The highest value of each block, so that no thin line breaks."""
    return cv2.dilate(picture, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]


def smoothed(values: Floats, sigma: float) -> Floats:
    """Along the first axis."""
    flat = values.reshape(len(values), -1)
    size = 1, 2 * math.ceil(3 * sigma) + 1
    blurred = cv2.GaussianBlur(flat, size, 0, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE)
    return blurred.reshape(values.shape)


def smoothed_line(points: Floats, sigma: float) -> Floats:
    """The ends stay where they are."""
    pad = min(len(points) - 1, math.ceil(3 * sigma))
    mirrored = np.pad(points, [(pad, pad), (0, 0)], "reflect", reflect_type="odd")
    return smoothed(mirrored, sigma)[pad : pad + len(points)]


def normals_of(line: Floats, sigma: float) -> Floats:
    """Unit vectors across a line of two points or more."""
    tangents = smoothed(np.gradient(line, axis=0), sigma)
    normals = tangents[:, ::-1] * np.array([-1, 1], line.dtype)
    return normals / np.maximum(np.hypot(*normals.T), 1e-6)[:, None]


def evenly_spaced(line: Floats, spacing: float) -> Floats:
    travelled = np.concatenate([[0], np.hypot(*np.diff(line, axis=0).T).cumsum()])
    steps = np.linspace(0, travelled[-1], int(travelled[-1] / spacing) + 2)
    return np.column_stack([np.interp(steps, travelled, values) for values in line.T])
