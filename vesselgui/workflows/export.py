"""Write a project's masks, with a manifest that says who reviewed each one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from vesselgui.analysis.analysis import Analysis, AnalysisSettings
from vesselgui.errors import UsageError, VesselError, require_extra
from vesselgui.imaging.geometry import as_bytes
from vesselgui.io.dicom import is_named_like_dicom
from vesselgui.io.files import write_picture
from vesselgui.io.tables import has_headings, read_table, write_table
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord, Provenance
from vesselgui.project.result import ImageResult
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.coding import assign_codes, require_nameless
from vesselgui.workflows.dicom_seg import write_segmentation
from vesselgui.workflows.kinds_files import write_kinds
from vesselgui.workflows.measured_image import facts_of, review_of
from vesselgui.workflows.outputs import MARKS_FOLDER, claim_folder, is_ours, output_names
from vesselgui.workflows.results import ProjectResults, in_parallel

COLUMNS = [
    *("image", "mask", "state", "reviewed", "reader", "time", *Provenance.__struct_fields__),
    *("orientation", "patient", "eye", "visit", "micrometres_per_pixel"),
    *("reason", "note", "problem", "artery_vein", "kinds_source", "kinds_model_hash"),
    *("flagged", "eye_source", "scale_source", "quality", "quality_reason"),
    *("photograph", "dicom_seg"),
]
FOLDERS = {  # by the column that names their files
    "mask": "masks",
    "artery_vein": MARKS_FOLDER,
    "photograph": "photographs",
    "dicom_seg": "dicom-seg",
}
UNSAFE_WHEN_CODED = ["reason", "note", "problem"]  # free text may name the patient
PARTIAL_FILE = re.compile(r"\.[0-9a-f]{32}\.partial")


def _write_mask(path: Path, result: ImageResult) -> None:
    write_picture(path, as_bytes(result.mask))


def _write_photograph(path: Path, result: ImageResult) -> None:
    """Blank outside the field, where cameras burn in names and dates."""
    write_picture(path, result.analysis.pixels * result.field[..., None])


WRITERS = {
    "mask": _write_mask,
    "artery_vein": write_kinds,
    "photograph": _write_photograph,
    "dicom_seg": write_segmentation,
}


def export(
    project: Project,
    out: Path,
    approved_only: bool = False,
    key: Path | None = None,
    progress: Progress = iter,
    photographs: bool = False,
    dicom_seg: bool = False,
) -> Outcome:
    """With `key`, images, patients and visits get random codes, and that file holds the key."""
    if dicom_seg and key:
        raise UsageError("A DICOM Segmentation names its patient, so it cannot be coded.")
    if dicom_seg:
        require_extra("DICOM Segmentation", "dicom-seg", "highdicom")
    results = ProjectResults(project)
    extras = {"photograph": photographs, "dicom_seg": dicom_seg}
    columns = [column for column in FOLDERS if extras.get(column, True)]
    names = [n for n in project.names if not approved_only or project.state(n) == "approved"]
    if not names:
        raise VesselError("No image is approved yet, so there is nothing to export.")
    if key and key.resolve().is_relative_to(out.resolve()):
        raise UsageError("The key must be kept outside the export, which will be passed on.")
    manifest = out / "manifest.csv"
    earlier = _earlier_export(manifest)
    _clear_partial_files(out)
    if key:
        require_nameless(out, list(earlier), list(FOLDERS.values()))
    for column in columns:
        claim_folder(out / FOLDERS[column], "export")
    codes = assign_codes(project, names, key) if key else {}
    prefix = len(project.scope.relative_to(project.folder).parts)
    shown = {n: codes.get(("image", n)) or "/".join(n.split("/")[prefix:]) for n in project.names}
    files = output_names(list(shown.values()))
    _refuse_other_work(list(earlier), {*shown.values(), *codes.values()}, out)
    if key:
        names.sort(key=shown.__getitem__)  # the order of the rows would give the names away

    # Until the new manifest is written, the old one must not vouch for masks being replaced.
    planned = {shown[name]: f"masks/{files[shown[name]]}" for name in names} | earlier
    write_table(manifest, COLUMNS, [{"image": i, "mask": mask} for i, mask in planned.items()])

    def run(name: str) -> dict[str, Any]:
        try:
            return _export_one(results, name, out, files[shown[name]], approved_only, columns)
        except VesselError as error:
            return _review_of(project.record(name)) | {"reviewed": "no", "problem": str(error)}

    outcome, rows = Outcome(remarks=list(project.left_out)), []
    for name, row in in_parallel(run, names, results.settings.device, progress):
        if "problem" in row:
            outcome.fail(name, row["problem"])
        elif "mask" in row:
            outcome.done += 1
        else:
            outcome.skipped += 1
        if key:
            row |= {kind: codes.get((kind, row[kind]), "") for kind in ("patient", "visit")}
            row |= dict.fromkeys(UNSAFE_WHEN_CODED, "")
        rows.append(row | {"image": shown[name]})
    used = {*files.values(), *(mask.removeprefix("masks/") for mask in earlier.values())}
    _clear_stale_pictures(out, used, rows)
    write_table(manifest, COLUMNS, rows)
    if turned := sum(row.get("orientation", 1) != 1 for row in rows):
        outcome.remarks.append(
            f"{turned} masks belong to photographs that were turned upright by their EXIF "
            "orientation. A program that ignores EXIF needs the upright copies of --photographs."
        )
    if dicom_seg and (others := sum("mask" in row and "dicom_seg" not in row for row in rows)):
        outcome.remarks.append(f"{others} photographs are not DICOM, so have no segmentation.")
    return outcome


def _review_of(record: ImageRecord) -> dict[str, Any]:
    reviewed = "yes" if record.state == "approved" else "no"
    return review_of(record) | {"reviewed": reviewed, "reason": record.reason, "note": record.note}


def _export_one(
    results: ProjectResults,
    name: str,
    out: Path,
    file: str,
    approved_only: bool,
    columns: list[str],
) -> dict[str, Any]:
    if (record := results.project.record(name)).state == "excluded":
        return _review_of(record)
    result = results.of(name)
    if result.state == "excluded" or (approved_only and result.state != "approved"):
        return _review_of(result.record)  # the photograph has just been replaced
    row = _review_of(result.record) | {"orientation": result.analysis.photograph.orientation}
    if result.record.pinned and not _shows_a_retina(result.analysis):
        result = replace(result, analysis=result.analysis.with_settings(AnalysisSettings(None)))
        row |= msgspec.to_builtins(result.provenance)
        columns = [column for column in columns if column != "photograph"]
    else:
        row |= facts_of(result) | {"scale_source": result.scale.source}
        row["micrometres_per_pixel"] = result.scale.micrometres_per_pixel
    row |= {"kinds_source": result.kinds_source, "kinds_model_hash": result.kinds_model_hash}
    paths = {column: _path_of(column, file) for column in columns}
    if result.kinds_source == "none":
        del paths["artery_vein"]
    if not is_named_like_dicom(result.analysis.path):
        paths.pop("dicom_seg", None)
    for column, path in paths.items():
        WRITERS[column](out / path, result)
    return row | paths


def _shows_a_retina(analysis: Analysis) -> bool:
    """A reader's mask is exported even from a picture too dark or blank for any model."""
    try:
        analysis.compute("picture")
    except VesselError:
        return False
    return True


def _path_of(column: str, file: str) -> str:
    name = f"{file.removesuffix('.png')}.dcm" if column == "dicom_seg" else file
    return f"{FOLDERS[column]}/{name}"


def _earlier_export(manifest: Path) -> dict[str, str]:
    """Each image's mask."""
    if not manifest.exists():
        return {}
    if not has_headings(manifest, "image", "mask", "state"):
        raise UsageError(
            f"{manifest} is not from an export and would be overwritten. Choose another folder."
        )
    return {row["image"]: row["mask"] for row in read_table(manifest)}


def _refuse_other_work(earlier: list[str], images: set[str], out: Path) -> None:
    if foreign := [image for image in earlier if image not in images]:
        raise UsageError(
            f"{out} holds an export of other images, such as {foreign[0]}. Choose an empty folder."
        )


def _clear_partial_files(out: Path) -> None:
    """Those that a killed export left behind."""
    found = list(out.glob(".*.partial"))
    for folder in FOLDERS.values():
        found += (out / folder).rglob(".*.partial")
    for path in found:
        if PARTIAL_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _clear_stale_pictures(out: Path, files: set[str], rows: list[dict[str, Any]]) -> None:
    """A picture left over from an earlier export would pass for one of this export's."""
    for column, folder in ((column, out / name) for column, name in FOLDERS.items()):
        if is_ours(folder):
            written = {out / row[column] for row in rows if column in row}
            for stale in {out / _path_of(column, file) for file in files} - written:
                if folder.resolve() in stale.resolve().parents:
                    stale.unlink(missing_ok=True)
