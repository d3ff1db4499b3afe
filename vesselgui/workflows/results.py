"""The results of many images, all made with the models that were in use when the job began."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from vesselgui.analysis.analysis import Analysis, AnalysisSettings
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import landmark_model, loaded
from vesselgui.io.marks import Kinds
from vesselgui.measure.scale import ScaleSources
from vesselgui.prefetch import ahead
from vesselgui.project.project import Project
from vesselgui.project.result import ExternalMask, ImageResult
from vesselgui.workflows import Progress
from vesselgui.workflows.import_masks import read_mask_file

Done = TypeVar("Done")


@dataclass(frozen=True)
class MeasureOptions:
    """What is left out comes from the project. A reader's work is never overridden."""

    model: ModelFile | None = None
    threshold: float | None = None
    field_diameter: float | None = None  # for images without their own
    micrometres_per_pixel: float | None = None  # likewise
    assume_disc: bool = False
    masks: Path | None = None  # a folder of masks made elsewhere, to measure instead
    invert_masks: bool = False
    mask_kinds: Kinds | None = None
    widths: Literal["photograph", "mask"] | None = None  # for the equivalents
    include_ungradable: bool = False
    device: str = "auto"

    @property
    def width_source(self) -> str:
        return self.widths or ("mask" if self.masks else "photograph")


class ProjectResults:
    def __init__(self, project: Project, options: MeasureOptions = MeasureOptions()) -> None:
        overrides = "model", "threshold", "field_diameter"
        project.rules.check_change(name for name in overrides if getattr(options, name))
        self.project, self.options = project, options
        own = project.analysis_settings()
        model = None if options.masks or project.rules.blind else options.model or own.model
        self.settings = AnalysisSettings(
            model=model,
            kinds_model=own.kinds_model,
            field_diameter=options.field_diameter or own.field_diameter,
            device=options.device,
        )
        self.threshold = options.threshold or (
            project.models.threshold_of(model) if model else None
        )

    def settings_for(self, name: str) -> AnalysisSettings:
        own = self.project.record(name).field_diameter
        return replace(self.settings, field_diameter=own) if own else self.settings

    def scales_for(self, name: str, dicom: float | None = None) -> ScaleSources:
        own = self.project.record(name).micrometres_per_pixel
        return ScaleSources(
            user=own or self.options.micrometres_per_pixel or self.project.scale(name),
            dicom=dicom,
            assume_disc=self.options.assume_disc or self.project.settings.assume_disc,
        )

    def of(
        self, name: str, mask_file: Path | None = None, analysis: Analysis | None = None
    ) -> ImageResult:
        """An `analysis` of the same photograph saves reading it, and the parts that fit."""
        options, settings = self.options, self.settings_for(name)
        if analysis and analysis.path == self.project.photograph(name):
            analysis = analysis.with_settings(settings)
        else:
            analysis = self.project.analysis(name, settings)
        result = self.project.result(name, analysis, default_threshold=self.threshold)
        external = None
        if options.masks and mask_file:
            file = read_mask_file(
                mask_file, options.masks, analysis.shape, options.invert_masks, options.mask_kinds
            )
            external = ExternalMask(file.mask, file.marks, file.model_kinds, file.note)
        scales = self.scales_for(name, result.scales.dicom)._replace(
            picture_side=max(analysis.shape)
        )
        return replace(result, scales=scales, external=external)


def in_parallel(
    work: Callable[[str], Done], names: Sequence[str], device: str, progress: Progress
) -> Iterator[tuple[str, Done]]:
    """Take whole photographs through in threads that share out the cores."""
    if names:
        with (
            loaded(landmark_model(), device).shared_by_threads(len(names)) as threads,
            closing(ahead(work, names, threads)) as results,
        ):
            yield from zip(progress(names), results, strict=True)
