"""Measure many images into a table, with a row per vessel and a report for each if asked."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vesselgui.errors import UsageError, VesselError
from vesselgui.inference.on_demand import landmark_model
from vesselgui.io.folders import first_names
from vesselgui.io.identity import FileStamp, lasting_stamps
from vesselgui.io.tables import Row, append_lines, has_headings, line_of, read_lines, write_lines
from vesselgui.measure.columns import PER_VESSEL
from vesselgui.project.project import Project
from vesselgui.quality.disc_check import unusual_discs
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.batch import Ledger, Shard, is_this_version, open_ledger, version_of
from vesselgui.workflows.import_masks import pair_with_project
from vesselgui.workflows.measured_image import COLUMNS, MeasuredImage, review_of, row_of
from vesselgui.workflows.outputs import claim_folder, output_names
from vesselgui.workflows.results import MeasureOptions, ProjectResults, in_parallel

VESSEL_COLUMNS = ["image", *PER_VESSEL]
REMEMBERED = [
    *("status", "state", "source_version", "starting_point", "model", "model_hash", "threshold"),
    *("picture_size", "disc_source", "disc_diameter_px"),
]


@dataclass(frozen=True)
class Outputs:
    table: Path
    per_vessel: bool = False
    reports: Path | None = None  # a folder


@dataclass
class Measured(Outcome):
    table: Path = Path()
    ungradable: int = 0  # rows, also those of earlier runs


def row_version(results: ProjectResults, name: str, *others: object) -> str:
    """Changes when anything does that the image's row depends on, the program included.

    The photograph is not read, so its stamp belongs among the `others`.
    """
    settings, options = results.settings_for(name), results.options
    models = [settings.model, settings.kinds_model, landmark_model()]
    return version_of(
        [model and model.hash for model in models],
        (settings.field_diameter, results.threshold, results.project.rules),
        (options.width_source, options.include_ungradable, options.mask_kinds),
        replace(results.project.record(name), stamp=FileStamp(), note=""),
        results.scales_for(name),
        *others,
    )


def table_row(
    results: ProjectResults, name: str, mask_file: Path | None = None, folder_doubt: str = ""
) -> tuple[dict[str, Any], MeasuredImage | None]:
    """The image's row whatever happens to it: ok, ungradable, excluded or failed."""
    record, masks = results.project.record(name), results.options.masks
    if record.state == "excluded":
        return review_of(record) | {"status": "excluded", "notes": record.reason}, None
    try:
        if masks and not mask_file:
            raise VesselError(f"{Path(name).name} has no single mask in {masks.name}.")
        result = dataclasses.replace(results.of(name, mask_file), folder_doubt=folder_doubt)
        return row_of(result, results.options)
    except VesselError as error:
        return review_of(record) | {"status": "failed", "notes": str(error)}, None


def doubts_in_folder(rows: Mapping[str, Row]) -> dict[str, str]:
    """The `folder_doubt` of each unchecked disc whose size is far from its camera's usual one."""
    discs = {
        name: (row["picture_size"], float(row["disc_diameter_px"]))
        for name, row in rows.items()
        if row.get("disc_diameter_px")
    }
    return {
        name: doubt
        for name, doubt in unusual_discs(discs).items()
        if rows[name]["disc_source"] == "model" and rows[name]["state"] != "approved"
    }


def measure_images(
    project: Project,
    outputs: Outputs,
    options: MeasureOptions = MeasureOptions(),  # noqa: B008
    names: Sequence[str] = (),
    shard: Shard = Shard(),  # noqa: B008
    progress: Progress = iter,
) -> Measured:
    """Go on past bad files, and skip the images whose rows are still true."""
    run = _Run(ProjectResults(project, options), outputs)
    names = names or project.names
    if options.masks:
        names = [name for name in names if not _is_among_masks(project, name, options.masks)]
    settings = _settings(project, options)
    with open_ledger(outputs.table, COLUMNS, settings, shard, REMEMBERED) as ledger:
        run.measure(ledger, run.resume(ledger, shard.of(names)), progress)
        if shard.total == 1:  # a shard leaves this to the run that gathers all the rows
            run.check_discs(ledger)
    return run.conclude()


class _Run:
    def __init__(self, results: ProjectResults, outputs: Outputs) -> None:
        self._results, self._outputs, project = results, outputs, results.project
        self._outcome = Measured(remarks=list(project.left_out))
        self._mask_files: dict[str, Path] = {}
        if masks := results.options.masks:
            self._mask_files, self._outcome.problems = pair_with_project(project, masks)
        self._stamps = lasting_stamps({name: project.photograph(name) for name in project.names})
        self._mask_stamps = lasting_stamps(self._mask_files)
        self._reports: dict[str, Path] = {}
        if folder := outputs.reports:
            claim_folder(folder, "measure")
            for name, file in output_names(project.names).items():
                self._reports[name] = (folder / file).with_suffix(".pdf")
        self._rows: dict[str, Row] = {}  # the remembered columns of each row that is true
        self._measured: set[str] = set()
        self._doubts: dict[str, str] = {}
        self._scale_questions: dict[str, str] = {}

    def resume(self, ledger: Ledger, names: Sequence[str]) -> list[str]:
        """Clear away the rows that are no longer true, and return the names left to measure."""
        waiting = [name for name in names if not self._is_finished(ledger, name)]
        self._outcome.table, self._outcome.skipped = ledger.path, len(names) - len(waiting)
        kept = self._stamps.keys() - set(waiting)
        for name, row in ledger.earlier.items():
            if name in kept and is_this_version(row["source_version"]):
                self._rows[name] = row
            else:
                ledger.lines.pop(name, None)
        old = vessels_table(ledger.path)
        if self._outputs.per_vessel:
            _keep_vessels_of(ledger)
        elif old.exists() and has_headings(old, *VESSEL_COLUMNS[:3]):
            remark = f"{old.name} is from an earlier run and was not brought up to date."
            self._outcome.remarks.append(remark)
        ledger.rewrite()
        return waiting

    def measure(self, ledger: Ledger, names: Sequence[str], progress: Progress = iter) -> None:
        device = self._results.options.device
        for name, (row, image) in in_parallel(self._measure_one, names, device, progress):
            if self._reports:
                _replace_report(self._reports[name], image)
            if image:
                self._measured.add(name)
                if question := image.measured.scale.question:
                    self._scale_questions[name] = question
            if image and self._outputs.per_vessel:
                rows = ({"image": name} | vessel for vessel in image.measured.vessel_rows())
                append_lines(vessels_table(ledger.path), (line_of(VESSEL_COLUMNS, r) for r in rows))
            if row["status"] == "failed":
                self._outcome.fail(name, row["notes"])
            self._rows[name] = {column: row.get(column) for column in REMEMBERED}
            ledger.record(row)

    def check_discs(self, ledger: Ledger) -> None:
        """Measure again, without their discs, the images whose discs do not fit the folder."""
        self._doubts = doubts_in_folder(self._rows)
        if not self._doubts:
            return
        for name in self._doubts:
            del ledger.lines[name]
        ledger.found_in = dict.fromkeys(ledger.lines, ledger.path)
        if self._outputs.per_vessel:
            _keep_vessels_of(ledger)
        self.measure(ledger, list(self._doubts))
        self._outcome.remarks.append(
            f"{len(self._doubts)} optic discs are far from the folder's usual size and were not "
            f"used: {first_names(list(self._doubts))}."
        )

    def conclude(self) -> Measured:
        outcome, rows = self._outcome, self._rows.values()
        outcome.done = len(self._measured)
        outcome.ungradable = sum(row["status"] == "ungradable" for row in rows)
        if questions := self._scale_questions:
            first = ": ".join(next(iter(questions.items())))
            outcome.remarks.append(f"The scale of {len(questions)} images is in doubt. {first}")
        origins = Counter(_origin(row) for row in rows if row["status"] == "ok")
        if len(origins) > 1:
            mixture = "; ".join(
                f"{count} from {origin}" for origin, count in origins.most_common(6)
            )
            outcome.remarks.append(
                "The rows mix models or thresholds, and density and mean width move with both: "
                f"{mixture}."
            )
        return outcome

    def _measure_one(self, name: str) -> tuple[Row, MeasuredImage | None]:
        version = self._version(name)  # first, so that an edit meanwhile makes the row stale
        mask_file, doubt = self._mask_files.get(name), self._doubts.get(name, "")
        row, image = table_row(self._results, name, mask_file, doubt)
        return row | {"source_version": version}, image

    def _version(self, name: str) -> str:
        files = self._stamps[name], self._mask_stamps.get(name)
        return row_version(self._results, name, files, self._outputs.per_vessel)

    def _is_finished(self, ledger: Ledger, name: str) -> bool:
        row = ledger.earlier.get(name)
        if not row or row["source_version"] != self._version(name):
            return False
        if row["status"] != "ok":
            return row["status"] == "ungradable"
        lacks_vessels = (
            self._outputs.per_vessel
            and name in ledger.lines
            and not vessels_table(ledger.found_in[name]).exists()
        )
        return not lacks_vessels and (not self._reports or self._reports[name].exists())


def _origin(row: Row) -> str:
    if row["starting_point"] != "model":
        return "drawn or imported masks"
    return f"{row['model']} ({row['model_hash'][:6]}) at {float(row['threshold']):g}"


def vessels_table(table: Path) -> Path:
    return table.with_stem(f"{table.stem}-vessels")


def _is_among_masks(project: Project, name: str, masks: Path) -> bool:
    masks = masks.absolute()
    return not project.scope.is_relative_to(masks) and project.photograph(name).is_relative_to(
        masks
    )


def _settings(project: Project, options: MeasureOptions) -> dict[str, Any]:
    """What must stay the same to resume. The project's own settings may change between runs."""
    return {
        "source": hashlib.sha256(bytes(project.scope.resolve())).hexdigest()[:12],
        "model_hash": options.model and options.model.hash,
        "threshold": options.threshold,
        "field_diameter": options.field_diameter,
        "masks": bool(options.masks),
        "invert_masks": options.invert_masks,
    }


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


def _replace_report(path: Path, image: MeasuredImage | None) -> None:
    from vesselgui.workflows.report import write_report

    if image:
        write_report(path, image)
    else:  # an older one must not pass for this image's
        path.unlink(missing_ok=True)
