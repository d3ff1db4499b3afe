"""Approve, flag or exclude the image, and note why."""

from PySide6.QtWidgets import QInputDialog, QLineEdit, QWidget

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.session import Session
from vesselgui.gui.widgets import button, column, label, row, yielding
from vesselgui.project.records import ImageRecord

REASONS = ["Out of focus", "Too dark or too bright", "Media opacity", "Artefact", "Wrong field"]
EYES = {"L": "left eye", "R": "right eye"}


class ReviewPanel(QWidget):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._project, self._canvas = session, session.project, canvas
        self.approve = button(
            "Approve", self._toggle_approval, "primary", "check", "Approve and go on (A)"
        )
        self.flag = button(
            "Flag", self.toggle_flag, symbol="flag-outline", tip="Come back to this one (F)"
        )
        self.exclude = button(
            "Exclude", self.toggle_exclusion, symbol="cancel", tip="Ungradable (X)"
        )
        for verdict in (self.approve, self.flag, self.exclude):
            verdict.setCheckable(True)
        self.facts = yielding(label(look="quiet", wrap=True))
        self.note, self.reader = (
            QLineEdit(placeholderText="Note on this image"),
            QLineEdit(self._project.reader),
        )
        self.setLayout(column(
            label("REVIEW", "heading"),
            self.approve,
            row(self.flag, self.exclude),
            self.facts,
            self.note,
            row(label("Reader", "quiet"), self.reader, spacing=10),
        ))  # fmt: skip
        self.note.textEdited.connect(self._save_note)
        self.reader.editingFinished.connect(self.commit_fields)
        for field in (self.note, self.reader):
            field.returnPressed.connect(canvas.setFocus)
        session.moved.connect(lambda: self.note.setText(self._record.note))
        session.changed.connect(self._refresh)

    @property
    def _record(self) -> ImageRecord:
        return self._project.record(self._session.name)

    def commit_fields(self) -> None:
        name = self.reader.text().strip()
        if name and name != self._project.reader and self._session.can_write:
            self._project.configure(reader=name)

    def approve_and_go_on(self) -> None:
        self._canvas.end_gesture()
        self.commit_fields()
        if (image := self._session.image) and self._session.can_edit:
            if trial := self._canvas.trial_threshold:  # what is approved is what is shown
                image.annotation.set_threshold(trial)
            self._project.approve(image.name, image.annotation)
            self._session.step(+1)
        self._refresh()

    def toggle_flag(self) -> None:
        name = self._session.name
        self._project.reopen(name) if self._record.state == "flagged" else self._project.flag(name)

    def toggle_exclusion(self) -> None:
        name = self._session.name
        if self._record.state == "excluded":
            self._project.reopen(name)
        else:
            reason, given = QInputDialog.getItem(
                self, "Exclude", "Why can this image not be graded?", REASONS
            )
            if given and reason.strip():
                self._project.exclude(name, reason)
                self._session.step(+1)
        self._refresh()

    def _toggle_approval(self) -> None:
        if self._record.state == "approved":
            self._project.reopen(self._session.name)
        else:
            self.approve_and_go_on()

    def _save_note(self, note: str) -> None:
        self._project.set_note(self._session.name, note)

    def _refresh(self) -> None:
        record, session = self._record, self._session
        self.setEnabled(session.can_write and bool(session.name))
        self.approve.setEnabled(session.can_edit)
        self.approve.setText(
            "Approved – click to reopen" if record.state == "approved" else "Approve and go on"
        )
        for verdict, state in (
            (self.approve, "approved"),
            (self.flag, "flagged"),
            (self.exclude, "excluded"),
        ):
            verdict.setChecked(record.state == state)
        self.facts.setText(
            "\n".join(filter(None, [self._verdict_text(record), self._details_text(record)]))
        )

    @staticmethod
    def _verdict_text(record: ImageRecord) -> str:
        if record.state == "new":
            return "Not reviewed yet"
        signed = (
            f"{record.state.capitalize()} by {record.reader}, {record.time[:16].replace('T', ' ')}"
        )
        return f"{signed}: {record.reason}" if record.reason else signed

    def _details_text(self, record: ImageRecord) -> str:
        header = self._session.image.picture.photograph if self._session.image else record
        patient, eye = record.patient or header.patient, record.eye or header.eye
        scale = record.micrometres_per_pixel or header.micrometres_per_pixel
        parts = [
            patient and f"Patient {patient}",
            EYES.get(eye),
            record.visit and f"visit {record.visit}",
        ]
        return " · ".join(filter(None, [*parts, f"{scale:g} µm/px" if scale else ""]))
