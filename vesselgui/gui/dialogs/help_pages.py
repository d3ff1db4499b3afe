"""The list of shortcuts, and the About box."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from vesselgui import __version__
from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.widgets.builders import Part, column, label, row, tell

HELD = [
    ("Hide the overlay", "Hold H"),
    ("Pan with any tool", "Space or middle button"),
    ("Zoom about the cursor", "Wheel"),
    ("Erase or trim", "Shift or right button"),
    ("Apply a preview", "Enter"),
    ("End a trace or a preview", "Esc"),
]
COLUMNS = [
    ["Edit", "Model", "Help"],
    ["Review", "View", "Pointer"],
    ["Measure", "Adjudicate", "File"],
]


def show_shortcuts(parent: QWidget, menus: dict[str, list[tuple[str, str]]]) -> None:
    """Each menu's commands, as what they do and their key."""
    groups = {"Pointer": HELD} | menus
    columns = []
    for titles in COLUMNS:
        parts: list[Part] = []
        for title in titles:
            lines = [
                row(label(text, "quiet"), None, label(key), spacing=18)
                for text, key in groups[title]
            ]
            parts.append(column(label(title.upper(), "heading"), *lines, spacing=4))
        columns.append(column(*parts, None, spacing=14))
    ask(parent, "Shortcuts", row(*columns, spacing=40), accept="Close", cancel="")


def show_about(parent: QWidget) -> None:
    tell(
        parent,
        "About VesselGUI",
        f"VesselGUI {__version__}, under the MIT licence.\n"
        "For research, not a medical device.\n\n"
        "The models were trained on CHASE_DB1 (Fraz et al.), HRF (Budai et al.), FIVES (Jin et "
        "al.), Fundus-AVSeg (Deng et al.), AVRDB and IDRiD (Porwal et al.), all under CC BY 4.0.",
    )
