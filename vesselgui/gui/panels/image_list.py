"""The list of photographs, with its filters and the progress of the review."""

from PySide6.QtCore import QModelIndex, QPoint, QStringListModel, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QListView, QProgressBar, QWidget

from vesselgui.gui.panels.thumbnails import ThumbnailRows
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.selection import FILTERS
from vesselgui.gui.widgets.builders import Picker, column, label, row, yielding
from vesselgui.gui.widgets.theme import icon

SCROLL_SETTLE_MS = 400


class ImageList(QWidget):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state, self._selection = state, state.selection
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.addAction(icon("magnify", "quiet"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter = Picker(self._selection.set_filter, "Show these images")
        self.sorting = Picker(self._selection.set_sorting, "Order")
        self.progress, self._bar = yielding(label(look="quiet")), QProgressBar()

        self._names = QStringListModel(self._selection.order, self)
        self.view = QListView(uniformItemSizes=True)
        self.view.setObjectName("photographs")
        self.view.setItemDelegate(ThumbnailRows(self.view, state))
        self.view.setModel(self._names)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        title = yielding(label(state.project.scope.name, "name"))
        choices = row(self.filter, self.sorting)
        head = column(title, self.progress, self._bar, self.search, choices, margin=10)
        self.setLayout(column(head, self.view, spacing=0))

        self._scrolled = QTimer(self, singleShot=True, interval=SCROLL_SETTLE_MS)
        self._scrolled.timeout.connect(self._report_rows)
        self.view.verticalScrollBar().valueChanged.connect(lambda: self._scrolled.start())
        self.search.textChanged.connect(self._selection.set_search)
        self.view.pressed.connect(self._on_pressed)
        state.session.moved.connect(self._select)
        state.session.changed.connect(self._refresh)
        self._selection.order_changed.connect(self._on_order)
        self._selection.progressed.connect(self._refresh)
        self._refresh()
        self._select()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys that the search box has no use for."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._selection.order:
            self._state.open_image(self._selection.order[0])
        elif event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self._state.viewer.focus_wanted.emit()
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._scrolled.start()

    def _on_pressed(self, index: QModelIndex) -> None:
        self._state.open_image(index.data())

    def _on_order(self) -> None:
        self._names.setStringList(self._selection.order)
        self._select()
        self._scrolled.start()

    def _report_rows(self) -> None:
        first = max(0, self.view.indexAt(QPoint(1, 1)).row())
        count = self.view.height() // max(1, self.view.sizeHintForRow(0)) + 2
        self._selection.set_in_view(self._selection.order[first : first + count])

    def _select(self) -> None:
        order, name = self._selection.order, self._state.session.name
        self.view.setCurrentIndex(self._names.index(order.index(name) if name in order else -1))

    def _refresh(self) -> None:
        project, selection = self._state.project, self._selection
        self.filter.show_choices(FILTERS, selection.filter)
        self.sorting.show_choices(selection.sortings, selection.sorting)
        states = project.count_states()
        total = len(project.names) - states["excluded"]
        text = f"{states['approved']:,} of {total:,} approved"
        if states["excluded"]:
            text += f", {states['excluded']:,} excluded"
        if left := selection.still_to_score:
            text = f"Looking at each: {left:,} to go"
        self.progress.setText(text)
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(states["approved"])
        self.view.viewport().update()
