"""The selected photographs as thumbnails, what is known of one, and what can be done to all."""

from PySide6.QtCore import QModelIndex, QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.study import Study
from vesselgui.gui.widgets.builders import (
    Actions,
    button,
    column,
    label,
    row,
    rule,
    show_text,
    to_qimage,
    yielding,
)
from vesselgui.gui.widgets.grid import Index
from vesselgui.gui.widgets.theme import colour

SIDE = 74
LONGEST_NOTES = 330
NOTHING_SELECTED = "Click a row or a point, or drag a box in a plot, to see those photographs here."


class SelectionPanel(QWidget):
    def __init__(self, state: ProjectState, study: Study, actions: Actions) -> None:
        super().__init__()
        self._state, self._study = state, study
        self.heading, self.name = label(look="heading"), yielding(label(look="name"))
        self.reason = yielding(label(look="warning", wrap=True))
        self.notes = yielding(label(look="quiet", wrap=True))
        self._invitation = label(NOTHING_SELECTED, "quiet", wrap=True)
        self.names = QStringListModel(self)
        self.pictures = QListView(uniformItemSizes=True, isWrapping=True)
        self.pictures.setFlow(QListView.Flow.LeftToRight)
        self.pictures.setResizeMode(QListView.ResizeMode.Adjust)
        self.pictures.setObjectName("photographs")
        self.pictures.setModel(self.names)
        self.pictures.setItemDelegate(_Pictures(self.pictures, state, study))
        self.pictures.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.pictures.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.pictures.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.pictures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.open = button("Open this eye", study.open_current, "primary", "eye-outline", "Enter")
        symbols = {"flag": "flag-outline", "exclude": "cancel", "pixel size": "ruler"}
        self.changes = {
            name: button(
                actions[name].text(), actions[name].trigger, "", symbol, actions[name].toolTip()
            )
            for name, symbol in symbols.items()
        }
        flag, exclude, pixel_size = self.changes.values()
        whole = column(
            *(self.heading, self._invitation, self.pictures, rule()),
            *(self.name, self.reason, self.notes, self.open, row(flag, exclude), pixel_size),
            spacing=7,
            margin=10,
        )
        whole.setStretch(2, 1)
        self.setLayout(whole)
        self.pictures.pressed.connect(self._on_pressed)
        self.pictures.doubleClicked.connect(study.open_current)
        state.thumbnails.arrived.connect(self.pictures.viewport().update)
        study.selection_changed.connect(self._refresh)
        self._names: list[str] = []
        self._refresh()

    def _on_pressed(self, index: QModelIndex) -> None:
        self._study.set_current(self._study.table.names.index(index.data()))

    def _refresh(self) -> None:
        study, table, names = self._study, self._study.table, self._study.selected_names
        if names != self._names:
            self._names = names
            self.names.setStringList(names)
        self.pictures.viewport().update()
        self.heading.setText(f"{len(names):,} SELECTED" if names else "SELECTED")
        self._invitation.setHidden(bool(names))
        self.open.setEnabled(study.current is not None)
        for change in self.changes.values():
            change.setEnabled(bool(names) and self._state.session.can_write)
        for key, column_name, value, texts in (
            ("flag", "flagged", "yes", ("Flag", "Unflag")),
            ("exclude", "state", "excluded", ("Exclude…", "Include")),
        ):
            is_so = bool(names) and bool((table[column_name][study.selected] == value).all())
            self.changes[key].setText(texts[is_so])
        self._show_current()

    def _show_current(self) -> None:
        table, number = self._study.table, self._study.current
        name = reason = notes = ""
        if number is not None:
            name, reason = table.names[number], table["review_reason"][number]
            notes = table["notes"][number]
            if table.is_stale[number]:
                reason, notes = "", "Still to be measured."
        if len(notes) > LONGEST_NOTES:
            notes = notes[:LONGEST_NOTES].rpartition(" ")[0] + "…"
        for widget, text in ((self.name, name), (self.reason, reason), (self.notes, notes)):
            show_text(widget, text)


class _Pictures(QStyledItemDelegate):
    def __init__(self, view: QListView, state: ProjectState, study: Study) -> None:
        super().__init__(view)
        self._thumbnails, self._study = state.thumbnails, study

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(SIDE + 6, SIDE + option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name, area, study = index.data(), option.rect, self._study
        is_current = study.current is not None and study.table.names[study.current] == name
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if is_current:
            painter.fillRect(area, colour("chosen"))
        frame = QRect(area.left() + 3, area.top() + 3, SIDE, SIDE)
        painter.fillRect(frame, colour("black"))
        if (thumbnail := self._thumbnails.get(name)) is not None:
            painter.drawImage(frame, to_qimage(thumbnail))
        file, elision = name.rpartition("/")[2].rsplit(".", 1)[0], Qt.TextElideMode.ElideMiddle
        painter.setPen(colour("text" if is_current else "quiet"))
        painter.drawText(
            area.adjusted(0, SIDE + 3, 0, 0),
            Qt.AlignmentFlag.AlignCenter,
            option.fontMetrics.elidedText(file, elision, SIDE),
        )
        painter.restore()
