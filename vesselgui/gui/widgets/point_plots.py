"""A histogram and a scatter plot of a table's rows, in which rows can be selected."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy

from vesselgui.gui.widgets.dots import DotLayer, Dots
from vesselgui.gui.widgets.plots import Plot, plot_library
from vesselgui.gui.widgets.theme import colour
from vesselgui.imaging.geometry import Floats

# They differ in lightness too, and stay apart in the common kinds of colour blindness.
GROUP_COLOURS = ["#40d6ff", "#ffb340", "#e79ac8", "#5fe0b0", "#7b83ff", "#f4f07a", "#94a1b2"]
SNAP = 10  # logical pixels by which the pointer may miss a point
CROWD = 2000  # with more points than this, they are drawn smaller
ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Series(NamedTuple):
    title: str
    values: Floats  # for every row of the table; NaN is not drawn


NOTHING = Series("", np.zeros(0))


class RowPlot(Plot):
    """A click or a dragged box selects. The wheel zooms, and the middle button pans."""

    picked = Signal(object, bool)  # rows, and whether they add to the selection

    def __init__(self, name: str) -> None:
        super().__init__(9, "canvas")
        self.setMaximumHeight(2**20)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName(name)
        self.across, self.up = NOTHING, NOTHING
        self._is_zoomed = False  # by the reader; new rows then leave the view as it is
        self.groups: Sequence[Floats] = []
        self.rows: Floats = np.zeros(0, int)  # those that are drawn
        self.selected: Floats = np.zeros(0, int)

    def show_rows(self, across: Series, up: Series, groups: Sequence[Floats]) -> None:
        self._is_zoomed &= (across.title, up.title) == (self.across.title, self.up.title)
        self.across, self.up = across, up
        self.groups = [rows[np.isfinite(across.values[rows] + up.values[rows])] for rows in groups]
        self.rows = np.concatenate([np.zeros(0, int), *self.groups])
        self.selected = self.rows[:0]
        self.refresh()

    def show_selected(self, is_selected: Floats) -> None:
        self.selected = self.rows[is_selected[self.rows]]
        if self.item:
            self.draw_selected()

    def draw_selected(self) -> None:
        raise NotImplementedError

    def rows_at(self, x: float, y: float) -> Floats:
        raise NotImplementedError

    def rows_in(self, area: QRectF) -> Floats:
        raise NotImplementedError

    def add_items(self, pyqtgraph: Any) -> None:
        box = self.item.getViewBox()
        box.disableAutoRange()
        box.sigRangeChangedManually.connect(self._on_zoom)
        box.rbScaleBox.setPen(pyqtgraph.mkPen(colour("text")))
        box.rbScaleBox.setBrush(QColor(255, 255, 255, 25))
        self._pan, box.mouseDragEvent = box.mouseDragEvent, self._on_drag
        for side in ("left", "bottom"):
            self.item.getAxis(side).setTextPen(colour("quiet"))
        self.item.layout.setContentsMargins(4, 8, 12, 2)
        self._no_rows = pyqtgraph.LabelItem("No row has values to plot", box, color=colour("quiet"))
        self._no_rows.anchor((0.5, 0.5), (0.5, 0.5))

    def _label_axes(self, up: str) -> None:
        self._no_rows.setVisible(not len(self.rows))
        for side, text in (("bottom", self.across.title), ("left", up)):
            if self.item.getAxis(side).labelText != text:
                self.item.setLabel(side, text)

    def _fit(self, **ranges: Any) -> None:
        if not self._is_zoomed:
            self.item.setRange(**ranges)

    def _on_zoom(self) -> None:
        self._is_zoomed = True

    def _on_drag(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            self._pan(event, axis)
            return
        event.accept()
        box = self.item.getViewBox()
        box.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            box.rbScaleBox.hide()
            area = QRectF(box.mapToView(event.buttonDownPos()), box.mapToView(event.pos()))
            self.picked.emit(self.rows_in(area.normalized()), bool(event.modifiers() & ADDING))

    def _on_click(self, event: Any) -> None:
        self._is_zoomed &= not event.double()
        super()._on_click(event)
        if event.button() == Qt.MouseButton.LeftButton and not event.double():
            point: QPointF = self.item.getViewBox().mapSceneToView(event.scenePos())
            self.picked.emit(self.rows_at(point.x(), point.y()), bool(event.modifiers() & ADDING))


class Histogram(RowPlot):
    """The groups are stacked."""

    def __init__(self) -> None:
        super().__init__("Histogram")
        self.edges: Floats = np.array([0.0, 1.0])

    def add_items(self, pyqtgraph: Any) -> None:
        super().add_items(pyqtgraph)

        def bars(**looks: Any) -> Any:
            item = pyqtgraph.BarGraphItem(x0=[0], x1=[1], height=[0], **looks)
            self.item.addItem(item)
            return item

        self._bars = [bars(brush=tint, pen=colour("canvas")) for tint in GROUP_COLOURS]
        self._selected_bars = bars(brush=QColor(255, 255, 255, 190), pen=colour("canvas"))

    def draw(self) -> None:
        bins = int(np.clip(2 * len(self.rows) ** 0.5, 5, 60))
        self.edges = np.histogram_bin_edges(self.across.values[self.rows], bins)
        tops = np.zeros(bins)
        for number, bars in enumerate(self._bars):
            rows = self.groups[number] if number < len(self.groups) else self.rows[:0]
            tops = tops + self._fill(bars, rows, tops)
        self.draw_selected()
        self._label_axes("photographs")
        self._fit(xRange=self.edges[[0, -1]], yRange=(0, max(tops.max(), 1)), padding=0.03)

    def draw_selected(self) -> None:
        self._fill(self._selected_bars, self.selected, np.zeros(len(self.edges) - 1))

    def rows_at(self, x: float, y: float) -> Floats:
        return self.rows_in(QRectF(x, y, 0, 0))

    def rows_in(self, area: QRectF) -> Floats:
        """Whole bars."""
        first, last = np.searchsorted(self.edges, [area.left(), area.right()], "right")
        bars = np.searchsorted(self.edges[:-1], self.across.values[self.rows], "right")
        return self.rows[(bars >= first) & (bars <= last)]

    def describe(self, x: float, y: float) -> str:
        bar = int(np.searchsorted(self.edges, x, "right"))
        if not 0 < bar < len(self.edges):
            return ""
        return (
            f"{len(self.rows_at(x, y)):,} from {self.edges[bar - 1]:.4g} to {self.edges[bar]:.4g}"
        )

    def _fill(self, bars: Any, rows: Floats, floor: Floats) -> Floats:
        bars.setVisible(bool(len(rows)))
        counts = np.histogram(self.across.values[rows], self.edges)[0]
        if len(rows):
            bars.setOpts(x0=self.edges[:-1], x1=self.edges[1:], y0=floor, height=counts)
        return counts


class Scatter(RowPlot):
    def __init__(self, name: str, name_of: Callable[[int], str]) -> None:
        super().__init__(name)
        self._name_of = name_of
        self.levels: dict[str, float] = {}  # horizontal lines, by their labels
        self._lines: list[Any] = []

    def add_items(self, pyqtgraph: Any) -> None:
        super().add_items(pyqtgraph)
        self._dots = Dots(self.item.getViewBox())

    def draw(self) -> None:
        self.draw_selected()
        self._draw_levels()
        self._label_axes(self.up.title)
        if len(self.rows):
            xs, ys = self.across.values[self.rows], self.up.values[self.rows]
            ys = np.append(ys, list(self.levels.values()))
            ranges = {"xRange": (xs.min(), xs.max()), "yRange": (ys.min(), ys.max())}
            self._fit(**ranges, padding=0.09 if self.levels else 0.05)

    def draw_selected(self) -> None:
        """The selected points get white rings, or turn white in a crowd."""
        size = 3 if len(self.rows) > CROWD else 7
        tinted = zip(self.groups, GROUP_COLOURS, strict=False)
        layers = [  # a rare group is drawn last, to stay in sight
            self._layer(rows, tint, size)
            for rows, tint in sorted(tinted, key=lambda group: -len(group[0]))
        ]
        if len(self.rows) > CROWD:
            layers.append(self._layer(self.selected, "white", 4 if len(self.selected) > 200 else 9))
        else:
            layers[:0] = (
                self._layer(self.selected, "white", 14),
                self._layer(self.selected, "canvas", 11),
            )
        self._dots.show_layers(layers)

    def rows_at(self, x: float, y: float) -> Floats:
        width, height = self.item.getViewBox().viewPixelSize()
        xs, ys = self.across.values[self.rows], self.up.values[self.rows]
        distances = np.hypot((xs - x) / width, (ys - y) / height)
        return self.rows[(distances == distances.min(initial=SNAP))][:1]

    def rows_in(self, area: QRectF) -> Floats:
        xs, ys = self.across.values[self.rows], self.up.values[self.rows]
        is_across = (xs >= area.left()) & (xs <= area.right())
        return self.rows[is_across & (ys >= area.top()) & (ys <= area.bottom())]

    def describe(self, x: float, y: float) -> str:
        for row in self.rows_at(x, y):
            values = (f"{each.title}: {each.values[row]:.4g}" for each in (self.across, self.up))
            return as_tip("\n".join([self._name_of(row), *values]))
        return ""

    def _layer(self, rows: Floats, tint: str, size: int) -> DotLayer:
        return DotLayer(self.across.values[rows], self.up.values[rows], colour(tint), size)

    def _draw_levels(self) -> None:
        pyqtgraph = plot_library().pyqtgraph
        for line in self._lines:
            self.item.removeItem(line)
        pen = pyqtgraph.mkPen(colour("quiet"), style=Qt.PenStyle.DashLine)
        looks = {"position": 0.99, "color": colour("quiet"), "anchors": [(1, 1), (1, 1)]}
        self._lines = [
            pyqtgraph.InfiniteLine(level, angle=0, pen=pen, label=text, labelOpts=looks)
            for text, level in self.levels.items()
        ]
        for line in self._lines:
            self.item.addItem(line, ignoreBounds=True)


def as_tip(text: str) -> str:
    """Qt would take a name such as <b>x.jpg for markup."""
    return f"<p style='white-space: pre'>{html.escape(text)}</p>"
