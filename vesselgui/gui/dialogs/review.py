"""Ask why an image is excluded."""

from PySide6.QtWidgets import QInputDialog, QWidget

from vesselgui.gui.state.project_state import ProjectState

REASONS = ["Out of focus", "Too dark or too bright", "Media opacity", "Artefact", "Wrong field"]


def toggle_exclusion(window: QWidget, state: ProjectState) -> None:
    if state.session.record.state == "excluded":
        state.review.include()
        return
    question = "Why can this image not be graded?"
    reason, given = QInputDialog.getItem(window, "Exclude", question, REASONS)
    if given and reason.strip():
        state.review.exclude(reason)
