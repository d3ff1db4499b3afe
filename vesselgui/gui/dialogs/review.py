"""Ask why an image is excluded."""

from PySide6.QtWidgets import QInputDialog, QWidget

from vesselgui.gui.state.project_state import ProjectState

REASONS = ["Out of focus", "Too dark or too bright", "Media opacity", "Artefact", "Wrong field"]


def toggle_exclusion(window: QWidget, state: ProjectState) -> None:
    if state.session.record.state == "excluded":
        state.review.include()
    elif reason := ask_reason(window):
        state.review.exclude(reason)


def ask_reason(window: QWidget, count: int = 1) -> str:
    """Empty if the reader gives none."""
    subject = "this image" if count == 1 else f"these {count:,} images"
    question = f"Why can {subject} not be graded?"
    reason, given = QInputDialog.getItem(window, "Exclude", question, REASONS)
    return reason.strip() if given else ""
