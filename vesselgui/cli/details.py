from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.project.project import Project
from vesselgui.workflows.details import details_from_names, details_from_table


@click.command("details")
@options.folder
@options.project
@click.option(
    "--csv", "table", type=options.EXISTING, help="Columns: image, patient, eye, visit, scale."
)
@click.option("--pattern", help="How the files are named, such as '{patient}_{eye}_{visit}'.")
def command(
    folder: Path, project_file: Path | None, table: Path | None, pattern: str | None
) -> None:
    """Set each image's patient, eye, visit and scale."""
    if bool(table) == bool(pattern):
        raise click.UsageError("Give either --csv or --pattern.")
    with Project(folder, project_file) as project:
        options.require_writable(project)
        outcome = (
            details_from_table(project, table)
            if table
            else details_from_names(project, pattern or "")
        )
    click.echo(f"Details were set for {outcome.done} of {len(project.names)} photographs.")
    for remark in outcome.remarks:
        click.echo(remark)
    options.exit_on(outcome.problems)
