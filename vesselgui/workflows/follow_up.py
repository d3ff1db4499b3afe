"""Each eye's later visits against its first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vesselgui.errors import UsageError, VesselError
from vesselgui.io.tables import has_headings, write_table
from vesselgui.measure.alignment import MIXED_UP, NotAlignedError, Visit
from vesselgui.measure.change import GROUPS, VisitChange, compare_visits
from vesselgui.project.project import Project
from vesselgui.project.result import ImageResult
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.results import MeasureOptions, ProjectResults, in_parallel
from vesselgui.workflows.visits import VisitOrderError, visit_ranks

COLUMNS = [
    *("patient", "eye", "image_before", "image_after", "status"),
    *(f"{group}_width_{part}" for part in ("change", "noise") for group in GROUPS),
    *("notes", "visit_before", "visit_after", "eye_source"),
    *(f"{group}_segments" for group in GROUPS),
    *("magnification", "shared_share"),
]
NO_DETAILS = "No photograph has both a patient and a visit. Give them with `vesselgui details`."
Row = dict[str, Any]


@dataclass
class FollowedUp(Outcome):
    statuses: Counter[str] = field(default_factory=Counter)


class _Photograph(NamedTuple):
    name: str
    eye: str
    rank: int  # of its visit among the patient's
    visit: Visit
    row: Row


def visit_of(result: ImageResult) -> Visit:
    pixels = result.analysis.model_pixels
    return Visit(pixels, result.vessels, result.visible, result.kinds, result.trusted_disc)


def may_be_one_eye(one: str, other: str) -> bool:
    """By their sides. Where a side is not known, the vessels decide."""
    return one == other or not (one and other)


def follow_up(
    project: Project,
    table: Path,
    options: MeasureOptions = MeasureOptions(),  # noqa: B008
    progress: Progress = iter,
) -> FollowedUp:
    """Every photograph but an eye's first gets a row: its change, or why it has none."""
    if table.exists() and not has_headings(table, *COLUMNS[:4]):
        raise UsageError(f"{table} is another table and would be overwritten. Choose another name.")
    patients: dict[str, list[str]] = defaultdict(list)
    undescribed = []
    for record in map(project.record, project.names):
        if record.patient and record.visit:
            patients[record.patient].append(record.path)
        else:
            notes = "Its patient or its visit is not given."
            undescribed.append(_row(project, record.path, status="no details", notes=notes))
    if not patients:
        raise VesselError(NO_DETAILS)
    results = ProjectResults(project, options)
    study = {project.record(name).visit for name in project.names}

    def rows_of(patient: str) -> list[Row]:
        return list(_patient_rows(results, patients[patient], study))

    done = in_parallel(rows_of, list(patients), options.device, progress)
    rows = [row for _, own in done for row in own] + undescribed
    table.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, COLUMNS, rows)

    outcome = FollowedUp(statuses=Counter(row["status"] for row in rows))
    outcome.done, remarks = outcome.statuses["ok"], list(project.left_out)
    for row in rows:
        if row["status"] == "failed":
            outcome.fail(row["image_after"], row["notes"])
        elif row["status"] == "not aligned":
            remarks.append(f"{row['image_before']} and {row['image_after']}: {row['notes']}")
        elif row["status"] == "no order":
            remarks.append(f"Patient {row['patient']}: {row['notes']}")
    outcome.remarks = list(dict.fromkeys(remarks))
    return outcome


def _row(project: Project, name: str, **cells: Any) -> Row:
    record = project.record(name)
    facts = {"patient": record.patient, "eye": record.eye, "visit_after": record.visit}
    return facts | {"image_after": name} | cells


def _patient_rows(results: ProjectResults, names: list[str], study: set[str]) -> Iterator[Row]:
    """Only the first visit's photographs are kept in memory."""
    project, visits = results.project, {}
    for record in map(project.record, names):
        if record.state == "excluded":
            yield _row(project, record.path, status="excluded", notes=record.reason)
        else:
            visits[record.path] = record.visit
    try:
        ranks = visit_ranks(set(visits.values()), study)
    except VisitOrderError as error:
        yield from (_row(project, name, status="no order", notes=str(error)) for name in visits)
        return

    firsts: list[_Photograph] = []
    followed: set[str] = set()
    for name in sorted(visits, key=lambda name: ranks[visits[name]]):
        photograph = _read(results, name, ranks[visits[name]])
        if isinstance(photograph, dict):
            yield photograph
            continue
        candidates = [first for first in firsts if may_be_one_eye(first.eye, photograph.eye)]
        if earlier := [first for first in candidates if first.rank < photograph.rank]:
            followed.update(first.name for first in earlier)
            yield _compared(earlier, photograph)
        else:
            firsts.append(photograph)
    for first in firsts:
        if first.name not in followed:
            yield first.row | {
                "status": "one visit",
                "notes": "This eye has no other visit to use.",
            }


def _read(results: ProjectResults, name: str, rank: int) -> _Photograph | Row:
    """The photograph, or the row that says why it is of no use."""
    row = _row(results.project, name)
    try:
        result = results.of(name)
        row |= {"eye": result.eye, "eye_source": result.eye_source}
        if not (result.is_gradable or results.options.include_ungradable):
            notes = f"This picture cannot be measured: {result.quality.reason}."
            return row | {"status": "ungradable", "notes": notes}
        return _Photograph(name, result.eye, rank, visit_of(result), row)
    except VesselError as error:
        return row | {"status": "failed", "notes": str(error)}


def _compared(firsts: list[_Photograph], later: _Photograph) -> Row:
    """Of the first visit's photographs, the one that shares the most with the later one counts."""
    pairs: list[tuple[_Photograph, VisitChange]] = []
    reason = MIXED_UP
    for first in firsts:
        try:
            pairs.append((first, compare_visits(first.visit, later.visit)))
        except NotAlignedError as error:
            reason = str(error)
    first, pair = max(pairs, key=lambda each: each[1].alignment.shared, default=(firsts[0], None))
    row = later.row | {"image_before": first.name, "visit_before": first.row["visit_after"]}
    if not pair:
        return row | {"status": "not aligned", "notes": reason}
    row |= {"status": "ok", "eye": later.eye or first.eye, "shared_share": pair.alignment.shared}
    row |= {"magnification": pair.alignment.magnification}
    for group, change in pair.summaries.items():
        row[f"{group}_width_change"], row[f"{group}_width_noise"], row[f"{group}_segments"] = change
    notes = [pair.notes]
    if first.rank:
        notes.append("The patient's first visit has no usable photograph of this eye.")
    return row | {"notes": " ".join(filter(None, notes))}
