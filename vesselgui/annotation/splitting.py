"""Find the bright line between two vessels that the mask has run together."""

import cv2
import numpy as np

from vesselgui.annotation.ridges import Frame
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask
from vesselgui.imaging.shapes import (
    evenly_spaced,
    normals_of,
    placed,
    ribbon,
    smoothed,
    smoothed_line,
)

# Lengths are in working pixels.
SPACING = 0.5  # of the samples across the stroke; along it they are 1 apart
ACROSS = np.arange(-16, 16.1, SPACING, dtype=np.float32)
FLANK = 7  # within which a vessel lies on each side of the line
ROUGHNESS = 7  # a line this far from the stroke counts for about a third
OVERRUN = 14  # a stroke that stops this short of where the vessels part is carried on
SIDESTEP_COST = 0.1  # for each sample, where the best of the line scores about 1
FAINTEST_LINE = 0.01  # in log green


def parting(
    levels: Levels, level: int, pixels: RGB, stroke: Floats, scale: float
) -> tuple[Box, Mask] | None:
    """The pixels of the mask along that line. Where there is no line, the stroke itself cuts."""
    box = Box.around(stroke).grown(round((OVERRUN + ACROSS[-1]) * scale)).clipped(levels.shape)
    if box.is_empty:
        return None
    frame, mask = Frame.of(box, scale), levels[box.slices] >= level
    spine = smoothed_line(evenly_spaced(frame.to_working(stroke), 1), 6).astype(np.float32)
    if len(spine) < 4:
        return None
    spine = np.pad(spine, [(OVERRUN, OVERRUN), (0, 0)], "reflect", reflect_type="odd")
    normals = normals_of(spine, 4)
    grid = spine[:, None] + normals[:, None] * ACROSS[:, None]
    darkness = smoothed(cv2.remap(frame.darkness(pixels), grid, None, cv2.INTER_LINEAR), 2)
    covered = cv2.remap(frame.covered(mask).view(np.uint8), grid, None, cv2.INTER_NEAREST)

    # Retina beside the pair is brighter still, but has a vessel on one side only.
    brightness = (_flanked(darkness) - darkness) * _flanked(covered) + FAINTEST_LINE
    scores = brightness * np.exp(-((ACROSS / ROUGHNESS) ** 2))
    offsets = smoothed(ACROSS[_best_course(scores / scores.max(1).mean())], 1.5)
    line = frame.to_photograph(spine + normals * offsets[:, None])

    x, y = (line - box.origin).round().astype(int).clip(0, np.array(box.shape[::-1]) - 1).T
    first, last = (_overrun(ends) for ends in (mask[y, x][OVERRUN::-1], mask[y, x][-OVERRUN - 1 :]))
    line = line[OVERRUN - first : len(line) - OVERRUN + last]
    # Any thinner, and the two sides would still touch at their corners.
    cut_box, cut = ribbon(line, np.full(len(line), max(0.75, 0.6 * scale)))
    return cut_box, cut & placed(box, mask, cut_box)


def _flanked(profiles: Floats) -> Floats:
    """The lower of the highest values within FLANK on the left and on the right."""
    reach = round(FLANK / SPACING)
    window = np.ones((1, reach + 1), np.uint8)
    return np.minimum(*(cv2.dilate(profiles, window, anchor=(x, 0)) for x in (0, reach)))


def _best_course(scores: Floats) -> Floats:
    """One column of each row, at most one from the row before, with the highest sum."""
    totals = np.pad(scores, [(0, 0), (1, 1)], constant_values=-np.inf)
    for row in range(1, len(totals)):
        above = totals[row - 1]
        aside = np.maximum(above[:-2], above[2:]) - SIDESTEP_COST
        totals[row, 1:-1] += np.maximum(above[1:-1], aside)
    columns, costs = [int(totals[-1].argmax())], np.array([SIDESTEP_COST, 0, SIDESTEP_COST])
    for above in totals[-2::-1]:
        column = columns[-1]
        columns.append(column - 1 + int((above[column - 1 : column + 2] - costs).argmax()))
    return np.array(columns[::-1]) - 1


def _overrun(in_mask: Mask) -> int:
    """How far past the stroke's end to cut: to where the line leaves the mask, if it does."""
    return 0 if in_mask.all() else min(int(in_mask.argmin()) + 1, OVERRUN)
