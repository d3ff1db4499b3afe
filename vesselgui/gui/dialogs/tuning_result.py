"""What fine-tuning changed, in pictures to page through."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QPixmap, QShortcut
from PySide6.QtWidgets import QLabel, QWidget

from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.state.project_state import EDITOR, ProjectState
from vesselgui.gui.widgets.builders import Part, button, column, label, row, yielding
from vesselgui.gui.widgets.choices import Choices
from vesselgui.workflows.finetune import TunedModel

TASKS = {"vessels": "Vessels", "kinds": "Arteries and veins"}
SIDE, SWATCH = 360, 12
NO_PICTURES = "There are no held-out places to show."


class OutcomePages(QWidget):
    """One model's verdict, and its crops one at a time. The arrow keys turn the pages."""

    def __init__(self, outcome: TunedModel) -> None:
        super().__init__()
        self._crops, self._page = outcome.crops, 0
        summary = yielding(label(outcome.summary, wrap=True))
        if not outcome.crops:
            self.setLayout(column(summary, label(NO_PICTURES, "quiet"), None, spacing=10))
            return
        self.before, self.after = QLabel(), QLabel()
        sides = []
        for title, picture in (("BEFORE", self.before), ("AFTER", self.after)):
            picture.setFixedSize(SIDE, SIDE)
            picture.setAlignment(Qt.AlignmentFlag.AlignTop)
            sides.append(column(label(title, "heading"), picture, spacing=4))
        self.name, self.count = yielding(label(look="name")), label(look="quiet")
        self._back = button("", partial(self._turn, -1), symbol="chevron-left", tip="Previous")
        self._on = button("", partial(self._turn, +1), symbol="chevron-right", tip="Next")
        for key, direction in (("Left", -1), ("Right", +1)):
            QShortcut(QKeySequence(key), self, partial(self._turn, direction))
        legend: list[Part] = []
        for text, tint in outcome.legend.items():
            swatch, sign = QPixmap(SWATCH, SWATCH), QLabel()
            swatch.fill(QColor(*tint))
            sign.setPixmap(swatch)
            legend.append(row(sign, label(text[:1].upper() + text[1:], "quiet")))
        pager = row(self.name, self.count, self._back, self._on)
        pictures, key_to_colours = row(*sides, spacing=12), row(*legend, None, spacing=16)
        self.setLayout(column(summary, pager, pictures, key_to_colours, None, spacing=8))
        self._turn(0)

    def _turn(self, direction: int) -> None:
        last = len(self._crops) - 1
        self._page = min(max(self._page + direction, 0), last)
        crop = self._crops[self._page]
        for picture, content in ((self.before, crop.before), (self.after, crop.after)):
            pixmap = QPixmap()
            pixmap.loadFromData(content)
            picture.setPixmap(pixmap)
        self.name.setText(crop.name)
        self.count.setText(f"{self._page + 1} of {last + 1}")
        self._back.setEnabled(self._page > 0)
        self._on.setEnabled(self._page < last)


def show_result(window: QWidget, state: ProjectState) -> None:
    if not (conclusion := state.tuning.conclusion):
        return
    outcomes = {outcome.task: outcome for outcome in conclusion.report.outcomes}
    pages = {task: OutcomePages(outcome) for task, outcome in outcomes.items()}

    def show_page(chosen: str) -> None:
        for task, page in pages.items():
            page.setVisible(task == chosen)

    parts: list[Part] = list(pages.values())
    if len(pages) > 1:
        parts.insert(0, Choices({task: TASKS[task] for task in pages}, show_page, "tab"))
        for page in list(pages.values())[1:]:
            page.hide()
    vessels, project = outcomes.get("vessels"), state.project
    if not vessels or project.rules.blind or vessels.model.hash == project.models.current.hash:
        ask(window, "Fine-tuning", *parts, accept="Close", cancel="")
    elif ask(window, "Fine-tuning", *parts, accept="Try it on this image", cancel="Close"):
        state.set_view(EDITOR)
        state.comparing.begin_with_model(vessels.model)
