"""How the overlay and the photograph are shown."""

from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.overlays import MEASURED_MODES, MODES
from vesselgui.gui.state.viewer import LOOKS, Viewer
from vesselgui.gui.widgets.builders import Part, column, label, row, set_quietly, slider
from vesselgui.gui.widgets.choices import Choices


class DisplayPanel(QWidget):
    """Each tab has overlays of its own."""

    def __init__(self, viewer: Viewer, tab: str) -> None:
        super().__init__()
        self._viewer, self._tab = viewer, tab
        self.modes = Choices(MODES if tab == "review" else MEASURED_MODES, viewer.set_mode)
        self.looks = Choices(LOOKS, viewer.set_look) if tab == "review" else None
        self.opacity = slider(0, 100, 0, "Opacity")
        self.opacity.valueChanged.connect(lambda percent: viewer.set_opacity(percent / 100))
        parts: list[Part] = [self.modes]
        if self.looks:
            heading = row(label("DISPLAY", "heading"), None, label("Hold H to hide", "quiet"))
            parts = [heading, self.modes, self.looks]
        self.setLayout(column(*parts, row(label("Opacity", "quiet"), self.opacity, spacing=10)))
        viewer.display_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.modes.show_chosen(self._viewer.modes[self._tab])
        if self.looks:
            self.looks.show_chosen(self._viewer.look)
        set_quietly(self.opacity, round(self._viewer.opacity * 100))
