"""Collect what a project's images can teach."""

import random
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from vesselgui.annotation.edits import DRAWN_THRESHOLD, Correction
from vesselgui.annotation.history import History
from vesselgui.imaging.geometry import Levels
from vesselgui.learning.tuning.job import CORRECTED, KIND, MARKED, VESSEL, Item, Task
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord


def lessons(project: Project, seed: int) -> Iterator[tuple[Item, bool]]:
    """Each image that can teach, and whether a person has marked a kind on it.

    Those that the fewest runs have learnt from come first, so that every one gets its turn.
    """
    records = [project.record(name) for name in project.names]
    records = [record for record in records if record.pinned and record.state != "excluded"]
    random.Random(seed).shuffle(records)
    versions = [version for version in project.settings.versions if not version.refused]
    uses = Counter(name for version in versions for name in version.images)
    for record in sorted(records, key=lambda record: uses[record.path]):
        history = project.history(record.path)
        if not history.base:
            continue
        labels, approved = _labels(project, record, history), record.state == "approved"
        present = int(np.bitwise_or.reduce(labels, axis=None))
        tasks: list[Task] = []
        if approved or present & CORRECTED:
            tasks.append("vessels")
        if present & KIND:
            tasks.append("kinds")
        if tasks:
            item = Item(
                name=record.path,
                photograph=str(project.photograph(record.path)),
                content_hash=record.content_hash,
                labels=cv2.imencode(".png", labels)[1].tobytes(),
                tasks=tasks,
                approved=approved,
                from_model=history.base.kind == "model",
                field_diameter=project.analysis_settings(record.path).field_diameter,
            )
            yield item, bool(present & MARKED)


def _labels(project: Project, record: ImageRecord, history: History) -> Levels:
    assert history.base
    shape = history.base.prediction.shape
    corrections, marks = history.corrections(shape), history.marks(shape) & KIND
    kinds = marks
    if record.state == "approved":
        revision = project.approval(record.approval)
        mask = revision.mask
        # The model's own kinds teach only if a person had them on the screen when approving.
        if revision.approval.kinds_seen and revision.kinds is not None:
            kinds = revision.kinds & KIND
    else:
        mask = history.base.prediction.mask(history.threshold(DRAWN_THRESHOLD, "", False))
        mask = (mask & (corrections == 0)) | (corrections == Correction.VESSEL.value)
    on_vessels = kinds | (marks > 0) * np.uint8(MARKED) | VESSEL
    return on_vessels * mask | (corrections > 0) * np.uint8(CORRECTED)
