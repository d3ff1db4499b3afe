import time
from pathlib import Path

import click
from tqdm import tqdm

from vesselgui.cli import options
from vesselgui.io.files import write_atomically
from vesselgui.learning.tuning.job import Status
from vesselgui.workflows.finetune import DEFAULT_SECONDS, FineTuning


@click.command("finetune")
@options.folder
@options.project
@click.option(
    "--seconds",
    type=options.Between(1),
    default=DEFAULT_SECONDS,
    show_default=True,
    help="The time from start to result.",
)
@click.option("--save", type=options.FILE, help="Write the model that the project uses afterwards.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Varies the sampling.")
@options.device
def command(
    folder: Path,
    project_file: Path | None,
    seconds: float,
    save: Path | None,
    seed: int,
    device: str,
) -> None:
    """Learn from FOLDER's corrections and approvals, and adopt the new model if it is better."""
    if save and save.exists() and save.suffix != ".safetensors":
        raise click.UsageError(f"{save} exists and is not a model file. Choose another name.")
    with options.existing_project(folder, project_file) as project:
        options.require_writable(project)
        tuning = FineTuning(project, seconds, seed=seed, device=device)
        with tqdm(total=seconds, bar_format="{desc}: |{bar}|", leave=False, disable=None) as bar:

            def show(status: Status) -> None:
                bar.n = min(seconds, seconds - (tuning.deadline - time.time()))
                bar.set_description_str(status.stage)

            report = tuning.run(show)
        click.echo(tuning.conclude(report))
        if save:
            write_atomically(save, project.models.current.content)
            click.echo(
                f"The project's model, {project.models.current.info.name}, is saved as {save}."
            )
    options.exit_on(report.problems)
