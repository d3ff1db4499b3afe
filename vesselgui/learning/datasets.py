"""Labelled data sets, in the layouts that their publishers use."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from vesselgui.errors import VesselError
from vesselgui.io.folders import find_photographs
from vesselgui.io.pairing import Pairing, pair_masks
from vesselgui.learning import idrid
from vesselgui.learning.labelled import LabelledImage

Split = Literal["train", "test", "all"]


def read_folders(images: Path, masks: Path) -> tuple[list[LabelledImage], Pairing]:
    """Any folder of photographs with any folder of masks, paired by name."""
    for folder in (images, masks):
        if not folder.is_dir():
            raise VesselError(f"The folder {folder} is missing.")
    photographs = find_photographs(images)
    if masks != images and masks.is_relative_to(images):
        photographs = [path for path in photographs if not path.is_relative_to(masks)]
    if not photographs:
        raise VesselError(f"There are no photographs in {images}.")
    pairing = pair_masks(photographs, images, masks)
    labelled = [
        LabelledImage(path.relative_to(images).as_posix(), path, mask)
        for path, mask in pairing.pairs.items()
    ]
    return labelled, pairing


def _complete(
    images: Path, masks: Path, fields: Path | None = None, keep: Callable[[str], bool] = bool
) -> list[LabelledImage]:
    """A published score covers a whole split, so every photograph in it needs its label."""
    labelled, pairing = read_folders(images, masks)
    unlabelled = [*pairing.unpaired_photographs, *pairing.ambiguous]
    if missing := [path.name for path in unlabelled if keep(path.name)]:
        raise VesselError(
            f"{masks} has no single label for {len(missing)} photographs: {', '.join(missing[:5])}."
        )
    field_of = read_folders(images, fields)[1].pairs if fields and fields.is_dir() else {}
    return [
        replace(image, field_of_view=field_of.get(image.photograph))
        for image in labelled
        if keep(image.name)
    ]


def _numbered(split: str) -> Callable[[str], bool]:
    def keep(name: str) -> bool:
        number = re.search(r"\d\d", Path(name).name)
        return number is not None and (int(number[0]) <= 10) == (split == "train")

    return keep


def _chase(root: Path, split: str) -> list[LabelledImage]:
    return _complete(root, root, keep=_numbered(split))


def _hrf(root: Path, split: str) -> list[LabelledImage]:
    return _complete(root / "images", root / "manual1", root / "mask", _numbered(split))


def _fives(root: Path, split: str) -> list[LabelledImage]:
    # A part of the set, kept without the publisher's train and test folders, is all for training.
    folder = root if split == "train" and (root / "Original").is_dir() else root / split
    return _complete(folder / "Original", folder / "Ground truth")


def _drive(root: Path, split: str) -> list[LabelledImage]:
    folder = root / ("training" if split == "train" else "test")
    return _complete(folder / "images", folder / "1st_manual", folder / "mask")


def _stare(root: Path, split: str) -> list[LabelledImage]:
    return _complete(root / "stare-images", root / "labels-ah")


def _avseg(root: Path, split: str) -> list[LabelledImage]:
    return _complete(root / split / "images", root / split / "masks")


def _avrdb(root: Path, split: str) -> list[LabelledImage]:
    """A folder for each photograph, in which the drawings' names are often misspelt."""
    images = []
    for path in sorted(root.rglob("IM??????.JPG")):
        if path.stem == "IM005805":  # its drawings do not lie on its vessels
            continue
        arteries, veins = (next(path.parent.glob(name), None) for name in ("*--art*", "*--vei*"))
        if not (arteries and veins):
            raise VesselError(f"{path.parent} lacks the drawing of its arteries or its veins.")
        images.append(LabelledImage(path.name, path, drawings=(arteries, veins)))
    return images


def _kvasir(root: Path, split: str) -> list[LabelledImage]:
    """It has no published split: three fifths train and validate, in a fixed shuffled order."""
    images = [replace(image, is_fundus=False) for image in _folder(root, split)]
    images.sort(key=lambda image: hashlib.sha256(image.name.encode()).digest())
    cut = len(images) * 3 // 5
    return images[:cut] if split == "train" else images[cut:]


def _folder(root: Path, split: str) -> list[LabelledImage]:
    if (root / "images").is_dir():
        return _complete(root / "images", root / "masks")
    return _complete(root, root / "masks" if (root / "masks").is_dir() else root)


DATASETS = {
    "CHASE_DB1": _chase,
    "HRF": _hrf,
    "FIVES": _fives,
    "DRIVE": _drive,
    "STARE": _stare,
    "Kvasir-SEG": _kvasir,
    "Fundus-AVSeg": _avseg,
    "AVRDB": _avrdb,
    "IDRiD": idrid.discs,
    "IDRiD/lesions": idrid.lesions,
    "IDRiD/grading": idrid.grading,
    "folder": _folder,
}
UNSPLIT = {"STARE", "AVRDB", "folder"}


def read_dataset(name: str, root: Path, split: Split) -> list[LabelledImage]:
    """Of a set without a published split, every split holds all the photographs."""
    if name not in DATASETS:
        raise VesselError(f"There is no data set {name!r}. Choose from: {', '.join(DATASETS)}.")
    parts = ["train", "test"] if split == "all" and name not in UNSPLIT else [split]
    images = [image for part in parts for image in DATASETS[name](root, part)]
    if not images:
        raise VesselError(f"{root} holds none of the {split} photographs of {name}.")
    return images
