"""Read, align and colour two visits, off the window's thread."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.errors import VesselError
from vesselgui.gui.jobs.prefetcher import pyramid
from vesselgui.gui.state.overlays import Layer
from vesselgui.imaging.geometry import RGB, Box, Levels, Shape, resized
from vesselgui.imaging.marks import MarkChange
from vesselgui.measure.alignment import NotAlignedError
from vesselgui.measure.change import VisitChange, carried_marks, compare_visits
from vesselgui.project.result import ImageResult
from vesselgui.workflows.follow_up import may_be_one_eye, visit_of
from vesselgui.workflows.results import ProjectResults

SLIGHT = 0.05
LISTED = 8
# From narrower to wider. The strong colours are for changes beyond their noise.
BANDS = {
    "Narrower": (20, 110, 255),
    "Narrower, within noise": (150, 205, 255),
    f"Within {SLIGHT:.0%}": (235, 235, 235),
    "Wider, within noise": (205, 240, 140),
    "Wider": (70, 225, 20),
}


class VisitPair(NamedTuple):
    """All its pictures lie on the earlier photograph's pixels."""

    earlier: ImageResult
    later: ImageResult
    pyramids: tuple[list[RGB], list[RGB]]
    box: Box  # around the field of view
    problem: str = ""  # why there is no change
    change: VisitChange | None = None
    layers: tuple[Layer, ...] = ()
    largest: tuple[int, ...] = ()  # the main segments that changed the most beyond their noise
    carried: MarkChange | None = None

    @property
    def shape(self) -> Shape:
        return self.earlier.analysis.shape


def read_pair(
    results: ProjectResults,
    name: str,
    candidates: list[str],
    is_chosen: bool,
    last: VisitPair | None,
) -> VisitPair:
    """Against the first candidate that can be of the same eye, unless the reader chose one."""
    known = {each.name: each.analysis for each in (last.earlier, last.later)} if last else {}

    def result_of(name: str) -> ImageResult:
        analysis = known.get(name)
        return results.of(name, analysis=None if analysis and analysis.is_stale else analysis)

    later = result_of(name)
    for earlier in map(result_of, candidates):
        if is_chosen or (earlier.is_gradable and may_be_one_eye(earlier.eye, later.eye)):
            return _compared(earlier, later)
    raise VesselError("This eye has no earlier photograph that can be used. Choose one above.")


def _compared(earlier: ImageResult, later: ImageResult) -> VisitPair:
    pixels, shape = later.analysis.pixels, earlier.analysis.shape
    first, box = pyramid(earlier.analysis.pixels), Box.of_mask(earlier.field)
    try:
        for result in (earlier, later):
            if not result.is_gradable:
                raise NotAlignedError(f"{result.name} cannot be measured: {result.quality.reason}.")
        change = compare_visits(visit_of(earlier), visit_of(later))
    except NotAlignedError as error:
        second = pyramid(
            resized(pixels, (shape[0], round(pixels.shape[1] * shape[0] / len(pixels))))
        )
        return VisitPair(earlier, later, (first, second), box, str(error))

    excess = np.nan_to_num(np.abs(change.changes) / change.noises)
    strengths = np.where(excess > 1, 2, np.abs(change.changes) > SLIGHT)
    bands = np.nan_to_num(3 + np.sign(change.changes) * strengths).astype(np.uint8)
    seen = change.alignment.later_as_earlier(later.visible.view(np.uint8), shape)
    picture = change.before.vessels.painted(bands) * change.before.vessels.mask * seen
    excess *= change.is_main  # among hundreds of thin vessels, chance alone would fill the list
    return VisitPair(
        earlier=earlier,
        later=later,
        pyramids=(first, pyramid(change.alignment.later_as_earlier(pixels, shape))),
        box=box,
        change=change,
        layers=tuple(
            Layer(label, colour, partial(_band, picture, band))
            for band, (label, colour) in enumerate(BANDS.items(), 1)
        ),
        largest=tuple(s for s in np.argsort(-excess)[:LISTED].tolist() if excess[s] > 1),
        carried=carried_marks(change, earlier.marks, later.marks),
    )


def _band(picture: Levels, band: int, box: Box) -> Levels:
    return cv2.inRange(picture[box.slices], (band,), (band,))
