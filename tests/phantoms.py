"""Drawn vessels whose geometry is known."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from vesselgui.anatomy.disc import Disc


def drawn(curves, shape):
    """Every pixel within half a width of a curve. Curves are (complex points, width)."""
    mask = np.zeros(shape, bool)
    for curve, width in curves:
        points = np.column_stack([curve.imag, curve.real])
        reach = np.arange(-int(width / 2) - 2, int(width / 2) + 3)
        around = np.stack(np.meshgrid(reach, reach), -1).reshape(-1, 2)
        near = np.zeros(shape, bool)
        places = (points[::8].round().astype(int)[:, None] + around).reshape(-1, 2)
        near[tuple(places.clip(0, np.array(shape) - 1).T)] = True
        pixels = np.argwhere(near)
        gaps = cKDTree(points).query(pixels, distance_upper_bound=width)[0]
        mask[tuple(pixels[gaps <= width / 2].T)] = True
    return mask


def straight(start, end):
    return np.linspace(start, end, int(abs(end - start) * 8) + 2)


def arc(radius, length):
    return radius * np.exp(1j * straight(0, length) / radius)


def sine(amplitude, period, length):
    x = straight(0, length)
    return x + 1j * amplitude * np.sin(2 * np.pi * x / period)


def alone(curve, width, degrees=0, shift=0.3 + 0.2j):
    curve = curve * np.exp(1j * np.radians(degrees))
    curve = curve - complex(curve.real.min(), curve.imag.min()) + (40 + 40j) + shift
    return drawn([(curve, width)], (int(curve.imag.max()) + 40, int(curve.real.max()) + 40))


def tree(rng, levels, start, degrees, length=170, width=12):
    end = start + length * np.exp(1j * np.radians(degrees))
    curves = [(straight(start, end), width)]
    for side in (-1, 1) if levels else ():
        turned = degrees + side * rng.uniform(28, 42)
        curves += tree(rng, levels - 1, end, turned, length * 0.55, max(3, width * 0.75))
    return curves


WHEEL_DISC = Disc(400, 400, 200, 200)
WHEEL_WIDTHS = [6, 12, 7, 13, 8, 14, 9, 15, 10, 16, 11, 17, 4, 5]  # artery, vein, artery, …


def spoke_point(number, radius=250):
    return 400 + 400j + radius * np.exp(1j * np.radians(7 + number * 360 / len(WHEEL_WIDTHS)))


def wheel():
    """Spokes that run from the disc through zone B, which spans radii 200 to 300."""
    return [
        (straight(spoke_point(number, 110), spoke_point(number, 370)), width)
        for number, width in enumerate(WHEEL_WIDTHS)
    ]


def wheel_photograph():
    """The photograph and its mask."""
    mask = drawn(wheel(), (800, 800))
    y, x = np.indices(mask.shape) - 400
    light = (1 - 0.3 * mask) * (1 - np.hypot(x, y) / 2000) * (np.hypot(x, y) < 390)
    return (light[..., None] * (200, 105, 50)).astype(np.uint8), mask


def photographed(curves, shape, blur=1.0, reflex=0.0):
    """A photograph whose vessels have exactly these widths at half height."""
    fine = [(3 * curve + 1 + 1j, 3 * width) for curve, width in curves]
    fine_shape = 3 * shape[0], 3 * shape[1]

    def cover(share):
        canvas = np.zeros(fine_shape, np.uint8)
        for curve, width in fine:
            side = 1j * np.exp(1j * np.angle(np.gradient(curve))) * (share * width - 1) / 2
            outline = np.concatenate([(curve + side)[::4], (curve - side)[::-4]])
            points = np.column_stack([outline.real, outline.imag])
            cv2.fillPoly(canvas, [np.round(16 * points).astype(np.int32)], 255, shift=4)
        return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA) / 255

    depth = cv2.GaussianBlur(cover(1) - reflex * cover(0.25), (0, 0), blur)
    light = np.exp(-0.35 * depth) * np.linspace(0.8, 1.1, shape[1])
    return (light[..., None] * (200, 120, 50)).round().astype(np.uint8)


SHAPE_OF_EYE = 700, 700


def eye_at_visit(seed, artery=1.0, zoom=1.0, degrees=0.0, shift=0j, mirrored=False):
    """A photograph of one eye's winding vessels, its field of view, and the vessels' kinds."""
    rng, kinds = np.random.default_rng(seed), ([], [])

    def grow(start, heading, width, levels, kind):
        turns = np.repeat(rng.normal(0, 0.0016, 10), int(rng.uniform(60, 95))).cumsum()
        curve = start + np.exp(1j * (heading + turns)).cumsum() / 8
        seen = (curve.conj() if mirrored else curve) * zoom * np.exp(1j * np.radians(degrees))
        kinds[kind].append((seen + 350 + 350j + shift, width * zoom * (1 if kind else artery)))
        for side in (-1, 1) if levels else ():
            onward = heading + turns[-1] + side * rng.uniform(0.25, 0.6)
            grow(curve[-1], onward, width * rng.uniform(0.75, 0.9), levels - 1, kind)

    for number in range(6):
        heading = number * np.pi / 3 + rng.uniform(-0.15, 0.15)
        grow(45 * np.exp(1j * heading), heading, rng.uniform(9, 12), 2, number % 2)
    field = np.hypot(*np.indices(SHAPE_OF_EYE) - 350) < 340
    marks = drawn(kinds[0], SHAPE_OF_EYE) + np.uint8(2) * drawn(kinds[1], SHAPE_OF_EYE)
    return photographed(kinds[0] + kinds[1], SHAPE_OF_EYE) * field[..., None], field, marks * field
