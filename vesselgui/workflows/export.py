"""Write a project's masks, with a manifest that says who reviewed each one."""

import secrets
from pathlib import Path
from typing import Any

import msgspec

from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.geometry import as_bytes
from vesselgui.io.files import write_picture
from vesselgui.io.marks import marks_picture
from vesselgui.io.photographs import read_photograph
from vesselgui.io.tables import has_headings, read_table, write_table
from vesselgui.project.project import Project
from vesselgui.project.records import Provenance
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.outputs import MARKS_FOLDER, claim_folder, is_ours, output_names

COLUMNS = [
    *("image", "mask", "state", "reviewed", "reader", "time", *Provenance.__struct_fields__),
    *(
        "orientation",
        "patient",
        "eye",
        "visit",
        "micrometres_per_pixel",
        "reason",
        "note",
        "problem",
        "artery_vein",
    ),
]
KEY_COLUMNS = ["kind", "code", "value"]
UNSAFE_WHEN_CODED = ["reason", "note", "problem"]  # free text may name the patient


def default_key_file(out: Path) -> Path:
    out = out.resolve()
    return out.with_name(f"{out.name}-key.csv")


def export(
    project: Project,
    out: Path,
    approved_only: bool = False,
    key: Path | None = None,
    progress: Progress = iter,
) -> Outcome:
    """With `key`, images, patients and visits get random codes, and that file holds the key."""
    names = [n for n in project.names if not approved_only or project.state(n) == "approved"]
    if not names:
        raise VesselError("No image is approved yet, so there is nothing to export.")
    if key and key.resolve().is_relative_to(out.resolve()):
        raise UsageError("The key must be kept outside the export, which will be passed on.")
    manifest = out / "manifest.csv"
    earlier = _earlier_export(manifest)
    claim_folder(out / "masks", "export")
    codes = _codes(project, names, key) if key else {}
    prefix = len(project.scope.relative_to(project.folder).parts)
    shown = {n: codes.get(("image", n)) or "/".join(n.split("/")[prefix:]) for n in project.names}
    outputs = output_names(list(shown.values()))
    _refuse_other_work(earlier, {*shown.values(), *codes.values()}, out)

    # Until the new manifest is written, the old one must not vouch for masks being replaced.
    write_table(
        manifest, COLUMNS, [{"image": row["image"], "mask": row["mask"]} for row in earlier]
    )
    outcome, rows = Outcome(), []
    if key:
        names.sort(key=shown.__getitem__)  # the order of the rows would give the names away
    for name in progress(names):
        try:
            row = _export_one(project, name, out, outputs[shown[name]], approved_only)
            outcome.done += "mask" in row
            outcome.skipped += "mask" not in row
        except VesselError as error:
            outcome.fail(name, str(error))
            row = {"state": project.state(name), "reviewed": "no", "problem": str(error)}
        if key:
            row |= {kind: codes.get((kind, row.get(kind, "")), "") for kind in ("patient", "visit")}
            row |= dict.fromkeys(UNSAFE_WHEN_CODED, "")
        rows.append(row | {"image": shown[name]})
    # A mask left over from an earlier export would pass for one of these.
    names_used = {*outputs.values(), *(row["mask"].removeprefix("masks/") for row in earlier)}
    for column, folder in (("mask", out / "masks"), ("artery_vein", out / MARKS_FOLDER)):
        written = {out / row[column] for row in rows if column in row}
        for stale in {folder / name for name in names_used} - written if is_ours(folder) else ():
            if folder.resolve() in stale.resolve().parents:
                stale.unlink(missing_ok=True)
    write_table(manifest, COLUMNS, rows)
    return outcome


def _export_one(
    project: Project, name: str, out: Path, file: str, approved_only: bool
) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if project.state(name) != "excluded":
        photograph = read_photograph(project.photograph(name))
        mask, marks, provenance = project.result(name, photograph.pixels)
        if not approved_only or project.state(name) == "approved":  # it may just have been replaced
            row = {"mask": f"masks/{file}", "orientation": photograph.orientation}
            row |= msgspec.to_builtins(provenance)
            write_picture(out / row["mask"], as_bytes(mask))
            if marks is not None:
                claim_folder(out / MARKS_FOLDER, "export")
                row["artery_vein"] = f"{MARKS_FOLDER}/{file}"
                write_picture(out / row["artery_vein"], marks_picture(mask, marks))
    record = project.record(name)
    row |= {key: value for key, value in msgspec.structs.asdict(record).items() if key in COLUMNS}
    row["reader"], row["time"] = project.signature(name)
    row["micrometres_per_pixel"] = project.scale(name)
    return row | {"state": record.state, "reviewed": "yes" if record.state == "approved" else "no"}


def _earlier_export(manifest: Path) -> list[dict[str, str]]:
    if not manifest.exists():
        return []
    if not has_headings(manifest, "image", "mask", "state"):
        raise UsageError(
            f"{manifest} is not from an export and would be overwritten. Choose another folder."
        )
    return read_table(manifest)


def _refuse_other_work(earlier: list[dict[str, str]], images: set[str], out: Path) -> None:
    if foreign := [row["image"] for row in earlier if row["image"] not in images]:
        raise UsageError(
            f"{out} holds an export of other images, such as {foreign[0]}. Choose an empty folder."
        )


def _codes(project: Project, names: list[str], key: Path) -> dict[tuple[str, str], str]:
    """Codes in an existing key are used again, so that later exports line up with earlier ones."""
    if key.exists() and not has_headings(key, *KEY_COLUMNS):
        raise UsageError(f"{key} is not a key and would be overwritten. Choose another name.")
    codes = (
        {(row["kind"], row["value"]): row["code"] for row in read_table(key)}
        if key.exists()
        else {}
    )
    for name in names:
        record = project.record(name)
        for kind, value in (("image", name), ("patient", record.patient), ("visit", record.visit)):
            if value:
                codes.setdefault((kind, value), f"{kind}-{secrets.token_hex(6)}")
    rows = [{"kind": kind, "code": code, "value": value} for (kind, value), code in codes.items()]
    write_table(key, KEY_COLUMNS, rows)
    return codes
