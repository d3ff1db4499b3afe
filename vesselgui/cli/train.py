from pathlib import Path

import click
from msgspec.structs import replace

from vesselgui.cli import options


@click.command("train")
@click.argument("recipe_file", metavar="RECIPE.toml", type=options.EXISTING)
@click.option("--data", required=True, type=options.EXISTING_FOLDER, help="Holds the data sets.")
@options.out
@options.device
@click.option("--steps", type=click.IntRange(1), help="Replace the recipe's budget.")
@click.option("--seconds", type=options.Between(1), help="Replace the recipe's budget.")
def command(
    recipe_file: Path, data: Path, out: Path, device: str, steps: int | None, seconds: float | None
) -> None:
    """Train a model from a recipe. Run it again to resume."""
    from vesselgui.learning.recipe import read_recipe
    from vesselgui.learning.run import Run

    recipe = read_recipe(recipe_file)
    if steps or seconds:
        schedule = replace(recipe.schedule, steps=steps, seconds=seconds)
        recipe = replace(recipe, schedule=schedule, first_stage=None)
    run = Run(recipe, out, device)
    run.finish(data)
    click.echo(f"The model is {run.model_path}, with validation Dice {run.best['dice']:.4f}.")
