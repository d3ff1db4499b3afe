"""The rows of the image list: a thumbnail, a name, a state and the picture's quality."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.selection import QUALITIES
from vesselgui.gui.widgets.builders import to_qimage
from vesselgui.gui.widgets.theme import QUALITY_LOOKS, STATE_LOOKS, colour, icon

SIDE = 52
SIGN = 14
Index = QModelIndex | QPersistentModelIndex
Remark = tuple[str, str, str]  # a symbol, its tint and a word


class ThumbnailRows(QStyledItemDelegate):
    def __init__(self, view: QListView, state: ProjectState) -> None:
        super().__init__(view)
        self._view, self._state = view, state
        state.thumbnails.arrived.connect(self._repaint)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, max(SIDE, 3 * option.fontMetrics.height() + 4) + 10)

    def remarks(self, name: str) -> list[Remark]:
        """The lines under the name."""
        if name in self._state.thumbnails.unreadable:
            return [("alert", "warning", "Unreadable")]
        state = self._state.session.state_of(name)
        word = state.capitalize()
        if state != "flagged" and self._state.project.record(name).flagged:
            word += ", flagged"
        remarks = [(*STATE_LOOKS[state], word)]
        if quality := self._state.selection.quality_of(name):
            remarks.append((*QUALITY_LOOKS[quality], QUALITIES[quality]))
        return remarks

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name, area = index.data(), option.rect.adjusted(6, 1, -4, -1)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(colour("chosen"))
            painter.drawRoundedRect(area, 6, 6)
        frame = QRect(area.left() + 4, area.top() + (area.height() - SIDE) // 2, SIDE, SIDE)
        painter.setBrush(colour("black"))
        painter.drawRoundedRect(frame, 4, 4)
        if (thumbnail := self._state.thumbnails.get(name)) is not None:
            painter.drawImage(frame.adjusted(1, 1, -1, -1), to_qimage(thumbnail))

        metrics, middle = option.fontMetrics, Qt.AlignmentFlag.AlignVCenter
        left, height = frame.right() + 10, (area.height() - 8) // 3
        line = QRect(left, area.top() + 4, area.right() - left - 4, height)
        painter.setPen(colour("text"))
        painter.drawText(
            line, middle, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, line.width())
        )
        painter.setPen(colour("quiet"))
        for symbol, tint, word in self.remarks(name):
            line.translate(0, height)
            sign = QRect(left, line.top() + (height - SIGN) // 2, SIGN, SIGN)
            icon(symbol, tint).paint(painter, sign)
            painter.drawText(line.adjusted(SIGN + 5, 0, 0, 0), middle, word)
        painter.restore()

    def _repaint(self) -> None:
        self._view.viewport().update()
