"""Start an adjudicator's project from two graders' projects, which are only ever read."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vesselgui import __version__
from vesselgui.annotation import edits
from vesselgui.annotation.adjudication import edits_since_grading, graded_in, packed_layer
from vesselgui.annotation.disagreements import Opinion, discs_agree, mean_disc, part
from vesselgui.annotation.kinds import KIND_BITS
from vesselgui.annotation.pixels import PixelChange
from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.marks import Mark
from vesselgui.io.folders import first_names
from vesselgui.measure.columns import MEASURED
from vesselgui.project.project import Project
from vesselgui.project.result import ImageResult
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.compare import Reader, Work, overlap_of
from vesselgui.workflows.results import MeasureOptions

USUAL_FIELD = 1024
SHARED_SETTINGS = "field_diameter", "micrometres_per_pixel", "assume_disc"
SHARED_DETAILS = "patient", "eye", "visit", "micrometres_per_pixel", "field_diameter"


class GradedImage(msgspec.Struct, frozen=True):
    """How far the two graders are apart on one image."""

    version: str
    graders: tuple[str, str]
    tokens: tuple[int, int]  # of their work
    scores: dict[str, Any]  # a row of `vesselgui compare`
    disagreements: int
    numbers: dict[str, tuple[float, float]]  # the measurements that both have


def grader_files(project: Project) -> list[Path]:
    return [project.folder / file for file in project.settings.graders]


def grader_settings(folder: Path, first: Path, second: Path) -> tuple[str, ...]:
    """`Settings.graders`: relative where they can be, so that the whole folder can move."""
    files = [Path(os.path.abspath(file)) for file in (first, second)]  # noqa: PTH100
    if files[0].resolve() == files[1].resolve():
        raise UsageError("Adjudication needs the projects of two different readers.")
    return tuple(
        (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
        for file in files
    )


def graded_images(project: Project) -> dict[str, GradedImage]:
    """By name, the lowest Dice first."""
    stored, images = project.cached_rows(), {}
    for name in project.names:
        with suppress(KeyError, msgspec.DecodeError):
            images[name] = msgspec.msgpack.decode(stored[_key(project, name)], type=GradedImage)
    return dict(
        sorted(images.items(), key=lambda item: np.nan_to_num(item[1].scores["dice"], nan=1))
    )


def take_in_graders(project: Project, progress: Progress = iter) -> Outcome:
    """Start each image that both have worked on. A second run takes in what is new or changed.

    An image that the adjudicator has worked on is never started again.
    """
    files = grader_files(project)
    if missing := [file for file in files if not file.is_file()]:
        raise VesselError(f"{missing[0]} is missing. Put that reader's project back there.")
    with ExitStack() as stack:
        graders = [stack.enter_context(Project(project.folder, f, read_only=True)) for f in files]
        return _Intake(project, graders).run(progress)


class _Intake:
    def __init__(self, project: Project, graders: list[Project]) -> None:
        self._project, self._graders = project, graders
        self._readers = [Reader.of_project(grader, MeasureOptions()) for grader in graders]
        a, b = (grader.settings.reader or grader.store.path.stem for grader in graders)
        if a == b:
            a, b = (f"{a} ({grader.store.path.stem})" for grader in graders)
        self._names = a, b

    def run(self, progress: Progress) -> Outcome:
        project, (a, b), outcome = self._project, self._readers, Outcome()
        names = [name for name in project.names if name in a.files and name in b.files]
        if not names:
            raise VesselError(
                f"{' and '.join(self._names)} have no image that both have worked on."
            )
        known, kept = graded_images(project), []
        if not known:
            project.configure(**_first_given(SHARED_SETTINGS, [g.settings for g in self._graders]))
        for name in progress(names):
            tokens, image = self._tokens(name), known.get(name)
            try:
                if (
                    image
                    and (image.tokens, image.version) == (tokens, __version__)
                    and (project.record(name).pinned)
                ):
                    outcome.skipped += 1
                elif self._take_in(name):
                    outcome.done += 1
                else:
                    kept.append(name)
            except VesselError as error:
                outcome.fail(name, str(error))
        if kept:
            outcome.remarks.append(
                f"{len(kept)} images keep your work, though a grader's is newer: "
                f"{first_names(kept)}. Undo yours and take them in again to start afresh."
            )
        if alone := len(a.files.keys() ^ b.files.keys()):
            outcome.remarks.append(f"{alone} images are left out: only one has graded them.")
        states = [(name, {grader.state(name) for grader in self._graders}) for name in names]
        if unapproved := [name for name, own in states if own != {"approved"}]:
            outcome.remarks.append(
                f"{len(unapproved)} images are not yet approved by both: {first_names(unapproved)}."
            )
        return outcome

    def _tokens(self, name: str) -> tuple[int, int]:
        a, b = (grader.record(name).token for grader in self._graders)
        return a, b

    def _take_in(self, name: str) -> bool:
        """False if the adjudicator's work rests on something older."""
        project, tokens, history = self._project, self._tokens(name), self._project.history(name)
        graded = graded_in(history)
        is_current = graded and graded.tokens == tokens
        if not is_current and (edits_since_grading(history) or project.record(name).signature):
            return False
        a = self._readers[0].work_on(name)
        b = self._readers[1].work_on(name, a)
        scores = overlap_of(name, a, b)
        assert a.result and b.result
        graded = graded if graded and is_current else self._start(name, a.result, b.result)
        image = GradedImage(
            __version__, self._names, tokens, scores, len(graded.disagreements), _numbers(a, b)
        )
        content = msgspec.msgpack.encode(image, enc_hook=float)
        project.cache_rows({_key(project, name): content})
        return True

    def _start(self, name: str, a: ImageResult, b: ImageResult) -> edits.Graded:
        project = self._project
        annotation = project.open(name, a.analysis.with_settings(project.analysis_settings(name)))
        project.describe(
            name, **_first_given(SHARED_DETAILS, [project.record(name), a.record, b.record])
        )
        opinions = [Opinion(each.mask, each.kinds_in_mask, each.disc) for each in (a, b)]
        diameter = a.analysis.field_size or a.analysis.field.diameter
        parting = part(opinions[0], opinions[1], diameter / USUAL_FIELD)
        graded = edits.Graded(
            graders=self._names,
            tokens=self._tokens(name),
            layers=(packed_layer(opinions[0]), packed_layer(opinions[1])),
            discs=(a.disc, b.disc),
            disagreements=tuple(parting.disagreements),
        )
        # A kind that both only left as the model gave it must not pass for a person's.
        by_hand = (a.marks | b.marks) & KIND_BITS > 0
        marks = parting.kinds * by_hand | a.marks & b.marks & np.uint8(Mark.REJECTED)
        by_model = PixelChange.filling(parting.kinds * ~by_hand)
        model_hash = a.kinds_model_hash or b.kinds_model_hash
        model_kinds = edits.ImportedKinds(by_model.pack(), model_hash) if model_hash else None
        also = [graded, *_agreed_landmarks(a, b)]
        annotation.import_mask(parting.mask, marks, self._names, model_kinds, also)
        return graded


def _agreed_landmarks(a: ImageResult, b: ImageResult) -> list[edits.Payload]:
    """What either placed by hand. The rest stays the model's."""
    agreed: list[edits.Payload] = []
    if proposed := a.history.latest(edits.ProposedLandmarks):
        agreed.append(proposed)
    if any(each.history.latest(edits.PlacedDisc) for each in (a, b)) and discs_agree(
        a.disc, b.disc
    ):
        agreed.append(edits.PlacedDisc(mean_disc(a.disc, b.disc) if a.disc and b.disc else None))
    if placed := [each.fovea for each in (a, b) if each.fovea_source == "reader"]:
        x, y = np.mean(np.array(placed), axis=0).tolist()
        agreed.append(edits.PlacedFovea((x, y)))
    return agreed


def _numbers(a: Work, b: Work) -> dict[str, tuple[float, float]]:
    pairs = {c: (a.numbers.get(c, np.nan), b.numbers.get(c, np.nan)) for c in MEASURED}
    return {column: pair for column, pair in pairs.items() if np.isfinite(pair).all()}


def _first_given(fields: tuple[str, ...], sources: list[Any]) -> Mapping[str, Any]:
    values = {field: [getattr(source, field) for source in sources] for field in fields}
    return {field: next(filter(None, given), given[0]) for field, given in values.items()}


def _key(project: Project, name: str) -> str:
    """Among the project's cached rows. No photograph's name starts so, and an id outlasts one."""
    return f"/graded/{project.record(name).id}"
