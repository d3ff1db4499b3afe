from dataclasses import replace
from pathlib import Path

import click

from vesselgui.analysis.analysis import warm_up
from vesselgui.cli import options
from vesselgui.inference.model_file import read_model_file
from vesselgui.inference.on_demand import kinds_model
from vesselgui.workflows.batch import Shard
from vesselgui.workflows.segment import Segmenter, SegmentOutputs, segment, segmenter_for


@click.command("segment")
@click.argument("paths", nargs=-1, required=True, type=options.EXISTING)
@options.out
@options.project
@click.option(
    "--model",
    help="A shipped model's name, or a model file.  [default: the project's, if there is one]",
)
@options.threshold
@options.device
@options.field_diameter
@options.shard
@click.option("--probability", is_flag=True, help="Also write probability maps.")
@click.option("--overlays", is_flag=True, help="Also write each photograph with its mask on it.")
@click.option("--artery-vein", is_flag=True, help="Also write arteries in red and veins in blue.")
def command(
    paths: tuple[Path, ...],
    out: Path,
    project_file: Path | None,
    model: str | None,
    threshold: float | None,
    device: str,
    field_diameter: float | None,
    shard: Shard,
    probability: bool,
    overlays: bool,
    artery_vein: bool,
) -> None:
    """Write a vessel mask for each photograph. Run it again to resume."""
    options.require_existing(project_file)
    file = read_model_file(model or "default")
    segmenter = Segmenter(file, kinds_model(), file.info.threshold)
    if not model:
        segmenter = segmenter_for(paths, project_file, default=segmenter)
    segmenter = replace(
        segmenter,
        threshold=threshold or segmenter.threshold,
        field_diameter=field_diameter or segmenter.field_diameter,
        device=device,
    )
    origin = f", from the project {segmenter.project_file}" if segmenter.project_file else ""
    click.echo(f"Model {segmenter.model.info.name} at threshold {segmenter.threshold:g}{origin}.")
    settings = segmenter.settings_for(Path())
    warm_up(settings)  # a wrong --device must be refused before anything is written
    outputs = SegmentOutputs(probability=probability, overlays=overlays, artery_vein=artery_vein)
    outcome = segment(paths, out, segmenter, outputs, shard, options.progress_bar)
    click.echo(
        f"{outcome.done} segmented on the {warm_up(settings)}, {outcome.skipped} already done, "
        f"{len(outcome.problems)} failed. The masks are in {out / 'masks'}."
    )
    if outcome.rejected:
        click.echo(f"{outcome.rejected} cannot be measured; segment.csv gives the reasons.")
    options.finish(outcome)
