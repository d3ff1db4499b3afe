"""What fine-tuning changed, in pictures."""

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import column, label, row


def show_result(window: QWidget, state: ProjectState) -> None:
    if not (conclusion := state.tuning.conclusion):
        return
    crops, sides = conclusion.report.outcomes[0].crops, []
    for title, content in (("Before", crops[0].before), ("After", crops[0].after)) if crops else ():
        pixmap, picture = QPixmap(), QLabel()
        pixmap.loadFromData(content)
        picture.setPixmap(pixmap)
        sides.append(column(label(title, "name"), picture))
    key = label("Cyan is vessel, yellow is missed and red is false.", "quiet")
    words = label(conclusion.words, wrap=True)
    ask(window, "Fine-tuning", words, row(*sides, spacing=12), key, accept="Close", cancel=False)
