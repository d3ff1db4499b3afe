"""Which photographs the list shows, in what order, and the way through them."""

from PySide6.QtCore import QObject, Signal

from vesselgui.gui.state.session import Session
from vesselgui.project.records import STATES

AHEAD = (0, 1, 2, -1)  # the images kept ready, in steps from the one shown
QUALITIES = {"good": "Good", "usable": "Usable", "reject": "Ungradable"}
FILTERS = {"all": "All"} | {state: state.capitalize() for state in STATES} | QUALITIES


class Selection(QObject):
    order_changed = Signal()
    progressed = Signal()  # another photograph's quality and doubt are known

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._project = session, session.project
        self._prefetcher = session.prefetcher
        self.order = list(self._project.names)
        self.search, self.filter, self.sorting = "", "all", "name"
        self._in_view: list[str] = []
        self._direction = 1
        self._last_shown = ""
        self._offered: dict[str, dict[str, int]] = {}  # by an order's label, each name's place
        session.moved.connect(self._on_moved)
        session.settings_changed.connect(self._ask_for_summaries)
        self._prefetcher.summarised.connect(self._on_summary)

    @property
    def sortings(self) -> dict[str, str]:
        """Doubt is the model's opinion, which a blind project hides."""
        by_doubt = {} if self._project.rules.blind else {"doubt": "By doubt"}
        return {"name": "By name"} | by_doubt | {label: label for label in self._offered}

    @property
    def still_to_score(self) -> int:
        return self._prefetcher.unsummarised if self._needs_every_summary else 0

    @property
    def _needs_every_summary(self) -> bool:
        return self.sorting == "doubt" or self.filter in QUALITIES

    def quality_of(self, name: str) -> str:
        """The reader's word or else the model's. Empty until that is known."""
        summary = self._prefetcher.summaries.get(name)
        return self._project.record(name).overruled_quality or (summary.quality if summary else "")

    def set_search(self, text: str) -> None:
        self.search = text
        self._arrange()

    def set_filter(self, key: str) -> None:
        self.filter = key
        self._ask_for_summaries()

    def set_sorting(self, key: str) -> None:
        self.sorting = key
        self._ask_for_summaries()

    def follow_order(self, label: str, names: list[str]) -> None:
        """Take on another view's order. The images that it leaves out come last."""
        self._offered[label] = {name: place for place, name in enumerate(names)}
        self.set_sorting(label)

    def set_in_view(self, names: list[str]) -> None:
        """The rows on screen get their verdicts first."""
        if names != self._in_view:
            self._in_view = names
            if not self._needs_every_summary:
                self._prefetcher.summarise(names)

    def step(self, direction: int) -> None:
        name, self._direction = self._session.name, direction
        position = self.order.index(name) + direction if name in self.order else 0
        if 0 <= position < len(self.order):
            self._session.show(self.order[position])

    def close(self) -> None:
        self._prefetcher.summarised.disconnect(self._on_summary)

    def _ask_for_summaries(self) -> None:
        everything = self._project.names if self._needs_every_summary else []
        self._prefetcher.summarise([*self._in_view, *everything])
        self._arrange()
        self.progressed.emit()

    def _on_summary(self, name: str) -> None:
        is_listed_now = self.filter in QUALITIES and self._passes(name)
        if is_listed_now or (self._needs_every_summary and not self.still_to_score):
            self._arrange()
        self.progressed.emit()

    def _on_moved(self) -> None:
        # An image that no longer passes the filter stays listed until the reader moves on.
        left, self._last_shown = self._last_shown, self._session.name
        if self.filter != "all" and left == self._session.name:  # back from an import, say
            self._arrange()
        elif self.filter != "all" and left in self.order and not self._passes(left):
            self.order = [name for name in self.order if name != left]
            self.order_changed.emit()
        self._prefetch()

    def _passes(self, name: str) -> bool:
        if self.filter in QUALITIES:
            return self.quality_of(name) == self.filter
        if self.filter == "flagged":
            return self._project.record(name).flagged
        return self.filter == "all" or self._session.state_of(name) == self.filter

    def _arrange(self) -> None:
        text, summaries = self.search.casefold(), self._prefetcher.summaries
        names = [n for n in self._project.names if text in n.casefold() and self._passes(n)]
        if self.sorting == "doubt" and not self.still_to_score:
            names.sort(key=lambda name: -summaries[name].doubt if name in summaries else 0)
        if places := self._offered.get(self.sorting):
            names.sort(key=lambda name: places.get(name, len(places)))
        if names != self.order:
            self.order = names
            self._prefetch()
            self.order_changed.emit()

    def _prefetch(self) -> None:
        if name := self._session.name:
            order = self.order if name in self.order else [name]
            here = order.index(name)
            near = (here + steps * self._direction for steps in AHEAD)
            self._prefetcher.want([order[i] for i in near if 0 <= i < len(order)])
