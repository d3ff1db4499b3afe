from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.workflows.follow_up import follow_up
from vesselgui.workflows.results import MeasureOptions


@click.command("follow-up")
@options.folder
@click.option(
    "--out", required=True, type=options.FILE, metavar="FILE.csv", help="The table to write."
)
@options.project
@options.device
@click.option("--include-ungradable", is_flag=True, help="Compare rejected pictures too.")
def command(
    folder: Path, out: Path, project_file: Path | None, device: str, include_ungradable: bool
) -> None:
    """Write how artery and vein widths have changed since each eye's first visit."""
    if out.suffix.lower() != ".csv":
        raise click.UsageError("The name given to --out must end in .csv.")
    chosen = MeasureOptions(include_ungradable=include_ungradable, device=device)
    with options.existing_project(folder, project_file, read_only=True) as project:
        outcome = follow_up(project, out, chosen, options.progress_bar)
    others = [f"{count} {status}" for status, count in outcome.statuses.items() if status != "ok"]
    click.echo(f"{', '.join([f'{outcome.done} compared', *others])}. The table is {out}.")
    options.finish(outcome)
