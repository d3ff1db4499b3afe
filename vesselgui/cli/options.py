"""Options and output that several commands share."""

import math
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import click


class Between(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

out = click.option("--out", required=True, type=FOLDER, help="The folder for the results.")
model = click.option(
    "--model", default="default", show_default=True, help="A shipped model's name, or a model file."
)
threshold = click.option(
    "--threshold",
    type=Between(0, 1, min_open=True, max_open=True),
    help="The probability from which a pixel is vessel.  [default: the model's own]",
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda[:N] or mps."
)
field_diameter = click.option(
    "--field-diameter",
    type=Between(32),
    metavar="PIXELS",
    help="Override the scale, for crops and ultra-widefield pictures: the number of pixels that "
    "an ordinary 30–50° field would span.",
)
invert_masks = click.option("--invert-masks", is_flag=True, help="The masks are black on white.")


def progress_bar(items: Collection[Any]) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, unit="image", leave=False, delay=0.5, mininterval=0.5)


def exit_on(problems: list[str]) -> None:
    for problem in problems:
        click.echo(problem, err=True)
    if problems:
        raise click.exceptions.Exit(1)
