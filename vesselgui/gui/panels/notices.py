"""Messages across the top of the window, which need no answer."""

from functools import partial

from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from vesselgui.gui.state.messages import Messages
from vesselgui.gui.widgets.builders import Actions, button, column, label, row, yielding
from vesselgui.gui.widgets.theme import icon


class Notices(QWidget):
    def __init__(self, messages: Messages, actions: Actions) -> None:
        super().__init__()
        self._messages, self._actions = messages, actions
        self._frames: dict[str, QFrame] = {}
        self._column = column(spacing=0)
        self.setLayout(self._column)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        messages.notice_changed.connect(self._refresh)

    def _refresh(self, topic: str) -> None:
        if old := self._frames.pop(topic, None):
            old.hide()
            old.deleteLater()
        if not (notice := self._messages.notices.get(topic)):
            return
        sign = QLabel()
        sign.setPixmap(icon("information-outline", "warning").pixmap(18))
        buttons = [button("Dismiss", partial(self._messages.dismiss, topic), "link")]
        if action := self._actions.get(notice.offer):
            buttons.insert(0, button(action.text(), action.trigger))
        words = yielding(label(notice.text, wrap=True))
        frame = self._frames[topic] = QFrame()
        frame.setProperty("look", "notice")
        frame.setLayout(row(sign, words, *buttons, spacing=12, margin=8))
        self._column.addWidget(frame)
