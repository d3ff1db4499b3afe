"""The page before a folder is open."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel

from vesselgui.gui.dialogs import projects
from vesselgui.gui.theme import icon
from vesselgui.gui.widgets import button, column, label, row

if TYPE_CHECKING:
    from vesselgui.gui.window import Window


class Welcome(QFrame):
    def __init__(self, main: Window) -> None:
        super().__init__()
        self.setProperty("look", "stage")
        emblem = QLabel()
        emblem.setPixmap(icon("eye-circle-outline", "accent").pixmap(84))
        words = [
            emblem,
            label("VesselGUI", "title"),
            label("Drop a folder of fundus photographs here to see their vessels.", "lead"),
        ]
        self.sample = button(
            "Try the sample", lambda: projects.open_sample(main), symbol="image-outline"
        )
        choices = [
            button(
                "Open a folder…",
                lambda: projects.open_folder(main),
                "primary",
                "folder-open-outline",
            ),
            self.sample,
        ]
        if last := projects.last_opened():
            name = self.fontMetrics().elidedText(last[0].name, Qt.TextElideMode.ElideMiddle, 180)
            choices.append(
                button(
                    f"Reopen {name.replace('&', '&&')}", lambda: main.open(*last), symbol="history"
                )
            )
        for choice in choices:
            choice.setMinimumSize(160, 40)
        note = label(
            "Your photographs stay on this computer. For research, not a medical device.", "quiet"
        )
        for text in (*words, note):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(
                None,
                *words,
                row(None, *choices, None, spacing=12, margin=16),
                None,
                note,
                spacing=12,
                margin=24,
            )
        )
