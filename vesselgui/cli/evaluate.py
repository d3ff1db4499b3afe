from collections import Counter
from pathlib import Path

import click
import msgspec

from vesselgui.cli import options
from vesselgui.io.files import write_atomically
from vesselgui.learning.datasets import DATASETS, Split, read_dataset, read_folders
from vesselgui.workflows.evaluate import FIELD_SOURCES, REGIONS, Evaluation, evaluate


@click.command("evaluate")
@click.argument("images", required=False, type=options.EXISTING_FOLDER)
@click.argument("masks", required=False, type=options.EXISTING_FOLDER)
@click.option("--dataset", type=click.Choice(list(DATASETS), case_sensitive=False))
@click.option("--root", type=options.EXISTING_FOLDER, help="The data set's folder.")
@click.option(
    "--split", type=click.Choice(["test", "train", "all"]), default="test", show_default=True
)
@options.model
@options.threshold
@options.device
@options.field_diameter
@options.invert_masks
@click.option("--artery-vein", "with_kinds", is_flag=True, help="Also score arteries and veins.")
@click.option("--json", "json_file", type=options.FILE, help="Also write the scores to this file.")
def command(
    images: Path | None,
    masks: Path | None,
    dataset: str | None,
    root: Path | None,
    split: Split,
    model: str,
    threshold: float | None,
    device: str,
    field_diameter: float | None,
    invert_masks: bool,
    with_kinds: bool,
    json_file: Path | None,
) -> None:
    """Score a model on IMAGES and their MASKS, or on a published data set."""
    if images and masks and not (dataset or root):
        labelled, pairing = read_folders(images, masks)
        problems = pairing.problems()
    elif dataset and root and not images:
        labelled, problems = read_dataset(dataset, root, split), []
    else:
        raise click.UsageError("Give either IMAGES and MASKS, or --dataset and --root.")
    from vesselgui.inference.model import load_model

    loaded = load_model(model, device)
    threshold = threshold or loaded.threshold
    result = evaluate(
        labelled, loaded, threshold, field_diameter, invert_masks, options.progress_bar, with_kinds
    )
    problems += result.problems
    if not result.images:
        options.exit_on([*problems, "No photograph could be scored."])
    click.echo(
        f"Model {loaded.file.info.name} at threshold {threshold}, on the {loaded.device_name}"
    )
    sources = Counter(result.fields.values())
    counted = [f"{FIELD_SOURCES[source]} ({count})" for source, count in sources.items()]
    click.echo(f"Field of view: {', '.join(counted)}")
    click.echo(_tables(result))
    if json_file:
        report = {"model": loaded.file.info.name, "model_hash": loaded.hash, "threshold": threshold}
        report |= {"overall": result.overall, "images": result.images, "problems": problems}
        report |= {"field_of_view_source": result.fields}
        write_atomically(json_file, msgspec.json.format(msgspec.json.encode(report)))
    options.exit_on(problems)


def _tables(result: Evaluation) -> str:
    rows = [*result.images.items(), (f"Mean of {len(result.images)}", result.overall)]
    width = max(len(name) for name, _ in [*rows, (REGIONS[0], None)])
    lines = []
    for part, means in result.overall.items():
        title = part.replace("_", " ").capitalize()
        lines += ["", title.ljust(width) + "".join(f"{score:>14}" for score in means)]
        for name, scores in rows:
            lines.append(name.ljust(width) + "".join(f"{v:14.4f}" for v in scores[part].values()))
    return "\n".join(lines)
