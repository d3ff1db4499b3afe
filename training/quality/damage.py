"""Simulated cameras, and simulated faults in their photographs.

Each fault takes float pixels from 0 to 255, the field's diameter, and a strength from 0 to 1.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from vesselgui.imaging.field_of_view import FieldOfView, find_field_of_view
from vesselgui.imaging.geometry import RGB, Box, Floats, resized

Fault = Callable[[Floats, float, float, Generator], Floats]


def as_pixels(values: Floats) -> RGB:
    return cv2.convertScaleAbs(np.maximum(values, 0))


def clouds(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    """Smooth noise with about so many hills across, as rows × columns × 1."""
    coarse = rng.standard_normal((cells + 1, cells + 1), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def smoothed(values: Floats, sigma: float) -> Floats:
    if sigma < 4:
        return cv2.GaussianBlur(values, (0, 0), max(sigma, 0.1))
    small = cv2.resize(values, None, fx=2 / sigma, fy=2 / sigma, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 1.9), values.shape[1::-1])


def grain(values: Floats, sigma: float, rng: Generator, size: float = 1) -> Floats:
    shape = round(values.shape[0] / size), round(values.shape[1] / size), 3
    return values + sigma * cv2.resize(rng.standard_normal(shape, np.float32), values.shape[1::-1])


def as_jpeg(values: Floats, quality: float) -> Floats:
    content = cv2.imencode(
        ".jpg", as_pixels(values)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)]
    )[1]
    return cv2.imdecode(content, cv2.IMREAD_COLOR_RGB).astype(np.float32)


def diseased(values: Floats, rng: Generator) -> Floats:
    """Bright and dark blots of any size: drusen, exudates, atrophy, bleeding and laser scars."""
    for tint in (0.3, 0.7, 0.5), (-0.35, -0.5, -0.5):
        cells = int(10 ** rng.uniform(0.7, 2))
        height = clouds(values.shape, cells, rng) + 0.3 * clouds(values.shape, 3 * cells, rng)
        height += 0.6 * clouds(values.shape, 3, rng)
        blots = ((height - rng.uniform(1.2, 2.6)) * rng.uniform(2, 6)).clip(0, 1)
        values = values * (1 + blots * np.float32(tint) * rng.uniform(0.3, 1.5))
    return values


def unevenly_lit(values: Floats, diameter: float, rng: Generator) -> Floats:
    """Wide lenses dim towards their edge, and light one side more than the other."""
    y, x = (np.linspace(-n, n, n, dtype=np.float32) / diameter for n in values.shape[:2])
    radius = np.hypot(x, y[:, None]).clip(0, 1)[..., None]
    light = 1 - rng.uniform(0, 0.85) * radius ** rng.uniform(2, 6)
    return values * light * np.exp(rng.uniform(0.05, 0.25) * clouds(values.shape, 3, rng))


def cut_off(pixels: RGB, diameter: float, rng: Generator) -> RGB:
    margin = max(0, round((len(pixels) - diameter * rng.uniform(0.7, 0.9)) / 2))
    return np.ascontiguousarray(pixels[margin : len(pixels) - margin])


def other_camera(pixels: RGB, rng: Generator) -> tuple[RGB, float | None]:
    """The same eye in another sound picture, and the field size to give with it, if any."""
    field = find_field_of_view(pixels)
    pixels = pixels[Box.around(field.outline).grown(20).clipped(pixels.shape).slices]
    diameter = min(field.diameter, rng.choice([rng.uniform(480, 750), rng.uniform(750, 1300)]))
    scale = diameter / field.diameter
    pixels = resized(pixels, (round(pixels.shape[0] * scale), round(pixels.shape[1] * scale)))
    inside = find_field_of_view(pixels).mask(Box.whole(pixels.shape))[..., None]
    values = np.rot90(pixels * inside, rng.integers(4)).astype(np.float32)
    inside = values.any(2, keepdims=True)
    if rng.random() < 0.3:
        values = unevenly_lit(values, diameter, rng)
    if rng.random() < 0.25:
        values = diseased(values, rng)
    if rng.random() < 0.25:  # scanners, angiograms and enhanced pictures have far more contrast
        ground = smoothed(values, diameter / 25) / (
            smoothed(inside * np.float32(1), diameter / 25).reshape(inside.shape) + 1e-3
        )
        values = (ground + rng.uniform(1.3, 3.5) * (values - ground)).clip(3, 255) * inside
    if rng.random() < 0.25:  # infrared shows little of the green channel's contrast
        red = rng.choice([0, rng.uniform(0, 0.6)])
        values = np.repeat(red * values[..., :1] + (1 - red) * values[..., 1:2], 3, 2)
        values *= rng.uniform(130, 220) / np.percentile(values[::8, ::8], 99)
    elif rng.random() < 0.6:
        values *= rng.uniform((0.75, 0.8, 0.5), (1.1, 1.3, 1.6)).astype(np.float32)
        values[..., 2] += rng.choice([0, 0, rng.uniform(0, 0.5)]) * values[..., 1]
    values = values.astype(np.float32)
    if rng.random() < 0.3:
        values += rng.uniform(0.3, 1.2) * (values - smoothed(values, rng.uniform(1, 3))) * inside
    if rng.random() < 0.3:
        values = as_jpeg(values, rng.uniform(70, 95))
    pixels, chance = as_pixels(values), rng.random()
    if chance < 0.15:  # a crop, or a scanner's square
        side = round(rng.uniform(0.45, 0.62) * diameter)
        top, left = ((n - side) // 2 for n in pixels.shape[:2])
        crop = np.ascontiguousarray(pixels[top : top + side, left : left + side])
        return crop, diameter * rng.uniform(0.7, 1.1)
    if rng.random() < 0.3:
        pixels = cut_off(pixels, diameter, rng)
    # A wide infant camera's vessels are finer than its field suggests.
    return pixels, diameter * rng.uniform(1.2, 1.6) if chance < 0.25 else None


def blur(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    return grain(smoothed(values, diameter * 0.007 * strength), rng.uniform(0, 1.5), rng)


def defocus(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    radius = max(1, round(diameter * 0.013 * strength))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2).astype(np.float32)
    return cv2.filter2D(values, -1, disc / disc.sum())


def motion(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    reach, angle = max(1, round(diameter * 0.02 * strength)), rng.uniform(0, np.pi)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    line = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(line, (reach - x, reach - y), (reach + x, reach + y), (1,))
    return cv2.filter2D(values, -1, line / line.sum())


def enlarged(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    scale = min(1, 600 * (110 / 600) ** strength / diameter)
    small = cv2.resize(values, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, values.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def local_blur(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    share = (clouds(values.shape, 2, rng) + 2.5 * strength - 0.5).clip(0, 1)
    return values + share * (smoothed(values, diameter * rng.uniform(0.004, 0.015)) - values)


def haze(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    clear = 0.04**strength
    white = rng.choice([0, rng.uniform(0.2, 0.9)])
    veil = smoothed(values, diameter * 0.04) * (1 - white) + white * rng.uniform(90, 220)
    soft = smoothed(values, diameter * rng.choice([0, rng.uniform(0, 0.003)]))
    return grain(clear * soft + (1 - clear) * veil, rng.choice([0, rng.uniform(0.3, 2)]), rng)


def dark(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    return grain(values * 0.025**strength, rng.choice([0, rng.uniform(0.3, 2)]), rng)


def bright(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    typical = np.percentile(values[::8, ::8, 1], 65) + 1
    return values * float(max(1, (170 + 190 * strength) / typical))


def noise(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    return grain(values, 2 * 16**strength, rng, rng.choice([1, rng.uniform(1, 2.5)]))


def compressed(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    return as_jpeg(values, 45 * (4 / 45) ** strength)


def _side(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    """From 0 to 1 towards one side of the field, or all round its edge."""
    y, x = (np.arange(n, dtype=np.float32) - n / 2 for n in values.shape[:2])
    angle, shift = rng.uniform(0, 2 * np.pi), rng.choice([0.1, 0.4, 1]) * diameter
    distance = np.hypot(x - shift * np.cos(angle), y[:, None] - shift * np.sin(angle))
    edge = shift + diameter * (0.5 - (0.35 if shift < 0.2 * diameter else 0.7) * strength)
    softness = diameter * rng.uniform(0.04, 0.25)
    return ((distance - edge) / softness + 0.5).clip(0, 1)[..., None].astype(np.float32)


def shadow(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    depth = rng.uniform(0.85, 1)
    return grain(values * (1 - depth * _side(values, diameter, strength, rng)), 0.8, rng)


def flare(values: Floats, diameter: float, strength: float, rng: Generator) -> Floats:
    colour = rng.uniform((225, 200, 150), 265).astype(np.float32)
    return values + rng.uniform(0.85, 1) * _side(values, diameter, strength, rng) * (
        colour - values
    )


# Each fault, and the reason that a verdict gives for it.
FAULTS: dict[Fault, str] = {
    blur: "blurred",
    defocus: "blurred",
    motion: "blurred",
    enlarged: "blurred",
    local_blur: "blurred",
    haze: "hazy",
    dark: "too dark",
    bright: "too bright",
    noise: "noisy or heavily compressed",
    compressed: "noisy or heavily compressed",
    shadow: "much of the field hidden",
    flare: "much of the field hidden",
}


def damaged(
    pixels: RGB, field: FieldOfView, faults: list[tuple[Fault, float]], rng: Generator
) -> RGB:
    """The camera's own mask stays sharp and black, whatever happens in the eye."""
    values = pixels.astype(np.float32)
    inside = field.mask(Box.whole(pixels.shape))[..., None]
    for fault, strength in faults:
        values = fault(values, field.diameter, strength, rng).astype(np.float32)
    spoilt = np.where(inside, as_pixels(values), pixels)
    return (
        np.repeat(spoilt[..., 1:2], 3, 2) if np.ptp(pixels[::9, ::9], axis=2).max() < 4 else spoilt
    )
