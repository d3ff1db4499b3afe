"""Measure many images into a table, with a row per vessel and a report for each if asked."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vesselgui.errors import UsageError, VesselError
from vesselgui.inference.on_demand import disc_model, loaded
from vesselgui.io.tables import (
    Row,
    append_lines,
    has_headings,
    line_of,
    read_lines,
    write_lines,
)
from vesselgui.measure.columns import CONTEXT, DETAIL, MAIN, PER_VESSEL
from vesselgui.prefetch import ahead
from vesselgui.project.models import LOCKED
from vesselgui.project.project import Project
from vesselgui.project.records import Provenance
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.batch import Ledger, Shard, open_ledger, version_of
from vesselgui.workflows.import_masks import pair_with_project
from vesselgui.workflows.outputs import claim_folder, output_names
from vesselgui.workflows.readings import MeasuredImage, MeasureOptions, review_of, take_reading

COLUMNS = [
    *("image", "status", "notes", "state", "reader", "time", "patient", "eye", "visit"),
    *MAIN,
    *Provenance.__struct_fields__,
    *("focus_score", "exposure_score", "doubt_score", *CONTEXT, *DETAIL, "source_version"),
]
VESSEL_COLUMNS = ["image", *PER_VESSEL]
REMEMBERED = "status", "source_version", "starting_point", "model", "model_hash", "threshold"


@dataclass(frozen=True)
class Outputs:
    table: Path
    per_vessel: bool = False
    reports: Path | None = None  # a folder


@dataclass
class Measured(Outcome):
    table: Path = Path()


def measure_images(
    project: Project,
    outputs: Outputs,
    method: MeasureOptions = MeasureOptions(),  # noqa: B008
    names: Sequence[str] = (),
    shard: Shard = Shard(),  # noqa: B008
    progress: Progress = iter,
) -> Measured:
    """Go on past bad files, and skip the images whose rows are still true."""
    if project.settings.locked and (method.model or method.threshold or method.field_diameter):
        raise UsageError(LOCKED)
    outcome, names = Measured(), names or project.names
    mask_files: dict[str, Path] = {}
    if method.masks:
        mask_files, outcome.problems = pair_with_project(project, method.masks)
        names = [name for name in names if not _is_among_masks(project, name, method.masks)]
    reports = {}
    if outputs.reports:
        claim_folder(outputs.reports, "measure")
        reports = {
            n: (outputs.reports / o).with_suffix(".pdf")
            for n, o in output_names(project.names).items()
        }

    def version(name: str) -> str:
        files = [project.photograph(name), *[mask_files.get(name)] * (name in mask_files)]
        inputs = [*map(version_of, filter(None, files)), project.record(name)]
        inputs += [method.scales_for(project, name), method.model_for(project)[1]]
        inputs += [method.model_for(project)[0].hash, disc_model().hash]
        inputs += [project.settings.field_diameter, project.settings.locked, outputs.per_vessel]
        return "v" + hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]

    def is_finished(name: str) -> bool:
        row = ledger.earlier.get(name, {})
        is_true = row.get("status") == "ok" and row["source_version"] == version(name)
        if is_true and outputs.per_vessel:
            is_true = (
                vessels_table(ledger.found_in.get(name, outputs.table)).exists()
                or name not in ledger.lines
            )
        return is_true and (not reports or reports[name].exists())

    def run(name: str) -> tuple[Row, MeasuredImage | None]:
        row = review_of(project, name) | {"source_version": version(name)}
        try:
            if project.state(name) == "excluded":
                return row | {"status": "excluded", "notes": project.record(name).reason}, None
            if method.masks and name not in mask_files:
                raise VesselError(f"{Path(name).name} has no single mask in {method.masks.name}.")
            reading = take_reading(project, name, method, mask_files.get(name))
        except VesselError as error:
            return row | {"status": "failed", "notes": str(error)}, None
        return row | reading.row | {"status": "ok"}, reading

    settings = _settings(project, method)
    with open_ledger(outputs.table, COLUMNS, settings, shard, REMEMBERED) as ledger:
        outcome.table, own = ledger.path, shard.of(names)
        waiting = [name for name in own if not is_finished(name)]
        outcome.skipped = len(own) - len(waiting)
        for stale in ledger.lines.keys() - set(project.names) | set(waiting):
            ledger.lines.pop(stale, None)
        if outputs.per_vessel:
            _keep_vessels_of(ledger)
        elif (old := vessels_table(ledger.path)).exists() and has_headings(
            old, *VESSEL_COLUMNS[:3]
        ):
            outcome.remarks.append(
                f"{old.name} is from an earlier run and was not brought up to date."
            )
        ledger.rewrite()
        finished = set(project.names) - set(waiting)
        origins = Counter(_origin(r) for n, r in ledger.earlier.items() if n in finished)
        questions = []
        with loaded(disc_model(), method.device).shared_by_threads(len(waiting)) as threads:
            for name, (row, reading) in zip(
                progress(waiting), ahead(run, waiting, threads), strict=True
            ):
                if reports:
                    _replace_report(reports[name], reading)
                if reading:
                    if outputs.per_vessel:
                        rows = (
                            {"image": name} | vessel for vessel in reading.measured.vessel_rows()
                        )
                        append_lines(
                            vessels_table(ledger.path), (line_of(VESSEL_COLUMNS, r) for r in rows)
                        )
                    outcome.done += 1
                    origins[_origin(row)] += 1
                    if question := reading.measured.scale.question:
                        questions.append(f"{name}: {question}")
                elif row["status"] == "failed":
                    outcome.fail(name, row["notes"])
                ledger.record(row)
    if questions:
        outcome.remarks.append(f"The scale of {len(questions)} images is in doubt. {questions[0]}")
    origins.pop("", None)
    if len(origins) > 1:
        mixture = "; ".join(f"{count} from {origin}" for origin, count in origins.most_common(6))
        outcome.remarks.append(
            f"The rows mix models or thresholds, and calibre moves with both: {mixture}."
        )
    return outcome


def vessels_table(table: Path) -> Path:
    return table.with_stem(f"{table.stem}-vessels")


def _is_among_masks(project: Project, name: str, masks: Path) -> bool:
    masks = masks.absolute()
    return not project.scope.is_relative_to(masks) and project.photograph(name).is_relative_to(
        masks
    )


def _settings(project: Project, method: MeasureOptions) -> dict[str, Any]:
    """What must stay the same to resume. The project's own settings may change between runs."""
    return {
        "source": hashlib.sha256(bytes(project.scope.resolve())).hexdigest()[:12],
        "model_hash": method.model and method.model.hash,
        "threshold": method.threshold,
        "field_diameter": method.field_diameter,
        "masks": bool(method.masks),
        "invert_masks": method.invert_masks,
    }


def _origin(row: Row) -> str:
    if row["status"] != "ok":
        return ""
    if row["starting_point"] != "model":
        return "drawn or imported masks"
    return f"{row['model']} ({row['model_hash'][:6]}) at {float(row['threshold']):g}"


def _keep_vessels_of(ledger: Ledger) -> None:
    own = vessels_table(ledger.path)
    if own.exists() and not has_headings(own, *VESSEL_COLUMNS[:3]):
        raise UsageError(f"{own} is another table and would be overwritten. Choose another name.")
    lines = (
        line
        for table in sorted({ledger.found_in[name] for name in ledger.lines})
        for row, line in read_lines(vessels_table(table), VESSEL_COLUMNS)
        if row["image"] in ledger.lines and ledger.found_in[row["image"]] == table
    )
    write_lines(own, VESSEL_COLUMNS, lines)


def _replace_report(path: Path, reading: MeasuredImage | None) -> None:
    from vesselgui.workflows.report import write_report

    if reading:
        write_report(path, reading)
    else:  # an older one must not pass for this image's
        path.unlink(missing_ok=True)
