"""Labelled data sets, in the layouts that their publishers use."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vesselgui.errors import VesselError
from vesselgui.imaging.geometry import RGB, Mask
from vesselgui.io.folders import find_photographs
from vesselgui.io.masks import read_binary, read_mask
from vesselgui.io.pairing import Pairing, pair_masks
from vesselgui.io.photographs import read_image

Split = Literal["train", "test", "all"]
EYE_ENDING = re.compile(r"([-_ .](l|r|od|os|left|right)|(?<=\d)(l|r|od|os))$", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledImage:
    name: str
    photograph: Path
    mask: Path
    field_of_view: Path | None = None  # the publisher's
    is_fundus: bool = True

    @property
    def patient(self) -> str:
        """`Image_01L` and `Image_01R`, or `7_OD` and `7_OS`, are one patient."""
        return EYE_ENDING.sub("", self.name.rpartition(".")[0] or self.name)

    def read(self, invert: bool = False) -> tuple[RGB, Mask]:
        image = read_image(self.photograph)
        shape = image.shape[0], image.shape[1]
        if not self.is_fundus:  # a polyp can fill the picture, so its size tells no polarity
            return image, read_binary(self.mask, shape) ^ invert
        return image, read_mask(self.mask, shape, invert)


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


def _numbered(split: str, last_trained: int = 10) -> Callable[[str], bool]:
    def keep(name: str) -> bool:
        number = re.search(r"\d\d", Path(name).name)
        return number is not None and (int(number[0]) <= last_trained) == (split == "train")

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


def _idrid_discs(root: Path, split: str) -> list[LabelledImage]:
    images = find_photographs(root / "images")
    keep = _numbered(split, last_trained=54)
    return [
        LabelledImage(path.name, path, root / "disc" / f"{path.stem}_OD.png")
        for path in images
        if keep(path.name)
    ]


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
    "IDRiD": _idrid_discs,
    "folder": _folder,
}
UNSPLIT = {"STARE", "folder"}


def read_dataset(name: str, root: Path, split: Split) -> list[LabelledImage]:
    """STARE and plain folders have no published split, so every split holds all of them."""
    if name not in DATASETS:
        raise VesselError(f"There is no data set {name!r}. Choose from: {', '.join(DATASETS)}.")
    parts = ["train", "test"] if split == "all" and name not in UNSPLIT else [split]
    images = [image for part in parts for image in DATASETS[name](root, part)]
    if not images:
        raise VesselError(f"{root} holds none of the {split} photographs of {name}.")
    return images
