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
    return name[: len(name) - len(_suffix(Path(name)))]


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
        pictures = [file for file in files if _is_picture(file)]
        masks = _masks_among(pictures)
        photographs += [file for file in pictures if file not in masks]
        labels += [file for file in pictures if file in masks]
        unreadable += [file for file in files if UNREADABLE_PICTURE.search(file.name)]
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


def find_masks(folder: Path) -> list[Path]:
    return [file for *_, files in _walk(folder) for file in files if _suffix(file) in MASK_SUFFIXES]


def _suffix(path: Path) -> str:
    name = path.name.lower()
    return (
        name[name.rindex(".", 0, -3) :] if name.endswith(ZIPPED_SUFFIXES) else path.suffix.lower()
    )


def _walk(top: Path) -> Iterator[tuple[Path, list[str], list[Path]]]:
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
        yield folder, folders, [folder / file for file in visible]


def _masks_among(pictures: list[Path]) -> set[Path]:
    """CHASE_DB1 and many studies keep `x_mask.png`, or `x.gif`, beside `x.jpg`."""
    stems = {file: stem(file) for file in pictures}
    gifs = {file for file in pictures if file.suffix.lower() == ".gif"}
    owners = {name for file, name in stems.items() if file not in gifs}
    masks = {file for file in gifs if stems[file] in owners}
    owners |= {SPLIT_ENDING.sub("", name) for name in owners} | {stems[file] for file in gifs}
    for file, name in stems.items():
        if (label := LABEL_ENDING.search(name)) and name[: label.start()] in owners:
            masks.add(file)
    return masks


def _is_picture(file: Path) -> bool:
    if (suffix := _suffix(file)) in PHOTOGRAPH_SUFFIXES or suffix in (".dcm", ".dicom"):
        return True
    if not is_named_like_dicom(file) or file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    from pydicom.misc import is_dicom

    # A file that cannot be opened is listed, so that it gets its message.
    return not os.access(file, os.R_OK) or is_dicom(file)
