import json
import zlib
from pathlib import Path

import click
import numpy as np
import safetensors.numpy
from tqdm import tqdm

from training.quality.examples import Example, examples_of, impostor_examples, photographs
from training.quality.fit import damage_of, fit
from vesselgui import load_model
from vesselgui.io.files import write_atomically
from vesselgui.quality.scores import WEIGHTS, score
from vesselgui.quality.verdict import grade

FOLDS = 4


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--examples",
    "cache",
    type=Path,
    default="runs/quality.jsonl",
    show_default=True,
    help="It is filled as needed. Delete it after changing the features or the vessel model.",
)
@click.option("--out", type=Path, default=f"resources/{WEIGHTS}", show_default=True)
@click.option("--check", is_flag=True, help="Also cross-validate.")
def main(data: Path, cache: Path, out: Path, check: bool) -> None:
    """Remake the verdict's weights.

    DATA holds the folders CHASE_DB1, HRF, FIVES, Fundus-AVSeg, AVRDB and IDRiD.
    """
    add_examples(data, cache)
    examples = read_examples(cache)
    write_atomically(out, safetensors.numpy.save(fit(examples)))
    if check:
        cross_validate(examples)


def read_examples(cache: Path) -> list[Example]:
    lines = cache.read_text().splitlines() if cache.exists() else []
    return [Example(*json.loads(line)) for line in lines]


def add_examples(data: Path, cache: Path) -> None:
    """In shuffled order, so that a run that is stopped has some of every set and can go on."""
    done, paths, model = (
        {each.source for each in read_examples(cache)},
        photographs(data),
        load_model(),
    )
    cache.parent.mkdir(parents=True, exist_ok=True)
    for seed in tqdm(np.random.default_rng(0).permutation(len(paths))):
        if paths[seed].name not in done:
            rng = np.random.default_rng(seed)
            examples = [*examples_of(paths[seed], model, rng), *impostor_examples(model, rng)]
            with cache.open("a") as file:
                file.write("".join(f"{json.dumps(each)}\n" for each in examples))


def cross_validate(examples: list[Example]) -> None:
    """Print the verdicts of committees that never saw the photograph in question."""
    folds = np.array(
        [zlib.crc32((e.source or str(n)).encode()) % FOLDS for n, e in enumerate(examples)]
    )
    grades = np.empty(len(examples), object)
    for fold in range(FOLDS):
        arrays = fit([examples[n] for n in np.flatnonzero(folds != fold)])
        for n in np.flatnonzero(folds == fold):
            grades[n] = grade(score(examples[n].features, arrays))[0]
    is_retina = np.array([bool(each.source) for each in examples])
    damage = np.zeros(len(examples))
    damage[is_retina] = damage_of([each for each in examples if each.source])
    groups = {
        "sound": is_retina & np.array([not each.reason for each in examples]),
        "damage 0.55 to 1": (damage >= 0.55) & (damage < 1),
        "damage over 1": damage >= 1,
        "impostors": ~is_retina,
    }
    for name, group in groups.items():
        shares = (f"{np.mean(grades[group] == q):.1%} {q}" for q in ("good", "usable", "reject"))
        print(f"{name} ({group.sum()}): {', '.join(shares)}")


if __name__ == "__main__":
    main()
