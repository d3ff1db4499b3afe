"""What the window has to say: a hint in the status bar, and notices across the top."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal


class Notice(NamedTuple):
    text: str
    offer: str = ""  # the name of a command that helps


class Messages(QObject):
    hint_changed = Signal()
    notice_changed = Signal(str)  # its topic

    def __init__(self) -> None:
        super().__init__()
        self.hint = ""
        self.notices: dict[str, Notice] = {}

    def set_hint(self, text: str) -> None:
        if text != self.hint:
            self.hint = text
            self.hint_changed.emit()

    def notify(self, topic: str, text: str, offer: str = "") -> None:
        """A topic has one notice at a time."""
        self.notices[topic] = Notice(text, offer)
        self.notice_changed.emit(topic)

    def dismiss(self, topic: str) -> None:
        if self.notices.pop(topic, None):
            self.notice_changed.emit(topic)

    def clear(self) -> None:
        self.set_hint("")
        for topic in list(self.notices):
            self.dismiss(topic)
