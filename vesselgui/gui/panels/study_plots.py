"""The study's histogram and scatter plot, and the choice of their columns."""

from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from vesselgui.gui.state.study import Study
from vesselgui.gui.widgets.builders import Picker, column, label, row
from vesselgui.gui.widgets.point_plots import GROUP_COLOURS, Histogram, Scatter, Series
from vesselgui.gui.widgets.theme import colour
from vesselgui.workflows.study.columns import ALL, describe, is_number

UNITS_IN_NAME = ("_px", "_dd", "_um")
DOT, GAP, LONGEST_GROUP = 9, 6, 150


class StudyPlots(QWidget):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.histogram = Histogram()
        self.scatter = Scatter("Scatter plot", lambda number: study.table.names[number])
        titles = {"x": "Across", "y": "Up", "colour": "Colour"}
        self.pickers = {axis: Picker(partial(self._choose, axis), titles[axis]) for axis in titles}
        self.legend = GroupLegend(study)
        head = row(margin=6)
        for axis, picker in self.pickers.items():
            picker.setMaxVisibleItems(20)
            picker.setStyleSheet("QComboBox { combobox-popup: 0; }")
            head.addWidget(label(titles[axis], "quiet"))
            head.addWidget(picker, 1)
            head.addSpacing(8)
        plots = row(self.histogram, self.scatter, spacing=2)
        plots.setStretch(0, 2)
        plots.setStretch(1, 3)
        self.setLayout(column(head, plots, self.legend, spacing=0))
        for plot in (self.histogram, self.scatter):
            plot.picked.connect(study.select)
        study.plots_changed.connect(self._show_plots)
        study.columns_changed.connect(self._show_choices)
        study.selection_changed.connect(self._show_selection)
        self._show_choices()

    def _choose(self, axis: str, name: str) -> None:
        self._study.set_axes(**{axis: name})

    def _show_choices(self) -> None:
        """The table's own columns come first."""
        names, axes = dict.fromkeys([*self._study.columns[1:], *ALL[1:]]), self._study.axes
        numbers = {name: name for name in names if is_number(name)}
        groups = {"": "(one colour)"} | {name: name for name in names if name not in numbers}
        for axis, picker in self.pickers.items():
            picker.show_choices(groups if axis == "colour" else numbers, getattr(axes, axis))

    def _show_plots(self) -> None:
        study = self._study
        across, up, groups = self._series(study.axes.x), self._series(study.axes.y), study.groups
        self.histogram.show_rows(across, across, list(groups.values()))
        self.scatter.show_rows(across, up, list(groups.values()))
        for axis, picker in self.pickers.items():
            picker.setCurrentText(getattr(study.axes, axis) or "(one colour)")
        self.legend.update()
        self._show_selection()

    def _series(self, name: str) -> Series:
        unit = "" if name.endswith(UNITS_IN_NAME) else describe(name).unit
        return Series(f"{name} ({unit})" if unit else name, self._study.table[name])

    def _show_selection(self) -> None:
        for plot in (self.histogram, self.scatter):
            plot.show_selected(self._study.is_selected)


class GroupLegend(QWidget):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        groups, metrics, left = self._study.groups, self.fontMetrics(), 10
        room = min(LONGEST_GROUP, self.width() // max(len(groups), 1) - 70)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (name, rows), tint in zip(groups.items(), GROUP_COLOURS, strict=False):
                if not len(rows):
                    continue
                text = metrics.elidedText(name or "All", Qt.TextElideMode.ElideMiddle, room)
                text = f"{text} ({len(rows):,})"
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(tint))
                painter.drawEllipse(left, (self.height() - DOT) // 2, DOT, DOT)
                painter.setPen(colour("quiet"))
                area = QRect(
                    left + DOT + GAP, 0, metrics.horizontalAdvance(text) + 2, self.height()
                )
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
                left = area.right() + 2 * GAP
