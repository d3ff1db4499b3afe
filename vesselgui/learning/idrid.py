"""IDRiD as its publisher ships it: part A has masks, part B photographs, and part C B's centres."""

import csv
from pathlib import Path

from vesselgui.errors import VesselError
from vesselgui.learning.labelled import LabelledImage, Point

WIDTH = 4288  # of the photographs in which the centres were marked
LAST_TRAINED = 54
# The parts are numbered separately. These training photographs are test photographs of a part too.
TESTED_IN_A = {9, 22, 31}
TESTED_IN_B = {20, 27, 28, 57, 58, 59, 66, 73, 118, 128, 186, 309, 313, 327, 328, 329, 356, 375}
FOLDERS = {"train": "a. Training Set", "test": "b. Testing Set"}


def discs(root: Path, split: str) -> list[LabelledImage]:
    """Part A with the disc as its mask. It may also be laid out as `images/` and `disc/`."""
    if (root / "images").is_dir():
        photographs = [
            path
            for path in sorted((root / "images").glob("IDRiD_*"))
            if (_number(path) <= LAST_TRAINED) == (split == "train")
        ]
        masks = [root / "disc" / f"{path.stem}_OD.png" for path in photographs]
    else:
        photographs = _photographs(root / "A. Segmentation", split)
        folder = _masks_folder(root, split) / "5. Optic Disc"
        masks = [folder / f"{path.stem}_OD.tif" for path in photographs]
    return [
        LabelledImage(path.name, path, mask, disc=mask)
        for path, mask in zip(photographs, masks, strict=True)
        if split == "test" or _number(path) not in TESTED_IN_A
    ]


def lesions(root: Path, split: str) -> list[LabelledImage]:
    """Part A with its microaneurysms and haemorrhages, the dark lesions that resemble vessels."""
    folder = _masks_folder(root, split)
    return [
        LabelledImage(path.name, path, lesions=tuple(sorted(folder.glob(f"[12]*/{path.stem}_*"))))
        for path in _photographs(root / "A. Segmentation", split)
        if split == "test" or _number(path) not in TESTED_IN_A
    ]


def grading(root: Path, split: str) -> list[LabelledImage]:
    """Part B, with the centres of part C if that is there."""
    disc, fovea = (_centres(root, landmark, split) for landmark in ("OD", "Fovea"))
    return [
        LabelledImage(
            path.name,
            path,
            centres=(disc[path.stem], fovea[path.stem]) if disc and fovea else None,
        )
        for path in _photographs(root / "B. Disease Grading", split)
        if split == "test" or _number(path) not in TESTED_IN_B
    ]


def _number(path: Path) -> int:
    return int(path.stem.partition("_")[2])


def _photographs(part: Path, split: str) -> list[Path]:
    folder = part / "1. Original Images" / FOLDERS[split]
    if not folder.is_dir():
        raise VesselError(f"The folder {folder} is missing.")
    return sorted(folder.glob("IDRiD_*.jpg"))


def _masks_folder(root: Path, split: str) -> Path:
    return root / "A. Segmentation" / "2. All Segmentation Groundtruths" / FOLDERS[split]


def _centres(root: Path, landmark: str, split: str) -> dict[str, Point]:
    pattern = f"C. Localization/*/*/*_{landmark}_Center_{split.capitalize()}*.csv"
    rows = [
        row
        for path in root.glob(pattern)
        for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
        if row and row[0].startswith("IDRiD")
    ]
    return {name: (float(x) / WIDTH, float(y) / WIDTH) for name, x, y, *_ in rows}
