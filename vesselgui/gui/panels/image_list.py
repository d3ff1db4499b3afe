"""The list of photographs, with its filters and the progress of the review."""

from PySide6.QtCore import QModelIndex, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QListView, QProgressBar, QWidget

from vesselgui.gui.panels.thumbnails import ThumbnailRows
from vesselgui.gui.session import Session
from vesselgui.gui.theme import icon
from vesselgui.gui.widgets import column, label, row, yielding
from vesselgui.project.records import STATES

WIDTH = 224


class ImageList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._project = session, session.project
        self.setFixedWidth(WIDTH)
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.addAction(icon("magnify", "quiet"), QLineEdit.ActionPosition.LeadingPosition)
        self.state, self.sorting = QComboBox(), QComboBox()
        self.state.addItems(["All", *(state.capitalize() for state in STATES)])
        self.sorting.addItems(["By name"] + ["By doubt"] * (not self._project.settings.blind))
        for box, name in ((self.state, "Show these states"), (self.sorting, "Order")):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.setToolTip(name)
        self.progress, self._bar = yielding(label(look="quiet")), QProgressBar()

        self._names = QStringListModel(session.order, self)
        self.view = QListView(uniformItemSizes=True)
        self.view.setObjectName("photographs")
        self.view.setModel(self._names)
        self._rows = ThumbnailRows(self.view, self._project)
        self.view.setItemDelegate(self._rows)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        title = yielding(label(self._project.scope.name, "name"))
        head = column(
            title, self.progress, self._bar, self.search, row(self.state, self.sorting), margin=10
        )
        self.setLayout(column(head, self.view, spacing=0))

        self.search.textChanged.connect(self._arrange)
        self.state.currentIndexChanged.connect(self._arrange)
        self.sorting.currentIndexChanged.connect(self._on_sorting)
        self.view.pressed.connect(self._on_pressed)
        session.moved.connect(self._on_moved)
        session.changed.connect(self._refresh)
        session.prefetcher.doubt_known.connect(self._on_doubt)

    def stop(self) -> None:
        self._rows.worker.stop()
        self._session.prefetcher.doubt_known.disconnect(self._on_doubt)

    def _arrange(self) -> None:
        session, project = self._session, self._project
        text, state = self.search.text().casefold(), self.state.currentText().lower()
        names = [
            name
            for name in project.names
            if text in name.casefold() and state in ("all", project.record(name).state)
        ]
        if self.sorting.currentIndex():
            names.sort(key=lambda name: -session.prefetcher.doubts.get(project.photograph(name), 0))
        if names != session.order:
            session.order = names
            self._names.setStringList(names)
            session.prefetch()
        self._select()

    def _on_sorting(self) -> None:
        names = self._project.names if self.sorting.currentIndex() else []
        self._session.prefetcher.scan_doubt([self._project.photograph(name) for name in names])
        self._on_doubt()

    def _on_doubt(self) -> None:
        if not self._session.prefetcher.unscanned:
            self._arrange()
        self._show_progress()

    def _on_pressed(self, index: QModelIndex) -> None:
        if index.data() != self._session.name:
            self._session.show(index.data())

    def _on_moved(self) -> None:
        # An image that no longer passes the filter stays listed until the reader moves on.
        self._arrange() if self.state.currentIndex() else self._select()

    def _select(self) -> None:
        order, name = self._session.order, self._session.name
        self.view.setCurrentIndex(self._names.index(order.index(name) if name in order else -1))

    def _refresh(self) -> None:
        prefetcher = self._session.prefetcher
        if self.sorting.currentIndex() and not (prefetcher.doubts or prefetcher.unscanned):
            self._on_sorting()  # the model has changed
        self._show_progress()
        self.view.viewport().update()

    def _show_progress(self) -> None:
        states = self._project.count_states()
        total = len(self._project.names) - states["excluded"]
        text = f"{states['approved']} of {total} approved"
        if states["excluded"]:
            text += f", {states['excluded']} excluded"
        if left := self._session.prefetcher.unscanned:
            text = f"Scoring doubt: {left} to go"
        self.progress.setText(text)
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(states["approved"])
