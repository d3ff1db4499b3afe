"""The page before a folder is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel

from vesselgui.gui.state import preferences
from vesselgui.gui.widgets.builders import Actions, button, column, label, row
from vesselgui.gui.widgets.theme import icon

INVITATION = "Drop a folder of fundus photographs here to see their vessels."
PROMISE = "Your photographs stay on this computer. For research, not a medical device."


class Welcome(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setProperty("look", "stage")
        emblem = QLabel()
        emblem.setPixmap(icon("eye-circle-outline", "accent").pixmap(84))
        words = [emblem, label("VesselGUI", "title"), label(INVITATION, "lead")]
        choices = [
            button("Open a folder…", actions["open"].trigger, "primary", "folder-open-outline"),
            button("Try the sample", actions["sample"].trigger, symbol="image-outline"),
        ]
        if last := preferences.last_opened():
            name = self.fontMetrics().elidedText(last[0].name, Qt.TextElideMode.ElideMiddle, 180)
            text = f"Reopen {name.replace('&', '&&')}"
            choices.append(button(text, actions["open last"].trigger, symbol="history"))
        for choice in choices:
            choice.setProperty("large", True)
        note = label(PROMISE, "quiet")
        for line in (*words, note):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, *choices, None, spacing=12, margin=16)
        self.setLayout(column(None, *words, buttons, None, note, spacing=12, margin=24))
