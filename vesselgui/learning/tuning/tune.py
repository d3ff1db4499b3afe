"""Fine-tune on a snapshot within its deadline, and check the result."""

import time
from collections.abc import Callable

import torch
from msgspec.structs import replace
from torch import nn

from vesselgui.errors import VesselError
from vesselgui.inference.model import Model, restore_network
from vesselgui.inference.model_file import ModelFile
from vesselgui.learning.examples import Example
from vesselgui.learning.loop import Trainer
from vesselgui.learning.recipe import Augmentation, Schedule
from vesselgui.learning.tuning.cases import Case
from vesselgui.learning.tuning.checking import check, fit_threshold
from vesselgui.learning.tuning.holdout import MOST_HELD, assign_roles
from vesselgui.learning.tuning.job import Job, Result, Status

# One camera's colour fringes and labels may lean one way, so crops stay upright.
AUGMENTATION = Augmentation(
    upright=True, grey=0.03, blur=0.15, noise=0.25, lesions=0.2, choroid=0.05
)
MOST_FITTED = 8  # images that the threshold is fitted on
FEWEST_SECONDS = 1.0
REPORT_SECONDS = 0.25


def tune(job: Job, report: Callable[[Status], None]) -> Result:
    start = ModelFile.parse(job.start)
    old = Model(start, job.device)
    report(Status("Reading the photographs"))
    cases, problems = [], []
    for item in job.items:
        try:
            cases.append(Case.read(item, old, job.field_diameter))
        except VesselError as error:
            problems.append(str(error))
    roles, remembered = assign_roles(
        [c.candidate for c in cases], job.roles, set(start.info.trained_on), job.seed
    )
    for case, role in zip(cases, roles, strict=True):
        case.role = role
    taught = [case for case in cases if case.role in ("train", "regions")]
    checked = _to_check(cases, start.info.trained_on)
    if not (taught and checked):
        lacking = "held out to check on" if taught else "left to learn from"
        raise VesselError(
            " ".join([f"No image is {lacking}. Correct or approve another one.", *problems])
        )

    began = time.time()
    runs = [case for case in cases if not case.item.approved or any(case is c for c in checked)]
    for case in runs:
        case.old_logits = old.logits(case.prepared)
    each = (time.time() - began) / len(runs)
    began = time.time()
    examples = [case.example(job.threshold) for case in taught]
    each += 3 * (time.time() - began) / len(taught)
    fitted = [case for case in taught if case.item.approved][:MOST_FITTED]
    end = job.deadline - 1.3 * each * (len(fitted) + len(checked) + 1) - 0.5

    try:
        network, steps = _train(start, examples, end, job.seed, old.device, report)
    except RuntimeError:
        if old.device.type == "cpu":
            raise
        problems.append("The GPU failed, so the CPU took over.")
        job = replace(job, device="cpu")
        network, steps = _train(start, examples, end, job.seed, torch.device("cpu"), report)

    report(Status("Checking the new model"))
    marks = {case.candidate.mark(case.role) for case in taught if case.role}
    info = replace(
        start.info,
        name=job.name,
        parent=start.hash,
        trained_on=sorted({*start.info.trained_on, *marks}),
        training_data=[*start.info.training_data, f"{len(taught)} photographs of a project"],
    )
    new = Model(ModelFile.of_network(network, info), job.device)
    threshold = fit_threshold(new, fitted)
    scores, before, after = check(
        new, threshold, checked, job.threshold, set(start.info.trained_on)
    )
    tuned = ModelFile.of_network(network, replace(info, threshold=threshold))
    return Result(
        tuned.content,
        scores,
        remembered,
        [case.item.name for case in taught],
        problems,
        steps,
        before,
        after,
    )


def _to_check(cases: list[Case], seen: list[str]) -> list[Case]:
    """Identical copies count once. Whole approved images are the best evidence and come first."""
    held = {case.candidate.fingerprint: case for case in cases if case.role in ("held", "regions")}
    unseen = [case for pixels, case in held.items() if pixels not in seen]
    ranked = sorted(
        unseen or held.values(), key=lambda case: (not case.item.approved, case.role != "held")
    )
    return ranked[:MOST_HELD]


def _train(
    start: ModelFile,
    examples: list[Example],
    end: float,
    seed: int,
    device: torch.device,
    report: Callable[[Status], None],
) -> tuple[nn.Module, int]:
    tuning = start.info.tuning
    schedule = Schedule(
        seconds=FEWEST_SECONDS,
        seed=seed,
        batch=tuning.batch,
        crop=tuning.crop,
        learning_rate=tuning.learning_rate,
        weight_decay=0,
        averaging=0.2,
        freeze_norm=True,
    )
    trainer = Trainer(restore_network(start), schedule, device)
    # Setting up the optimisers takes a while, so the time left is only known now.
    trainer.schedule = replace(schedule, seconds=max(end - time.time(), FEWEST_SECONDS))
    losses, reported = [], time.time()
    for loss in trainer.run(examples, AUGMENTATION):
        losses.append(loss)
        if time.time() - reported > REPORT_SECONDS:
            report(Status("Learning", sum(losses) / len(losses)))
            losses, reported = [], time.time()
    return trainer.averaged, trainer.step
