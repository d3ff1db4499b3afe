"""The colours of the before-and-after crops. No torch."""

from vesselgui.imaging.views import (
    ARTERY_COLOUR,
    VEIN_COLOUR,
    VESSEL_COLOUR,
    WARNING_COLOUR,
)
from vesselgui.learning.tuning.job import Task

Legend = dict[str, tuple[int, int, int]]

LEGENDS: dict[Task, Legend] = {
    "vessels": {"Vessel": VESSEL_COLOUR, "Missed": WARNING_COLOUR, "False": (235, 60, 60)},
    "kinds": {"Artery": ARTERY_COLOUR, "Vein": VEIN_COLOUR, "Wrong kind": WARNING_COLOUR},
}
