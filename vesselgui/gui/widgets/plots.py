"""Plots, which pyqtgraph draws.

Importing it takes a third of a second, and Qt's bindings cannot safely be set up from a second
thread. So it is imported on the window's thread when the reader pauses, and a plot is blank until
then.
"""

from __future__ import annotations

import gc
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QToolTip

from vesselgui.gui.widgets.builders import column
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Floats

PAUSE_MS = 500


class PlotLibrary(QObject):
    loaded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pyqtgraph: Any = None
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._timer.timeout.connect(self._on_pause)

    def load_in_a_pause(self) -> None:
        if not (self.pyqtgraph or self._timer.isActive()):
            self._timer.start()

    def postpone(self) -> None:
        """The reader is at work."""
        if self._timer.isActive():
            self._timer.start()

    def load(self) -> None:
        if not self.pyqtgraph:
            self._timer.stop()
            self.pyqtgraph = import_module("pyqtgraph")
            self.pyqtgraph.setConfigOptions(foreground=colour("quiet"), exitCleanup=False)
            gc.freeze()
            self.loaded.emit()

    def _on_pause(self) -> None:
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self.load()
        else:
            self._timer.start()


@cache
def plot_library() -> PlotLibrary:
    return PlotLibrary()


class Plot(QFrame):
    """The wheel zooms, dragging pans, a double click shows it all, and pointing gives values."""

    def __init__(self, lines_high: float, background: str = "panel") -> None:
        super().__init__()
        self.ensurePolished()
        self.setFixedHeight(round(lines_high * self.fontMetrics().height()))
        self._background, self._column = background, column()
        self.setLayout(self._column)
        self.item: Any = None  # the PlotItem, once there is one
        plot_library().loaded.connect(self._build)

    def add_items(self, pyqtgraph: Any) -> None:
        raise NotImplementedError

    def draw(self) -> None:
        """Give the items their data, and show all of it."""
        raise NotImplementedError

    def describe(self, x: float, y: float) -> str:
        """What lies at this place."""
        raise NotImplementedError

    def refresh(self) -> None:
        if self.item:
            self.draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._build()

    def _build(self) -> None:
        pyqtgraph = plot_library().pyqtgraph
        if self.item or not (pyqtgraph and self.isVisible()):
            return
        widget = pyqtgraph.PlotWidget(background=colour(self._background), enableMenu=False)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.item = widget.getPlotItem()
        self.item.hideButtons()
        small = self.font()
        small.setPixelSize(round(self.fontInfo().pixelSize() * 0.85))
        for side in ("left", "bottom"):
            axis = self.item.getAxis(side)
            axis.setPen(colour("off"))
            axis.setStyle(tickFont=small, tickLength=3, maxTickLevel=0)
            axis.setTextPen(colour("quiet"))
            axis.label.setFont(small)
            axis.enableAutoSIPrefix(False)
        widget.scene().sigMouseMoved.connect(self._on_hover)
        widget.scene().sigMouseClicked.connect(self._on_click)
        self.add_items(pyqtgraph)
        self.draw()
        self._column.addWidget(widget)

    def _on_hover(self, position: QPointF) -> None:
        point = self.item.getViewBox().mapSceneToView(position)
        QToolTip.showText(QCursor.pos(), self.describe(point.x(), point.y()), self)

    def _on_click(self, event: Any) -> None:
        if event.double():
            self.draw()


class LinePlot(Plot):
    def __init__(self, lines_high: float, from_zero: bool = False) -> None:
        super().__init__(lines_high)
        self.along, self.values = np.zeros(0), np.zeros(0)
        self._from_zero, self._labels = from_zero, ("", "")

    def show_values(self, along: Floats, values: Floats, labels: tuple[str, str]) -> None:
        """The labels are those of the horizontal and the vertical axis."""
        self.along, self.values, self._labels = along, values, labels
        self.refresh()

    def add_items(self, pyqtgraph: Any) -> None:
        self._curve = pyqtgraph.PlotCurveItem(pen=colour("accent"), antialias=True)
        self.item.addItem(self._curve)

    def draw(self) -> None:
        self._curve.setData(self.along, self.values)
        for side, text in zip(("bottom", "left"), self._labels, strict=True):
            self.item.setLabel(side, text, color=colour("quiet").name())
        lines = 2.2 if self._labels[0] else 1.2
        self.item.getAxis("bottom").setHeight(round(lines * self.fontMetrics().height()))
        if len(self.values) > 1:
            lowest = 0 if self._from_zero else float(self.values.min())
            self.item.setXRange(0, float(self.along.max()), padding=0.02)
            self.item.setYRange(lowest, float(self.values.max()), padding=0.08)

    def describe(self, x: float, y: float) -> str:
        if not len(self.values):
            return ""
        nearest, (across, up) = np.abs(self.along - x).argmin(), self._labels
        return f"{up}: {self.values[nearest]:.3g}\n{across}: {self.along[nearest]:,.0f}"
