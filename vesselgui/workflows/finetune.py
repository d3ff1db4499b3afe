"""Fine-tune a project's model in a child process, and adopt the result if it is better."""

from __future__ import annotations

import random
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from vesselgui.annotation.edits import Correction
from vesselgui.annotation.history import History
from vesselgui.errors import VesselError
from vesselgui.inference.model_file import ModelFile
from vesselgui.io.identity import hash_file
from vesselgui.learning.tuning.child import Child
from vesselgui.learning.tuning.holdout import MOST_HELD
from vesselgui.learning.tuning.job import CORRECTED, Failure, Item, Job, Result, Status
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord, ModelVersion, now
from vesselgui.workflows.snapshots import clear_stale_snapshots
from vesselgui.workflows.verdict import judge

DEFAULT_SECONDS = 60
# More images than this would take the time and the memory that training needs.
IMAGES_PER_SECOND, FEWEST_IMAGES, MOST_IMAGES = 0.5, 8, 64
UNCHANGED = "The model and all your work are as they were."


@dataclass(frozen=True)
class Report:
    result: Result
    model: ModelFile
    better: bool
    summary: str


class FineTuning:
    """`run` may be called in any thread and only reads the project. `conclude` changes it."""

    def __init__(
        self,
        project: Project,
        seconds: float = DEFAULT_SECONDS,
        start: str | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        if project.store.refusal:
            raise VesselError(project.store.refusal)
        self.project, self.seconds, self.seed, self.device = project, seconds, seed, device
        self.deadline = time.time() + seconds
        self.start = project.models.file(start or project.settings.model)
        self.child: Child | None = None
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        if self.child:
            self.child.process.kill()

    def run(self, report: Callable[[Status], None] = lambda status: None) -> Report:
        clear_stale_snapshots()
        report(Status("Collecting your corrections"))
        with closing(Child()) as self.child:
            job = self._job()
            for message in () if self._cancelled else self.child.messages(job):
                if self._cancelled:
                    break
                if isinstance(message, Failure):
                    raise VesselError(f"{message.message} {UNCHANGED}")
                if isinstance(message, Result):
                    return Report(message, ModelFile.parse(message.model), *judge(message.check))
                report(message)
        raise VesselError(f"Fine-tuning was cancelled. {UNCHANGED}")

    def conclude(self, report: Report) -> str:
        """Record the run, adopt a better model if the project allows, and say what happened."""
        project, check = self.project, report.result.check
        project.configure(roles=report.result.roles | project.settings.roles)
        if not report.better:
            return f"{report.summary} {UNCHANGED}"
        version = ModelVersion(
            *(report.model.hash, report.model.info.name, now(), report.result.trained_on),
            *(check.dice_before, check.dice_after, report.summary),
        )
        project.models.keep(report.model, version)
        if project.settings.locked:
            return f"{report.summary} The model is locked, so the new one waits in the history."
        if project.models.current.hash != self.start.hash:
            return (
                f"{report.summary} It was compared with {self.start.info.name}, not with the "
                "model in use, so it waits in the model history."
            )
        project.models.use(report.model.hash)
        return f"{report.summary} The new model is now used for images that you have not touched."

    def _job(self) -> Job:
        project = self.project
        records = [project.record(name) for name in project.names]
        photographs_of = defaultdict(list)
        for record in project.all_records():
            if record.patient and record.content_hash:
                photographs_of[record.patient].append(record.content_hash)
        most = min(max(FEWEST_IMAGES, int(self.seconds * IMAGES_PER_SECOND)), MOST_IMAGES)
        items: list[Item] = []
        for record in self._by_priority(records, held=min(MOST_HELD, most // 4)):
            if len(items) == most or self._cancelled:
                break
            path, history = project.photograph(record.path), project.history(record.path)
            labels = self._labels(record, history)
            if labels is None or not path.exists() or hash_file(path) != record.content_hash:
                continue
            picture = cv2.imencode(".png", labels)[1].tobytes()
            from_model = bool(history.base and history.base.kind == "model")
            items.append(
                Item(
                    *(record.path, str(path), record.content_hash, picture),
                    *(
                        record.state == "approved",
                        from_model,
                        record.patient,
                        photographs_of[record.patient],
                    ),
                )
            )
        if not items and not self._cancelled:
            raise VesselError(
                "There is nothing to learn from yet. Correct or approve an image first."
            )
        settings = project.settings
        name = f"tuned-{1 + sum(bool(version.images) for version in settings.versions)}"
        deadline = self.deadline - 1 - 0.02 * self.seconds
        return Job(
            *(
                items,
                self.start.content,
                settings.roles,
                name,
                project.models.threshold_of(self.start),
            ),
            *(settings.field_diameter, deadline, self.seed, self.device),
        )

    def _by_priority(self, records: list[ImageRecord], held: int) -> list[ImageRecord]:
        """Some held-out images, then work that no run has used, then the rest at random."""
        usable = [record for record in records if record.pinned and record.state != "excluded"]
        random.Random(self.seed).shuffle(usable)
        role = {r.id: self.project.settings.roles.get(f"file:{r.content_hash}") for r in usable}
        checks = [record for record in usable if role[record.id] == "held"][:held]
        others = [record for record in usable if role[record.id] != "held"]
        return checks + sorted(
            others, key=lambda r: (r.state != "approved", role[r.id] is not None)
        )

    def _labels(self, record: ImageRecord, history: History) -> np.ndarray | None:
        if not history.base:
            return None
        corrections = history.corrections(history.base.prediction.shape)
        corrected = (corrections != 0).view(np.uint8) * np.uint8(CORRECTED)
        if record.state == "approved":
            return self.project.approval(record.approval).mask | corrected
        return (corrections == int(Correction.VESSEL)) | corrected if corrected.any() else None
