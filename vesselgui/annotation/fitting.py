"""Centre a traced path on its vessel, and find the vessel's width. All is in working pixels."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.profiles import find_edges
from vesselgui.annotation.ridges import Frame
from vesselgui.imaging.geometry import RGB, Floats
from vesselgui.imaging.shapes import normals_of, smoothed

SPACING = 0.25
ACROSS = np.arange(-20, 20.1, SPACING, dtype=np.float32)  # along a normal
EDGE_DROP = 0.7  # logits from a faint vessel's ridge down to its edge
THINNEST, WIDEST_FAINT, THICK = 0.6, 1.6, 2.5  # radii
TRIED_RADII = np.array([1.5, 2.2, 3.2, 4.5, 6.3, 8.5, 11])
CAMERA_BLUR = 1.5  # the radius that the finest vessel has in a photograph
PLAIN_CONTRAST = 0.06  # in log green, of a vessel whose edges can be trusted


class Fit(NamedTuple):
    """One value for each point of the path."""

    shifts: Floats  # along its normal, to the vessel's middle
    radii: Floats
    faint: Floats  # from 0 to 1

    @classmethod
    def bare(cls, count: int) -> Fit:
        return cls(np.zeros(count), np.full(count, THINNEST), np.ones(count))

    def along(self, path: Floats) -> tuple[Floats, Floats, Floats]:
        """The smoothed centres, radii and faintness."""
        if len(path) < 3:
            return path, self.radii, self.faint
        # Beside a junction the normal runs into the other vessel, so widths follow those nearby.
        nearby = np.lib.stride_tricks.sliding_window_view(np.pad(self.radii, 10, "reflect"), 21)
        radii = np.maximum(np.sort(nearby, axis=1)[:, 8], THINNEST)
        radii = np.minimum(radii, 1.3 * np.median(radii))
        shifts = smoothed(np.clip(self.shifts, -0.8 * radii, 0.8 * radii), 1.5)
        centres = path + normals_of(path, 2) * shifts[:, None]
        return centres, smoothed(radii, 2), smoothed(self.faint, 3)


def fit_to_logits(path: Floats, logits: Floats) -> Fit:
    """`logits` are 0 at the mask's edge, which is so the edge wherever the model is sure."""
    profiles, middle = _profiles(logits, path, 1.5), len(ACROSS) // 2
    peaks = profiles[:, middle - 3 : middle + 4].max(1)
    outside = profiles < np.minimum(peaks - EDGE_DROP, 0)[:, None]
    outside[:, middle], outside[:, [0, -1]] = False, True
    left = (outside[:, middle::-1].argmax(1) - 0.5) * SPACING
    right = (outside[:, middle:].argmax(1) - 0.5) * SPACING
    radii = np.minimum((left + right) / 2, np.where(peaks < 0, WIDEST_FAINT, np.inf))
    return Fit((right - left) / 2, radii, np.clip((3 - peaks) / 2, 0, 1))


def fit_to_photograph(
    path: Floats, fit: Fit, darkness: Floats, frame: Frame, pixels: RGB, everywhere: bool
) -> Fit:
    """Take the photograph's edges `everywhere`, or where it plainly shows a far thicker vessel."""
    # How much darker than its flanks a vessel of each radius would be.
    within = np.abs(ACROSS)[:, None] / TRIED_RADII
    core, flanks = within <= 1, (within > 1) & (within <= 1.8)
    contrasts = _profiles(darkness, path, 4) @ (core / core.sum(0) - flanks / flanks.sum(0))
    best, scale = np.median(contrasts, axis=0).argmax(), frame.scales.mean()
    plain = contrasts[:, best] > PLAIN_CONTRAST
    if not (everywhere or (plain.any() and TRIED_RADII[best] > THICK)):
        return fit
    left, right = find_edges(
        pixels,
        frame.to_photograph(path) @ (1, 1j),
        normals_of(path, 4) @ (-1j, 1),
        np.full(len(path), 2 * TRIED_RADII[best] * scale),
        np.zeros(len(path), int),
    ).T / scale  # fmt: skip
    radii = np.sqrt(np.maximum(((left + right) / 2) ** 2 - CAMERA_BLUR**2, 0))
    shifts, known = (left - right) / 2, np.flatnonzero(plain & ~np.isnan(radii))
    if len(known) > len(path) / 3:  # it goes on as it was, past whatever hides its edges
        places = np.arange(len(path))
        radii, shifts = (np.interp(places, known, values[known]) for values in (radii, shifts))
        taken = (radii > np.maximum(THICK, 1.3 * fit.radii)) | everywhere
        fitted = Fit(smoothed(shifts, 3), radii, np.zeros(len(path)))
        return Fit(*np.where(taken, fitted, fit))
    return fit._replace(radii=np.fmin(radii, WIDEST_FAINT)) if everywhere else fit


def _profiles(heights: Floats, path: Floats, sigma: float) -> Floats:
    """The heights along each normal, smoothed along the path."""
    grid = path[:, None] + normals_of(path, 2)[:, None] * ACROSS[:, None]
    sampled = cv2.remap(heights, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return smoothed(sampled, sigma)
