"""Small builders for the widgets that every panel uses. All text is shown as plain text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QImage, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from vesselgui.gui.widgets.theme import icon
from vesselgui.imaging.geometry import RGB

Part = QWidget | QLayout | None  # None is a stretch
Actions = Mapping[str, QAction]  # by the name of their command
Layout = TypeVar("Layout", bound=QBoxLayout)


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("look", look)
    return widget


def yielding(widget: QLabel) -> QLabel:
    """A long text is cut off; it never widens the window."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(
    text: str, run: Callable[[], object], look: str = "", symbol: str = "", tip: str = ""
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("look", look)
    widget.setToolTip(tip)
    # A click leaves the keyboard with the canvas, where Space pans.
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if symbol:
        widget.setIcon(icon(symbol, "canvas" if look == "primary" else "text"))
    widget.clicked.connect(lambda: run())
    return widget


def tool_button(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(QSize(18, 18))
    widget.setDefaultAction(action)
    return widget


def slider(lowest: int, highest: int, value: int, name: str) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(lowest, highest)
    widget.setValue(value)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAccessibleName(name)
    return widget


def set_quietly(widget: QSlider | QSpinBox | QDoubleSpinBox, value: Any) -> None:
    """Show a value that came from the state, without sending it back."""
    with QSignalBlocker(widget):
        widget.setValue(value)


class Picker(QComboBox):
    """A drop-down list of keys. Scrolling a panel must not change it, so it ignores the wheel."""

    def __init__(self, choose: Callable[[Any], object], name: str) -> None:
        super().__init__()
        self._labels: dict[Any, str] = {}
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.activated.connect(lambda index: choose(list(self._labels)[index]))

    def show_choices(self, labels: Mapping[Any, str], chosen: Any) -> None:
        if labels != self._labels:
            self._labels = dict(labels)
            self.clear()
            self.addItems(list(labels.values()))
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        self.setCurrentIndex(list(labels).index(chosen) if chosen in labels else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def reserve(widget: QLabel, widest: str) -> QLabel:
    """Room for this text in any font, so that a change of text lays nothing out anew."""
    text = widget.text()
    widget.setText(widest)
    widget.setFixedSize(widget.sizeHint() + QSize(4, 0))
    widget.setText(text)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """An empty label takes no room."""
    widget.setText(text)
    widget.setHidden(not text)


def link_to(text: str, action: QAction) -> QPushButton:
    return button(text, action.trigger, "link", tip=action.toolTip())


def rule() -> QFrame:
    widget = QFrame()
    widget.setProperty("look", "rule")
    return widget


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _filled(layout: Layout, parts: Sequence[Part], spacing: int, margin: int) -> Layout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            ignored = part.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
            layout.addWidget(part, int(ignored and isinstance(layout, QHBoxLayout)))
    return layout


def to_qimage(pixels: RGB) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    return QImage(
        pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], QImage.Format.Format_RGB888
    ).copy()


def tell(
    parent: QWidget, title: str, text: str, details: Sequence[str] = (), choices: Sequence[str] = ()
) -> str:
    """Show a message, and return the choice made. Escape is the last choice."""
    box = QMessageBox(parent, text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setDetailedText("\n".join(details))
    buttons = [
        box.addButton(choice, QMessageBox.ButtonRole.AcceptRole) for choice in choices or ["OK"]
    ]
    box.setEscapeButton(buttons[-1])
    box.exec()
    box.deleteLater()
    return (box.clickedButton() or buttons[-1]).text()
