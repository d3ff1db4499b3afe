"""Where vessels seem to run in one part of a photograph, by the model and by the pixels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Mask, Shape, as_bytes, halved
from vesselgui.imaging.prediction import LOGIT_OF_LEVEL, Prediction

# Lengths are in working pixels.
WIDEST_VESSEL = 35
LOGIT_SIGMA, FINE_SIGMA, BROAD_SIGMA = 1.5, 1.4, 4.5
# Evidence is in units of log cost. The weights were set on training photographs.
BIAS, LOGIT_WEIGHT, LOGIT_RIDGE_WEIGHT, STRONGEST_LOGIT_RIDGE = -3.0, 1.0, 2.0, 1.0
PHOTOGRAPH_WEIGHT, STRONGEST_RIDGE = 0.2, 6.0  # a ridge is measured against the noise
LEAST_NOISE = 0.001
BLIND_BIAS, BLIND_WEIGHT = -6.0, 1.2
# A broad ridge this sharp, in log green, is as good as a vessel that the model is sure of.
PLAIN_RIDGE, PLAIN_WEIGHT = 0.04, 12.0
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 4)


@dataclass(frozen=True)
class Frame:
    """A box of the photograph, seen at working scale."""

    box: Box
    shape: Shape

    @classmethod
    def of(cls, box: Box, scale: float) -> Frame:
        return cls(box, (max(1, round(box.shape[0] / scale)), max(1, round(box.shape[1] / scale))))

    @property
    def scales(self) -> Floats:
        return np.divide(self.box.shape, self.shape)[::-1]

    def to_working(self, points: Floats) -> Floats:
        inside = (points - self.box.origin + 0.5) / self.scales - 0.5
        return inside.clip(0, np.array(self.shape[::-1]) - 1)

    def to_photograph(self, points: Floats) -> Floats:
        return (points + 0.5) * self.scales - 0.5 + self.box.origin

    def reduced(self, crop: Levels) -> Levels:
        """Halving and then sampling is nearly as smooth as a mean by area, and much quicker."""
        factor = 1
        while (self.scales >= 2 * factor).all():
            crop, factor = halved(crop), 2 * factor
        step = self.scales / factor
        return self._sampled(crop, step, step / 2 - 0.5)

    def covered(self, crop: Mask) -> Mask:
        return self.reduced(as_bytes(crop)) > 60

    def logits(self, guide: Prediction) -> Floats:
        first, second = guide.to_working(self.to_photograph(np.array([[0.0, 0], [1, 1]])))
        return cv2.LUT(self._sampled(guide.working_levels, second - first, first), LOGIT_OF_LEVEL)

    def darkness(self, pixels: RGB) -> Floats:
        """How far log green lies below its surroundings. The rims of disc and field have none."""
        green = self.reduced(cv2.extractChannel(pixels[self.box.slices], 1))
        square = np.ones((WIDEST_VESSEL, WIDEST_VESSEL), np.uint8)
        ground = cv2.morphologyEx(cv2.blur(green, (3, 3)), cv2.MORPH_CLOSE, square)
        return cv2.LUT(ground, LOGARITHMS) - cv2.LUT(green, LOGARITHMS)

    def _sampled(self, source: Levels, step: Floats, first: Floats) -> Levels:
        return cv2.warpAffine(
            source,
            np.column_stack([np.diag(step), first]),
            self.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def vessel_evidence(logits: Floats | None, darkness: Floats | None, step: int = 1) -> Floats:
    """4 × rows × columns: that a vessel runs east, south-east, south or south-west here.

    It is given for every `step`th pixel. `logits` are 0 at the mask's edge. Every term has a
    ceiling, so that a strong vessel is hardly a better way than a faint one.
    """
    evidence = np.full((4, 1, 1), BLIND_BIAS if logits is None else BIAS, np.float32)
    if logits is not None:
        ridges = _ridges(logits, LOGIT_SIGMA, step).clip(
            -STRONGEST_LOGIT_RIDGE, STRONGEST_LOGIT_RIDGE
        )
        evidence = (
            evidence
            + LOGIT_RIDGE_WEIGHT * ridges
            + LOGIT_WEIGHT * np.minimum(logits[::step, ::step], 0)
        )
    if darkness is None:
        return evidence
    fine, broad = _ridges(darkness, FINE_SIGMA, step), _ridges(darkness, BROAD_SIGMA, step)
    noise = np.median(np.abs(fine[:, ::5, ::5])) + np.float32(LEAST_NOISE)
    weight = (BLIND_WEIGHT if logits is None else PHOTOGRAPH_WEIGHT) / noise
    evidence = evidence + weight * np.maximum(fine, broad).clip(0, STRONGEST_RIDGE * noise)
    # The model can lose a thick vessel altogether, as on the disc.
    return np.maximum(evidence, BIAS + 1 + PLAIN_WEIGHT * np.minimum(broad / PLAIN_RIDGE - 1, 0))


def _ridges(heights: Floats, sigma: float, step: int) -> Floats:
    """For each of the four directions, how sharply the heights fall away to both sides."""
    sigma = max(sigma / step, 1)
    smooth = cv2.GaussianBlur(cv2.blur(heights, (step | 1,) * 2)[::step, ::step], (0, 0), sigma)
    xx, yy, xy = (
        cv2.Sobel(smooth, -1, *orders, scale=-(sigma**2) / 4) for orders in ((2, 0), (0, 2), (1, 1))
    )
    mean = (xx + yy) / 2
    across = np.stack([yy, mean - xy, xx, mean + xy])
    # A way that slants over a ridge, or crosses a spot, also falls away ahead and behind.
    return across - np.maximum(across[[2, 3, 0, 1]], 0)
