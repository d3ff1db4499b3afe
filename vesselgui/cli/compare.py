import math
from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.workflows.compare import compare

LABELS = {
    "dice": "Dice, A with B",
    "cldice": "clDice, A with B",
    "kappa": "Kappa, A with B",
    "dice_a_model": "Dice, A with the model",
    "dice_b_model": "Dice, B with the model",
}


@click.command("compare")
@click.argument("first", metavar="A", type=options.EXISTING)
@click.argument("second", metavar="B", type=options.EXISTING)
@options.out
def command(first: Path, second: Path, out: Path) -> None:
    """Report how two readers agree. A and B are project files or folders of masks."""
    result = compare(first, second, out, options.progress_bar)
    click.echo(f"{result.done} images compared; {result.skipped} have a mask from only one reader.")
    for score, label in LABELS.items():
        if not math.isnan(mean := result.mean(score)):
            click.echo(f"{label:<24}{mean:.4f}")
    if min(result.mean("dice_a_model"), result.mean("dice_b_model")) > 0.98:
        click.echo("Both readers barely changed the model's masks, so their agreement says little.")
    click.echo(f"Each image's scores are in {out / 'comparison.csv'}.")
    options.exit_on(result.problems)
