"""How the open image is shown: where it lies, and what lies over it."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from vesselgui.anatomy.vessels import CROSSING
from vesselgui.gui.jobs.prefetcher import pyramid
from vesselgui.gui.jobs.worker import Worker
from vesselgui.gui.state import overlays, preferences
from vesselgui.gui.state.overlays import MEASURED_MODES, MODES, Findings, Layer
from vesselgui.gui.state.session import OpenImage, Session
from vesselgui.gui.state.viewport import MOST_ZOOM, Viewport
from vesselgui.imaging import views
from vesselgui.imaging.geometry import RGB, Box, Floats, Levels, Shape
from vesselgui.imaging.prediction import threshold_level
from vesselgui.project.records import View

ADJUDICATE = "adjudicate"  # a tab of an adjudicator's project alone
TABS = {ADJUDICATE: "Adjudicate", "review": "Review", "measure": "Measure"}
LOOKS = {"colour": "Colour", "red-free": "Red-free", "enhanced": "Enhanced"}
FILTERS = {"red-free": views.red_free, "enhanced": views.enhanced}
VIEW_SAVE_MS = 2000


class Viewer(QObject):
    view_changed = Signal()
    panned = Signal(float, float)  # by device pixels; nothing else has changed
    display_changed = Signal()  # the tab, mode, look or opacity
    layers_changed = Signal()
    touched = Signal(object)  # the layers' values have changed within this box
    mask_changed = Signal()  # after either of those two
    focus_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.image: OpenImage | None = None
        self.screen_size: Floats = np.array([640.0, 480.0])  # the canvas's, in device pixels
        self.view = Viewport()
        self.fitted = True
        self.keeps_zoom = preferences.keeps_zoom()
        is_adjudication = bool(session.project.settings.graders)
        self.tabs = {
            tab: text for tab, text in TABS.items() if is_adjudication or tab != ADJUDICATE
        }
        self.tab, self.look = next(iter(self.tabs)), "colour"
        self.adjudication_layers: Callable[[], list[Layer]] = list
        self.modes = {
            ADJUDICATE: "mask",
            "review": "mask",
            "measure": "kinds",
        }  # each tab has its own
        self.opacity = 0.85
        self.overlay_hidden = False
        self.trial_threshold: float | None = None  # shown, but not the image's own
        self.reference: Levels | None = None  # another mask, as 0 and 255
        self.findings = Findings()
        self.layers: list[Layer] = []
        self.filtering = Worker(self._on_filtered)
        self._filtered: dict[str, list[RGB]] = {}
        self._shape: Shape = (0, 0)
        self._view_to_restore = session.project.settings.view
        self._save_timer = QTimer(self, singleShot=True, interval=VIEW_SAVE_MS)
        self._save_timer.timeout.connect(self._save_view)
        session.shown.connect(self._follow_session)

    @property
    def mode(self) -> str:
        return self.modes[self.tab]

    @property
    def threshold(self) -> float:
        """Of the mask as it is shown."""
        assert self.image
        return self.trial_threshold or self.image.annotation.threshold

    @property
    def level(self) -> int:
        return threshold_level(self.threshold)

    @property
    def pyramid(self) -> list[RGB]:
        """The photograph in the chosen look, as soon as that is ready."""
        return self._filtered.get(self.look, self.image.loaded.pyramid) if self.image else []

    @property
    def centre(self) -> Floats:
        return self.view.to_photograph(self.screen_size / 2)

    @property
    def box_in_view(self) -> Box:
        screen = Box(0, 0, *self.screen_size.astype(int).tolist())
        return self.view.in_photograph(screen).clipped(self._shape)

    def close(self) -> None:
        self._save_timer.stop()
        self._save_view()
        self.filtering.stop()

    # What is shown

    def set_tab(self, tab: str) -> None:
        if tab != self.tab:
            self.tab = tab
            self.display_changed.emit()
            self.refresh_layers()

    def set_mode(self, mode: str) -> None:
        if mode != self.mode:
            self.modes[self.tab] = mode
            self.display_changed.emit()
            self.refresh_layers()

    def set_look(self, look: str) -> None:
        self.look = look
        self._filter()
        self.display_changed.emit()

    def next_tab(self) -> None:
        self.set_tab(next(iter(self.tabs)) if self.tab == "measure" else "measure")

    def next_mode(self) -> None:
        self.set_mode(_after(self.mode, MEASURED_MODES if self.tab == "measure" else MODES))

    def next_look(self) -> None:
        self.set_look(_after(self.look, LOOKS))

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self.display_changed.emit()

    def hide_overlay(self, hidden: bool) -> None:
        if hidden != self.overlay_hidden:
            self.overlay_hidden = hidden
            self.display_changed.emit()

    def try_threshold(self, threshold: float) -> None:
        self.trial_threshold = threshold
        self.refresh_layers()

    def set_reference(self, reference: Levels | None) -> None:
        self.reference = reference
        self.refresh_layers()

    def set_findings(self, findings: Findings) -> None:
        """After a mark, only the vessels whose kind has changed are painted anew."""
        old = self.findings
        same_bands = findings.bands is old.bands or self.mode == "kinds"
        same_layers = same_bands and findings.hidden is old.hidden
        if not same_layers or old.kinds is None or findings.kinds is None:
            self.findings = findings
            self.refresh_layers()
            return
        left, top, width, height = cv2.boundingRect(cv2.absdiff(old.kinds, findings.kinds))
        box = Box(left, top, left + width, top + height)
        old.kinds[box.slices] = findings.kinds[box.slices]
        self.findings = findings._replace(kinds=old.kinds)
        if not box.is_empty:
            self.touched.emit(box)

    def refresh_layers(self) -> None:
        annotation = self.image.annotation if self.image else None
        if not (annotation and annotation.base):
            self.layers = []
        elif self.tab == "measure":
            self.layers = overlays.measured_layers(self.mode, annotation, self.level, self.findings)
        elif self.tab == ADJUDICATE:
            self.layers = self.adjudication_layers()
        elif self.reference is not None:
            self.layers = overlays.difference_layers(annotation, self.level, self.reference)
        else:
            self.layers = overlays.mask_layers(self.mode, annotation, self.level)
        self.layers_changed.emit()
        self.mask_changed.emit()

    # Where it lies

    def set_screen_size(self, size: Floats) -> None:
        self.screen_size = size
        if self.fitted:
            self.fit()

    def toggle_keeping_zoom(self) -> None:
        self.keeps_zoom = not self.keeps_zoom
        preferences.set_keeps_zoom(self.keeps_zoom)

    def fit(self) -> None:
        if self.image:
            self._set_view(Viewport.fitting(self._shape, self.screen_size), fitted=True)

    def look_at(self, point: Floats, zoom: float) -> None:
        self._set_view(Viewport.centred(point, min(zoom, MOST_ZOOM), self.screen_size))

    def look_around(self, point: Floats, span: float) -> None:
        """Show at least `span` photograph pixels across, each way."""
        self.look_at(point, float(self.screen_size.min()) / span)

    def zoom_by(self, factor: float, about: Floats | None = None) -> None:
        if self.image:
            least = Viewport.fitting(self._shape, self.screen_size).zoom / 2
            zoom = min(max(self.view.zoom * factor, least), MOST_ZOOM)
            self._set_view(self.view.zoomed(zoom, self.screen_size / 2 if about is None else about))

    def pan_by(self, shift: Floats) -> None:
        """By device pixels. The photograph cannot be pushed out of sight."""
        if not self.image:
            return
        middle, centre = np.array(self._shape[::-1]) / 2, self.centre
        reach = np.maximum(middle, np.abs(centre - middle))
        too_far = np.abs(centre - shift / self.view.zoom - middle) > reach
        x, y = np.where(too_far, 0, shift).tolist()
        self.view, self.fitted = self.view.panned(x, y), False
        self._save_timer.start()
        self.panned.emit(x, y)

    def _set_view(self, view: Viewport, fitted: bool = False) -> None:
        self.view, self.fitted = view, fitted
        self._save_timer.start()
        self.view_changed.emit()

    def _save_view(self) -> None:
        """Looking around is no reason to make a project file."""
        session, store = self._session, self._session.project.store
        if session.image and session.can_write and store.exists and not store.problem:
            x, y = self.centre.tolist()
            zoom = None if self.fitted else self.view.zoom
            session.project.configure(view=View(session.name, (x, y), zoom))

    # Following the session

    def _follow_session(self) -> None:
        image = self._session.image
        if image is not self.image:
            if self.image:
                self.image.annotation.on_pixels = lambda box: None
            self.image, self.trial_threshold, self.reference = image, None, None
            self.findings, self._filtered = Findings(), {}
            if image:
                image.annotation.on_pixels = self._on_pixels
                self._place(image)
                self._filter()
        self.refresh_layers()

    def _place(self, image: OpenImage) -> None:
        last_shape, self._shape = self._shape, image.annotation.shape
        stored, self._view_to_restore = self._view_to_restore, None
        if stored and stored.image == image.name and stored.zoom:
            self.look_at(np.array(stored.centre), stored.zoom)
        elif self.keeps_zoom and not self.fitted:
            # The same part of the picture, also where its camera has more pixels.
            factors = np.divide(self._shape, last_shape)[::-1]
            self.look_at(self.centre * factors, self.view.zoom / float(factors[1]))
        else:
            self.fit()

    def _on_pixels(self, box: Box) -> None:
        if self.image and (kinds := self.findings.kinds) is not None and not box.is_empty:
            # A mark, and its undo, show before anything is measured again.
            under = self.findings.under_marks
            kinds[box.slices] = 0 if under is None else under[box.slices]
            marks = self.image.annotation.marks[box.slices] & CROSSING
            cv2.copyTo(marks, marks, kinds[box.slices])
        if box.shape == self._shape:
            self.refresh_layers()
        else:
            self.touched.emit(box)
            self.mask_changed.emit()

    def _filter(self) -> None:
        if self.image and (look := self.look) in FILTERS and look not in self._filtered:
            key, pixels = (self.image.loaded.content_hash, look), self.image.pixels
            self.filtering.want({key: lambda: pyramid(FILTERS[look](pixels))})

    def _on_filtered(self, key: tuple[str, str], sizes: list[RGB] | Exception) -> None:
        if isinstance(sizes, Exception):
            raise sizes
        if self.image and key == (self.image.loaded.content_hash, self.look):
            self._filtered = {self.look: sizes}
            self.display_changed.emit()


def _after(key: str, choices: dict[str, str]) -> str:
    keys = list(choices)
    return keys[(keys.index(key) + 1) % len(keys)]
