"""The `vesselgui` command. Each sub-command is one module here, with a `command` in it."""

import io
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from vesselgui import __version__
from vesselgui.errors import UsageError, VesselError

COMMANDS = {
    "open": "window",
    "segment": "segment",
    "evaluate": "evaluate",
    "train": "train",
    "import": "import_masks",
    "export": "export",
    "details": "details",
    "measure": "measure",
    "compare": "compare",
    "follow-up": "follow_up",
    "finetune": "finetune",
    "models": "models",
    "recover": "recover",
}


class Commands(click.Group):
    """Loads a command only when it is called, and opens the window when none is."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{COMMANDS[cmd_name]}").command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Windows pipes default to a code page that lacks µ, − and most file names.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        if not args or args[0] not in (*COMMANDS, "--help", "-h", "--version"):
            meant = get_close_matches(args[0], COMMANDS, 1) if args else []
            if meant and not Path(args[0]).exists():
                ctx.fail(f"There is no command or path {args[0]!r}. Did you mean {meant[0]!r}?")
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (VesselError, OSError) as error:
            failure = click.UsageError if isinstance(error, UsageError) else click.ClickException
            raise failure(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Segment and correct retinal vessels. For research, not a medical device.

    `vesselgui [PATH]` opens the window on a folder, a photograph or a project file.
    """
