"""Colours, icons and the style sheet."""

from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from vesselgui.gui.widgets.glyphs import Glyph

COLOURS = {
    "canvas": "#0b0e12",
    "panel": "#161b22",
    "raised": "#222933",
    "line": "#2e3743",
    "text": "#e3e8ee",
    "quiet": "#94a1b2",
    "off": "#56616f",
    "accent": "#40d6ff",
    "chosen": "#173a4a",
    "warning": "#fae23c",
}
# Each state has its own shape, so colour is never the only sign.
STATE_LOOKS = {
    "new": ("circle-outline", "#94a1b2"),
    "edited": ("pencil", "#40d6ff"),
    "flagged": ("flag", "#fae23c"),
    "approved": ("check-circle", "#5fe0b0"),
    "excluded": ("cancel", "#e79ac8"),
}
QUALITY_LOOKS = {
    "good": ("circle-slice-8", "#56616f"),
    "usable": ("circle-slice-4", "#fae23c"),
    "reject": ("eye-off-outline", "#ff9a76"),
}


def colour(name: str) -> QColor:
    return QColor(COLOURS.get(name, name))


@cache
def icon(name: str, tint: str = "text") -> QIcon:
    normal = COLOURS.get(tint, tint)
    checked = COLOURS["accent"] if tint == "text" else normal
    return QIcon(Glyph(name, normal, checked, COLOURS["off"]))


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette = QPalette(colour("raised"), colour("panel"))
    role = QPalette.ColorRole
    palette.setColor(role.Base, colour("canvas"))
    palette.setColor(role.Highlight, colour("chosen"))
    palette.setColor(role.HighlightedText, colour("text"))
    palette.setColor(role.PlaceholderText, colour("quiet"))
    app.setPalette(palette)
    sheet = (files("vesselgui.resources") / "style.qss").read_text(encoding="utf-8")
    app.setStyleSheet(Template(sheet).substitute(COLOURS))
    app.setWindowIcon(icon("eye-circle-outline", "accent"))
