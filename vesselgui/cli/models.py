import click

from vesselgui.inference.model_file import read_model_file, shipped_models


@click.group("models", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the shipped models."""
    if context.invoked_subcommand is None:
        context.invoke(list_models)


@command.command("list")
def list_models() -> None:
    """Show each shipped model's network, threshold, data and hash."""
    for name in shipped_models():
        file = read_model_file(name)
        click.echo(
            f"{name}: {file.info.architecture.network}, threshold {file.info.threshold}, "
            f"trained on {', '.join(file.info.training_data)}, sha256 {file.hash}"
        )
