"""The rows of the image list: a thumbnail, a name and a state."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from vesselgui.gui.theme import STATE_LOOKS, colour, icon
from vesselgui.gui.widgets import to_qimage
from vesselgui.gui.workers import Worker
from vesselgui.imaging.geometry import resized
from vesselgui.io.photographs import read_photograph
from vesselgui.project.project import Project

SIDE = 52
KEPT = 400
WAITING = 24  # about a screenful; rows scrolled past are forgotten
Index = QModelIndex | QPersistentModelIndex


class ThumbnailRows(QStyledItemDelegate):
    def __init__(self, view: QListView, project: Project) -> None:
        super().__init__(view)
        self._view, self._project = view, project
        self._thumbnails: dict[str, QImage | Exception] = {}
        self._waiting: dict[str, None] = {}
        self.worker = Worker(self._on_thumbnail)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, SIDE + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name, area = index.data(), option.rect.adjusted(6, 1, -4, -1)
        thumbnail, record = self._thumbnail(name), self._project.record(name)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(colour("chosen"))
            painter.drawRoundedRect(area, 6, 6)
        frame = QRect(area.left() + 4, area.top() + 4, SIDE, SIDE)
        painter.setBrush(colour("black"))
        painter.drawRoundedRect(frame, 4, 4)
        if isinstance(thumbnail, QImage):
            painter.drawImage(frame.adjusted(1, 1, -1, -1), thumbnail)

        (symbol, tint), state = STATE_LOOKS[record.state], record.state.capitalize()
        if isinstance(thumbnail, Exception):
            symbol, tint, state = "alert", "warning", "Unreadable"
        left, width = frame.right() + 10, area.right() - frame.right() - 14
        painter.setPen(colour("text"))
        shown = option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)
        painter.drawText(
            QRect(left, area.top() + 10, width, 18), Qt.AlignmentFlag.AlignVCenter, shown
        )
        icon(symbol, tint).paint(painter, QRect(left, area.top() + 33, 14, 14))
        painter.setPen(colour("quiet"))
        painter.drawText(
            QRect(left + 19, area.top() + 31, width - 19, 18), Qt.AlignmentFlag.AlignVCenter, state
        )
        painter.restore()

    def _thumbnail(self, name: str) -> QImage | Exception | None:
        if name not in self._thumbnails and name not in self._waiting:
            self._waiting = dict.fromkeys([*self._waiting, name][-WAITING:])
            self.worker.want(
                {n: partial(_read, self._project.photograph(n)) for n in self._waiting}
            )
        return self._thumbnails.get(name)

    def _on_thumbnail(self, name: str, thumbnail: QImage | Exception) -> None:
        self._waiting.pop(name, None)
        self._thumbnails[name] = (
            thumbnail.with_traceback(None) if isinstance(thumbnail, Exception) else thumbnail
        )
        if len(self._thumbnails) > KEPT:
            del self._thumbnails[next(iter(self._thumbnails))]
        self._view.viewport().update()


def _read(path: Path) -> QImage:
    pixels = read_photograph(path, draft=True).pixels
    side = min(pixels.shape[:2])
    top, left = (len(pixels) - side) // 2, (pixels.shape[1] - side) // 2
    return to_qimage(resized(pixels[top : top + side, left : left + side], (2 * SIDE, 2 * SIDE)))
