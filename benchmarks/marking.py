"""A simulated reader answers the N key's vessels from HRF's published artery and vein labels."""

from pathlib import Path

import click
import cv2
import numpy as np

from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Levels
from vesselgui.imaging.marks import KINDS, Mark
from vesselgui.inference.model_file import read_model_file
from vesselgui.inference.on_demand import find_disc, predict
from vesselgui.io.marks import read_marks
from vesselgui.learning.datasets import Split, read_dataset
from vesselgui.measure.calibre import equivalent, find_trunks, still_to_mark, widest


def score(vessels: Vessels, disc: Disc, truth: Levels) -> list[float]:
    """Keys, share of the length marked, share of that which is right, CRAE's and CRVE's error."""
    marks, true_kinds, keys = np.zeros_like(truth), vessels.kinds(truth), 0
    skipped = set()
    while True:
        waiting = still_to_mark(find_trunks(vessels, disc, marks), vessels.kinds(marks))[0]
        if not (trunk := next((t for t in waiting if t.segment not in skipped), None)):
            break
        keys += 1
        skipped.add(trunk.segment)
        if kind := Mark(int(true_kinds[trunk.segment])):
            marking = vessels.marking(vessels.follow(trunk.segment, marks, disc), kind, marks)
            marks.flat[marking.indices] = marking.values
    lengths, kinds = vessels.lines.segment_lengths * (true_kinds > 0), vessels.kinds(marks)
    marked = lengths[kinds > 0].sum()
    errors = []
    for kind in KINDS.values():
        widths = [
            [t.width for t in widest(find_trunks(vessels, disc, m), kind)] for m in (marks, truth)
        ]
        ours, theirs = (equivalent(each, kind) if len(each) == 6 else np.nan for each in widths)
        errors.append(abs(ours / theirs - 1))
    return [keys, marked / lengths.sum(), lengths[kinds == true_kinds].sum() / marked, *errors]


@click.command()
@click.argument("hrf", type=Path)
@click.argument("labels", type=Path)
@click.option("--split", default="test")
def main(hrf: Path, labels: Path, split: Split) -> None:
    """LABELS holds `01_dr_AVmanual.png` and its kin (Hemelings et al., 2019)."""
    model, scores = read_model_file("default"), []
    for image in read_dataset("HRF", hrf, split):
        pixels, label = image.read()
        truth = read_marks(labels / f"{image.photograph.stem}_AVmanual.png", label)
        if disc := find_disc(pixels):
            # The model's centreline may lie just beside a thin label.
            truth = np.where(truth > 0, truth, cv2.dilate(truth, np.ones((7, 7), np.uint8)))
            vessels = Vessels(predict(model, pixels).mask(model.info.threshold))
            scores.append(score(vessels, disc, truth))
    names = "keys", "share marked", "share right", "CRAE error", "CRVE error"
    for name, values in zip(names, np.array(scores).T, strict=True):
        count, mean, most = np.isfinite(values).sum(), np.nanmean(values), np.nanmax(values)
        print(f"{name}: mean {mean:.3f}, highest {most:.3f}, of {count} images")


if __name__ == "__main__":
    main()
