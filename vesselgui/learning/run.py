"""Run a recipe to its end, resuming where an earlier run of it stopped."""

import json
import time
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from msgspec.structs import replace
from tqdm import tqdm

from vesselgui.errors import VesselError
from vesselgui.inference.device import choose_device, describe
from vesselgui.inference.model import Model, new_network, restore_network
from vesselgui.inference.model_file import ModelFile, ModelInfo, Tuning, read_model_file
from vesselgui.io.files import write_atomically
from vesselgui.learning.corpus import Corpus, fit_threshold, load_corpus
from vesselgui.learning.loop import Trainer, blend
from vesselgui.learning.recipe import Recipe, Stage

CHECKPOINT_SECONDS = 60
MODEL, SPLIT, FIRST_STAGE = "model.safetensors", "validation.json", "first-stage"
TEACHER = "teacher"


class Run:
    """One recipe's output folder. `model_path` appears when the run is complete."""

    def __init__(self, recipe: Recipe, out: Path, device: str = "auto") -> None:
        self.recipe = recipe
        self.out = out
        self.model_path = out / MODEL
        self._best_path = out / "best.safetensors"
        self._checkpoint = out / "checkpoint.safetensors"
        self._history_path = out / "history.json"
        torch.manual_seed(recipe.schedule.seed)
        network = new_network(recipe.architecture)
        self.trainer = Trainer(network, recipe.schedule, choose_device(device))
        self.history: list[dict[str, Any]] = []
        self._resume()

    @property
    def best(self) -> dict[str, Any]:
        return max(self.history, key=lambda entry: entry["dice"])

    def finish(self, data: Path) -> None:
        if self.model_path.exists():
            return
        if self.recipe.first_stage and self.trainer.step == 0:
            self._start_from_first_stage(self.recipe.first_stage, data)
        if self.trainer.progress < 1:
            self._train(data)
        self._write_model(data)

    def _write_model(self, data: Path) -> None:
        best = read_model_file(self._best_path, None)
        network = restore_network(best)
        if self.recipe.first_stage:
            first = restore_network(read_model_file(self.out / FIRST_STAGE / MODEL, None))
            blend(network, first, self.recipe.first_stage.blend)
        info = replace(best.info, architecture=self.recipe.architecture, tuning=self.recipe.tuning)
        if not (threshold := self.recipe.threshold):
            model = Model(ModelFile.of_network(network, info), str(self.trainer.device))
            threshold = fit_threshold(model, self.recipe, data)
        info = replace(info, threshold=threshold)
        write_atomically(self.model_path, ModelFile.of_network(network, info).content)

    def _start_from_first_stage(self, stage: Stage, data: Path) -> None:
        recipe = replace(
            self.recipe,
            first_stage=stage.first_stage,
            teacher=None,
            data=stage.data or self.recipe.data,
            schedule=stage.schedule,
            augmentation=stage.augmentation,
            coarse_copies=stage.coarse_copies,
            faintest_line=stage.faintest_line,
        )
        first = Run(recipe, self.out / FIRST_STAGE, str(self.trainer.device))
        first.finish(data)
        write_atomically(self.out / SPLIT, (first.out / SPLIT).read_bytes())
        network = restore_network(read_model_file(first.model_path, None))
        self.trainer = Trainer(network, self.recipe.schedule, self.trainer.device)

    def _teacher(self, data: Path) -> Model | None:
        device, teacher = str(self.trainer.device), self.recipe.teacher
        if not teacher:
            named: str | Path = self.recipe.schedule.teacher
            if named == FIRST_STAGE:
                named = self.out / FIRST_STAGE / MODEL
            return (
                Model(read_model_file(named, self.recipe.architecture.task), device)
                if named
                else None
            )
        recipe = replace(
            self.recipe,
            name=TEACHER,
            tuning=Tuning(),
            test=[],
            teacher=None,
            first_stage=None,
            threshold=0.5,
            data=teacher.data,
            architecture=teacher.architecture,
            schedule=teacher.schedule,
        )
        run = Run(recipe, self.out / TEACHER, device)
        run.finish(data)
        # What the teacher learnt from cannot validate its pupil.
        write_atomically(self.out / SPLIT, (run.out / SPLIT).read_bytes())
        return Model(read_model_file(run.model_path, self.recipe.architecture.task), device)

    def _train(self, data: Path) -> None:
        trainer = self.trainer
        corpus = load_corpus(self.recipe, data, self.out / SPLIT, self._teacher(data))
        write_atomically(self.out / "recipe.json", msgspec.json.encode(self.recipe))
        validations = self.recipe.schedule.validations
        validated = int(trainer.progress * validations)
        saved = time.monotonic()
        layout = (
            f"Training on {describe(trainer.device)}: "
            + "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        )
        with tqdm(total=1, initial=trainer.progress, bar_format=layout, disable=None) as bar:
            for loss in trainer.run(corpus.examples, self.recipe.augmentation):
                bar.set_postfix_str(f"step {trainer.step}, loss {loss:.3f}", refresh=False)
                bar.update(min(trainer.progress - bar.n, 1 - bar.n))
                due = int(trainer.progress * validations) > validated
                if due:
                    validated = int(trainer.progress * validations)
                    bar.write(self._validate(corpus))
                if due or time.monotonic() - saved > CHECKPOINT_SECONDS:
                    write_atomically(self._checkpoint, safetensors.torch.save(trainer.state()))
                    saved = time.monotonic()

    def _resume(self) -> None:
        recorded = self.out / "recipe.json"
        if not (self._checkpoint.exists() or self.model_path.exists()):
            return
        if (
            not recorded.exists()
            or msgspec.json.decode(recorded.read_bytes(), type=Recipe) != self.recipe
        ):
            raise VesselError(f"{self.out} holds a run of another recipe. Choose a new folder.")
        if self._checkpoint.exists():
            self.trainer.restore(safetensors.torch.load(self._checkpoint.read_bytes()))
        if self._history_path.exists():
            self.history = json.loads(self._history_path.read_bytes())

    def _validate(self, corpus: Corpus) -> str:
        trainer = self.trainer
        threshold, dice, by_group = corpus.validate(
            Model(self._pack(0.5, corpus), str(trainer.device)), self.recipe.threshold
        )
        if not self.history or dice > self.best["dice"]:
            write_atomically(self._best_path, self._pack(threshold, corpus).content)
        self.history.append({
            "step": trainer.step,
            "seconds": round(trainer.seconds),
            "threshold": threshold,
            "dice": round(dice, 5),
            "groups": {group: round(score, 4) for group, score in by_group.items()},
        })  # fmt: skip
        write_atomically(self._history_path, json.dumps(self.history, indent=2).encode())
        return f"Step {trainer.step}: validation Dice {dice:.4f} at threshold {threshold}"

    def _pack(self, threshold: float, corpus: Corpus) -> ModelFile:
        datasets = list(dict.fromkeys(source.publication for source in self.recipe.data))
        info = ModelInfo(
            self.recipe.name,
            self.recipe.architecture,
            threshold,
            datasets,
            trained_on=corpus.fingerprints,
        )
        return ModelFile.of_network(self.trainer.averaged, info)
