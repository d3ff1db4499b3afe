"""Find the photographs in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from natsort import natsort_keygen, ns

from vesselgui.io.dicom import is_named_like_dicom
from vesselgui.io.photographs import COMMON_SUFFIXES, PILLOW_SUFFIXES, TIFF_SUFFIXES

OUTPUT_MARKER = ".vesselgui-outputs"  # marks a folder that this program filled
ZIPPED_SUFFIXES = ".ppm.gz", ".pgm.gz"
PHOTOGRAPH_SUFFIXES = COMMON_SUFFIXES | TIFF_SUFFIXES | PILLOW_SUFFIXES | {*ZIPPED_SUFFIXES}
MASK_SUFFIXES = PHOTOGRAPH_SUFFIXES | {".pbm"}
UNREADABLE_PICTURE = re.compile(
    r"\.(raw|dng|cr[23w]|nef|nrw|arw|orf|raf|rw2|pef|srw"  # cameras' raw files
    r"|e2e|sdb|fda|fds|vol|oct|img|nii|nrrd|mha|czi|lif|nd2"  # instruments' own
    r"|jxl|jxr|wdp|jls|jpx|jpf|j2c|psd|xcf|tga|pcx|pict?|pct|dib|exr|pbm|pdf"
    r"|avi|mov|mp4|(dcm|jpe?g|png|tiff?|nii)\.gz)$",
    re.IGNORECASE,
)
LABEL_ENDING = re.compile(
    r"[-_. ](1stho|2ndho|manual\d?|ah|vk|mask|label|gt|seg|segmentation|vessels?|av|avmanual)$",
    re.IGNORECASE,
)
SPLIT_ENDING = re.compile(r"_(test|training)$", re.IGNORECASE)  # DRIVE's photographs
LABEL_FOLDER = re.compile(
    r"masks?|labels?|labels-(ah|vk)|manual1|(1st|2nd)_manual|ground truth", re.IGNORECASE
)
SYSTEM_FOLDER = re.compile(
    r"\..*|\$recycle\.bin|recycle[rd]|system volume information|__macosx|lost\+found"
    r"|[#@~](recycle|snapshot)|@eadir|@__thumb|@recently-snapshot|network trash folder",
    re.IGNORECASE,
)
NAMES_SHOWN = 10

natural_order = natsort_keygen(alg=ns.IGNORECASE)


class Listing(NamedTuple):
    photographs: list[Path]
    remarks: list[str]  # they name the picture files that were left out


def without_suffix(name: str) -> str:
    """`a/im0001.ppm.gz` and `a/im0001.ppm` are both `a/im0001`."""
    return name[: len(name) - len(_suffix(name))]


def stem(path: Path) -> str:
    return without_suffix(path.name)


def first_names(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def find_photographs(folder: Path) -> list[Path]:
    """Every photograph in or below the folder, in natural order."""
    return scan_folder(folder).photographs


def scan_folder(top: Path) -> Listing:
    photographs, labels, unreadable = [], [], []
    for folder, folders, files in _walk(top):
        label_folders = [name for name in folders if LABEL_FOLDER.fullmatch(name)]
        folders[:] = [name for name in folders if name not in label_folders]
        labels += [
            folder / f for f in label_folders if not os.path.lexists(folder / f / OUTPUT_MARKER)
        ]
        pictures = dict.fromkeys(name for name in files if _is_picture(folder, name))
        masks = _masks_among(list(pictures))
        photographs += [folder / name for name in pictures if name not in masks]
        labels += [folder / name for name in pictures if name in masks]
        unreadable += [
            folder / n for n in files if n not in pictures and UNREADABLE_PICTURE.search(n)
        ]
    causes = {
        "Left out, as their format cannot be read (export them as PNG, TIFF or JPEG)": unreadable,
        "Left out, as they are named like masks": labels,
    }
    remarks = [
        f"{cause}: {first_names([path.relative_to(top).as_posix() for path in paths])}."
        for cause, paths in causes.items()
        if paths
    ]
    return Listing(photographs, remarks)


def find_masks(top: Path) -> list[Path]:
    return [
        folder / name
        for folder, _, files in _walk(top)
        for name in files
        if _suffix(name) in MASK_SUFFIXES
    ]


def _suffix(name: str) -> str:
    """Names stay text here, since making a Path of each would double a large folder's time."""
    if name[-7:].lower() in ZIPPED_SUFFIXES:
        return name[-7:].lower()
    before, dot, after = name.rpartition(".")
    return dot + after.lower() if before and after and "/" not in after else ""


def _walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, in natural order, without hidden files, system folders and our outputs."""
    for name, folders, files in os.walk(top):
        folder = Path(name)
        if OUTPUT_MARKER in files and folder != top:
            folders.clear()
            continue
        folders[:] = sorted(
            (f for f in folders if not SYSTEM_FOLDER.fullmatch(f)), key=natural_order
        )
        visible = sorted((f for f in files if not f.startswith(".")), key=natural_order)
        yield folder, folders, visible


def _masks_among(pictures: list[str]) -> set[str]:
    """CHASE_DB1 and many studies keep `x_mask.png`, or `x.gif`, beside `x.jpg`."""
    stems = {name: without_suffix(name) for name in pictures}
    gifs = {name for name in pictures if name[-4:].lower() == ".gif"}
    others = {own for name, own in stems.items() if name not in gifs}
    masks = {name for name in gifs if stems[name] in others}
    labelled = {
        name: own[: end.start()] for name, own in stems.items() if (end := LABEL_ENDING.search(own))
    }
    if labelled:
        owners = {*stems.values(), *(SPLIT_ENDING.sub("", own) for own in others)}
        masks |= {name for name, owner in labelled.items() if owner in owners}
    return masks


def _is_picture(folder: Path, name: str) -> bool:
    if (suffix := _suffix(name)) in PHOTOGRAPH_SUFFIXES or suffix in (".dcm", ".dicom"):
        return True
    file = folder / name
    if not is_named_like_dicom(file) or file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    from pydicom.misc import is_dicom

    # A file that cannot be opened is listed, so that it gets its message.
    return not os.access(file, os.R_OK) or is_dicom(file)
