"""Fine-tune a job's models within its deadline, and check them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import nn

from vesselgui.analysis.analysis import Analysis, AnalysisSettings
from vesselgui.errors import VesselError, naming
from vesselgui.inference.model import Model, restore_network
from vesselgui.inference.model_file import ModelFile
from vesselgui.io.photographs import fingerprint
from vesselgui.learning.examples import Example
from vesselgui.learning.loop import Trainer, blend
from vesselgui.learning.recipe import Augmentation, Schedule
from vesselgui.learning.tuning.cases import CASES, Case
from vesselgui.learning.tuning.checking import check, fit_threshold
from vesselgui.learning.tuning.holdout import choose_fold, learnt_mark
from vesselgui.learning.tuning.job import Item, Job, Result, Start, Status, Task, Tuned

# One camera's colour fringes and labels may lean one way, so crops stay upright.
UPRIGHT = Augmentation(upright=True, grey=0.03, blur=0.15, noise=0.25, lesions=0.2, choroid=0.05)
AUGMENTATIONS: dict[Task, Augmentation] = {"vessels": UPRIGHT, "kinds": replace(UPRIGHT, grey=0)}
DICE_WEIGHTS: dict[Task, float] = {"vessels": 0.5, "kinds": 0}
# Corrections are few and a little off, and a model that follows them all the way sees vessels in
# noise. So its weights go this share of the way back to the start.
CAUTION = 0.4
MOST_CHECKED = 8  # images, which also fit the threshold
FEWEST_SECONDS = 1.0
REPORT_SECONDS = 0.25


def tune(job: Job, report: Callable[[Status], None]) -> Result:
    problems: list[str] = []
    runs = [
        TuningRun(job, start, Model(ModelFile.parse(start.model), job.device), [], report, problems)
        for start in job.starts
    ]
    for item in job.items:
        report(Status("Reading the photographs"))
        try:
            _read(item, job.device, [run for run in runs if run.start.task in item.tasks])
        except VesselError as error:
            problems.append(str(error))
    if not (runs := [run for run in runs if run.cases]):
        raise VesselError(" ".join(["No photograph is left to learn from.", *problems]))
    # The models share the time that is left equally.
    tuned = [
        run.tune(time.time() + (job.deadline - time.time()) / (len(runs) - number))
        for number, run in enumerate(runs)
    ]
    return Result(tuned, problems)


@dataclass
class TuningRun:
    """The fine-tuning of one model."""

    job: Job
    start: Start
    old: Model
    cases: list[Case]
    report: Callable[[Status], None]
    problems: list[str]

    def tune(self, deadline: float) -> Tuned:
        marks = self._hold_out()
        checked = self._to_check()
        examples, check_seconds = [], 0.0
        for case in self.cases:
            self.report(Status("Preparing"))
            began, is_checked = time.time(), any(case is other for other in checked)
            if is_checked or case.needs_old_outputs:
                case.old_outputs = self.old.outputs(case.prepared)
            examples.append(case.example(self.start.threshold))
            check_seconds += is_checked * (time.time() - began)
        network, steps = self._train(examples, deadline - 2.2 * check_seconds - 0.3)

        self.report(Status("Checking the new model"))
        old = self.old.file
        if self.start.task == "vessels":
            corrected = np.mean([case.item.from_model for case in self.cases])
            blend(network.cpu(), restore_network(old), CAUTION * float(corrected))
        info = replace(
            old.info,
            name=self.start.new_name,
            parent=old.hash,
            trained_on=sorted(marks),
            training_data=[*old.info.training_data, f"{len(self.cases)} photographs of a project"],
        )
        new = Model(ModelFile.of_network(network, info), self.job.device)
        logits = [new.logits(case.prepared) for case in checked]
        info = replace(info, threshold=fit_threshold(new, checked, logits))
        new = Model(ModelFile.of_network(network, info), self.job.device)
        scores, crops = check(self.old, self.start.threshold, new, checked, logits)
        names = [case.item.name for case in self.cases]
        return Tuned(self.start.task, new.file.content, names, steps, scores, crops)

    def _hold_out(self) -> set[str]:
        """Give each case its fold, and identical copies the same. Return the new `trained_on`."""
        marks, rng = set(self.old.file.info.trained_on), np.random.default_rng(self.job.seed)
        for case in self.cases:
            case.fold = choose_fold(case.fingerprint, case.work(), marks, rng)
            marks.add(learnt_mark(case.fingerprint, case.fold))
        return marks

    def _to_check(self) -> list[Case]:
        """Identical copies count once. Approved images are the best evidence and come first."""
        distinct = {case.fingerprint: case for case in self.cases}.values()
        ranked = sorted(distinct, key=lambda case: (case.fold is None, not case.item.approved))
        return ranked[:MOST_CHECKED]

    def _train(self, examples: list[Example], end: float) -> tuple[nn.Module, int]:
        try:
            return self._train_on(self.old.device, examples, end)
        except RuntimeError:
            if self.old.device.type == "cpu":
                raise
            self.problems.append("The GPU failed, so the CPU took over.")
            self.job = replace(self.job, device="cpu")
            return self._train_on(torch.device("cpu"), examples, end)

    def _train_on(
        self, device: torch.device, examples: list[Example], end: float
    ) -> tuple[nn.Module, int]:
        tuning, task = self.old.file.info.tuning, self.start.task
        schedule = Schedule(
            steps=self.job.steps or 1,
            seed=self.job.seed,
            batch=tuning.batch,
            crop=tuning.crop,
            learning_rate=tuning.learning_rate,
            weight_decay=0,
            dice_weight=DICE_WEIGHTS[task],
            averaging=0.2,
            freeze_norm=True,
        )
        trainer = Trainer(restore_network(self.old.file), schedule, device)
        if not self.job.steps:
            # Setting up the optimisers takes a while, so the time left is only known now.
            seconds = max(end - time.time(), FEWEST_SECONDS)
            trainer.schedule = replace(schedule, steps=None, seconds=seconds)
        losses, reported = [], 0.0
        for loss in trainer.run(examples, AUGMENTATIONS[task]):
            losses.append(loss)
            if time.time() - reported > REPORT_SECONDS:
                self.report(Status(f"Learning {task}", sum(losses) / len(losses)))
                losses, reported = [], time.time()
        return trainer.averaged, trainer.step


def _read(item: Item, device: str, runs: list[TuningRun]) -> None:
    """Add the photograph to each run's cases, prepared as the project's own analysis would."""
    path = Path(item.photograph)
    analysis = Analysis.read(path, AnalysisSettings(None, None, item.field_diameter, device))
    if analysis.content_hash != item.content_hash:
        raise VesselError(f"{item.name} has been replaced by another file, so it was left out.")
    for run in runs:
        if run.start.task == "kinds" and analysis.picture.kind in ("grey", "angiogram"):
            continue
        with naming(path):
            prepared = run.old.prepare(analysis.model_pixels, analysis.field_size, analysis.field)
        run.cases.append(CASES[run.start.task](item, fingerprint(analysis.pixels), prepared))
