"""Step through the places where the model is unsure whether there is a vessel."""

from PySide6.QtCore import QObject, Signal

from vesselgui.annotation.doubt import PLACE, doubtful_places
from vesselgui.gui.state.editing import Editing
from vesselgui.gui.state.session import Session
from vesselgui.gui.state.viewer import Viewer
from vesselgui.gui.state.viewport import Circle
from vesselgui.imaging.geometry import Floats

PLACES_ACROSS = 7  # how much is shown around a doubtful place


class DoubtTour(QObject):
    changed = Signal()

    def __init__(self, session: Session, viewer: Viewer, editing: Editing) -> None:
        super().__init__(session)
        self._session, self._viewer, self._editing = session, viewer, editing
        self.spotlight: Circle | None = None
        self._places: list[Floats] = []
        self._visited = 0
        session.moved.connect(self._forget)
        editing.escaped.connect(self._put_out)
        viewer.view_changed.connect(self._on_view_changed)

    def step(self) -> None:
        image, say = self._session.image, self._session.messages.set_hint
        if not (image and (guide := image.guide)):
            return
        if self._visited == len(self._places):
            annotation = image.annotation
            places = doubtful_places(guide, annotation.threshold, annotation.corrections)
            self._places, self._visited = list(places), 0
        if not self._places:
            say("The model has no doubt left in this image.")
            return
        self.spotlight = Circle(self._places[self._visited], PLACE * guide.scale)
        self._visited += 1
        self._viewer.look_around(self.spotlight.centre, PLACES_ACROSS * self.spotlight.radius)
        say(f"Doubtful place {self._visited} of {len(self._places)}. {self._editing.entry.hint}")
        self.changed.emit()

    def _forget(self) -> None:
        self._places, self._visited = [], 0
        self._put_out()

    def _on_view_changed(self) -> None:
        if self._viewer.fitted:
            self._put_out()

    def _put_out(self) -> None:
        if self.spotlight:
            self.spotlight = None
            self.changed.emit()
