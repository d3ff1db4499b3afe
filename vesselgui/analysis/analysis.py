"""One photograph, and the table of all that can be found out about it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from vesselgui.analysis.kinds import propose_kind_levels
from vesselgui.analysis.landmarks import choose_field_size, propose_landmarks
from vesselgui.analysis.picture import field_of, inspect_photograph, with_dark_vessels
from vesselgui.analysis.quality import propose_quality, propose_visible_field, score_picture
from vesselgui.analysis.vessels import segment_vessels
from vesselgui.errors import naming
from vesselgui.imaging.geometry import RGB, Shape
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import landmark_model, loaded
from vesselgui.io.decoded import Photograph
from vesselgui.io.identity import FileStamp, hash_file
from vesselgui.io.photographs import read_photograph
from vesselgui.once import once

Value = TypeVar("Value")


@dataclass(frozen=True)
class AnalysisSettings:
    """All that an analysis depends on besides its photograph. A job takes one at its start."""

    model: ModelFile | None  # None hides the vessel model, as in a blind project
    kinds_model: ModelFile | None = None
    field_diameter: float | None = None  # as the user gave it
    device: str = "auto"


SETTINGS = [each.name for each in fields(AnalysisSettings)]


class Part(once[Value]):
    """An analyser's answer. Its parameters name the settings and the other parts that it needs."""

    def __init__(self, analyser: Callable[..., Value]) -> None:
        self.needs = list(inspect.signature(analyser).parameters)

        def compute(analysis: Analysis) -> Value:
            arguments = [
                getattr(analysis.settings if name in SETTINGS else analysis, name)
                for name in self.needs
            ]
            with naming(analysis.path):
                return analyser(*arguments)

        super().__init__(compute)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each part is computed when it is first read, and only once, whichever threads read it."""

    path: Path
    photograph: Photograph
    content_hash: str
    stamp: FileStamp
    settings: AnalysisSettings

    picture = Part(inspect_photograph)
    field = Part(field_of)
    model_pixels = Part(with_dark_vessels)
    field_size = Part(choose_field_size)
    vessels = Part(segment_vessels)
    landmarks = Part(propose_landmarks)
    kinds = Part(propose_kind_levels)
    visible = Part(propose_visible_field)
    scores = Part(score_picture)
    quality = Part(propose_quality)

    @classmethod
    def read(cls, path: Path, settings: AnalysisSettings) -> Analysis:
        stamp = FileStamp.of(path)  # first, so that a change during the reading shows as one
        return cls(path, read_photograph(path), hash_file(path), stamp, settings)

    @property
    def pixels(self) -> RGB:
        return self.photograph.pixels

    @property
    def shape(self) -> Shape:
        return len(self.pixels), self.pixels.shape[1]

    @property
    def is_stale(self) -> bool:
        """Whether another file has taken this one's place. One that is merely away has not."""
        return FileStamp.of(self.path) not in (self.stamp, FileStamp())

    def compute(self, part: str) -> Any:
        return getattr(self, part)

    def ready(self, part: str) -> Any:
        """The part, or None if it has yet to be computed. This never waits."""
        return vars(self).get(part)

    def with_settings(self, settings: AnalysisSettings) -> Analysis:
        """Keep the pixels, and the parts that the change does not touch."""
        if settings == self.settings:
            return self
        other = replace(self, settings=settings)
        touched = {n for n in SETTINGS if getattr(settings, n) != getattr(self.settings, n)}
        for name, part in vars(Analysis).items():  # each part comes after those that it needs
            if isinstance(part, Part) and touched.intersection(part.needs):
                touched.add(name)
            elif isinstance(part, Part) and name in vars(self):
                vars(other)[name] = vars(self)[name]
        return other


def warm_up(settings: AnalysisSettings) -> str:
    """Import torch and load the first model that will be needed. Return the device's name."""
    return loaded(settings.model or landmark_model(), settings.device).device_name
