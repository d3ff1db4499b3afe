"""Measure a study's rows, keep them in the project, and tell which of them are still true."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from vesselgui.anatomy.disc import Disc
from vesselgui.imaging.geometry import Floats
from vesselgui.io.identity import FileStamp
from vesselgui.measure.plausibility import disc_misfit, kind_conflict, kind_doubt
from vesselgui.measure.scale import Scale, ScaleSources, choose_scale
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord
from vesselgui.workflows.measure import doubts_in_folder, row_version, table_row
from vesselgui.workflows.measured_image import MeasuredImage, review_of
from vesselgui.workflows.results import MeasureOptions, ProjectResults
from vesselgui.workflows.study.columns import NUMBERS, STORED, TEXTS

SEPARATOR = "\0"
# Each column in micrometres, with its twin in pixels and the power of length in its unit.
IN_MICROMETRES = {
    name: (name.removesuffix("um") + "px", -1 if name.endswith("_per_um") else 1)
    for name in NUMBERS
    if name.endswith("_um")
}


class StudyRow(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One photograph's cells, with all that they were made from."""

    version: str  # of the program, its models and the project's settings
    stamp: FileStamp
    record: ImageRecord
    scales: ScaleSources
    texts: str  # joined by SEPARATOR, which reads three times as fast as a list
    numbers: bytes  # float64
    folder_doubt: str = ""
    found_disc: float = 0  # its diameter, also while `folder_doubt` keeps it out of the cells

    @property
    def cells(self) -> dict[str, Any]:
        values = [*self.texts.split(SEPARATOR), *np.frombuffer(self.numbers, "<f8").tolist()]
        return dict(zip(TEXTS + NUMBERS, values, strict=True))


def packed(cells: Mapping[str, Any]) -> dict[str, Any]:
    """A row's `texts` and `numbers`."""
    numbers = np.array([cells.get(name) for name in NUMBERS], "<f8")
    texts = ((cells.get(name) or "").replace(SEPARATOR, " ") for name in TEXTS)
    return {"texts": SEPARATOR.join(texts), "numbers": numbers.tobytes()}


class StudyRows:
    """For the models and settings that were in use when it was made. Any thread may use it."""

    def __init__(self, project: Project) -> None:
        self._project, self._results = project, ProjectResults(project)
        # That of no image at a fixed scale, since a new scale needs no new measuring.
        unscaled = MeasureOptions(micrometres_per_pixel=1, assume_disc=True)
        self.version = row_version(ProjectResults(project, unscaled), "", STORED)

    def kept(self) -> list[StudyRow | None]:
        """Of each photograph, from earlier runs with this version."""
        decode, stored = msgspec.msgpack.Decoder(StudyRow).decode, self._project.cached_rows()
        rows: list[StudyRow | None] = [None] * len(self._project.names)
        for number, name in enumerate(self._project.names):
            with suppress(KeyError, msgspec.DecodeError):  # a later version's may differ
                row = decode(stored[name])
                rows[number] = row if row.version == self.version else None
        return rows

    def keep(self, rows: Sequence[StudyRow]) -> None:
        """A photograph that failed is tried again in the next run."""
        sound = [row for row in rows if row.cells["status"] != "failed"]
        if sound:
            self._project.cache_rows({r.record.path: msgspec.msgpack.encode(r) for r in sound})

    def measure(self, name: str, stamp: FileStamp, folder_doubt: str = "") -> StudyRow:
        record = self._project.record(name)  # first, so that an edit meanwhile shows
        scales = self._results.scales_for(name)
        cells, image = table_row(self._results, name, folder_doubt=folder_doubt)
        cells["folder"], disc = name.rpartition("/")[0], None
        if image:
            cells |= signs_in(image)
            scales = image.result.scales
            disc = image.result.disc if folder_doubt else image.result.trusted_disc
        return StudyRow(
            self.version,
            stamp,
            record,
            scales,
            **packed(cells),
            folder_doubt=folder_doubt,
            found_disc=disc.diameter if disc else 0,
        )

    def brought_up_to_date(self, row: StudyRow) -> StudyRow | None:
        """With the image's present review, details and scale. None if it needs measuring anew."""
        project = self._project
        record, settings = project.record(row.record.path), project.settings
        user = record.micrometres_per_pixel or settings.micrometres_per_pixel
        has_same_scale = (user, settings.assume_disc) == (row.scales.user, row.scales.assume_disc)
        if row.version != self.version:
            return None
        if has_same_scale and record == row.record:
            return row
        if _work_in(record) != _work_in(row.record) or (row.record.eye and not record.eye):
            return None
        cells, scales = row.cells, row.scales._replace(user=user, assume_disc=settings.assume_disc)
        cells |= review_of(record) | {"eye": cells["eye"]}
        if record.eye and cells["eye_source"] != "reader":
            cells |= {"eye": record.eye, "eye_source": cells["eye_source"] and "details"}
        if cells["status"] == "ok":
            cells |= _rescaled(cells, row.scales, scales)
        return replace(row, record=record, scales=scales, **packed(cells))


def signs_in(image: MeasuredImage) -> dict[str, Any]:
    measured, result = image.measured, image.result
    return {
        "disc_misfit": disc_misfit(measured),
        "kind_conflict": kind_conflict(measured, result.analysis.model_pixels),
        "kind_doubt": kind_doubt(measured, result.kind_doubts),
        "disc_doubt": result.disc_doubt,
    }


def folder_doubts(rows: Sequence[StudyRow], columns: Mapping[str, Floats]) -> dict[str, str]:
    """What `vesselgui measure` would say of these rows' discs."""
    return doubts_in_folder(
        {
            row.record.path: {
                "picture_size": size,
                "disc_diameter_px": row.found_disc,
                "disc_source": "model" if row.folder_doubt else source,
                "state": row.record.state,
            }
            for row, size, source in zip(
                rows, columns["picture_size"], columns["disc_source"], strict=True
            )
        }
    )


def _work_in(record: ImageRecord) -> tuple[object, ...]:
    """All of a record that the measuring itself depends on."""
    return record.token, record.signature, record.exclusion, record.field_diameter


def _rescaled(cells: dict[str, Any], old: ScaleSources, new: ScaleSources) -> dict[str, Any]:
    def scale_from(sources: ScaleSources) -> Scale:
        diameter = cells["disc_diameter_px"]
        return choose_scale(sources, Disc(0, 0, diameter, diameter) if diameter > 0 else None)

    scale, notes = scale_from(new), cells["notes"].removeprefix(scale_from(old).question)
    size = scale.micrometres_per_pixel or math.nan
    return {name: cells[twin] * size**power for name, (twin, power) in IN_MICROMETRES.items()} | {
        "micrometres_per_pixel": size,
        "scale_source": scale.source,
        "notes": f"{scale.question} {notes.strip()}".strip(),
    }
