"""Smooth centrelines with their widths, to a fraction of a pixel.

Counting pixel steps would overstate length by up to 17%, and twice the distance to the edge would
miss the width by up to a pixel. So the lines are smoothed, and the mask is summed along normals.
Points are complex here: x + iy, in photograph pixels.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vesselgui.anatomy.graph import VesselGraph
from vesselgui.anatomy.segments import TIP, Segments
from vesselgui.imaging.geometry import Floats, Levels, Mask, as_bytes

LEAST_SMOOTHING = 3.0  # pixels
SMOOTHING = 0.6  # of the mask's typical width, so that the picture's size does not matter
CLEARANCE = 1.5  # junction radii within which a width is not the vessel's own
SAMPLES = 16  # along each half of a normal
PINHOLE = 12  # the largest area within the pixels around a hole that is ignored
REMAP_ROWS = 2**15 - 2  # OpenCV's limit


@dataclass(frozen=True)
class Centrelines:
    """Arrays have one entry for each point of `segments`."""

    graph: VesselGraph
    segments: Segments
    line: Floats
    widths: Floats
    clear: Mask  # of junctions and tips, so that the width holds
    smoothing: float

    @classmethod
    def of(cls, mask: Mask) -> Centrelines:
        graph = VesselGraph.of(_without_pinholes(mask))
        segments = Segments.of(graph)
        if not segments.count:
            return cls(graph, segments, np.zeros(0, complex), np.zeros(0), np.zeros(0, bool), 1)
        radii, shades = graph.radii[segments.pixels], as_bytes(mask)
        smoothing = max(LEAST_SMOOTHING, SMOOTHING * (2 * float(np.median(radii)) - 1))
        raw = graph.points[segments.pixels] @ (1, 1j)
        joined = segments.junctions != TIP
        raw[segments.ends[joined]] = segments.centres[segments.junctions[joined]] @ (1, 1j)

        rough = _smoothed(raw, segments, smoothing)
        along = _directions(rough, segments)
        reach = 1.3 * radii + 2
        # On a diagonal every normal would meet the pixel grid alike, so they are staggered.
        origins = rough + along * (np.arange(len(raw)) % 2) * 0.5**0.5
        left, right = (to_edge(shades, origins, side * along, reach) for side in (1j, -1j))
        widths = left + right
        clear = _away_from_ends(rough, segments, radii) & (np.maximum(left, right) < reach - 0.25)
        clear &= widths > 0

        centred = np.where(clear, rough + 0.5j * along * (left - right), raw)
        _settle_tips(centred, rough, clear, widths, shades, segments)
        # Smoothing pulls a bend inward. Adding back the smoothed remainder undoes that.
        line = _smoothed(centred, segments, smoothing)
        line += _smoothed(centred - line, segments, smoothing)
        return cls(graph, segments, line, widths, clear, smoothing)

    @cached_property
    def points(self) -> Floats:
        """(x, y)."""
        return np.column_stack([self.line.real, self.line.imag])

    @cached_property
    def pixels(self) -> Floats:
        """2 × points: the column and row of each point's pixel on the skeleton."""
        return np.ascontiguousarray(self.graph.points[self.segments.pixels].T, np.int32)

    @cached_property
    def steps(self) -> Floats:
        """The distance from the point before; zero at a segment's first point."""
        return _steps(self.line, self.segments)

    @cached_property
    def curvatures(self) -> Floats:
        """Radians per pixel. Second derivatives need twice the smoothing."""
        if not len(self.line):
            return np.zeros(0)
        line = _smoothed(self.line, self.segments, 2 * self.smoothing)
        along = _directions(line, self.segments)
        turns = np.abs(np.angle(along * np.roll(along, 1).conj()))
        steps = _steps(line, self.segments)
        return np.divide(turns, steps, out=np.zeros(len(line)), where=steps > 0.1)

    @cached_property
    def segment_lengths(self) -> Floats:
        return self.segments.sums(self.steps)

    @cached_property
    def segment_widths(self) -> Floats:
        """The mean over its clear points. A stub without any gets its narrowest diameter."""
        if not len(self.line):
            return np.zeros(0)
        radii = self.graph.radii[self.segments.pixels]
        narrowest = np.maximum(2 * np.minimum.reduceat(radii, self.segments.starts[:-1]) - 1, 1)
        counts = self.segments.sums(self.clear)
        means = self.segments.sums(self.widths * self.clear) / np.maximum(counts, 1)
        return np.where(counts > 0, means, narrowest)

    def course(self, segment: int) -> Floats:
        return self.points[self.segments.span(segment)]

    def at_points(self, layer: Levels) -> Levels:
        columns, rows = self.pixels
        return layer[rows, columns]

    def segment_near(self, point: Floats, snap: float) -> int | None:
        """The segment whose edge is nearest, if that is within `snap` pixels."""
        gaps = np.abs(self.line - complex(*point)) - self.graph.radii[self.segments.pixels]
        if not len(gaps) or gaps.min() > snap:
            return None
        return int(self.segments.of_point[gaps.argmin()])


def sampled(
    picture: Floats,
    origins: Floats,
    strides: Floats,
    multiples: Floats,
    interpolation: int,
    outside: float | None = None,
) -> Floats:
    """Origins × multiples: the picture along a ray from each origin.

    Beyond the picture the value is `outside`, or else that of the nearest pixel.
    """
    rays: Floats = np.outer(strides.astype(np.complex64), multiples.astype(np.float32))
    rays += origins.astype(np.complex64)[:, None]
    places = rays.view(np.float32).reshape(len(rays), len(multiples), 2)
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    result = np.empty(rays.shape, picture.dtype)
    for row in range(0, len(rays), REMAP_ROWS):
        rows = slice(row, row + REMAP_ROWS)
        cv2.remap(picture, places[rows], None, interpolation, result[rows], border, (outside or 0,))
    return result


def _without_pinholes(mask: Mask) -> Mask:
    """Thinning would draw a loop with two junctions around each."""
    filled = mask.astype(np.uint8)
    outlines = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    holes = [outline for outline in outlines if 0 < cv2.contourArea(outline, True) <= PINHOLE]
    for hole in holes:
        cv2.fillPoly(filled, [hole], 1)
    return filled.view(bool)


def _steps(line: Floats, segments: Segments) -> Floats:
    steps = np.abs(line - np.roll(line, 1))
    steps[segments.starts[:-1]] = 0
    return steps


def _smoothed(line: Floats, segments: Segments, sigma: float) -> Floats:
    """Gaussian smoothing. Each segment is mirrored through its ends, which so stay in place."""
    margin, sizes = int(3 * sigma) + 1, np.diff(segments.starts)
    padded_sizes = sizes + 2 * margin
    offsets = np.repeat(np.cumsum(padded_sizes) - padded_sizes + margin, padded_sizes)
    position = np.arange(len(offsets)) - offsets
    first, last = (np.repeat(v, padded_sizes) for v in (segments.starts[:-1], sizes - 1))
    end = position.clip(0, last)
    padded = 2 * line[first + end] - line[first + (2 * end - position).clip(0, last)]
    kernel = cv2.getGaussianKernel(2 * margin + 1, sigma)
    pairs = cv2.sepFilter2D(padded.view(float).reshape(1, -1, 2), -1, kernel, np.ones(1))
    result = pairs.reshape(-1).view(complex)[position == end]
    result[segments.ends] = line[segments.ends]
    return result


def _directions(line: Floats, segments: Segments) -> Floats:
    (firsts, lasts), before, after = segments.ends.T, np.roll(line, 1), np.roll(line, -1)
    before[firsts], after[lasts] = line[firsts], line[lasts]
    chords = np.where(after == before, 1, after - before)
    return chords / np.abs(chords)


def to_edge(shades: Levels, origins: Floats, directions: Floats, reach: Floats) -> Floats:
    """How far the vessel extends from each origin, at most `reach`."""
    shares = (np.arange(SAMPLES, dtype=np.float32) + 0.5) / SAMPLES
    profiles = sampled(shades, origins, directions * reach, shares, cv2.INTER_LINEAR, 0)
    # Once the profile has fallen, what follows is a neighbouring vessel.
    lowest, total = np.full(len(origins), 255, np.uint8), np.zeros(len(origins), np.int16)
    for shade in np.ascontiguousarray(profiles.T):
        lowest = np.minimum(lowest, shade)
        total += np.where(lowest < 128, lowest, shade)
    return total * reach / (255 * SAMPLES)


def _away_from_ends(line: Floats, segments: Segments, radii: Floats) -> Mask:
    reaches = np.append(CLEARANCE * segments.reaches, 0)[segments.junctions]
    reaches = np.where(segments.junctions == TIP, radii[segments.ends], reaches)
    sizes = np.diff(segments.starts)
    first, last = (
        np.abs(line - line[ends].repeat(sizes)) > reach.repeat(sizes)
        for ends, reach in zip(segments.ends.T, reaches.T, strict=True)
    )
    return first & last


def _settle_tips(
    line: Floats, rough: Floats, clear: Mask, widths: Floats, shades: Levels, segments: Segments
) -> None:
    """Thinning leaves a hook at a free end. Run straight on, to half a width from the very end."""
    indices = np.flatnonzero(clear)
    lows, highs = (
        np.searchsorted(indices, segments.starts[:-1]),
        np.searchsorted(indices, segments.starts[1:]),
    )
    for side, inward in ((0, 1), (1, -1)):
        chosen = (segments.junctions[:, side] == TIP) & (highs - lows >= 8)
        if not chosen.any():
            continue
        outermost = (lows, highs - 1)[side][chosen]
        tips, anchors = segments.ends[chosen, side], indices[outermost + 2 * inward]
        outward = np.exp(1j * np.angle(rough[anchors] - rough[indices[outermost + 6 * inward]]))
        gaps, width = np.abs(anchors - tips), widths[anchors]
        room = to_edge(shades, line[anchors], outward, 1.5 * gaps + width + 2)
        end = line[anchors] + outward * np.maximum(room - width / 2, 0)
        left, right = (to_edge(shades, end, turn * outward, width + 1) for turn in (1j, -1j))
        end += 0.5j * outward * (left - right)
        # A tip that bends away leaves the straight line, and stays as it is.
        true = np.abs(end - line[tips]) < width / 2 + 1.5
        tips, anchors, gaps, stride = (
            tips[true],
            anchors[true],
            gaps[true],
            (end - line[anchors])[true],
        )
        each = np.repeat(np.arange(len(tips)), gaps)
        out = np.arange(len(each)) - np.repeat(np.cumsum(gaps) - gaps, gaps) + 1
        line[anchors[each] - inward * out] = line[anchors[each]] + stride[each] * out / gaps[each]
