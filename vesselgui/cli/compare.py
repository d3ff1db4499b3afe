import math
from pathlib import Path
from typing import Literal

import click

from vesselgui.cli import options
from vesselgui.workflows.compare import compare

LABELS = {
    "dice": "Dice, A with B",
    "cldice": "clDice, A with B",
    "kappa": "Kappa, A with B",
    "dice_a_model": "Dice, A with the model",
    "dice_b_model": "Dice, B with the model",
    "kind_agreement": "Same kind in A and B",
    "artery_dice": "Dice of the arteries",
    "vein_dice": "Dice of the veins",
}
HEADLINES = "vessel_density", "mean_width_px", "mean_tortuosity", "crae_px", "crve_px", "avr"


@click.command("compare")
@click.argument("first", metavar="A", type=options.EXISTING)
@click.argument("second", metavar="B", type=options.EXISTING)
@options.out
@click.option(
    "--widths",
    type=click.Choice(["photograph", "mask"]),
    default="photograph",
    show_default=True,
    help="Where the equivalents take their widths, on both sides.",
)
def command(first: Path, second: Path, out: Path, widths: Literal["photograph", "mask"]) -> None:
    """Report how two readers agree. A and B are project files or folders of masks."""
    result = compare(first, second, out, options.progress_bar, widths)
    click.echo(f"{result.done} images compared; {result.skipped} have a mask from only one reader.")
    for score, label in LABELS.items():
        if not math.isnan(mean := result.mean(score)):
            click.echo(f"{label:<24}{mean:.4f}")
    if min(result.mean("dice_a_model"), result.mean("dice_b_model")) > 0.98:
        click.echo("Both readers barely changed the model's masks, so their agreement says little.")
    if any(
        "model" in row["kinds_source_a"] and "model" in row["kinds_source_b"] for row in result.rows
    ):
        click.echo("Both sides have kinds from a model, which agrees with itself.")
    for name in HEADLINES:
        if (each := result.agreements.get(name)) and not math.isnan(each.icc):
            click.echo(
                f"{name:<24}ICC {each.icc:.3f}, B − A {each.bias:+.4g}, "
                f"limits {each.lower_limit:+.4g} to {each.upper_limit:+.4g}"
            )
    click.echo(f"The tables are comparison.csv and agreement.csv, in {out}.")
    options.exit_on(result.problems)
