"""The status bar: the tool's hint, whether work is saved, and the device."""

from PySide6.QtWidgets import QLabel, QStatusBar

from vesselgui.gui.theme import icon
from vesselgui.gui.widgets import label, yielding


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self.hint, self.saving, self.device = (
            yielding(label(look="quiet")),
            label(),
            label(look="quiet"),
        )
        self._sign = QLabel()
        # Fixed, so that a change of text lays nothing out anew in mid-stroke.
        self._sign.setFixedSize(22, 18)
        self._sign.setStyleSheet("padding: 0")
        self.saving.setFixedSize(140, 18)
        self.addWidget(self.hint, 1)
        for widget in (self._sign, self.saving, self.device):
            self.addPermanentWidget(widget)
        self.device.setText("Loading the model…")

    def show_device(self, name: str) -> None:
        self.device.setText(f"Runs on: {name}")

    def show_saving(self, symbol: str, text: str, tint: str = "quiet") -> None:
        if text != self.saving.text():
            self._sign.setPixmap(icon(symbol, tint).pixmap(16))
            self.saving.setText(text)

    def clear(self) -> None:
        for widget in (self.hint, self._sign, self.saving):
            widget.clear()
