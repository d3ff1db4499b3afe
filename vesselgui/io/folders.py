"""Find the photographs in a folder."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from natsort import natsort_keygen, ns

from vesselgui.io.dicom import is_named_like_dicom
from vesselgui.io.photographs import COMMON_SUFFIXES, TIFF_SUFFIXES

OUTPUT_MARKER = ".vesselgui-outputs"  # marks a folder that this program filled
PHOTOGRAPH_SUFFIXES = COMMON_SUFFIXES | TIFF_SUFFIXES
MASK_SUFFIXES = PHOTOGRAPH_SUFFIXES | {".gif", ".pbm"}
LABEL_ENDING = re.compile(
    r"[-_. ](1stho|2ndho|manual\d?|ah|vk|mask|label|gt|seg|segmentation|vessels?)$", re.IGNORECASE
)

LABEL_FOLDER = re.compile(
    r"masks?|labels?|labels-(ah|vk)|manual1|(1st|2nd)_manual|ground truth", re.IGNORECASE
)

natural_order = natsort_keygen(alg=ns.IGNORECASE)


def find_photographs(folder: Path) -> list[Path]:
    """Every photograph in or below the folder, in natural order."""
    return _walk(folder, _photographs_among, skip=LABEL_FOLDER.fullmatch)


def find_masks(folder: Path) -> list[Path]:
    return _walk(
        folder, lambda files: [file for file in files if file.suffix.lower() in MASK_SUFFIXES]
    )


def _walk(
    top: Path,
    choose: Callable[[list[Path]], list[Path]],
    skip: Callable[[str], object] = lambda name: False,
) -> list[Path]:
    found = []
    for name, folders, files in os.walk(top):
        folder = Path(name)
        if OUTPUT_MARKER in files and folder != top:
            folders.clear()
            continue
        folders[:] = sorted(
            (f for f in folders if not (f.startswith(".") or skip(f))), key=natural_order
        )
        visible = sorted((f for f in files if not f.startswith(".")), key=natural_order)
        found += choose([folder / file for file in visible])
    return found


def _photographs_among(files: list[Path]) -> list[Path]:
    pictures = [file for file in files if _is_picture(file)]
    stems = {file.stem for file in pictures}
    # CHASE_DB1 and many studies keep `x_mask.png` beside `x.jpg`.
    return [
        file
        for file in pictures
        if not ((label := LABEL_ENDING.search(file.stem)) and file.stem[: label.start()] in stems)
    ]


def _is_picture(file: Path) -> bool:
    if file.suffix.lower() in PHOTOGRAPH_SUFFIXES | {".dcm", ".dicom"}:
        return True
    if not is_named_like_dicom(file) or file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    from pydicom.misc import is_dicom

    # A file that cannot be opened is listed, so that it gets its message.
    return not os.access(file, os.R_OK) or is_dicom(file)
