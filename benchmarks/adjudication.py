"""Adjudicate a data set's two observers, and count the keys.

python -m benchmarks.adjudication PHOTOGRAPHS MASKS_A MASKS_B [--keep FOLDER]

Taking A's side every time shows how close to A's mask the keys alone can come.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_head, print_row
from vesselgui.annotation.adjudication import VESSEL, Adjudication, graded_in
from vesselgui.imaging.geometry import Mask
from vesselgui.metrics.overlap import centreline_dice, dice
from vesselgui.project.project import Project
from vesselgui.workflows.adjudication import graded_images, grader_settings, take_in_graders
from vesselgui.workflows.import_masks import import_masks


def start(photographs: Path, masks: list[Path], folder: Path) -> Project:
    shutil.copytree(photographs, folder)
    files = [folder / f"{letter}.vesselgui" for letter in "AB"]
    for file, own in zip(files, masks, strict=True):
        with Project(folder, file) as grader:
            grader.configure(reader=f"Observer {file.stem}", blind=True)
            import_masks(grader, own, True)
    project = Project(folder, folder / "final.vesselgui")
    project.configure(graders=grader_settings(folder, *files))
    began = time.process_time()
    done = take_in_graders(project).done
    print(f"Taking in: {(time.process_time() - began) / done:.2f} s of processor time an image")
    return project


def pieces(mask: Mask) -> int:
    return cv2.connectedComponents(mask.view(np.uint8))[0] - 1


def adjudicate(project: Project, name: str) -> dict[str, float]:
    annotation = project.annotation(name)
    adjudication = Adjudication(annotation, graded_in(annotation.history))
    a, b = (layer & VESSEL > 0 for layer in adjudication.layers)
    found, began = adjudication.open, time.thread_time()
    for disagreement in found:
        adjudication.take(0, [disagreement])
        assert disagreement not in adjudication.open
    per_key, as_a = (time.thread_time() - began) / max(len(found), 1), annotation.mask
    for _ in found:
        annotation.undo()
    disputed = np.zeros(a.size, bool)
    for disagreement in found:
        disputed[disagreement.pixels] = disagreement.subject == "vessel"
    undisputed = ~disputed.reshape(a.shape)
    return {
        "Dice of A and B": dice(a, b),
        "Connected pieces in which they differ": pieces(a ^ b),
        "Real disagreements": len(found),
        "Of which about kinds": Counter(each.subject for each in found)["kind"],
        "Keys: the first, one for each, and Approve": len(found) + 2,
        "Share of the differing pixels that are slivers": ((a ^ b) & undisputed).sum()
        / (a ^ b).sum(),
        "Starting area over the graders' mean, without the disputed": (
            2 * annotation.mask.sum() / ((a & undisputed).sum() + (b & undisputed).sum())
        ),
        "Always taking A's: Dice with A": dice(as_a, a),
        "Always taking A's: centreline Dice with A": centreline_dice(as_a, a),
        "Always taking A's: connected pieces": pieces(as_a),
        "A's own connected pieces": pieces(a),
        "Milliseconds for a key, without painting": 1000 * per_key,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("masks", type=Path, nargs=2)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the three projects in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary) / "study").absolute()
        with start(arguments.photographs, arguments.masks, folder) as project:
            results = [adjudicate(project, name) for name in graded_images(project)]
    print_head(f"For each of {len(results)} images", "Median", "Least", "Most")
    for title in results[0]:
        values = [result[title] for result in results]
        print_row(title, *np.percentile(values, [50, 0, 100]).tolist(), form=".3g")


if __name__ == "__main__":
    main()
