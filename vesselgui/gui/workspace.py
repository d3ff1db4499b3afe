"""The window's page for one open project."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from vesselgui.annotation.tools.measuring import Inspect, MarkArtery
from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.comparison import Comparison, Source
from vesselgui.gui.marking import Marking
from vesselgui.gui.measuring import Measuring
from vesselgui.gui.panels.display import Choices, DisplayPanel
from vesselgui.gui.panels.editor_pane import EditorPane
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.panels.measurements import MeasurementsPanel
from vesselgui.gui.panels.review import ReviewPanel
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.panels.tuning import TuningPanel
from vesselgui.gui.panels.vessel import VesselPanel
from vesselgui.gui.save_status import SaveStatus
from vesselgui.gui.session import Session
from vesselgui.gui.widgets import Part, button, column, holding, row, rule
from vesselgui.project.records import View

if TYPE_CHECKING:
    from vesselgui.gui.window import Window

SIDE_WIDTH = 296
VIEW_SAVE_MS = 2000


class Workspace(QWidget):
    session: Session
    canvas: Canvas
    comparison: Comparison
    tabs: Choices

    def __init__(self, main: Window, session: Session) -> None:
        super().__init__()
        self.main, self.session, self.project = main, session, session.project
        session.setParent(self)
        self.canvas = Canvas()
        self.comparison = Comparison(session, self.canvas)
        self.images = ImageList(session)
        self.stage: EditorPane = EditorPane(
            session, self.canvas, self.comparison, main.commands, main.status
        )
        self.threshold: ThresholdPanel = ThresholdPanel(session, self.canvas)
        self.display: DisplayPanel = DisplayPanel(self.canvas)
        self.review: ReviewPanel = ReviewPanel(session, self.canvas)
        self.tuning: TuningPanel = TuningPanel(session, main.notices, main.commands["history"])
        self.save_status = SaveStatus(main, session)

        self.measuring = Measuring(session, self.canvas)
        self.marking = Marking(session, self.canvas, self.measuring)
        self.measurements = MeasurementsPanel(self.measuring, self.canvas, main.commands)
        inspect = self.stage.tools["Inspect"]
        assert isinstance(inspect, Inspect)
        self.vessel = VesselPanel(session, self.measuring, self.marking, inspect)

        outputs = row(
            button("Measure all…", main.commands["measure"].trigger, symbol="table-large"),
            button("PDF report…", main.commands["report"].trigger, symbol="file-document-outline"),
        )
        self.pages = {
            "review": _page(
                self.threshold, rule(), self.display, rule(), self.review, rule(), self.tuning
            ),
            "measure": _page(self.measurements, rule(), self.vessel, rule(), outputs),
        }
        self.pages["measure"].hide()
        self.tabs = Choices({"review": "Review", "measure": "Measure"}, self._show_page, "tab")
        side = holding(column(self.tabs, *self.pages.values(), spacing=0))
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(self.images, self.stage, side, spacing=0))
        self.marking.said.connect(main.status.hint.setText)

        self._view_to_restore = self.project.settings.view
        self._view_timer = QTimer(self, singleShot=True, interval=VIEW_SAVE_MS)
        self._view_timer.timeout.connect(self._save_view)
        self.canvas.view_changed.connect(self._view_timer.start)
        session.leaving.connect(self.canvas.end_gesture)
        session.shown.connect(self._show_image)
        self.tuning.tune.pressed.connect(self.canvas.setFocus)

    @property
    def overlays(self) -> Choices:
        return self.measurements.colouring if self.measuring.active else self.display.modes

    def choose_tool(self, name: str) -> None:
        """The artery and vein keys also answer for the vessel that is on offer."""
        tool = self.stage.tools[name]
        if tool and tool.measures:
            self.tabs.choose("measure")
        self.stage.choose_tool(name)
        if isinstance(tool, MarkArtery):
            self.measurements.colouring.choose("marks")
            self.marking.mark(tool.kind)

    def compare(self, title: str, source: Source) -> None:
        self.tabs.choose("review")
        self.comparison.begin(title, source)

    def next_vessel(self) -> None:
        self.tabs.choose("measure")
        self.measurements.colouring.choose("marks")
        self.marking.step()

    def _show_page(self, chosen: str) -> None:
        if self.pages[chosen].isHidden():
            for name, page in self.pages.items():
                page.setVisible(name == chosen)
            self.measuring.set_active(chosen == "measure")
            self.marking.stop()
            self.canvas.set_mode(self.overlays.chosen)
            # An eraser left in hand would turn a click meant to inspect into an edit.
            if chosen == "measure" or (self.canvas.tool and self.canvas.tool.measures):
                self.stage.choose_tool("Inspect" if chosen == "measure" else "Pan")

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
        if not self.save_status.secure():
            return False
        self._view_timer.stop()
        self._save_view()
        self.tuning.stop()
        self.comparison.close()
        self.measuring.close()
        self.canvas.filtering.stop()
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


def _page(*parts: Part) -> QScrollArea:
    page = QScrollArea(widgetResizable=True)
    page.setWidget(holding(column(*parts, None, spacing=7, margin=10)))
    page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return page
