"""Fine-tune a project's models in a child process, and adopt each one that is better."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from vesselgui.errors import VesselError
from vesselgui.inference.model_file import ModelFile
from vesselgui.learning.tuning.child import Child
from vesselgui.learning.tuning.job import (
    BeforeAndAfter,
    Check,
    Failure,
    Item,
    Job,
    Result,
    Start,
    Status,
    Task,
    Tuned,
)
from vesselgui.learning.tuning.legends import LEGENDS, Legend
from vesselgui.project.project import Project
from vesselgui.project.records import ModelVersion, now
from vesselgui.workflows.lessons import lessons
from vesselgui.workflows.snapshots import clear_stale_snapshots
from vesselgui.workflows.verdict import judge

DEFAULT_SECONDS = 60
# More images than this would take the time and the memory that training needs.
IMAGES_PER_SECOND, FEWEST_IMAGES, MOST_IMAGES = 0.5, 8, 64
UNCHANGED = "The model and all your work are as they were."
NAMES: dict[Task, str] = {"vessels": "tuned", "kinds": "tuned-kinds"}


@dataclass(frozen=True)
class TunedModel:
    """One new model, with its verdict."""

    task: Task
    model: ModelFile
    better: bool
    summary: str
    check: Check
    crops: list[BeforeAndAfter]
    legend: Legend
    images: list[str]
    steps: int

    @classmethod
    def of(cls, tuned: Tuned) -> TunedModel:
        better, summary = judge(tuned.check, tuned.task)
        return cls(
            task=tuned.task,
            model=ModelFile.parse(tuned.model),
            better=better,
            summary=summary,
            check=tuned.check,
            crops=tuned.crops,
            legend=LEGENDS[tuned.task],
            images=tuned.images,
            steps=tuned.steps,
        )


@dataclass(frozen=True)
class Report:
    outcomes: list[TunedModel]
    problems: list[str]

    @classmethod
    def of(cls, result: Result) -> Report:
        return cls([TunedModel.of(tuned) for tuned in result.tuned], result.problems)


class FineTuning:
    """`run` may be called in any thread and only reads the project. `conclude` changes it.

    With `steps`, each model trains for so many steps, however long that takes.
    """

    def __init__(
        self,
        project: Project,
        seconds: float = DEFAULT_SECONDS,
        start: str | None = None,
        seed: int = 0,
        device: str = "auto",
        steps: int = 0,
    ) -> None:
        if project.store.refusal:
            raise VesselError(project.store.refusal)
        self.project, self.seconds, self.steps = project, seconds, steps
        self.seed, self.device = seed, device
        self.deadline = time.time() + seconds
        self.starts = self._in_use()
        if start:
            file = project.models.file(start)
            self.starts["kinds" if file.info.architecture.task == "kinds" else "vessels"] = file
        self.child: Child | None = None
        self._cancelled = self._left_some_out = False

    def cancel(self) -> None:
        self._cancelled = True
        if self.child:
            self.child.process.kill()

    def run(self, report: Callable[[Status], None] = lambda status: None) -> Report:
        clear_stale_snapshots()
        report(Status("Collecting your corrections"))
        with closing(Child()) as self.child:
            job = self.job()
            for message in () if self._cancelled else self.child.messages(job):
                if self._cancelled:
                    break
                if isinstance(message, Failure):
                    raise VesselError(f"{message.message} {UNCHANGED}")
                if isinstance(message, Result):
                    return Report.of(message)
                report(message)
        raise VesselError(f"Fine-tuning was cancelled. {UNCHANGED}")

    def conclude(self, report: Report) -> str:
        """Record the run, adopt each better model if the project allows, and say what happened."""
        words = [f"{outcome.summary} {self._settle(outcome)}" for outcome in report.outcomes]
        if self._left_some_out:
            words.append("There was no time for every image: the next run takes the others first.")
        return " ".join(words)

    def job(self) -> Job:
        project = self.project
        most = min(max(FEWEST_IMAGES, int(self.seconds * IMAGES_PER_SECOND)), MOST_IMAGES)
        items: list[Item] = []
        tasks: set[Task] = set()
        for item, is_marked in lessons(project, self.seed):
            self._left_some_out = len(items) == most
            if self._left_some_out or self._cancelled:
                break
            items.append(item)
            # Kinds that are all the model's own have nothing new to teach it.
            tasks.update(task for task in item.tasks if task == "vessels" or is_marked)
        starts = [
            Start(task, file.content, project.models.threshold_of(file), self._new_name(task))
            for task, file in self.starts.items()
            if task in tasks
        ]
        if not (starts or self._cancelled):
            raise VesselError(
                "There is nothing to learn from yet. Correct or approve an image first."
            )
        deadline = self.deadline - 0.5 - 0.02 * self.seconds
        return Job(items, starts, deadline, self.seed, self.device, self.steps)

    def _in_use(self) -> dict[Task, ModelFile]:
        models = self.project.models
        kinds = models.current_kinds
        return {"vessels": models.current, "kinds": kinds} if kinds else {"vessels": models.current}

    def _new_name(self, task: Task) -> str:
        versions = self.project.settings.versions
        return f"{NAMES[task]}-{1 + sum(bool(v.images) for v in versions if v.task == task)}"

    def _settle(self, outcome: TunedModel) -> str:
        project, check, start = self.project, outcome.check, self.starts[outcome.task]
        version = ModelVersion(
            hash=outcome.model.hash,
            name=outcome.model.info.name,
            time=now(),
            images=outcome.images,
            dice_before=check.score_before if check.images else None,
            dice_after=check.score_after if check.images else None,
            summary=outcome.summary,
            refused=not outcome.better,
            task=outcome.task,
        )
        project.models.keep(outcome.model, version)
        if not outcome.better:
            return "The model in use stays. The new one is in the history, where you can try it."
        if project.settings.locked:
            return "The model is locked, so the new one waits in the history."
        if self._in_use()[outcome.task].hash != start.hash:
            return (
                f"It was compared with {start.info.name}, not with the model in use, so it waits "
                "in the model history."
            )
        project.models.use(outcome.model.hash)
        return "The new model is now used for images that you have not touched."
