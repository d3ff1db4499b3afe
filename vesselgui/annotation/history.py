"""An image's edit log, and what its edits come to. It never changes, so any thread may read it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import (
    BaseMask,
    ChosenThreshold,
    Corrected,
    Edit,
    Marked,
    PlacedDisc,
    PlacedFovea,
    Point,
    Proposal,
    ProposedLandmarks,
    Unpin,
)
from vesselgui.annotation.pixels import PixelChange
from vesselgui.imaging.geometry import Levels, Shape

Kind = TypeVar("Kind")


class Snapshot(NamedTuple):
    """The corrections after so many edits, which saves replaying those."""

    position: int
    packed: bytes


def payloads_of(edits: Iterable[Edit], kind: type[Kind]) -> Iterator[Kind]:
    return (payload for edit in edits for payload in edit.payloads if isinstance(payload, kind))


@dataclass(frozen=True, eq=False)
class History:
    """The edits from `head` on have been undone, and can be redone."""

    edits: tuple[Edit, ...] = ()
    head: int = 0
    snapshot: Snapshot | None = None

    @property
    def token(self) -> int:
        """Identifies the work as it stands: the last edit that is in force."""
        return self.edits[self.head - 1].token if self.head else 0

    @property
    def to_redo(self) -> Edit | None:
        return self.edits[self.head] if self.head < len(self.edits) else None

    @property
    def base(self) -> BaseMask | None:
        return self.latest(BaseMask)

    def latest(self, kind: type[Kind]) -> Kind | None:
        return self._latest.get(kind)

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        return payloads_of(self.edits[: self.head], kind)

    def then(self, edit: Edit) -> History:
        snapshot = self.snapshot if self.snapshot and self.snapshot.position <= self.head else None
        later = History((*self.edits[: self.head], edit), self.head + 1, snapshot)
        vars(later)["_latest"] = _updated(self._latest, edit.payloads)  # saves a replay
        return later

    def threshold(self, default: float, model_hash: str, locked: bool) -> float:
        """The reader's, unless nothing is pinned and the model or the lock has moved on."""
        chosen = self.latest(ChosenThreshold)
        if not (chosen and chosen.value):
            return default
        if self.base or (not locked and chosen.model_hash in ("", model_hash)):
            return chosen.value
        return default

    def disc(self, proposed: ProposedLandmarks | None) -> Disc | None:
        if placed := self.latest(PlacedDisc):
            return placed.disc
        proposed = self.latest(ProposedLandmarks) or proposed
        return proposed.disc if proposed else None

    def fovea(self, proposed: ProposedLandmarks | None) -> Point | None:
        if placed := self.latest(PlacedFovea):
            return placed.fovea
        proposed = self.latest(ProposedLandmarks) or proposed
        return proposed.fovea if proposed else None

    def marks(self, shape: Shape) -> Levels:
        layer = np.zeros(shape, np.uint8)
        for marked in self.every(Marked):
            PixelChange.unpack(marked.packed).apply_to(layer)
        return layer

    def corrections(self, shape: Shape) -> Levels:
        layer, position = np.zeros(shape, np.uint8), 0
        if self.snapshot:
            position = self.snapshot.position
            PixelChange.unpack(self.snapshot.packed).apply_to(layer)
        for later in payloads_of(self.edits[position : self.head], Corrected):
            PixelChange.unpack(later.packed).apply_to(layer)
        for undone in payloads_of(reversed(self.edits[self.head : position]), Corrected):
            PixelChange.unpack(undone.packed).reversed().apply_to(layer)
        return layer

    @cached_property
    def _latest(self) -> dict[type, Any]:
        return _updated({}, self.every(object))


def _updated(latest: dict[type, Any], payloads: Iterable[object]) -> dict[type, Any]:
    latest = dict(latest)
    for payload in payloads:
        if type(payload) is Unpin:
            latest = {kind: each for kind, each in latest.items() if not issubclass(kind, Proposal)}
        latest[type(payload)] = payload
    return latest
