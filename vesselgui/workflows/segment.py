"""Segment many photographs into a folder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2

from vesselgui.analysis.analysis import Analysis, AnalysisSettings
from vesselgui.annotation.history import History
from vesselgui.errors import UsageError, VesselError
from vesselgui.imaging.geometry import as_bytes
from vesselgui.imaging.prediction import GREY_OF_LEVEL
from vesselgui.imaging.views import tinted
from vesselgui.inference.model_file import ModelFile
from vesselgui.io.files import write_picture
from vesselgui.io.identity import FileStamp, lasting_stamps
from vesselgui.io.tables import Row
from vesselgui.measure.scale import ScaleSources
from vesselgui.project.linking import default_project_file
from vesselgui.project.project import Project
from vesselgui.project.records import ImageRecord
from vesselgui.project.result import ImageResult
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.batch import Ledger, Shard, gather_photographs, open_ledger, version_of
from vesselgui.workflows.kinds_files import write_kinds
from vesselgui.workflows.outputs import MARKS_FOLDER, claim_folder, output_names
from vesselgui.workflows.results import in_parallel

COLUMNS = [
    *("image", "status", "message", "mask", "orientation", "model", "model_hash", "threshold"),
    *("quality", "quality_reason", "picture_kind", "artery_vein", "kinds_model_hash"),
    *("source", "source_version"),
]
REMEMBERED = "status", "mask", "quality", "source", "source_version"


@dataclass(frozen=True)
class Segmenter:
    """How the photographs are segmented."""

    model: ModelFile
    kinds_model: ModelFile
    threshold: float
    field_diameter: float | None = None
    device: str = "auto"
    own_field_diameters: Mapping[Path, float] = field(default_factory=dict, compare=False)
    project_file: Path | None = field(default=None, compare=False)  # if that is where it is from

    @classmethod
    def of_project(cls, project: Project) -> Segmenter:
        records = project.all_records()
        return cls(
            model=project.models.current,
            kinds_model=project.models.current_kinds,
            threshold=project.models.threshold,
            field_diameter=project.settings.field_diameter,
            own_field_diameters={
                project.folder / r.path: r.field_diameter for r in records if r.field_diameter
            },
            project_file=project.store.path,
        )

    def settings_for(self, photograph: Path) -> AnalysisSettings:
        field_diameter = self.own_field_diameters.get(photograph, self.field_diameter)
        return AnalysisSettings(self.model, self.kinds_model, field_diameter, self.device)


@dataclass(frozen=True)
class SegmentOutputs:
    probability: bool = False
    overlays: bool = False
    artery_vein: bool = False

    @property
    def folders(self) -> list[str]:
        wanted = {
            "masks": True,
            "probability": self.probability,
            "overlays": self.overlays,
            MARKS_FOLDER: self.artery_vein,
        }
        return [folder for folder, is_wanted in wanted.items() if is_wanted]


@dataclass
class Segmented(Outcome):
    rejected: int = 0  # pictures that have a mask but cannot be measured


def segmenter_for(
    paths: Sequence[Path], project_file: Path | None, default: Segmenter
) -> Segmenter:
    """That of the photographs' project, so that the masks are the ones that `export` gives."""
    inputs = {}
    for path in (path.absolute() for path in paths):
        inputs[project_file or default_project_file(path if path.is_dir() else path.parent)] = path
    found = []
    for file, path in inputs.items():
        if file.exists():
            with Project(path, file, read_only=True) as project:
                found.append(Segmenter.of_project(project))
        else:
            found.append(default)
    if any(other != found[0] for other in found):
        raise UsageError(
            "These photographs belong to projects with different models, thresholds or field "
            "sizes. Segment each folder by itself, or give --model."
        )
    own = {path: size for each in found for path, size in each.own_field_diameters.items()}
    return replace(found[0], own_field_diameters=own)


def segment(
    paths: Sequence[Path],
    out: Path,
    segmenter: Segmenter,
    outputs: SegmentOutputs = SegmentOutputs(),
    shard: Shard = Shard(),  # noqa: B008
    progress: Progress = iter,
) -> Segmented:
    """Write each photograph's mask, going on past bad files and skipping finished ones."""
    photographs, left_out = gather_photographs(paths)
    files, stamps = output_names(photographs), lasting_stamps(photographs)
    for folder in outputs.folders:
        claim_folder(out / folder, "segment")

    def identity(name: str) -> dict[str, str]:
        version = version_of(stamps[name], segmenter.own_field_diameters.get(photographs[name]))
        return {"mask": f"masks/{files[name]}", "source_version": version}

    def is_finished(name: str) -> bool:
        row = ledger.earlier.get(name, {})
        return (
            row.get("status") == "ok"
            and identity(name).items() <= row.items()
            and all((out / folder / files[name]).exists() for folder in outputs.folders)
        )

    def run(name: str) -> Row:
        source = photographs[name]
        row = {"image": name, "source": str(source), **identity(name), **provenance}
        try:
            return row | _segment_one(source, out, files[name], segmenter, outputs)
        except VesselError as error:
            for folder in outputs.folders:  # an older mask must not pass for this file's
                (out / folder / files[name]).unlink(missing_ok=True)
            return row | {"status": "failed", "message": str(error), "mask": ""}

    model, kinds_model = segmenter.model, segmenter.kinds_model
    provenance = {
        "model": model.info.name,
        "model_hash": model.hash,
        "threshold": segmenter.threshold,
    }
    settings = {
        "model_hash": model.hash,
        "threshold": segmenter.threshold,
        "field_diameter": segmenter.field_diameter,
        "probability": outputs.probability,
        "overlays": outputs.overlays,
        "artery_vein": kinds_model.hash if outputs.artery_vein else None,
    }
    with open_ledger(out / "segment.csv", COLUMNS, settings, shard, REMEMBERED) as ledger:
        _refuse_namesakes(ledger.earlier, photographs, files, out)
        names = shard.of(list(photographs))
        waiting = [name for name in names if not is_finished(name)]
        outcome = Segmented(skipped=len(names) - len(waiting), remarks=left_out)
        if gone := _drop_deleted(ledger, photographs):
            outcome.remarks.append(
                f"{gone} photographs are no longer there, so their rows were removed. Their masks "
                "were left."
            )
        finished = set(names) - set(waiting)
        outcome.rejected = sum(ledger.earlier[name]["quality"] == "reject" for name in finished)
        for name, row in in_parallel(run, waiting, segmenter.device, progress):
            ledger.record(row)
            if row["status"] == "ok":
                outcome.done += 1
                outcome.rejected += row["quality"] == "reject"
            else:
                outcome.fail(name, row["message"])
    return outcome


def _drop_deleted(ledger: Ledger, photographs: Mapping[str, Path]) -> int:
    """Rows of other folders that were segmented into the same output stay."""
    others = ledger.lines.keys() - photographs.keys()
    gone = [name for name in others if not Path(ledger.earlier[name]["source"]).exists()]
    for name in gone:
        del ledger.lines[name]
    return len(gone)


def _refuse_namesakes(
    earlier: dict[str, Row], photographs: dict[str, Path], files: dict[str, str], out: Path
) -> None:
    source_of = {row["mask"]: Path(row["source"]) for row in earlier.values()}
    current = set(photographs.values())
    for name, path in photographs.items():
        other = source_of.get(f"masks/{files[name]}", path)
        if other in current or not other.exists():
            continue
        if FileStamp.of(other)[:2] != FileStamp.of(path)[:2]:
            raise VesselError(
                f"The mask of {path} would overwrite that of {other} in {out}. "
                "Segment both in one command, or choose another output folder."
            )


def _segment_one(
    source: Path, out: Path, file: str, segmenter: Segmenter, outputs: SegmentOutputs
) -> dict[str, object]:
    analysis = Analysis.read(source, segmenter.settings_for(source))
    untouched = ImageRecord("", source.name)
    result = ImageResult(analysis, untouched, History(), segmenter.threshold, ScaleSources())
    row = {
        "status": "ok",
        "orientation": analysis.photograph.orientation,
        "quality": result.quality.quality,
        "quality_reason": result.quality.reason,
        "picture_kind": result.quality.picture_kind,
    }
    write_picture(out / "masks" / file, as_bytes(result.mask))
    if outputs.probability:
        levels = result.base.prediction.levels()
        write_picture(out / "probability" / file, cv2.LUT(levels, GREY_OF_LEVEL))
    if outputs.overlays:
        write_picture(out / "overlays" / file, tinted(analysis.pixels, result.mask))
    if outputs.artery_vein:
        write_kinds(out / MARKS_FOLDER / file, result)
        row |= {"artery_vein": f"{MARKS_FOLDER}/{file}", "message": result.kinds_reason}
        row["kinds_model_hash"] = result.kinds_model_hash
    return row
