"""Artery and vein marks: a layer of bits at the photograph's size."""

from enum import IntFlag
from typing import NamedTuple

from vesselgui.imaging.geometry import Floats, Levels


class Mark(IntFlag):
    NONE = 0
    ARTERY = 1
    VEIN = 2
    CROSSING = ARTERY | VEIN
    REJECTED = 4  # left out of CRAE and CRVE


KINDS = {"artery": Mark.ARTERY, "vein": Mark.VEIN}


class MarkChange(NamedTuple):
    """New values for pixels of the marks layer, by ascending flat index."""

    indices: Floats
    values: Levels
