"""One image with all that is known of it, measured."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.doubt import doubt_score
from vesselgui.annotation.edits import BaseMask
from vesselgui.errors import naming
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import Box
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import find_disc, predict
from vesselgui.io.decoded import Photograph
from vesselgui.io.photographs import read_photograph
from vesselgui.measure.measurements import Measurements, measure
from vesselgui.measure.quality import quality_scores
from vesselgui.measure.scale import ScaleSources
from vesselgui.project.project import Project
from vesselgui.project.result import Result
from vesselgui.workflows.import_masks import read_with_marks


@dataclass(frozen=True)
class MeasureOptions:
    """What is left out comes from the project. A reader's work is never overridden."""

    model: ModelFile | None = None
    threshold: float | None = None
    field_diameter: float | None = None
    micrometres_per_pixel: float | None = None  # for images without their own
    assume_disc: bool = False
    masks: Path | None = None  # a folder of masks made elsewhere, to measure instead
    invert_masks: bool = False
    device: str = "auto"

    def model_for(self, project: Project) -> tuple[ModelFile, float]:
        model = self.model or project.models.current
        return model, self.threshold or project.models.threshold_of(model)

    def scales_for(self, project: Project, name: str, dicom: float | None = None) -> ScaleSources:
        own = project.record(name).micrometres_per_pixel
        given = own or self.micrometres_per_pixel or project.scale(name)
        return ScaleSources(given, dicom, self.assume_disc or project.settings.assume_disc)


@dataclass(frozen=True)
class MeasuredImage:
    photograph: Photograph
    measured: Measurements
    facts: dict[str, Any]

    @property
    def row(self) -> dict[str, Any]:
        return self.facts | self.measured.row() | {"notes": self.measured.notes}


def review_of(project: Project, name: str) -> dict[str, Any]:
    record, (reader, time) = project.record(name), project.signature(name)
    facts = {"image": name, "state": record.state, "reader": reader, "time": time}
    return facts | {"patient": record.patient, "eye": record.eye, "visit": record.visit}


def take_reading(
    project: Project,
    name: str,
    method: MeasureOptions = MeasureOptions(),
    mask_file: Path | None = None,
) -> MeasuredImage:
    path = project.photograph(name)
    photograph = read_photograph(path)
    pixels, field_diameter = (
        photograph.pixels,
        method.field_diameter or project.settings.field_diameter,
    )
    annotation = project.annotation(name, pixels, predict=False)
    facts = review_of(project, name)
    facts["eye"] = facts["eye"] or photograph.eye
    with naming(path):
        field = find_field_of_view(pixels).mask(Box.whole(annotation.shape))
        facts |= quality_scores(pixels, field_diameter)
        if method.masks and mask_file:
            mask, marks = read_with_marks(
                mask_file, method.masks, annotation.shape, method.invert_masks
            )
            facts |= {"state": "external", "starting_point": "imported", "reader": "", "time": ""}
        else:
            if not (annotation.history.start or project.settings.blind):
                model, threshold = method.model_for(project)
                prediction = predict(model, pixels, field_diameter, method.device)
                found = BaseMask("model", prediction, model.info.name, model.hash)
                annotation.offer(found, threshold, project.settings.locked)
            mask, marks, provenance = Result.of(annotation)
            facts |= msgspec.to_builtins(provenance)
            if (start := annotation.start) and start.kind == "model":
                facts["doubt_score"] = doubt_score(start.prediction, annotation.threshold)
        if (disc := annotation.disc) is None:
            disc = find_disc(pixels, field_diameter, method.device)
        scales = method.scales_for(project, name, photograph.micrometres_per_pixel)
        return MeasuredImage(photograph, measure(Vessels(mask), field, disc, marks, scales), facts)


def measure_image(project: Project, name: str) -> dict[str, Any]:
    """One row of `vesselgui measure`. What cannot be measured is NaN or left out."""
    return take_reading(project, name).row
