"""Options and output that several commands share."""

import math
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vesselgui.workflows import Outcome
from vesselgui.workflows.batch import Shard

if TYPE_CHECKING:
    from vesselgui.project.project import Project


class Between(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise ValueError("give I/N, with I from 1 to N or from 0 to N−1.")
    return Shard(int(match[1]), int(match[2]))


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
shard = click.option(
    "--shard", type=parse_shard, default="1/1", metavar="I/N", help="Do one part of N."
)
invert_masks = click.option("--invert-masks", is_flag=True, help="The masks are black on white.")
folder = click.argument("folder", type=EXISTING)
project = click.option(
    "--project", "project_file", type=FILE, help="Use this project file, not the folder's default."
)


def progress_bar(items: Collection[Any]) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, unit="image", leave=False, delay=0.5, mininterval=0.5)


def require_existing(project_file: Path | None) -> None:
    """A mistyped --project must not pass for an empty project."""
    if project_file and not project_file.exists():
        raise click.UsageError(f"The project file {project_file} does not exist.")


def existing_project(folder: Path, project_file: Path | None, read_only: bool = False) -> "Project":
    """Open a project to use its work."""
    from vesselgui.project.linking import projects_in
    from vesselgui.project.project import Project

    require_existing(project_file)
    project = Project(folder, project_file, read_only)
    if not project.store.exists and (others := projects_in(project.scope)):
        names = ", ".join(other.path.name for other in others)
        click.echo(f"No reader's work is used. Choose one with --project: {names}.", err=True)
    for name in project.replaced():
        click.echo(
            f"{name} has been replaced, so the work on the old photograph is left out.", err=True
        )
    return project


def require_writable(project: "Project") -> None:
    if project.store.problem:
        raise click.ClickException(
            f"{project.store.problem} Keep the project elsewhere with --project FILE."
        )


def finish(outcome: Outcome) -> None:
    for remark in outcome.remarks:
        click.echo(remark, err=True)
    exit_on(outcome.problems)


def exit_on(problems: list[str]) -> None:
    for problem in problems:
        click.echo(problem, err=True)
    if problems:
        raise click.exceptions.Exit(1)
