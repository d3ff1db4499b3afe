"""Write files so that a crash leaves the old one or the new one, never half of either."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from vesselgui.errors import VesselError


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        try:
            partial.replace(path)
        except PermissionError as error:  # Windows, while Excel or a PDF reader holds the file
            raise VesselError(
                f"{path} cannot be replaced. Close the program that has it open."
            ) from error
    finally:
        partial.unlink(missing_ok=True)


def write_picture(path: Path, pixels: NDArray[Any]) -> None:
    """Save grey or RGB pixels in the format that the suffix names."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    write_atomically(path, cv2.imencode(path.suffix, pixels)[1].tobytes())
