"""The window's page for one open project."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.comparison import Comparison
from vesselgui.gui.panels.display import DisplayPanel
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.gui.panels.stage import Stage
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.panels.tuning import TuningPanel
from vesselgui.gui.safekeeping import Safekeeping
from vesselgui.gui.session import Session
from vesselgui.gui.widgets import column, holding, row, rule
from vesselgui.project.records import View

if TYPE_CHECKING:
    from vesselgui.gui.window import Window

SIDE_WIDTH = 296
VIEW_SAVE_MS = 2000


class Workspace(QWidget):
    def __init__(self, main: Window, session: Session) -> None:
        super().__init__()
        self.main, self.session, self.project = main, session, session.project
        session.setParent(self)
        self.canvas = Canvas()
        self.comparison = Comparison(session, self.canvas)
        self.images = ImageList(session)
        self.stage: Stage = Stage(session, self.canvas, self.comparison, main.commands, main.status)
        self.threshold: ThresholdPanel = ThresholdPanel(session, self.canvas)
        self.display: DisplayPanel = DisplayPanel(self.canvas)
        self.review: ReviewPanel = ReviewPanel(session, self.canvas)
        self.tuning: TuningPanel = TuningPanel(session, main.notices, main.commands["history"])
        self.safekeeping = Safekeeping(main, session)

        panels = self.threshold, rule(), self.display, rule(), self.review, rule(), self.tuning
        side = QScrollArea(widgetResizable=True)
        side.setWidget(holding(column(*panels, None, spacing=10, margin=12)))
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side.setFixedWidth(SIDE_WIDTH)
        self.side = side
        self.setLayout(row(self.images, self.stage, side, spacing=0))

        self._view_to_restore = self.project.settings.view
        self._view_timer = QTimer(self, singleShot=True, interval=VIEW_SAVE_MS)
        self._view_timer.timeout.connect(self._save_view)
        self.canvas.view_changed.connect(self._view_timer.start)
        session.leaving.connect(self.canvas.end_gesture)
        session.shown.connect(self._show_image)
        self.tuning.tune.pressed.connect(self.canvas.setFocus)

    def start(self, opened: Path) -> None:
        """Go to the photograph that was opened, or else to where the reader left off."""
        project, view = self.project, self._view_to_restore
        wishes = (
            [opened.relative_to(project.folder).as_posix()]
            if opened.is_relative_to(project.folder)
            else []
        )
        wishes += [view.image] if view else []
        self.session.show(
            next((name for name in wishes if name in project.names), project.names[0])
        )
        self.canvas.setFocus()

    def finish(self) -> bool:
        """Save and close, unless the reader would rather stay."""
        self.canvas.end_gesture()
        self.review.commit_fields()
        if not self.safekeeping.secure():
            return False
        self._view_timer.stop()
        self._save_view()
        self.tuning.stop()
        self.comparison.close()
        self.images.stop()
        self.session.close()
        self.canvas.set_image(None)
        self.project.store.close(
            discard=True
        )  # makes one last attempt; `secure` has seen to the work
        return True

    def _show_image(self) -> None:
        session = self.session
        self.canvas.set_image(session.image, session.problem)
        view = self._view_to_restore
        if session.image and view:
            self._view_to_restore = None
            if view.image == session.name and view.zoom:
                self.canvas.look_at(np.array(view.centre), view.zoom)
        self.comparison.follow()

    def _save_view(self) -> None:
        """Looking around is no reason to make a project file."""
        store = self.project.store
        if self.session.image and self.session.can_write and store.exists and not store.problem:
            x, y = self.canvas.centre.tolist()
            zoom = None if self.canvas.fitted else self.canvas.view.zoom
            self.project.configure(view=View(self.session.name, (x, y), zoom))
