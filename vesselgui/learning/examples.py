"""Labelled photographs, prepared once at working scale so that sampling is cheap."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from vesselgui.imaging.geometry import Box, Floats, as_bytes, resized
from vesselgui.imaging.skeleton import thin
from vesselgui.imaging.working_scale import WorkingImage

CENTRES_PER_EXAMPLE = 4096


@dataclass(frozen=True)
class Example:
    layers: Floats  # float16, rows × columns × (features…, targets…, weights…)
    outputs: int  # how many targets there are, and as many weights
    centres: Floats  # (x, y) of the places where crops are taken
    chance: float  # of being drawn, relative to the other examples

    @classmethod
    def of(
        cls,
        features: Floats,
        target: Floats,
        weight: Floats,
        chance: float = 1,
        emphasis: float = 1,
    ) -> Example:
        """`target` is the probability wanted at each pixel, and `weight` scales its loss.

        Both are rows × columns, or rows × columns × outputs with the vessels last.
        """
        target, weight = np.atleast_3d(target, weight)
        interest = weight[..., -1] if weight[..., -1].any() else weight[..., 0]
        shares = np.cumsum(interest * (1 + (emphasis - 1) * target[..., 0]), axis=None, dtype=float)
        steps = (np.arange(CENTRES_PER_EXAMPLE) + 0.5) / CENTRES_PER_EXAMPLE
        rows, columns = np.unravel_index(
            np.searchsorted(shares, steps * shares[-1]), interest.shape
        )
        layers = np.concatenate([features, target, weight], axis=2, dtype=np.float16)
        return cls(layers, target.shape[2], np.column_stack([columns, rows]), chance)


def coarse_copy(
    working: WorkingImage, scale: float, exposure: float, rng: np.random.Generator
) -> WorkingImage:
    """What a camera with `scale` times the pixels would give, back at working scale.

    `exposure` is the spread of the log of its gain and of its gamma.
    """
    shape = _scaled(working.inside.shape, scale)
    small = cv2.GaussianBlur(resized(working.pixels, shape), (0, 0), rng.uniform(0.2, 0.7))
    gains = np.exp(exposure * (rng.normal() + rng.normal(0, 0.4, 3)))
    tones = 255 * (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.6 * exposure)) * gains
    exposed = cv2.LUT(small, tones.astype(np.float32)[None])
    grain = rng.standard_normal((*shape, 3), np.float32)
    grain += rng.standard_normal((*shape, 1), np.float32)
    exposed += grain * np.float32(rng.uniform(0, 0.012) * exposed[..., 1].mean()) + 0.5
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(85, 101))]
    saved = cv2.imencode(".jpg", exposed.clip(0, 255).astype(np.uint8)[..., ::-1], quality)[1]
    copy = cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB)
    assert copy is not None
    return WorkingImage(
        resized(copy, working.inside.shape), working.inside, Box.whole(shape), shape
    )


def coarse_outline(vessels: Floats, scale: float, coverage: float) -> Floats:
    """A simulated label for a coarse copy.

    People outline a wide vessel at the outer edge of its blur, and draw every thin one that they
    see one pixel wide. `coverage` is how much of a blurred pixel must be vessel to be outlined.
    """
    covered = resized(np.ascontiguousarray(vessels), _scaled(vessels.shape, scale))
    label = (cv2.GaussianBlur(covered, (0, 0), 0.9) >= coverage) | thin(covered >= 0.25)
    return resized(as_bytes(label), vessels.shape, cv2.INTER_LINEAR) / np.float32(255)


def _scaled(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    return round(shape[0] * scale), round(shape[1] * scale)
