"""How much wider or narrower each vessel is at a later visit, from the photographs themselves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.centrelines import sampled
from vesselgui.anatomy.profiles import find_edges, medians
from vesselgui.imaging.geometry import Floats, Levels, Mask
from vesselgui.imaging.marks import KINDS, Mark, MarkChange
from vesselgui.measure.alignment import Alignment, Visit, align, value_at

GROUPS = {"artery": "arteries", "vein": "veins", "vessel": "vessels"}
NEAR_DISC = 0.7  # diameters from its centre, within which the background is the disc's
THINNEST = 2  # pixels of the alignment's search, or 0.4% of the field; below it all is blur
SHORTEST = 3  # widths of a vessel that both photographs must show
WIDEST_SHARE = 0.8  # of a kind's measured length; thinner vessels show mostly the camera's blur
FEWEST_VESSELS = 4
MEDIANS_ERROR = 1.86  # the standard error of a median, in median absolute deviations over √n
TRIMMED = 15  # per cent of the vessels at each extreme, which count as the next one in
# The noise is a floor, and a multiple of the standard error that the pair's own scatter gives.
# They were set to hold 95% of the changes between repeat photographs (RIDB, eyes 1–10).
FLOOR, FACTOR = 0.02, 5.2
FLOOR_OF_ONE, FACTOR_OF_ONE = 0.08, 3.7
EDGE_NOISE = 0.25  # in pixels of the alignment's search; it makes thin vessels the least sure


class Change(NamedTuple):
    """Shares of the earlier width: −0.05 is 5% narrower."""

    change: float
    noise: float  # 90–95% of the changes between repeat photographs are smaller
    segments: int = 1

    def __str__(self) -> str:
        return f"{self.change:+.1%} ± {self.noise:.1%}".replace("-", "−")


@dataclass(frozen=True)
class VisitChange:
    before: Visit
    after: Visit
    alignment: Alignment
    summaries: dict[str, Change]  # for each of GROUPS of which enough were measured
    # For each segment of the earlier visit; NaN where it was not measured.
    changes: Floats
    noises: Floats
    kinds: Levels
    is_main: Mask  # among the widest, which the summaries are taken from

    @property
    def notes(self) -> str:
        lacking = [plural for group, plural in GROUPS.items() if group not in self.summaries]
        return f"Too few {' and '.join(lacking[:2])} are seen at both visits." if lacking else ""

    def of_segment(self, segment: int) -> Change | None:
        change = float(self.changes[segment])
        return None if math.isnan(change) else Change(change, float(self.noises[segment]))


def compare_visits(before: Visit, after: Visit) -> VisitChange:
    """Raises `NotAlignedError` unless the photographs show the same eye."""
    alignment = align(before, after)
    lines = before.vessels.lines
    segments, widths, ratios = _sections(before, after, alignment)

    def of_segments(values: Floats) -> Floats:
        return medians(values, segments, lines.segments.count)

    lengths = np.bincount(segments, minlength=lines.segments.count) * lines.smoothing / 2
    width, ratio = of_segments(widths), of_segments(ratios)
    ratio[~(lengths >= SHORTEST * width)] = np.nan
    # Profiles are averaged over two widths, so only those that far apart are independent.
    error = (
        MEDIANS_ERROR
        * of_segments(np.abs(ratios - ratio[segments]))
        / np.sqrt(lengths / (2 * width))
    )
    floors = np.hypot(FLOOR_OF_ONE, EDGE_NOISE * before.unit / width)
    noises = np.hypot(floors, FACTOR_OF_ONE * error)

    summaries, kinds = {}, before.vessels.kinds(before.kinds)
    is_main = np.zeros(len(kinds), bool)
    for name in GROUPS:
        own = np.flatnonzero((kinds == KINDS.get(name, kinds)) & ~np.isnan(ratio))
        own = own[np.argsort(-width[own])]
        own = own[lengths[own].cumsum() - lengths[own] <= WIDEST_SHARE * lengths[own].sum()]
        is_main[own] = True
        if len(own) >= FEWEST_VESSELS:
            summaries[name] = _summary(ratio[own], (lengths * width)[own])
    return VisitChange(before, after, alignment, summaries, np.expm1(ratio), noises, kinds, is_main)


def _sections(before: Visit, after: Visit, alignment: Alignment) -> tuple[Floats, ...]:
    """For each place that both photographs show: its segment, width and log(later / earlier)."""
    lines, strands, warp = before.vessels.lines, before.vessels.strands, alignment.forward
    segments = lines.segments.of_point[strands.source]
    line, directions, rough = strands.line, strands.directions, lines.segment_widths[segments]
    moved, onward = warp(line), np.exp(1j * np.angle(warp.along(line, directions)))
    magnification = np.abs((warp.along(line, 1j * directions) / onward).imag)

    usable = strands.clear & (rough >= THINNEST * before.unit)
    usable &= _is_plain(before, line, directions, rough)
    usable &= _is_plain(after, moved, onward, rough * magnification)
    usable &= value_at(after.vessels.mask.view(np.uint8), moved) > 0
    if before.disc:
        usable &= before.disc.distances(strands.points) > NEAR_DISC
    segments, rough, magnification = segments[usable], rough[usable], magnification[usable]

    earlier = find_edges(before.pixels, line[usable], directions[usable], rough, segments).sum(1)
    later = find_edges(after.pixels, moved[usable], onward[usable], rough * magnification, segments)
    later = later.sum(1) / magnification
    seen = (earlier > 0) & (later > 0)
    # Ranking by the earlier width alone would pick those that chance had widened, and they shrink.
    return segments[seen], np.sqrt(earlier[seen] * later[seen]), np.log(later[seen] / earlier[seen])


def _is_plain(visit: Visit, line: Floats, directions: Floats, widths: Floats) -> Mask:
    """Where both flanks are in view and free of other vessels."""
    across, flanks = 1j * directions * (widths + 2), np.array([-0.85, -0.65, 0.65, 0.85])
    others = sampled(visit.vessels.mask.view(np.uint8), line, across, flanks, cv2.INTER_NEAREST)
    return visit.sees(line + 1.2 * across) & visit.sees(line - 1.2 * across) & (others.sum(1) == 0)


def _summary(ratios: Floats, areas: Floats) -> Change:
    low, high = np.percentile(ratios, [TRIMMED, 100 - TRIMMED])
    weights, ratios = areas / areas.sum(), ratios.clip(low, high)
    mean = float(weights @ ratios)
    error = np.linalg.norm(weights * (ratios - mean)) / (1 - 2 * TRIMMED / 100)
    return Change(math.expm1(mean), math.hypot(FLOOR, FACTOR * error), len(ratios))


def carried_marks(pair: VisitChange, earlier: Levels, later: Levels) -> MarkChange | None:
    """Give the later visit's unmarked vessels the reader's marks of the earlier one.

    Both layers are the reader's own. None if there is nothing to carry over.
    """
    vessels = pair.after.vessels
    segments = vessels.lines.segments
    found = value_at(earlier, pair.alignment.backward(vessels.lines.line))
    unmarked, marks = vessels.kinds(later) == Mark.NONE, later.copy()
    for kind in KINDS.values():
        share = segments.sums(found & Mark.CROSSING.value == kind) / np.diff(segments.starts)
        if chosen := np.flatnonzero(unmarked & (share > 0.5)).tolist():
            change = vessels.marking(chosen, kind, marks)
            marks.flat[change.indices] = change.values
    changed = np.flatnonzero((marks != later) & (later & Mark.CROSSING.value == 0))
    return MarkChange(changed, marks.reshape(-1)[changed]) if len(changed) else None
