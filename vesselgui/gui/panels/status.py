"""The status bar: the tool's hint, whether work is saved, and the device."""

from PySide6.QtWidgets import QLabel, QStatusBar

from vesselgui.gui.state.app_state import AppState
from vesselgui.gui.state.saving import SaveStatus
from vesselgui.gui.widgets.builders import label, reserve, yielding
from vesselgui.gui.widgets.theme import icon

SAVING_LOOKS: dict[SaveStatus, tuple[str, str, str]] = {
    "read-only": ("Read-only", "lock-outline", "quiet"),
    "not saved": ("Not saved", "alert", "warning"),
    "saving": ("Saving…", "sync", "quiet"),
    "saved": ("All changes saved", "check", "quiet"),
    "unchanged": ("No changes yet", "check", "quiet"),
}


class StatusBar(QStatusBar):
    def __init__(self, app: AppState) -> None:
        super().__init__(sizeGripEnabled=False)
        self._app = app
        self.hint, self.saving = yielding(label(look="quiet")), label()
        self.device, self._sign = label("Loading the model…", "quiet"), QLabel()
        self._sign.setFixedSize(22, 18)
        self._sign.setObjectName("sign")
        self.addWidget(self.hint, 1)
        for widget in (self._sign, self.saving, self.device):
            self.addPermanentWidget(widget)
        reserve(self.saving, SAVING_LOOKS["saved"][0])
        app.messages.hint_changed.connect(self._show_hint)
        app.prefetcher.device_known.connect(self._show_device)
        app.project_changed.connect(self._follow_project)

    def _show_hint(self) -> None:
        self.hint.setText(self._app.messages.hint)

    def _show_device(self, name: str) -> None:
        self.device.setText(f"Runs on: {name}")

    def _follow_project(self) -> None:
        self._sign.clear()
        self.saving.clear()
        if self._app.current:
            self._app.current.saving.changed.connect(self._show_saving)
            self._show_saving()

    def _show_saving(self) -> None:
        if self._app.current:
            text, symbol, tint = SAVING_LOOKS[self._app.current.saving.status]
            if text != self.saving.text():
                self._sign.setPixmap(icon(symbol, tint).pixmap(16))
                self.saving.setText(text)
