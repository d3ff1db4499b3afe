"""Icons from the Material Design font that QtAwesome installs.

Importing QtAwesome itself would set up all of Qt and twelve fonts: a quarter of the launch time.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

FONT = "materialdesignicons6-webfont"
FILL = 0.875  # of the icon's height


class Glyph(QIconEngine):
    def __init__(self, name: str, normal: str, checked: str, disabled: str) -> None:
        super().__init__()
        self._arguments = name, normal, checked, disabled

    def clone(self) -> QIconEngine:
        return Glyph(*self._arguments)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        name, normal, checked, disabled = self._arguments
        tint = checked if state == QIcon.State.On else normal
        tint = disabled if mode == QIcon.Mode.Disabled else tint
        return QPixmap(_drawn(name, tint, size.width(), size.height()))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))


@lru_cache(maxsize=512)
def _drawn(name: str, tint: str, width: int, height: int) -> QPixmap:
    family, code_points = _font()
    font = QFont(family)
    font.setPixelSize(max(1, round(FILL * height)))
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor(tint))
        painter.drawText(
            pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(code_points[name], 16))
        )
    return pixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFontFromData(max(folder.glob(f"{FONT}*.ttf")).read_bytes())
    code_points = json.loads(max(folder.glob(f"{FONT}*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], code_points
