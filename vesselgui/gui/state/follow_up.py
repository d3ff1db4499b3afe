"""Two visits of one eye: which they are, how they compare, and how they are shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

import numpy as np
from natsort import natsorted
from PySide6.QtCore import QObject, Signal

from vesselgui.errors import VesselError
from vesselgui.gui.jobs.prefetcher import describe_failure
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.viewport import MOST_ZOOM, Viewport
from vesselgui.gui.state.visit_pair import VisitPair, read_pair
from vesselgui.imaging.geometry import Floats
from vesselgui.workflows.results import ProjectResults
from vesselgui.workflows.visits import VisitOrderError, visit_ranks

FOLLOW_UP = "follow-up"
HINT = "Drag to pan and scroll to zoom both. Point at a vessel for its change. Space flickers."
CLOSE_UP = 0.25  # of the photograph's height


class FollowUp(QObject):
    changed = Signal()
    display_changed = Signal()

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state)
        self._state, self.project = state, state.project
        self.earlier_of: dict[str, list[str]] = {}  # for each later photograph, the first first
        self.order_problems: dict[str, str] = {}  # by patient
        self.later = ""
        self.pair: VisitPair | None = None
        self.problem = ""
        self.is_overlaid, self.shows_later, self.is_coloured = False, True, True
        self.chosen: int | None = None  # a segment of the earlier visit
        self.view, self._is_fitted = Viewport(), True
        self._screen: Floats = np.array([640.0, 480.0])
        self._earlier = ""  # as the reader chose it
        self._asked: Hashable = None
        self._worker = Worker(self._on_pair)
        state.closing.connect(self._worker.stop)
        state.view_changed.connect(self._enter)
        state.session.changed.connect(self._refresh)
        self._enter()

    # Which two

    def show(self, later: str, earlier: str = "") -> None:
        if (later, earlier) != (self.later, self._earlier):
            self.later, self._earlier = later, earlier
            self.pair, self.problem, self.chosen, self._is_fitted = None, "", None, True
        self._ask()
        self.changed.emit()

    def step(self, by: int) -> None:
        if names := list(self.earlier_of):
            self.show(names[min(max(names.index(self.later) + by, 0), len(names) - 1)])

    def open_in_editor(self, name: str) -> None:
        if name:
            self._state.open_image(name)

    def carry_marks(self) -> None:
        """An ordinary edit of the later photograph, which Undo takes back there."""
        if self.pair and (change := self.pair.carried):
            try:
                self.project.open(self.later, self.pair.later.analysis).mark(change)
            except VesselError as error:
                self._state.messages.notify("refusal", str(error))
                return
            self.pair = self.pair._replace(carried=None)
            self._state.messages.set_hint("The marks are carried over. Undo is in the editor.")
            self.changed.emit()

    def _enter(self) -> None:
        if self._state.view == FOLLOW_UP:
            self._state.messages.set_hint(HINT)
            self._list_visits()
            shown, names = self._state.session.name, self.earlier_of
            related = [name for name in names if name == shown] or [
                name for name in names if shown in names[name]
            ]
            if related and shown not in (self.later, *names.get(self.later, ())):
                self.show(related[0])
            self._refresh()

    def _refresh(self) -> None:
        if self._state.view == FOLLOW_UP:
            self._list_visits()
            later = self.later if self.later in self.earlier_of else next(iter(self.earlier_of), "")
            self.show(
                later, self._earlier if self._earlier in self.earlier_of.get(later, ()) else ""
            )

    def _list_visits(self) -> None:
        patients: dict[str, dict[str, str]] = defaultdict(dict)
        for record in map(self.project.record, self.project.names):
            if record.patient and record.visit and record.state != "excluded":
                patients[record.patient][record.path] = record.visit
        study = {visit for visits in patients.values() for visit in visits.values()}
        self.earlier_of, self.order_problems = {}, {}
        for patient, visits in natsorted(patients.items(), key=lambda item: item[0]):
            try:
                ranks = visit_ranks(set(visits.values()), study)
            except VisitOrderError as error:
                self.order_problems[patient] = f"{error} Or choose the earlier photograph above."
                self.earlier_of |= {name: [n for n in visits if n != name] for name in visits}
                continue
            ranked = sorted((ranks[visit], name) for name, visit in visits.items())
            for rank, name in ranked:
                if earlier := [other for its_rank, other in ranked if its_rank < rank]:
                    self.earlier_of[name] = earlier

    def _ask(self) -> None:
        if not self.later:
            self._asked = None
            return
        candidates = [self._earlier] if self._earlier else self.earlier_of[self.later]
        records = tuple(map(self.project.record, [self.later, *candidates]))
        if not self._earlier and records[0].patient in self.order_problems:
            self._asked, self.problem = None, self.order_problems[records[0].patient]
            return
        results = ProjectResults(self.project)
        key = records, results.settings, results.threshold, self._earlier
        if key != self._asked:
            self._asked = key
            job = partial(
                read_pair, results, self.later, candidates, bool(self._earlier), self.pair
            )
            self._worker.want({key: job})

    def _on_pair(self, key: Hashable, pair: VisitPair | Exception) -> None:
        if key != self._asked:
            return
        if isinstance(pair, Exception):
            self.pair, self.problem = None, describe_failure(pair)
        else:
            self.pair, self.problem, self.chosen = pair, pair.problem, None
            self.is_overlaid &= bool(pair.change)
            self.set_screen(self._screen)
        self.changed.emit()

    # How they are shown

    def set_overlaid(self, overlaid: bool) -> None:
        """Two eyes that could not be aligned stay side by side."""
        self.is_overlaid = overlaid and bool(self.pair and self.pair.change)
        self.changed.emit()

    def flicker(self) -> None:
        self.shows_later = not self.shows_later if self.is_overlaid else False
        self.set_overlaid(True)

    def toggle_colours(self) -> None:
        self.is_coloured = not self.is_coloured
        self.changed.emit()

    def choose(self, segment: int) -> None:
        assert self.pair and self.pair.change
        course = self.pair.change.before.vessels.lines.course(segment)
        span = max(CLOSE_UP * self.pair.shape[0], 1.3 * float(np.ptp(course, axis=0).max()))
        zoom, self.chosen = float(self._screen.min()) / span, segment
        self._set_view(Viewport.centred(course[len(course) // 2], zoom, self._screen))
        self.changed.emit()

    def next_change(self) -> None:
        if self.pair and (segments := self.pair.largest):
            place = segments.index(self.chosen) + 1 if self.chosen in segments else 0
            self.choose(segments[place % len(segments)])

    def set_screen(self, size: Floats) -> None:
        centre, self._screen = self.view.to_photograph(self._screen / 2), size
        if self._is_fitted:
            self.fit()
        else:
            self._set_view(Viewport.centred(centre, self.view.zoom, size))

    def fit(self) -> None:
        if self.pair:
            box = self.pair.box
            zoom = Viewport.fitting(box.shape, self._screen).zoom
            middle = box.origin + np.array(box.shape[::-1]) / 2
            self._set_view(Viewport.centred(middle, zoom, self._screen), is_fitted=True)

    def zoom_by(self, factor: float, about: Floats | None = None) -> None:
        if self.pair:
            least = Viewport.fitting(self.pair.shape, self._screen).zoom / 2
            zoom = min(max(self.view.zoom * factor, least), MOST_ZOOM)
            self._set_view(self.view.zoomed(zoom, self._screen / 2 if about is None else about))

    def pan_by(self, shift: Floats) -> None:
        self._set_view(self.view.panned(*shift.tolist()))

    def _set_view(self, view: Viewport, is_fitted: bool = False) -> None:
        self.view, self._is_fitted = view, is_fitted
        self.display_changed.emit()
