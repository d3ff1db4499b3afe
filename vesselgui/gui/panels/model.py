"""The model in use, and the one click that fine-tunes it."""

import numpy as np
from PySide6.QtWidgets import QFormLayout, QProgressBar, QSpinBox, QWidget

from vesselgui.gui.dialogs.model_picker import model_choices
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import (
    Actions,
    Picker,
    button,
    column,
    holding,
    label,
    link_to,
    row,
    show_text,
    yielding,
)
from vesselgui.gui.widgets.plots import LinePlot
from vesselgui.inference.cards import title_of


class ModelPanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._session, self._project = state.session, state.project
        tuning = self._tuning = state.tuning
        self.picker = Picker(state.session.use_model, "The model for images without work")
        self.remark = yielding(label(look="quiet", wrap=True))
        self.adopt = button(
            "Move this image to the current model",
            state.session.move_to_current_model,
            "link",
            tip="Your corrections stay, and Undo brings the old mask back",
        )
        heading = row(
            label("MODEL", "heading"),
            self.picker,
            link_to("Details", actions["history"]),
            spacing=10,
        )
        heading.setStretch(1, 1)

        tip = "Teach the model from your corrections and approvals"
        self.tune = button("Fine-tune", actions["fine-tune"].trigger, "", "school-outline", tip)
        self.seconds = QSpinBox(minimum=5, maximum=3600, suffix=" s", singleStep=30)
        self.seconds.setValue(tuning.seconds)
        self.seconds.valueChanged.connect(tuning.set_seconds)
        self.start_from = Picker(tuning.set_start, "The model to start from")
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Time", self.seconds)
        form.addRow("Start from", self.start_from)
        advanced = holding(form)
        advanced.hide()
        fold = button("Advanced", lambda: advanced.setVisible(advanced.isHidden()), "link")
        buttons = row(self.tune, fold, spacing=12)
        buttons.setStretch(0, 1)
        self._idle = holding(column(buttons, advanced))

        self.time_left, self._bar = yielding(label(look="quiet")), QProgressBar(maximum=1000)
        self.curve = LinePlot(lines_high=6)
        cancel = button("Cancel", tuning.cancel, "link")
        self._busy = holding(column(row(self.time_left, cancel), self._bar, self.curve))
        self.setLayout(column(heading, self.remark, self.adopt, self._idle, self._busy))

        state.session.changed.connect(self._refresh)
        tuning.changed.connect(self._refresh)
        tuning.progressed.connect(self._show_progress)
        self._refresh()

    def _show_progress(self) -> None:
        tuning = self._tuning
        if tuning.running:
            self.time_left.setText(f"{tuning.stage} · {tuning.seconds_left:.0f} s left")
            self._bar.setValue(round(1000 * (1 - tuning.seconds_left / tuning.running.seconds)))
        if len(tuning.losses) != len(self.curve.values):
            steps = np.arange(len(tuning.losses))
            self.curve.show_values(steps, np.array(tuning.losses), ("", "Error"))

    def _refresh(self) -> None:
        session, project, image = self._session, self._project, self._session.image
        base = image.annotation.base if image else None
        is_older = bool(base and base.kind == "model" and not session.has_current_model)
        sentences = []
        if project.rules.blind:
            sentences.append("Hidden: this project starts from blank masks.")
        elif project.rules.locked:
            sentences.append("Locked for this study.")
        if base and is_older:
            sentences.append(f"This image keeps the mask of {title_of(base.model)}.")
        show_text(self.remark, " ".join(sentences))
        is_fixed = project.rules.locked or project.rules.blind
        self.picker.setEnabled(session.can_write and not is_fixed)
        has_new_mask = bool(image and image.analysis.ready("vessels"))
        self.adopt.setVisible(is_older and has_new_mask and not session.refusal)
        self._idle.setVisible(not self._tuning.running)
        self._idle.setEnabled(session.can_write)
        self._busy.setVisible(bool(self._tuning.running))
        choices = model_choices(project)
        self.picker.show_choices(choices, project.settings.model)
        self.start_from.show_choices(
            {None: "The current model", **choices}, self._tuning.start_from
        )
