from pathlib import Path
from typing import Literal

import click

from vesselgui.cli import options
from vesselgui.cli.import_masks import kinds_option
from vesselgui.inference.model_file import read_model_file
from vesselgui.io.marks import Kinds
from vesselgui.measure.scale import PIXEL_SIZES
from vesselgui.project.linking import SUFFIX
from vesselgui.workflows.batch import Shard
from vesselgui.workflows.measure import Outputs, measure_images
from vesselgui.workflows.results import MeasureOptions


@click.command("measure")
@click.argument("path", type=options.EXISTING)
@click.option(
    "--out", required=True, type=options.FILE, metavar="FILE.csv", help="The table to write."
)
@click.option("--masks", type=options.EXISTING_FOLDER, help="Measure these masks, made elsewhere.")
@options.invert_masks
@kinds_option
@options.project
@click.option("--model", help="For images that nobody has worked on.  [default: the project's]")
@options.threshold
@options.device
@options.field_diameter
@options.shard
@click.option(
    "--scale",
    type=options.Between(*PIXEL_SIZES),
    metavar="MICROMETRES",
    help="The size of a pixel, for images without a scale of their own.",
)
@click.option("--assume-disc", is_flag=True, help="Without a scale, take the disc to be 1,800 µm.")
@click.option(
    "--widths",
    type=click.Choice(["photograph", "mask"]),
    help="Where the equivalents take their widths.  [default: photograph; with --masks, mask]",
)
@click.option("--include-ungradable", is_flag=True, help="Measure rejected pictures too.")
@click.option("--per-vessel", is_flag=True, help="Also write FILE-vessels.csv.")
@click.option(
    "--reports", type=options.FOLDER, help="Also write a PDF of each image into this folder."
)
def command(
    path: Path,
    out: Path,
    masks: Path | None,
    invert_masks: bool,
    kinds: Kinds | None,
    project_file: Path | None,
    model: str | None,
    threshold: float | None,
    device: str,
    field_diameter: float | None,
    shard: Shard,
    scale: float | None,
    assume_disc: bool,
    widths: Literal["photograph", "mask"] | None,
    include_ungradable: bool,
    per_vessel: bool,
    reports: Path | None,
) -> None:
    """Write a row of measurements for each image of a folder or project. Run it again to resume."""
    if out.suffix.lower() != ".csv":
        raise click.UsageError("The name given to --out must end in .csv.")
    if masks and (model or threshold):
        raise click.UsageError("--masks are measured as they are, without --model or --threshold.")
    chosen = MeasureOptions(
        model=read_model_file(model) if model else None,
        threshold=threshold,
        field_diameter=field_diameter,
        micrometres_per_pixel=scale,
        assume_disc=assume_disc,
        masks=masks,
        invert_masks=invert_masks,
        mask_kinds=kinds,
        widths=widths,
        include_ungradable=include_ungradable,
        device=device,
    )
    with options.existing_project(path, project_file, read_only=True) as project:
        names = []
        if path.is_file() and path.suffix.lower() != SUFFIX:
            names = [(project.scope / path.name).relative_to(project.folder).as_posix()]
        outputs = Outputs(out, per_vessel, reports)
        outcome = measure_images(project, outputs, chosen, names, shard, options.progress_bar)
    click.echo(
        f"{outcome.done} measured, {outcome.skipped} already done, {len(outcome.problems)} failed. "
        f"The table is {outcome.table}."
    )
    if outcome.ungradable:
        click.echo(f"{outcome.ungradable} are ungradable and have no numbers; see quality_reason.")
    options.finish(outcome)
