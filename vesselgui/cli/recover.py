from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.project.storage.recovery import recover


@click.command("recover")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", type=options.FILE, help="The new file.  [default: beside FILE]")
def command(file: Path, out: Path | None) -> None:
    """Save what is intact in a damaged project FILE into a new one. FILE is left as it is."""
    recovery = recover(file, out)
    click.echo(f"{recovery.summary}\nOpen it, or put it in the place of {file.name}.")
