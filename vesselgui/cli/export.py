from pathlib import Path

import click

from vesselgui.cli import options
from vesselgui.workflows.coding import default_key_file
from vesselgui.workflows.export import export


@click.command("export")
@options.folder
@options.out
@options.project
@click.option("--approved-only", is_flag=True, help="Leave out every image that is not approved.")
@click.option("--coded", is_flag=True, help="Replace names, patients and visits by random codes.")
@click.option("--key", type=options.FILE, help="The key for --coded.  [default: OUT-key.csv]")
@click.option(
    "--photographs", is_flag=True, help="Also write upright copies, without metadata or surround."
)
@click.option("--dicom-seg", is_flag=True, help="Also write DICOM Segmentations of DICOM files.")
def command(
    folder: Path,
    out: Path,
    project_file: Path | None,
    approved_only: bool,
    coded: bool,
    key: Path | None,
    photographs: bool,
    dicom_seg: bool,
) -> None:
    """Write the masks of FOLDER's project, and a manifest of who reviewed each."""
    key = key or (default_key_file(out) if coded else None)
    with options.existing_project(folder, project_file, read_only=True) as project:
        outcome = export(
            project, out, approved_only, key, options.progress_bar, photographs, dicom_seg
        )
        approved = project.count_states()["approved"]
    click.echo(
        f"{outcome.done} exported. The masks are in {out / 'masks'}. "
        f"{approved} images are approved; see manifest.csv."
    )
    if key:
        click.echo(f"The key is {key}. Do not pass it on with the export.")
    options.finish(outcome)
