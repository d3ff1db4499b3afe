"""Follow a vessel between two points, through logits too faint to be in the mask."""

import math

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, Levels
from vesselgui.imaging.prediction import LOGIT_OF_LEVEL, Prediction

# The constant prices length itself. Without it, any detour along vessels already found is free.
COST_OF_LEVEL = np.logaddexp(0, -LOGIT_OF_LEVEL.astype(float)) ** 2 + 12
# The search holds the GIL, so a window over this many pixels is first searched coarsely.
SEARCH_PIXELS = 160**2
ACROSS = np.arange(-14, 14.1, 0.25, dtype=np.float32)  # working pixels along a normal
EDGE_DROP = 0.7  # logits from a faint vessel's ridge down to its edge
THINNEST, WIDEST_FAINT = 0.6, 1.6  # radii in working pixels
SETTLING = 4  # working pixels that a path takes to get from a click to its ridge
TRUST_IN_CLICKS = 0.6


def trace(
    guide: Prediction, start: Floats, end: Floats, edge_logit: float
) -> tuple[Floats, Floats]:
    """The centreline (x, y) and its radii, in photograph pixels.

    Where the model is sure of the vessel, its edge is where the logit falls to `edge_logit`.
    """
    levels = guide.working_levels
    last = np.array(levels.shape[::-1]) - 1
    clicks = guide.to_working(np.array([start, end])).clip(0, last)
    ends = clicks.round().astype(int)
    # Vessels bow away from the straight line, so the search window needs a margin.
    margin = 16 + int(0.35 * math.dist(*ends))
    window = Box.around(ends).grown(margin).clipped(levels.shape)
    path = _cheapest_path(levels[window.slices], ends - window.origin) + window.origin
    centres, radii, faint = _fit_to_ridge(
        levels, _smoothed(path.astype(np.float32), 1.2), edge_logit
    )
    centres = _smoothed_line(centres + faint[:, None] * _toward_clicks(centres, clicks), 2)
    return guide.to_photograph(centres), radii * guide.scale


def _cheapest_path(levels: Levels, ends: Floats) -> Floats:
    step = math.ceil(math.sqrt(levels.size / SEARCH_PIXELS))
    if step == 1:
        return _search(COST_OF_LEVEL[levels], ends)
    block = np.ones((step, step), np.uint8)
    pooled = cv2.dilate(levels, block, anchor=(0, 0))[::step, ::step]
    coarse = _search(COST_OF_LEVEL[pooled], ends // step) * step + step // 2
    coarse = np.vstack([ends[:1], coarse, ends[1:]])
    window = Box.around(coarse).grown(2 * step).clipped(levels.shape)
    corridor = np.zeros(window.shape, np.uint8)
    cv2.polylines(corridor, [(coarse - window.origin).astype(np.int32)], False, 1, 3 * step)
    costs = np.where(corridor, COST_OF_LEVEL[levels[window.slices]], -1)
    return _search(costs, ends - window.origin) + window.origin


def _search(costs: Floats, ends: Floats) -> Floats:
    from skimage.graph import MCP_Geometric

    start, end = ends[:, ::-1].tolist()
    search = MCP_Geometric(costs)
    search.find_costs([start], [end])
    return np.array(search.traceback(end))[:, ::-1]


def _smoothed(values: Floats, sigma: float) -> Floats:
    """Along the first axis."""
    flat = values.reshape(len(values), -1)
    size = 1, 2 * math.ceil(3 * sigma) + 1
    blurred = cv2.GaussianBlur(flat, size, 0, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE)
    return blurred.reshape(values.shape)


def _smoothed_line(points: Floats, sigma: float) -> Floats:
    """The ends stay where they are."""
    pad = min(len(points) - 1, math.ceil(3 * sigma))
    mirrored = np.pad(points, [(pad, pad), (0, 0)], "reflect", reflect_type="odd")
    return _smoothed(mirrored, sigma)[pad : pad + len(points)]


def _toward_clicks(path: Floats, clicks: Floats) -> Floats:
    """Shifts for each point. On a faint vessel, the reader's clicks are evidence too."""
    lead = min(SETTLING, (len(path) - 1) // 3)
    ridge_ends = 2 * path[[lead, -1 - lead]] - path[[2 * lead, -1 - 2 * lead]]
    offsets = TRUST_IN_CLICKS * (clicks - ridge_ends).clip(-1.3, 1.3)
    moved = path + np.linspace(offsets[0], offsets[1], len(path))
    moved[: lead + 1] = np.linspace(clicks[0], moved[lead], lead + 1)
    moved[: -lead - 2 : -1] = np.linspace(clicks[1], moved[-lead - 1], lead + 1)
    return moved - path


def _fit_to_ridge(levels: Levels, path: Floats, edge_logit: float) -> tuple[Floats, Floats, Floats]:
    """Centre the path on the logits' ridge. Also its radii, and how faint it is from 0 to 1."""
    if len(path) < 3:
        return path, np.full(len(path), THINNEST), np.ones(len(path))
    tangents = _smoothed(np.gradient(path, axis=0), 2)
    normals = tangents[:, ::-1] * np.array([-1, 1], np.float32)
    normals /= np.maximum(np.hypot(*normals.T), 1e-6)[:, None]
    window = Box.around(path).grown(int(ACROSS[-1]) + 2).clipped(levels.shape)
    samples = (path - window.origin)[:, None] + normals[:, None] * ACROSS[:, None]
    logits = cv2.LUT(levels[window.slices], LOGIT_OF_LEVEL)
    grid = samples.astype(np.float32)
    profiles = cv2.remap(
        logits, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    profiles = _smoothed(profiles, 1.5)

    middle = len(ACROSS) // 2
    peak = profiles[:, middle - 3 : middle + 4].max(1)
    outside = profiles < np.minimum(peak - EDGE_DROP, edge_logit)[:, None]
    outside[:, middle], outside[:, [0, -1]] = False, True
    spacing = ACROSS[1] - ACROSS[0]
    left = (outside[:, middle::-1].argmax(1) - 0.5) * spacing
    right = (outside[:, middle:].argmax(1) - 0.5) * spacing
    radii = np.where(
        peak < edge_logit, np.minimum((left + right) / 2, WIDEST_FAINT), (left + right) / 2
    )
    # Beside a junction the normal runs into the other vessel, so widths follow their neighbours.
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(radii, 10, "reflect"), 21)
    radii = np.maximum(np.percentile(nearby, 40, axis=1), THINNEST)
    radii = np.minimum(radii, 1.3 * np.median(radii))
    shifts = np.clip((right - left) / 2, -0.8 * radii, 0.8 * radii)
    faint = _smoothed(np.clip((edge_logit + 3 - peak) / 2, 0, 1), 3)
    return path + normals * _smoothed(shifts, 1.5)[:, None], _smoothed(radii, 2), faint
