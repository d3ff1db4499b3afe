from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.io.marks import Kinds, parse_kinds
from vesselgui.project.project import Project
from vesselgui.workflows.import_masks import import_masks

kinds_option = click.option(
    "--kinds",
    type=parse_kinds,
    metavar="MAPPING",
    help="Which classes of the masks are which, such as artery=1,vein=2,crossing=3 or "
    "artery=magenta,vein=#00ffff.",
)


@click.command("import")
@options.folder
@click.argument("masks", type=options.EXISTING_FOLDER)
@options.project
@click.option("--approve", is_flag=True, help="Approve each imported mask.")
@click.option("--reader", help="The project's reader.  [default: as before, or your login name]")
@options.invert_masks
@kinds_option
def command(
    folder: Path,
    masks: Path,
    project_file: Path | None,
    approve: bool,
    reader: str | None,
    invert_masks: bool,
    kinds: Kinds | None,
) -> None:
    """Bring MASKS into FOLDER's project, paired with its photographs by name."""
    with Project(folder, project_file) as project:
        options.require_writable(project)
        if reader:
            project.configure(reader=reader)
        outcome = import_masks(project, masks, approve, invert_masks, options.progress_bar, kinds)
    without = len(project.names) - outcome.done - outcome.skipped
    click.echo(
        f"{outcome.done} imported, {outcome.skipped} already the same, "
        f"{without} photographs without a mask."
    )
    for remark in outcome.remarks:
        click.echo(remark)
    options.exit_on(outcome.problems)
