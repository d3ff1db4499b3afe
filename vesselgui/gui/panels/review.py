"""Approve, flag or exclude the image, and note why."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import Actions, button, column, label, row, yielding
from vesselgui.gui.widgets.theme import icon
from vesselgui.project.records import ImageRecord

EYES = {"L": "left eye", "R": "right eye"}


class ApproveButton(QPushButton):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__(icon("check", "canvas"), "")
        self._session, self._actions = state.session, actions
        self.setProperty("look", "primary")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCheckable(True)
        self.clicked.connect(self._on_click)
        state.session.changed.connect(self._refresh)
        self._refresh()

    @property
    def _is_approved(self) -> bool:
        return self._session.state_of(self._session.name) == "approved"

    def _on_click(self) -> None:
        self._actions["reopen" if self._is_approved else "approve"].trigger()
        self._refresh()

    def _refresh(self) -> None:
        session, approved = self._session, self._is_approved
        self.setText("Approved – reopen" if approved else "Approve and go on")
        self.setToolTip(self._actions["reopen" if approved else "approve"].toolTip())
        self.setChecked(approved)
        self.setEnabled(
            session.can_write and session.has_mask and session.record.state != "excluded"
        )


class ReviewPanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._session, self._project = state.session, state.project
        self.approve = ApproveButton(state, actions)
        self.flag = button("Flag", actions["flag"].trigger, symbol="flag-outline")
        self.exclude = button("Exclude", actions["exclude"].trigger, symbol="cancel")
        for choice, name in ((self.flag, "flag"), (self.exclude, "exclude")):
            choice.setCheckable(True)
            choice.setToolTip(actions[name].toolTip())
            choice.clicked.connect(self._refresh)
        self.facts = yielding(label(look="quiet", wrap=True))
        # Its second line comes later, and must not move what is below it.
        self.facts.ensurePolished()
        self.facts.setMinimumHeight(2 * self.facts.fontMetrics().lineSpacing())
        self.note = QLineEdit(placeholderText="Note on this image")
        self.reader = QLineEdit(self._project.reader)
        self.setLayout(column(
            self.approve,
            row(self.flag, self.exclude),
            self.facts,
            self.note,
            row(label("Reader", "quiet"), self.reader, spacing=10),
        ))  # fmt: skip
        self.note.textEdited.connect(state.review.set_note)
        self.reader.textEdited.connect(state.review.set_reader)
        for field in (self.note, self.reader):
            field.returnPressed.connect(state.viewer.focus_wanted)
        state.session.moved.connect(self._show_note)
        state.session.changed.connect(self._refresh)
        self._refresh()

    def _show_note(self) -> None:
        if self.note.text() != self._session.record.note:
            self.note.setText(self._session.record.note)

    def _refresh(self) -> None:
        session, record = self._session, self._session.record
        self.setEnabled(session.can_write and bool(session.name))
        self.flag.setChecked(record.flagged)
        self.exclude.setChecked(record.state == "excluded")
        self.facts.setText("\n".join(filter(None, [_signature(record), self._details()])))
        self._show_note()

    def _details(self) -> str:
        if not (result := self._session.result):
            return ""
        patient, scale = result.patient or result.header_patient, None
        if result.scales.user or result.scales.dicom or result.scales.assume_disc:
            scale = result.scale.micrometres_per_pixel
        parts = [
            patient and f"Patient {patient}",
            EYES.get(result.eye),
            result.visit and f"visit {result.visit}",
            f"{scale:.3g} µm/px" if scale else "",
        ]
        text = " · ".join(filter(None, parts))
        return text[:1].upper() + text[1:]


def _signature(record: ImageRecord) -> str:
    if record.state == "new":
        return "Not reviewed yet"
    signed = f"{record.state.capitalize()} by {record.reader}, {record.time[:16].replace('T', ' ')}"
    return f"{signed}: {record.reason}" if record.state == "excluded" else signed
