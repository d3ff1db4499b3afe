import gc
from pathlib import Path

import click

from vesselgui.cli import options


@click.command("open")
@click.argument("path", required=False, type=options.EXISTING)
@options.project
def command(path: Path | None, project_file: Path | None) -> None:
    """Open the window on a folder, a photograph or a project file (the default command)."""
    gc.disable()  # until torch is imported: collecting among new modules only slows the launch
    from vesselgui.gui.app import run

    raise click.exceptions.Exit(run(path, project_file))
