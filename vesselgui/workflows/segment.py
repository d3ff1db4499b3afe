"""Segment many photographs into a folder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from vesselgui.errors import VesselError, naming
from vesselgui.imaging.geometry import as_bytes
from vesselgui.imaging.prediction import GREY_OF_LEVEL, threshold_level
from vesselgui.imaging.views import tinted
from vesselgui.io.files import write_picture
from vesselgui.io.photographs import read_photograph
from vesselgui.io.tables import Row
from vesselgui.prefetch import ahead
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.batch import Shard, gather_photographs, open_ledger, version_of
from vesselgui.workflows.outputs import claim_folder, output_names

if TYPE_CHECKING:
    from vesselgui.inference.model import Model

COLUMNS = [
    *("image", "status", "message", "mask", "orientation", "model", "model_hash", "threshold"),
    *("source", "source_version"),
]


@dataclass(frozen=True)
class SegmentOptions:
    threshold: float
    field_diameter: float | None = None
    probability: bool = False
    overlays: bool = False

    @property
    def folders(self) -> list[str]:
        return ["masks", *["probability"] * self.probability, *["overlays"] * self.overlays]


def segment(
    paths: Sequence[Path],
    out: Path,
    model: Model,
    options: SegmentOptions,
    shard: Shard = Shard(),  # noqa: B008
    progress: Progress = iter,
) -> Outcome:
    """Write each photograph's mask, going on past bad files and skipping finished ones."""
    photographs = gather_photographs(paths)
    outputs = output_names(photographs)
    for folder in options.folders:
        claim_folder(out / folder, "segment")

    def identity(name: str) -> dict[str, str]:
        source = photographs[name]
        return {"mask": f"masks/{outputs[name]}", "source_version": version_of(source)}

    def is_finished(name: str) -> bool:
        row = ledger.earlier.get(name, {})
        return (
            row.get("status") == "ok"
            and identity(name).items() <= row.items()
            and all((out / folder / outputs[name]).exists() for folder in options.folders)
        )

    def run(name: str) -> Row:
        source = photographs[name]
        row = {"image": name, "source": str(source), **identity(name), **provenance}
        try:
            orientation = _segment_one(source, out, outputs[name], model, options)
        except VesselError as error:
            for folder in options.folders:  # an older mask must not pass for this file's
                (out / folder / outputs[name]).unlink(missing_ok=True)
            return row | {"status": "failed", "message": str(error), "mask": ""}
        return row | {"status": "ok", "orientation": orientation}

    provenance = {
        "model": model.file.info.name,
        "model_hash": model.hash,
        "threshold": options.threshold,
    }
    settings = {"model_hash": model.hash, **asdict(options)}
    remembered = "status", "mask", "source", "source_version"
    with open_ledger(out / "segment.csv", COLUMNS, settings, shard, remembered) as ledger:
        _refuse_namesakes(ledger.earlier, photographs, outputs, out)
        names = shard.of(list(photographs))
        waiting = [name for name in names if not is_finished(name)]
        outcome = Outcome(skipped=len(names) - len(waiting))
        with model.shared_by_threads(len(waiting)) as threads:
            for _, row in zip(progress(waiting), ahead(run, waiting, threads), strict=True):
                ledger.record(row)
                if row["status"] == "ok":
                    outcome.done += 1
                else:
                    outcome.fail(row["image"], row["message"])
    return outcome


def _refuse_namesakes(
    earlier: dict[str, Row], photographs: dict[str, Path], outputs: dict[str, str], out: Path
) -> None:
    source_of = {row["mask"]: Path(row["source"]) for row in earlier.values()}
    current = set(photographs.values())
    for name, path in photographs.items():
        other = source_of.get(f"masks/{outputs[name]}", path)
        if other not in current and other.exists() and version_of(other) != version_of(path):
            raise VesselError(
                f"The mask of {path} would overwrite that of {other} in {out}. "
                "Segment both in one command, or choose another output folder."
            )


def _segment_one(source: Path, out: Path, name: str, model: Model, options: SegmentOptions) -> int:
    photograph = read_photograph(source)
    with naming(source):
        levels = model.infer(model.prepare(photograph.pixels, options.field_diameter)).levels()
    mask = levels >= threshold_level(options.threshold)
    write_picture(out / "masks" / name, as_bytes(mask))
    if options.probability:
        write_picture(out / "probability" / name, cv2.LUT(levels, GREY_OF_LEVEL))
    if options.overlays:
        write_picture(out / "overlays" / name, tinted(photograph.pixels, mask))
    return photograph.orientation
