from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.errors import require_extra
from vesselgui.inference.cards import card_of
from vesselgui.inference.model_file import read_model_file, shipped_models


@click.group("models", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the shipped models, or export one as ONNX."""
    if context.invoked_subcommand is None:
        context.invoke(list_models)


@command.command("list")
def list_models() -> None:
    """Show each shipped model's network, threshold, data, speed and hash."""
    for name in shipped_models():
        file = read_model_file(name)
        click.echo(
            f"{name}: {file.info.architecture.network}, threshold {file.info.threshold}, "
            f"trained on {', '.join(file.info.training_data)}, sha256 {file.hash}\n"
            f"  {card_of(name).speed}"
        )


@command.command("export")
@click.argument("name", metavar="[MODEL]", required=False)
@options.model
@click.option("--out", type=options.FILE, help="The file to write.  [default: MODEL.onnx]")
def export(name: str | None, model: str, out: Path | None) -> None:
    """Write a model's network as ONNX, checked against PyTorch."""
    out = out or Path(f"{Path(name or model).stem}.onnx")
    if out.suffix.lower() != ".onnx":
        raise click.UsageError("The name given to --out must end in .onnx.")
    file = read_model_file(name or model)
    require_extra("ONNX export", "onnx", "onnxruntime", "onnxscript")
    from vesselgui.inference.onnx_export import export_onnx

    gap = export_onnx(file, out)
    click.echo(f"Wrote {out}. Its probabilities are within {gap:.1e} of PyTorch's.")
