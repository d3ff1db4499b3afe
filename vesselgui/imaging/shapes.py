"""Draw strokes and regions as patches, in photograph pixels."""

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Mask


def capsule(start: Floats, end: Floats, radius: float) -> tuple[Box, Mask]:
    """Every pixel within `radius` of the segment, so that a fast stroke has no gaps."""
    start, end = np.round(start), np.round(end)
    box = Box.around([start, end]).grown(int(radius) + 1)
    x = np.arange(box.left, box.right, dtype=np.float32) - np.float32(start[0])
    y = np.arange(box.top, box.bottom, dtype=np.float32)[:, None] - np.float32(start[1])
    dx, dy = (end - start).tolist()
    along = np.clip((x * dx + y * dy) / max(dx * dx + dy * dy, 1), 0, 1)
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
