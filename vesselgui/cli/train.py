from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.workflows.evaluate import SCORES


@click.command("train")
@click.argument("recipe_file", metavar="RECIPE.toml", type=options.EXISTING)
@click.option("--data", required=True, type=options.EXISTING_FOLDER, help="Holds the data sets.")
@options.out
@options.device
@click.option("--steps", type=click.IntRange(1), help="Replace the recipe's budget.")
@click.option("--seconds", type=options.Between(1), help="Replace the recipe's budget.")
@click.option("--only", multiple=True, metavar="NAME", help="Run only this ablation row or fold.")
@click.option("--preview", is_flag=True, help="Only write a sheet of what the network would see.")
def command(
    recipe_file: Path,
    data: Path,
    out: Path,
    device: str,
    steps: int | None,
    seconds: float | None,
    only: tuple[str, ...],
    preview: bool,
) -> None:
    """Train a recipe or a whole ablation, and score it. Run it again to resume."""
    from vesselgui.learning.recipe import read_recipe
    from vesselgui.workflows.experiment import plan, run_experiment, write_preview

    trials = plan(read_recipe(recipe_file), data, steps, seconds)
    if preview:
        click.echo(f"The sheet is {write_preview(trials[0].recipe, data, out, device)}.")
        return
    rows = run_experiment(trials, data, out, device, only, click.echo, options.progress_bar)
    if rows:
        names = ["{model} on {test_set} ({images}), {region}".format_map(row) for row in rows]
        width = max(map(len, names))
        click.echo(" " * width + "".join(f"{score:>12}" for score in SCORES))
        for name, row in zip(names, rows, strict=True):
            click.echo(name.ljust(width) + "".join(f"{row[score]:12.4f}" for score in SCORES))
        click.echo(f"The table and curves are {out / 'results.csv'} and {out / 'curves.png'}.")
