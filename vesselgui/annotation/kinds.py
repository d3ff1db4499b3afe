"""Whose word the kinds as shown are: the reader's, a model's, or both."""

import numpy as np

from vesselgui.anatomy.kinds import shown_kinds
from vesselgui.annotation.edits import ImportedKinds
from vesselgui.annotation.pixels import PixelChange
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.imaging.marks import Mark

KIND_BITS = Mark.CROSSING.value


def with_imported_kinds(marks: Levels, imported: ImportedKinds | None) -> Levels:
    if not (imported and imported.packed):
        return marks
    return shown_kinds(PixelChange.unpack(imported.packed).apply_to(np.zeros_like(marks)), marks)


def source_of_kinds(mask: Mask, marks: Levels, kinds: Levels) -> str:
    pixels = np.flatnonzero(mask)
    by_reader = (marks.ravel()[pixels] & KIND_BITS) > 0
    by_model = ((kinds.ravel()[pixels] & KIND_BITS) > 0) & ~by_reader
    sources = [name for name, own in (("model", by_model), ("reader", by_reader)) if own.any()]
    return " and ".join(sources) or "none"
