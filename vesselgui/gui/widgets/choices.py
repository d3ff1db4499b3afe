"""A row of buttons of which one is down."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from vesselgui.gui.widgets.builders import button, row


class Choices(QWidget):
    def __init__(
        self, labels: dict[str, str], choose: Callable[[str], None], look: str = "choice"
    ) -> None:
        super().__init__()
        self.buttons = {
            key: button(text, partial(choose, key), look) for key, text in labels.items()
        }
        for choice in self.buttons.values():
            choice.setCheckable(True)
            choice.setAutoExclusive(True)
        self.setLayout(row(*self.buttons.values(), spacing=4))
        self.show_chosen(next(iter(labels)))

    def show_chosen(self, key: str) -> None:
        self.buttons[key].setChecked(True)
