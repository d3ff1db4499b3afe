"""Messages across the top of the window, which need no answer."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from vesselgui.gui.theme import icon
from vesselgui.gui.widgets import button, column, label, row, yielding


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[str, str] = {}
        self._frames: dict[str, QFrame] = {}
        self._column = column(spacing=0)
        self.setLayout(self._column)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def show_notice(
        self, topic: str, text: str, offer: tuple[str, Callable[[], object]] | None = None
    ) -> None:
        """A topic has one notice at a time. Empty text takes it away."""
        if old := self._frames.pop(topic, None):
            del self.texts[topic]
            old.hide()
            old.deleteLater()
        if not text:
            return
        sign = QLabel()
        sign.setPixmap(icon("information-outline", "warning").pixmap(18))
        buttons = [button(*offer)] if offer else []
        buttons.append(button("Dismiss", lambda: self.show_notice(topic, ""), "link"))
        frame = self._frames[topic] = QFrame()
        frame.setProperty("look", "notice")
        frame.setLayout(row(sign, yielding(label(text, wrap=True)), *buttons, spacing=12, margin=8))
        self.texts[topic] = text
        self._column.addWidget(frame)

    def clear(self) -> None:
        for topic in list(self._frames):
            self.show_notice(topic, "")
