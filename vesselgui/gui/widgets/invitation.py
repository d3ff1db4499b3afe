"""What a view shows while it has nothing to show: why, and the commands that help."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from vesselgui.gui.widgets.builders import button, column, holding, label, row


def invitation(words: str, actions: Sequence[QAction]) -> QWidget:
    text = label(words, "lead", wrap=True)
    text.setFixedWidth(460)
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    buttons = [button(action.text(), action.trigger) for action in actions]
    return holding(column(None, row(None, text, None), row(None, *buttons, None), None, spacing=16))
