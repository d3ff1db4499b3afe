"""What holds for one image: the models' proposals with the reader's edits over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from msgspec.structs import replace

from vesselgui.analysis.analysis import Analysis
from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.kinds import KindProposal, propose_kinds, shown_kinds
from vesselgui.anatomy.reader_widths import ReaderWidth
from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation import edits
from vesselgui.annotation.edits import BaseMask, Point, Proposal
from vesselgui.annotation.history import History
from vesselgui.annotation.kinds import KIND_BITS, source_of_kinds, with_imported_kinds
from vesselgui.annotation.pixels import corrected_layer
from vesselgui.imaging.geometry import Box, Floats, Levels, Mask
from vesselgui.imaging.prediction import threshold_level
from vesselgui.measure.scale import Scale, ScaleSources, choose_scale
from vesselgui.once import once
from vesselgui.project.records import ImageRecord, Provenance, Revision
from vesselgui.quality.disc_check import disc_doubt

Proposed = TypeVar("Proposed", bound=Proposal)

# The parts of an Analysis that an edit pins, the most urgent first.
PROPOSALS: dict[type, str] = {
    edits.ProposedLandmarks: "landmarks",
    edits.ProposedKinds: "kinds",
    edits.ProposedVisibleField: "visible",
    edits.ProposedQuality: "quality",
}
LEAST_SIDEWAYS = 0.5  # of the unit vector toward the fovea; less, and the picture is turned


class ExternalMask(NamedTuple):
    """A mask that was made elsewhere, to be measured in place of the project's."""

    mask: Mask
    marks: Levels | None = None
    model_kinds: edits.ImportedKinds | None = None
    note: str = ""


def proposal_for(record: ImageRecord, proposal: Any) -> Any:
    """A disc that was approved before proposals were pinned stays where it was."""
    if isinstance(proposal, edits.ProposedLandmarks) and record.signed_disc:
        return replace(proposal, disc=record.signed_disc)
    return proposal


@dataclass(frozen=True, eq=False)
class ImageResult:
    """A snapshot, which later edits leave alone. Any thread may read it.

    Its parts are computed when first read, and run only the networks that they need.
    """

    analysis: Analysis
    record: ImageRecord
    history: History
    threshold: float
    scales: ScaleSources
    read_signed: Callable[[], Revision] | None = None  # while an approval is in force
    external: ExternalMask | None = None
    folder_doubt: str = ""  # why the disc is out of line with the other photographs'

    @property
    def name(self) -> str:
        return self.record.path

    @property
    def key(self) -> Hashable:
        """Equal for two results that say the same."""
        photograph = self.analysis.content_hash, self.analysis.settings
        return photograph, self.record, self.history.token, self.threshold, self.scales

    @property
    def state(self) -> str:
        return "external" if self.external else self.record.state

    def prepare(self) -> None:
        """Do the slow work that approving needs, so that a worker thread can."""
        for kind in PROPOSALS:
            self._proposed(kind)
        _ = self.provenance, self.kinds_source

    def reuse(self, previous: ImageResult) -> None:
        """Take over the slow parts that are the same in an earlier result."""
        same_mask = self._mask_inputs() == previous._mask_inputs()
        same_field = self._field_inputs() == previous._field_inputs()
        same_kinds = self._known(edits.ProposedKinds) is previous._known(edits.ProposedKinds)
        for part, is_same in (
            ("mask", same_mask),
            ("provenance", same_mask),
            ("field", same_field),
            ("visible", same_field),
            ("vessels", same_mask and same_field),
            ("_kind_proposal", same_mask and same_field and same_kinds),
        ):
            if is_same and part in vars(previous):
                vars(self)[part] = vars(previous)[part]

    # The mask

    @property
    def base(self) -> BaseMask:
        return self.history.base or self.analysis.vessels

    @once
    def mask(self) -> Mask:
        if given := self.external or self._signed:
            return given.mask
        corrections = self.history.corrections(self.analysis.shape)
        levels = corrected_layer(self.base.prediction.levels(), corrections)
        return levels >= threshold_level(self.threshold)

    @once
    def provenance(self) -> Provenance:
        if self.external:
            return Provenance("imported")
        if self._signed:
            return self._signed.approval.provenance
        base, added, removed = self.base, 0, 0
        if self.history.latest(edits.Corrected):
            before = base.prediction.mask(self.threshold)
            added = int(np.count_nonzero(self.mask > before))
            removed = int(np.count_nonzero(self.mask < before))
        return Provenance(
            starting_point=base.kind,
            model=base.model,
            model_hash=base.model_hash,
            threshold=self.threshold if base.kind == "model" else None,
            pixels_added=added,
            pixels_removed=removed,
            graders="; ".join(base.graders),
        )

    @once
    def vessels(self) -> Vessels:
        """Those that can be seen."""
        return Vessels(self.mask & self.visible)

    # Arteries and veins

    @once
    def marks(self) -> Levels:
        """The reader's own layer."""
        given = self.external or self._signed
        if given and given.marks is not None:
            return given.marks
        return (History() if given else self.history).marks(self.analysis.shape)

    @once
    def kinds(self) -> Levels:
        """As shown: the reader's marks, and a model's kinds wherever there are none."""
        if self._signed and self._signed.kinds is not None:
            return self._signed.kinds
        settled = with_imported_kinds(self.marks, self._imported_kinds)
        return shown_kinds(self._kind_proposal.layer, settled) if self._kind_proposal else settled

    @property
    def kinds_under_marks(self) -> Levels | None:
        """What would show if the reader took every mark back."""
        if self._signed and self._signed.kinds is not None:
            return self._signed.kinds & KIND_BITS
        proposed = self._kind_proposal.layer if self._kind_proposal else None
        if imported := self._imported_kinds:
            layer = with_imported_kinds(np.zeros_like(self.marks), imported)
            return layer if proposed is None else shown_kinds(proposed, layer)
        return proposed

    @property
    def kinds_in_mask(self) -> Levels:
        """`kinds` reach a little beyond their vessels, and have the reader's other bits too."""
        return (self.kinds & KIND_BITS) * self.mask

    @property
    def kind_doubts(self) -> Floats | None:
        """For each segment of `vessels`, if a model had a say. Marked ones have none."""
        proposal = self._kind_proposal
        return proposal.doubts * (self.vessels.kinds(self.marks) == 0) if proposal else None

    @once
    def kinds_source(self) -> str:
        return source_of_kinds(self.mask, self.marks, self.kinds)

    @property
    def kinds_model_hash(self) -> str:
        if "model" not in self.kinds_source:
            return ""
        if self._signed and self._signed.kinds is not None:
            return self._signed.approval.kinds_model_hash
        imported = self._imported_kinds
        return imported.model_hash if imported else self._kind_levels.model_hash

    @property
    def kinds_reason(self) -> str:
        """Why no model proposes any."""
        return self._kind_levels.reason

    @property
    def widths(self) -> list[ReaderWidth]:
        adjusted = None if self.external else self.history.latest(edits.AdjustedWidths)
        return [ReaderWidth(*width) for width in adjusted.widths] if adjusted else []

    # Landmarks

    @property
    def disc(self) -> Disc | None:
        return self.history.disc(self._proposed(edits.ProposedLandmarks))

    @once
    def disc_doubt(self) -> str:
        """Why the model's disc is implausible. Placing it or approving the image settles that."""
        if not (disc := self.disc) or disc.by_reader or self.record.signature:
            return ""
        base = None if self.external else self.base
        prediction = base.prediction if base and base.kind == "model" else None
        return self.folder_doubt or disc_doubt(disc, self.fovea, prediction)

    @property
    def trusted_disc(self) -> Disc | None:
        """The one that numbers may rest on."""
        return None if self.disc_doubt else self.disc

    @property
    def fovea(self) -> Point | None:
        return self.history.fovea(self._proposed(edits.ProposedLandmarks))

    @property
    def fovea_source(self) -> str:
        if self.fovea is None:
            return "none"
        return "reader" if self.history.latest(edits.PlacedFovea) else "model"

    @property
    def temporal(self) -> Point | None:
        """The unit vector from the disc toward the fovea, which may be out of the picture."""
        if (disc := self.disc) and (fovea := self.fovea):
            dx, dy = fovea[0] - disc.x, fovea[1] - disc.y
            if (distance := math.hypot(dx, dy)) > disc.diameter / 2:
                return dx / distance, dy / distance
        return self._proposed(edits.ProposedLandmarks).temporal

    # The patient

    @property
    def patient(self) -> str:
        return self.record.patient

    @property
    def header_patient(self) -> str:
        """From a DICOM header. It is for the window alone, and reaches no output."""
        return self.analysis.photograph.patient

    @property
    def visit(self) -> str:
        return self.record.visit

    @property
    def eye(self) -> str:
        return self._eye[0]

    @property
    def eye_source(self) -> str:
        return self._eye[1]

    @property
    def scale(self) -> Scale:
        return choose_scale(self.scales, self.trusted_disc)

    # What can be measured

    @once
    def field(self) -> Mask:
        return self.analysis.field.mask(Box.whole(self.analysis.shape))

    @once
    def visible(self) -> Mask:
        """The field of view without its shadows, flare and lashes."""
        layer = self._proposed(edits.ProposedVisibleField).mask().view(np.uint8)
        for region in self.history.every(edits.VisibleRegion):
            cv2.fillPoly(layer, [np.round(region.outline).astype(np.int32)], int(region.is_visible))
        return layer.view(bool) & self.field

    @property
    def visible_share(self) -> float:
        return float(np.count_nonzero(self.visible) / np.count_nonzero(self.field))

    @property
    def quality(self) -> edits.ProposedQuality:
        proposed, overruled = self._proposed(edits.ProposedQuality), self.record.overruled_quality
        if not overruled or overruled == proposed.quality:
            return proposed
        reason = "the reader's verdict" if overruled != "good" else ""
        return replace(proposed, quality=overruled, reason=reason)

    @property
    def quality_source(self) -> str:
        return "reader" if self.record.overruled_quality else "model"

    @property
    def is_gradable(self) -> bool:
        """People's own work is always measured."""
        return self.state in ("approved", "external") or self.quality.quality != "reject"

    def _proposed(self, kind: type[Proposed]) -> Proposed:
        pinned = self.history.latest(kind)
        return pinned or proposal_for(self.record, self.analysis.compute(PROPOSALS[kind]))

    @once
    def _signed(self) -> Revision | None:
        return self.read_signed() if self.read_signed and not self.external else None

    @property
    def _kind_levels(self) -> edits.ProposedKinds:
        if self.analysis.settings.kinds_model is None:  # blind, whatever was pinned before
            return edits.ProposedKinds(None)
        return self._proposed(edits.ProposedKinds)

    @property
    def _imported_kinds(self) -> edits.ImportedKinds | None:
        if self.analysis.settings.kinds_model is None:
            return None
        own = self.history.latest(edits.ImportedKinds)
        imported = self.external.model_kinds if self.external else own
        return imported if imported and imported.packed else None

    @once
    def _kind_proposal(self) -> KindProposal | None:
        prediction = self._kind_levels.prediction
        return propose_kinds(self.vessels, prediction) if prediction else None

    @property
    def _eye(self) -> tuple[str, str]:
        chosen = self.history.latest(edits.ChosenEye)
        for eye, source in (
            (chosen.eye if chosen else "", "reader"),
            (self.record.eye, "details"),
            (self.analysis.photograph.eye, "DICOM"),
        ):
            if eye:
                return eye, source
        if self.is_gradable and (temporal := self.temporal) and abs(temporal[0]) >= LEAST_SIDEWAYS:
            return "L" if temporal[0] > 0 else "R", "estimated"
        return "", "none"

    def _mask_inputs(self) -> tuple:
        base = self.history.base or self.analysis.ready("vessels") or object()
        return id(self.external), base, id(self.history.latest(edits.Corrected)), self.threshold

    def _field_inputs(self) -> tuple:
        return self._known(edits.ProposedVisibleField), [*self.history.every(edits.VisibleRegion)]

    def _known(self, kind: type) -> object:
        """The proposal if it is there already, or else something that equals nothing."""
        return self.history.latest(kind) or self.analysis.ready(PROPOSALS[kind]) or object()
