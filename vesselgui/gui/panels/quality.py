"""Whether the picture can be measured, and the reader's word on that."""

from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.selection import QUALITIES
from vesselgui.gui.widgets.builders import (
    Actions,
    Picker,
    column,
    label,
    link_to,
    row,
    show_text,
    yielding,
)

UNUSUAL_KINDS = {
    "angiogram": "an angiogram",
    "crop": "a crop",
    "ultra-widefield": "an ultra-widefield picture",
}
WITHOUT_FIELD = "crop", "ultra-widefield"


class QualityPanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._session = state.session
        self.verdict = Picker(state.review.overrule_quality, "Can its vessels be measured?")
        self.reason = yielding(label(look="quiet", wrap=True))
        self.field_size = link_to("Give its field size…", actions["field size"])
        heading = row(label("QUALITY", "heading"), self.verdict, spacing=10)
        heading.setStretch(1, 1)
        self.setLayout(column(heading, self.reason, row(self.field_size, None), spacing=4))
        state.session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, image = self._session, self._session.image
        verdict = image.verdict if image else None
        proposed = QUALITIES[verdict.quality] if verdict else "Not judged yet"
        own = {key: f"{word}, by your word" for key, word in QUALITIES.items()}
        overruled = session.record.overruled_quality
        self.verdict.show_choices({None: proposed, **own}, overruled)
        self.verdict.setEnabled(not session.refusal)
        sentences = []
        if verdict and verdict.reason:
            sentences.append(f"{verdict.reason[0].upper()}{verdict.reason[1:].rstrip('.')}.")
        if verdict and verdict.picture_kind in UNUSUAL_KINDS:
            sentences.append(f"It is taken as {UNUSUAL_KINDS[verdict.picture_kind]}.")
        is_approved = session.state_of(session.name) == "approved"
        if (overruled or (verdict and verdict.quality)) == "reject" and not is_approved:
            sentences.append("It gets no numbers unless you approve it.")
        show_text(self.reason, " ".join(sentences))
        self.field_size.setVisible(bool(verdict and verdict.picture_kind in WITHOUT_FIELD))
