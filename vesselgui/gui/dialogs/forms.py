"""A dialog of a few fields."""

from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDialog, QLineEdit, QPushButton, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.widgets.builders import Part, button, column, row


class NumberField(QLineEdit):
    """A number that may be left empty. It takes a decimal point or comma."""

    def __init__(self, value: float | None, empty: str, limits: tuple[float, float]) -> None:
        super().__init__(f"{value:g}" if value else "", placeholderText=empty)
        self.setValidator(QRegularExpressionValidator(r"[0-9]*[.,]?[0-9]*", self))
        self._limits = limits

    def value(self) -> float | None:
        value, (lowest, highest) = float("0" + self.text().replace(",", ".")), self._limits
        if value and not lowest <= value <= highest:
            raise VesselError(
                f"{value:g} is not between {lowest:g} and {highest:g}, so nothing was changed."
            )
        return value or None


def ask(
    parent: QWidget, title: str, *parts: Part, accept: str = "OK", cancel: str = "Cancel"
) -> bool:
    """The parts outlive the dialog's closing, so that the caller can read them."""
    parent.window().show()  # at launch, it is not on screen yet
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    confirm = button(accept, dialog.accept, "primary")
    confirm.setDefault(True)
    buttons = [button(cancel, dialog.reject), confirm] if cancel else [confirm]
    dialog.setLayout(column(*parts, row(None, *buttons), spacing=12, margin=18))
    for other in dialog.findChildren(QPushButton):
        other.setAutoDefault(False)  # Enter always confirms
    dialog.setMinimumWidth(max(440, dialog.minimumSizeHint().width()))
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted
