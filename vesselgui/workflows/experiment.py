"""Train a recipe, or each row and fold of it, and score the results on its test sets."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vesselgui.errors import UsageError, VesselError
from vesselgui.inference.model import Model, load_model
from vesselgui.inference.model_file import read_model_file
from vesselgui.io.files import write_atomically, write_picture
from vesselgui.io.tables import write_table
from vesselgui.learning.corpus import some_examples
from vesselgui.learning.preview import preview_sheet
from vesselgui.learning.recipe import Recipe, Source
from vesselgui.learning.run import FIRST_STAGE, MODEL, TEACHER, Run
from vesselgui.workflows import Progress
from vesselgui.workflows.evaluate import REGIONS, SCORES, Evaluation, evaluate
from vesselgui.workflows.plots import draw_curves, draw_example

COLUMNS = ["model", "test_set", "images", "region", *SCORES]
SCORES_FILE = "scores.json"


@dataclass(frozen=True)
class Trial:
    """One training run."""

    variant: str
    fold: str
    recipe: Recipe

    @property
    def folder(self) -> Path:
        return Path(self.variant, self.fold)


def plan(
    recipe: Recipe, data: Path, steps: int | None = None, seconds: float | None = None
) -> list[Trial]:
    """`steps` and `seconds` replace each run's budget."""
    trials = []
    for variant, varied in {n: recipe.varied(n) for n in recipe.variants}.items() or [("", recipe)]:
        if steps or seconds:
            varied = _within_budget(varied, steps, seconds)
        if not varied.leave_one_out:
            trials.append(Trial(variant, "", varied))
            continue
        first, *others = varied.data
        for image in first.training_images(data):
            source = replace(first, leave_out=image.name)
            fold = replace(varied, data=[source, *others], test=[source])
            trials.append(Trial(variant, image.name.rpartition(".")[0], fold))
    return trials


def _within_budget(recipe: Recipe, steps: int | None, seconds: float | None) -> Recipe:
    """A first stage is left out unless it is the teacher. A teacher gets the same budget."""

    def cut(stage: Any) -> Any:
        return stage and replace(
            stage, schedule=replace(stage.schedule, steps=steps, seconds=seconds)
        )

    first = recipe.first_stage if recipe.schedule.teacher == FIRST_STAGE else None
    first = first and replace(cut(first), first_stage=None)
    return replace(cut(recipe), first_stage=first, teacher=cut(recipe.teacher))


def run_experiment(
    trials: list[Trial],
    data: Path,
    out: Path,
    device: str = "auto",
    only: Sequence[str] = (),
    say: Callable[[str], object] = print,
    progress: Progress = iter,
) -> list[dict[str, Any]]:
    """Return the table of all trials that are finished, in this call or an earlier one."""
    names = [{t.variant, t.fold, t.folder.as_posix()} for t in trials]
    if unknown := set(only).difference(*names):
        known = ", ".join(sorted({part for t in trials for part in t.folder.parts})) or "none"
        raise UsageError(f"The recipe has no row or fold {min(unknown)!r}. It has: {known}.")
    chosen = [t for t, its in zip(trials, names, strict=True) if not only or its & set(only)]
    for trial in chosen:
        _refuse_leak(trial.recipe, data)
    for trial in chosen:
        run = Run(trial.recipe, out / trial.folder, device)
        run.finish(data)
        say(f"The model is {run.model_path}, with validation Dice {run.best['dice']:.4f}.")
        if trial.recipe.test and not (run.out / SCORES_FILE).exists():
            _score(trial.recipe.test, data, run.out, device, progress)
    return _summarise(trials, out)


def write_preview(recipe: Recipe, data: Path, out: Path, device: str = "auto") -> Path:
    """The sets that an untrained teacher would label are left out."""
    named: str | Path = TEACHER if recipe.teacher else recipe.schedule.teacher
    if named in (TEACHER, FIRST_STAGE):
        named = trained if (trained := out / named / MODEL).exists() else ""
        if not named:
            recipe = replace(recipe, data=[source for source in recipe.data if source.validates])
    teacher = Model(read_model_file(named, recipe.architecture.task), device) if named else None
    write_picture(out / "preview.png", preview_sheet(some_examples(recipe, data, teacher), recipe))
    return out / "preview.png"


def _refuse_leak(recipe: Recipe, data: Path) -> None:
    trained = {i.photograph.resolve() for s in recipe.data for i in s.training_images(data)}
    for source in recipe.test:
        if any(image.photograph.resolve() in trained for image in source.test_images(data)):
            raise VesselError(
                f"The test set {source.dataset} holds photographs that the recipe trains on. "
                "Test on other photographs, or set leave_one_out = true."
            )


def _score(tests: list[Source], data: Path, folder: Path, device: str, progress: Progress) -> None:
    model, scores = load_model(folder / MODEL, device), {}
    for source in tests:
        images, name = source.test_images(data), source.name
        result = scores[name] = evaluate(
            images, model, model.threshold, source.field_diameter, source.invert_masks, progress
        )
        if result.problems:
            raise VesselError(" ".join(result.problems))
        pixels, label = images[0].read(source.invert_masks)
        prediction = model.infer(model.prepare(pixels, source.field_diameter))
        picture = folder / f"example-{Path(name).name}.png"
        draw_example(picture, pixels, label, prediction, model.threshold)
    write_atomically(
        folder / SCORES_FILE,
        json.dumps({name: asdict(each) for name, each in scores.items()}).encode(),
    )


def _summarise(trials: list[Trial], out: Path) -> list[dict[str, Any]]:
    """The folds of a row count as one test set."""
    results: dict[tuple[str, str], Evaluation] = defaultdict(Evaluation)
    for trial in trials:
        if (file := out / trial.folder / SCORES_FILE).exists():
            for test_set, part in json.loads(file.read_bytes()).items():
                result = results[trial.variant or trial.recipe.name, test_set]
                result.images |= part["images"]
                result.counts |= part["counts"]
    rows = [
        {"model": model, "test_set": test_set, "images": len(result.images), "region": region}
        | result.overall[region]
        for region in REGIONS
        for (model, test_set), result in results.items()
    ]
    if rows:
        write_table(out / "results.csv", COLUMNS, rows)
        draw_curves(out / "curves.png", {" on ".join(key): r.curve for key, r in results.items()})
    return rows
