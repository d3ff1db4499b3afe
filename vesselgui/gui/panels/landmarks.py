"""What the numbers rest on: the disc, the fovea, the eye's side, the field and the scale."""

from PySide6.QtWidgets import QWidget

from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import Actions, button, column, label, link_to, row, yielding
from vesselgui.measure import wording

EYES = {"L": "Left eye", "R": "Right eye"}
SOURCES = {"reader": "by your word", "estimated": "estimated", "DICOM": "from DICOM"}


class LandmarksPanel(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._measuring = state.measuring
        self.disc, self.fovea, self.eye, self.field, self.scale = (
            yielding(label(look="quiet", wrap=True)) for _ in range(5)
        )
        self.left = button(
            "Left", lambda: state.review.set_eye("L"), "link", tip="It is a left eye"
        )
        self.right = button(
            "Right", lambda: state.review.set_eye("R"), "link", tip="It is a right eye"
        )
        self.setLayout(column(
            row(self.disc, link_to("Place", actions["Disc"])),
            row(self.fovea, link_to("Place", actions["Fovea"])),
            row(self.eye, self.left, self.right),
            row(self.field, link_to("Change", actions["Visible field"])),
            row(self.scale, link_to("Set", actions["pixel size"])),
            spacing=0,
        ))  # fmt: skip
        self._measuring.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        result, measured = self._measuring.result, self._measuring.measured
        self.disc.setText(wording.disc_text(measured) if measured else "Optic disc")
        self.scale.setText(wording.scale_text(measured) if measured else "Scale")
        self.left.setVisible(not result or result.eye != "L")
        self.right.setVisible(not result or result.eye != "R")
        if not result:
            self.fovea.setText("Fovea")
            self.eye.setText("Side of the eye")
            self.field.setText("Visible field")
            return
        origin = "placed by hand" if result.fovea_source == "reader" else "found by the model"
        self.fovea.setText("No fovea" if result.fovea is None else f"Fovea {origin}")
        source = SOURCES.get(result.eye_source, "as given")
        self.eye.setText(f"{EYES[result.eye]}, {source}" if result.eye else "Left or right eye?")
        self.field.setText(f"{self._measuring.visible_share:.0%} of the field can be seen")
