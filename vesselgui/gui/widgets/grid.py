"""A table of any length whose selection lives elsewhere. Only the cells in sight are painted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from vesselgui.gui.widgets.theme import colour, icon

Index = QModelIndex | QPersistentModelIndex
Align, Role, Modifier = Qt.AlignmentFlag, Qt.ItemDataRole, Qt.KeyboardModifier
PADDING, SIGN = 8, 14


class Heading(NamedTuple):
    text: str
    tip: str = ""
    is_number: bool = False
    widest: str = ""  # a cell that the column has room for


class Cell(NamedTuple):
    text: str
    tint: str = "text"
    sign: tuple[str, str] | None = None  # a symbol and its tint


def number_text(value: float) -> str:
    """Four digits are plenty to look at. Files get six."""
    if value != value:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 or value.is_integer() else f"{value:#.4g}"


class Grid(QTableView):
    """Places count the rows as they are shown."""

    pointed_at = Signal(int, bool, bool)  # a place, and whether Shift and Ctrl are held
    opened = Signal()

    def __init__(
        self, name: str, cell: Callable[[int, int], Cell], is_selected: Callable[[int], bool]
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.cell, self.is_selected = cell, is_selected
        self.current: int | None = None
        self._cells = _Cells(self)
        self.setAccessibleName(name)
        self.setModel(self._cells)
        self.setItemDelegate(_Painter(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.ensurePolished()
        rows = self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + PADDING + 2)
        self.horizontalHeader().setHighlightSections(False)

    def show_headings(self, headings: Sequence[Heading]) -> None:
        self._cells.reset(self._cells.rows, headings)
        advance = self.fontMetrics().horizontalAdvance
        for number, heading in enumerate(headings):
            width = max(advance(f"{heading.text} ▾"), advance(heading.widest))
            self.setColumnWidth(number, width + 2 * PADDING + 2)

    def show_rows(self, count: int, sorting: tuple[int, bool] | None = None) -> None:
        """`sorting` is a column, and whether it descends."""
        self._cells.sorting = sorting
        self._cells.resize(count)
        self.horizontalHeader().viewport().update()
        self.viewport().update()

    def show_current(self, place: int | None, scroll: bool = True) -> None:
        self.current, sideways = place, self.horizontalScrollBar().value()
        self.setAutoScroll(scroll)
        column = max(self.currentIndex().column(), 0)
        self.setCurrentIndex(self._cells.index(-1 if place is None else place, column))
        self.setAutoScroll(True)
        self.horizontalScrollBar().setValue(sideways)
        self.viewport().update()

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held, page = event.key(), event.modifiers(), self.verticalScrollBar().pageStep()
        count = self._cells.rows
        steps = {Qt.Key.Key_Down: 1, Qt.Key.Key_PageDown: page, Qt.Key.Key_End: count}
        steps |= {Qt.Key.Key_Up: -1, Qt.Key.Key_PageUp: -page, Qt.Key.Key_Home: -count}
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif key in steps and count:
            place = (-1 if self.current is None else self.current) + steps[Qt.Key(key)]
            is_shifted = bool(held & Modifier.ShiftModifier)
            self.pointed_at.emit(min(max(place, 0), count - 1), is_shifted, False)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index, held = self.indexAt(event.position().toPoint()), event.modifiers()
        if index.isValid():
            self.setCurrentIndex(index)
            shift, control = held & Modifier.ShiftModifier, held & Modifier.ControlModifier
            self.pointed_at.emit(index.row(), bool(shift), bool(control))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.rowAt(round(event.position().y()))
        if event.buttons() and place not in (-1, self.current):
            self.pointed_at.emit(place, True, bool(event.modifiers() & Modifier.ControlModifier))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.indexAt(event.position().toPoint()).isValid():
            self.opened.emit()

    def alignment_of(self, column: int) -> Qt.AlignmentFlag:
        is_number = self._cells.headings[column].is_number
        return Align.AlignVCenter | (Align.AlignRight if is_number else Align.AlignLeft)


class _Cells(QAbstractTableModel):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid, self.rows = grid, 0
        self.headings: Sequence[Heading] = []
        self.sorting: tuple[int, bool] | None = None

    def reset(self, rows: int, headings: Sequence[Heading]) -> None:
        self.beginResetModel()
        self.rows, self.headings = rows, headings
        self.endResetModel()

    def resize(self, rows: int) -> None:
        """Unlike a reset, this keeps the columns' widths and the place scrolled to."""
        if rows > self.rows:
            self.beginInsertRows(QModelIndex(), self.rows, rows - 1)
            self.rows = rows
            self.endInsertRows()
        elif rows < self.rows:
            self.beginRemoveRows(QModelIndex(), rows, self.rows - 1)
            self.rows = rows
            self.endRemoveRows()

    def rowCount(self, parent: Index | None = None) -> int:
        return self.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        is_text = role in (Role.DisplayRole, Role.AccessibleTextRole)
        return self._grid.cell(index.row(), index.column()).text if is_text else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        heading = self.headings[section]
        if role == Role.DisplayRole and self.sorting and self.sorting[0] == section:
            return f"{heading.text} {'▾' if self.sorting[1] else '▴'}"
        if role == Role.TextAlignmentRole:
            return self._grid.alignment_of(section)
        return {Role.DisplayRole: heading.text, Role.ToolTipRole: heading.tip}.get(Role(role))


class _Painter(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, place, column, area = self._grid, index.row(), index.column(), option.rect
        cell = grid.cell(place, column)
        if grid.is_selected(place):
            painter.fillRect(area, colour("chosen"))
        elif place % 2:
            painter.fillRect(area, colour("#10141a"))
        if place == grid.current and column == grid.currentIndex().column() and grid.hasFocus():
            painter.setPen(colour("accent"))
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        area = area.adjusted(PADDING, 0, -PADDING, 0)
        if cell.sign:
            icon(*cell.sign).paint(painter, area.left(), area.center().y() - 6, SIGN, SIGN)
            area.setLeft(area.left() + SIGN + 5)
        elision = Qt.TextElideMode.ElideRight if column else Qt.TextElideMode.ElideMiddle
        painter.setPen(colour(cell.tint))
        text = option.fontMetrics.elidedText(cell.text, elision, area.width())
        painter.drawText(area, grid.alignment_of(column), text)
