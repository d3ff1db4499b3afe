"""One image's row of the table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import msgspec

from vesselgui.annotation.doubt import doubt_score
from vesselgui.errors import UsageError, naming
from vesselgui.io.decoded import Photograph
from vesselgui.measure.columns import CONTEXT, DETAIL, MAIN
from vesselgui.measure.measurements import NO_DISC, Measurements, measure
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord, Provenance
from vesselgui.project.result import ImageResult
from vesselgui.workflows.results import MeasureOptions, ProjectResults

COLUMNS = [
    *("image", "status", "notes", "state", "reader", "time", "patient", "eye", "visit"),
    *("quality", "quality_reason", "picture_kind"),
    *MAIN,
    *("flagged", "eye_source", "quality_source", "kinds_source", "fovea_source", "visible_share"),
    *Provenance.__struct_fields__,
    *("kinds_model_hash", "picture_size", "field_diameter_px"),
    *("focus_score", "exposure_score", "doubt_score"),
    *CONTEXT,
    *DETAIL,
    "source_version",
]


@dataclass(frozen=True)
class MeasuredImage:
    result: ImageResult
    measured: Measurements
    facts: dict[str, Any]

    @property
    def photograph(self) -> Photograph:
        return self.result.analysis.photograph

    @property
    def row(self) -> dict[str, Any]:
        external = self.result.external
        notes = [external.note if external else "", self.measured.notes]
        return self.facts | self.measured.row() | {"notes": " ".join(filter(None, notes))}


def review_of(record: ImageRecord) -> dict[str, Any]:
    """The columns that are known without reading the photograph."""
    return {
        "image": record.path,
        "state": record.state,
        "flagged": "yes" if record.flagged else "no",
        "reader": record.reader,
        "time": record.time,
        "patient": record.patient,
        "eye": record.eye,
        "visit": record.visit,
    }


def facts_of(result: ImageResult) -> dict[str, Any]:
    """The columns that even an ungradable picture has."""
    facts = review_of(result.record) | msgspec.to_builtins(result.provenance)
    if result.external:
        facts |= {"state": result.state, "reader": "", "time": ""}
    return facts | {
        "eye": result.eye,
        "eye_source": result.eye_source,
        "quality": result.quality.quality,
        "quality_reason": result.quality.reason,
        "quality_source": result.quality_source,
        "picture_kind": result.quality.picture_kind,
    }


def measure_result(
    result: ImageResult,
    options: MeasureOptions = MeasureOptions(),  # noqa: B008
) -> MeasuredImage:
    """Measure whatever the verdict. `row_of` is the one that heeds it."""
    analysis = result.analysis
    facts = (
        facts_of(result)
        | analysis.scores
        | {
            "status": "ok",
            "picture_size": f"{analysis.shape[1]}x{analysis.shape[0]}",
            "field_diameter_px": analysis.field_size or analysis.field.diameter,
            "kinds_source": result.kinds_source,
            "kinds_model_hash": result.kinds_model_hash,
            "fovea_source": result.fovea_source,
            "visible_share": result.visible_share,
        }
    )
    if result.provenance.starting_point == "model":
        facts["doubt_score"] = doubt_score(result.base.prediction, result.threshold)
    return MeasuredImage(result, measurements_of(result, options), facts)


def measurements_of(
    result: ImageResult,
    options: MeasureOptions = MeasureOptions(),  # noqa: B008
) -> Measurements:
    """The numbers alone, which is all that the window shows."""
    analysis = result.analysis
    with naming(analysis.path):
        measured = measure(
            result.vessels,
            result.visible,
            result.trusted_disc,
            result.kinds,
            result.scales,
            photograph=analysis.model_pixels if options.width_source == "photograph" else None,
            fovea=result.fovea,
            temporal=result.temporal,
            widths=result.widths,
            kinds_reason=result.kinds_reason,
        )
    if result.disc_doubt:
        measured.reasons[measured.reasons.index(NO_DISC)] = result.disc_doubt
    return measured


def row_of(
    result: ImageResult,
    options: MeasureOptions = MeasureOptions(),  # noqa: B008
) -> tuple[dict[str, Any], MeasuredImage | None]:
    """A rejected picture gets no numbers."""
    if options.include_ungradable or result.is_gradable:
        image = measure_result(result, options)
        return image.row, image
    note = f"This picture cannot be measured: {result.quality.reason}."
    return facts_of(result) | result.analysis.scores | {"status": "ungradable", "notes": note}, None


def measure_image(
    project: Project, name: str, widths: str = "photograph", include_ungradable: bool = False
) -> dict[str, Any]:
    """One row of `vesselgui measure`. What cannot be measured is NaN or left out."""
    if widths not in ("photograph", "mask"):
        raise UsageError(f"Widths come from the photograph or the mask; {widths!r} is neither.")
    options = MeasureOptions(
        widths="mask" if widths == "mask" else "photograph", include_ungradable=include_ungradable
    )
    return row_of(ProjectResults(project, options).of(name), options)[0]
