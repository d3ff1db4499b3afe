"""A folder of photographs and one reader's work on them."""

from __future__ import annotations

import os
import uuid
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import cv2

from vesselgui.analysis.analysis import Analysis, AnalysisSettings
from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.annotation import Annotation
from vesselgui.annotation.edits import (
    DRAWN_THRESHOLD,
    BaseMask,
    OverruledQuality,
    Point,
    ProposedKinds,
)
from vesselgui.annotation.history import History
from vesselgui.errors import DamagedProjectError, VesselError
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.io.identity import hash_file
from vesselgui.measure.scale import ScaleSources
from vesselgui.project.catalogue import Catalogue
from vesselgui.project.models import ProjectModels
from vesselgui.project.records import Action, Approval, ReviewEvent, Revision, now
from vesselgui.project.result import PROPOSALS, ImageResult, proposal_for
from vesselgui.project.storage import contents
from vesselgui.project.storage.database import Changes

APPROVED = "This image is approved. Reopen it to change it."
REPLACED = "{name} has been replaced by another file since it was opened. Open it again."


class Project(Catalogue):
    """Open a folder, a photograph or a project file. Every change is saved as it is made.

    It runs no network itself. Methods that are not given an `Analysis` make one, for scripts.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        project_file: str | os.PathLike[str] | None = None,
        read_only: bool = False,
    ) -> None:
        super().__init__(path, project_file, read_only)
        self.models = ProjectModels(self)
        self.protect_approved = False  # refuse edits until the image is reopened
        # By name and content, so that a replaced photograph never gets the old one's.
        self._annotations: WeakValueDictionary[tuple[str, str], Annotation] = WeakValueDictionary()

    # From the photograph to its result

    def analysis_settings(self, name: str | None = None) -> AnalysisSettings:
        own = self.record(name).field_diameter if name else None
        field_diameter = own or self.settings.field_diameter
        if self.rules.blind:
            return AnalysisSettings(None, None, field_diameter)
        return AnalysisSettings(self.models.current, self.models.current_kinds, field_diameter)

    def analysis(self, name: str, settings: AnalysisSettings | None = None) -> Analysis:
        """Read the photograph, in any thread. No network runs until a part is asked for."""
        return Analysis.read(self.photograph(name), settings or self.analysis_settings(name))

    def parts_needed(self, name: str) -> list[str]:
        """The parts of an analysis that the window shows, the most urgent first."""
        return ["vessels", *PROPOSALS.values()]

    def open(self, name: str, analysis: Analysis) -> Annotation:
        """The image's edits, over the parts that are ready. Call it again when more are."""
        self._follow(name, analysis.stamp, analysis.content_hash)
        key = name, analysis.content_hash
        if not (annotation := self._annotations.get(key)):
            annotation = Annotation(analysis.shape, self._history_of(name, analysis))
            annotation.on_history = partial(self._save_history, name)
            annotation.find_refusal = partial(self._refusal, *key)
            annotation.threshold_for = self.models.threshold_for
            self._annotations[key] = annotation
        record = self.record(name)
        annotation.proposals = {
            kind: proposal_for(record, proposal)
            for kind, part in PROPOSALS.items()
            if (proposal := analysis.ready(part))
        }
        if analysis.settings.kinds_model is None:  # hiding the kinds must not pin their absence
            annotation.proposals.pop(ProposedKinds, None)
        base = analysis.ready("vessels")
        if analysis.settings.model is None:
            is_blank = annotation.default_base and annotation.default_base.kind == "blank"
            base = annotation.default_base if is_blank else BaseMask.blank(analysis.shape)
        annotation.set_default_base(base, self._default_threshold(analysis), self.rules.locked)
        return annotation

    def result(
        self,
        name: str,
        analysis: Analysis | None = None,
        threshold: float | None = None,
        previous: ImageResult | None = None,
        default_threshold: float | None = None,
    ) -> ImageResult:
        """`threshold` is a trial, over the image's own. `default_threshold` is for one without."""
        analysis = analysis or self.analysis(name)
        self._follow(name, analysis.stamp, analysis.content_hash)
        record, history = self.record(name), self._history_of(name, analysis)
        model = analysis.settings.model
        own = history.threshold(
            default=default_threshold or self._default_threshold(analysis),
            model_hash=model.hash if model else "",
            locked=self.rules.locked,
        )
        signature = record.signature if threshold in (None, own) else None
        result = ImageResult(
            analysis=analysis,
            record=record,
            history=history,
            threshold=threshold or own,
            scales=ScaleSources(
                user=self.scale(name),
                dicom=analysis.photograph.micrometres_per_pixel,
                assume_disc=self.settings.assume_disc,
                picture_side=max(analysis.shape),
            ),
            read_signed=partial(self.approval, signature.approval) if signature else None,
        )
        if previous:
            result.reuse(previous)
        return result

    def scale(self, name: str) -> float | None:
        """Micrometres per pixel, as the user gave them."""
        return self.record(name).micrometres_per_pixel or self.settings.micrometres_per_pixel

    def use_threshold_for_all(self, annotation: Annotation) -> None:
        """Make this image's threshold the default."""
        if not (annotation.base and annotation.base.model_hash == self.models.current.hash):
            raise VesselError(
                "This mask is not from the model in use, so its threshold does not fit the others."
            )
        self.models.set_threshold(annotation.threshold)

    # For scripts

    def annotation(self, name: str, predict: bool = True) -> Annotation:
        """The image's mask, corrections and undo. The model runs if nothing is pinned yet."""
        analysis = self.analysis(name)
        self._follow(name, analysis.stamp, analysis.content_hash)
        if predict and not self.record(name).pinned:
            analysis.compute("vessels")
        elif (known := self._annotations.get((name, analysis.content_hash))) and known.default_base:
            return known
        return self.open(name, analysis)

    def mask(self, name: str) -> Mask:
        """The mask as the reader sees it. `state` tells whether anyone has reviewed it."""
        return self.result(name).mask.copy()

    def kinds(self, name: str) -> Levels:
        """Arteries and veins as shown: 1 artery, 2 vein, 3 both, 0 unknown or no vessel."""
        return self.result(name).kinds_in_mask

    def disc(self, name: str) -> Disc | None:
        """The reader's disc, or else the one found."""
        return self.result(name).disc

    def fovea(self, name: str) -> Point | None:
        return self.result(name).fovea

    # Review

    def approve(self, name: str, result: ImageResult | None = None, seen: bool = False) -> None:
        """Store the work as a new revision. `seen` says that a person saw the model's kinds."""
        result = result or self.result(name)
        analysis = result.analysis
        if analysis.is_stale and hash_file(analysis.path) != analysis.content_hash:
            raise VesselError(REPLACED.format(name=name))
        if not self._needs_approval(name):
            return
        if result.history.token != self.record(name).token:
            raise VesselError(f"{name} was changed while it was being approved. Approve it again.")
        result.prepare()
        is_pinned = all(map(result.history.latest, [BaseMask, *PROPOSALS]))
        if not (is_pinned and result.threshold == result.history.threshold(0, "", False)):
            annotation = self.open(name, analysis)
            if annotation.threshold != result.threshold:
                annotation.set_threshold(result.threshold)
            annotation.pin()
        has_proposal = "model" in result.kinds_source
        self._store_revision(
            result,
            kinds=result.kinds if has_proposal else None,
            disc=result.disc,
            kinds_seen=seen and has_proposal,
            kinds_model_hash=result.kinds_model_hash,
        )

    def sign(self, name: str, analysis: Analysis | None = None) -> None:
        """Approve a mask that was imported, without running any model."""
        analysis = analysis or self.analysis(name)
        annotation = self.open(name, analysis)
        if self._needs_approval(name):
            annotation.pin()
            self._store_revision(self.result(name, analysis), kinds=None, disc=annotation.disc)

    def flag(self, name: str, flagged: bool = True) -> None:
        if flagged != self.record(name).flagged:
            self._log(name, "flag" if flagged else "unflag")

    def exclude(self, name: str, reason: str) -> None:
        """Leave the image out: it is never exported, compared or trained on."""
        if not reason.strip():
            raise VesselError("Give the reason for excluding this image.")
        self._log(name, "exclude", reason=reason.strip())

    def include(self, name: str) -> None:
        if self.record(name).exclusion:
            self._log(name, "include")

    def reopen(self, name: str) -> None:
        """Lift what `state` shows: an exclusion, an approval or a flag. Revisions are kept."""
        state = self.state(name)
        if state == "excluded":
            self.include(name)
        elif state == "approved":
            self._log(name, "reopen")
        else:
            self.flag(name, False)

    def review_log(self, name: str) -> list[ReviewEvent]:
        return list(self.record(name).reviews)

    def approvals(self, name: str) -> list[Approval]:
        """Every revision that was approved, oldest first."""
        waiting = self.store.waiting(contents.write_revision)
        return [
            waiting[key].approval
            if key in waiting
            else self.store.read(partial(contents.read_approval, approval_id=key))
            for event in self.record(name).reviews
            if (key := event.approval)
        ]

    def approval(self, approval_id: str) -> Revision:
        waiting = self.store.waiting(contents.write_revision).get(approval_id)
        return waiting or self.store.read(lambda db: contents.read_revision(db, approval_id))

    def _needs_approval(self, name: str) -> bool:
        record = self.record(name)
        if record.exclusion:
            raise VesselError(f"{name} is excluded ({record.reason}). Include it to approve it.")
        return not record.signature

    def _store_revision(self, result: ImageResult, kinds: Levels | None, **details: Any) -> None:
        record = self.record(result.name)
        approval = Approval(
            id=uuid.uuid4().hex,
            image=record.id,
            reader=self.reader,
            time=now(),
            shape=result.analysis.shape,
            provenance=result.provenance,
            micrometres_per_pixel=result.scales.user,
            **details,
        )
        marks = result.marks if cv2.hasNonZero(result.marks) else None
        revision = Revision(approval, result.mask.copy(), marks, kinds)
        stored: Changes = {(contents.write_revision, approval.id): revision}
        self._log(result.name, "approve", stored, approval=approval.id, token=record.token)

    def _log(self, name: str, action: Action, also: Changes | None = None, **details: Any) -> None:
        event = ReviewEvent(action, self.reader, now(), **details)
        self._update(name, also, reviews=(*self.record(name).reviews, event))

    def _default_threshold(self, analysis: Analysis) -> float:
        model = analysis.settings.model
        return self.models.threshold_of(model) if model else DRAWN_THRESHOLD

    def _history_of(self, name: str, analysis: Analysis) -> History:
        annotation = self._annotations.get((name, analysis.content_hash))
        history = annotation.history if annotation else self.history(name)
        if history.base and history.base.prediction.shape != analysis.shape:
            raise DamagedProjectError(self.store.path, f"the mask of {name} has another size")
        return history

    def _refusal(self, name: str, content_hash: str) -> str:
        if name not in self._seen or self._seen[name][1] != content_hash:
            return REPLACED.format(name=name)
        if self.protect_approved and self.record(name).signature:
            return self.store.refusal or APPROVED
        return self.store.refusal

    def _save_history(self, name: str, history: History) -> None:
        overruled = history.latest(OverruledQuality)
        with self._turn:
            image = self._bound_record(name).id
            self._update(
                name,
                {(contents.write_history, image): history},
                has_edits=True,
                token=history.token,
                pinned=bool(history.base),
                overruled_quality=overruled.quality if overruled else None,
                edited_by=self.reader,
                edited_at=now(),
            )
