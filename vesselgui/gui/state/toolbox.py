"""The tools, as the window offers them. A new tool is one line here."""

import sys
from typing import NamedTuple

from vesselgui.annotation.tools import Tool
from vesselgui.annotation.tools.brushes import Brush, Eraser, Restore, SmartBrush
from vesselgui.annotation.tools.landmarks import PlaceDisc, PlaceFovea, VisibleField
from vesselgui.annotation.tools.measuring import Flip, Inspect, MarkArtery, MarkVein
from vesselgui.annotation.tools.remove import Lasso, Remove
from vesselgui.annotation.tools.split import Split
from vesselgui.annotation.tools.threshold import LocalThreshold
from vesselgui.annotation.tools.tidy import Tidy
from vesselgui.annotation.tools.trace import Trace
from vesselgui.annotation.tools.width import Width

# Qt's Control modifier is the Command key on macOS, where Control-click is a right click.
CONTROL = "⌘" if sys.platform == "darwin" else "Ctrl"


class ToolEntry(NamedTuple):
    label: str
    icon: str
    key: str
    tool: type[Tool] | None
    hint: str

    @property
    def measures(self) -> bool:
        return bool(self.tool and self.tool.measures)

    @property
    def uses_wheel(self) -> bool:
        return bool(self.tool and self.tool.wheel is not Tool.wheel)


TOOLS = {entry.label: entry for entry in [
    ToolEntry("Pan", "hand-back-right-outline", "V", None, "Drag to pan and scroll to zoom. Hold H to hide the overlay."),
    ToolEntry("Trace", "vector-curve", "T", Trace, "Click a missed vessel's far end, and it joins the tree. If it takes the wrong way, draw roughly along the vessel."),
    ToolEntry("Tidy", "broom", "Y", Tidy, "Shows the gaps it would close and the islands it would drop. Click one to spare it, or draw a loop. Enter applies."),
    ToolEntry("Local threshold", "tune-vertical-variant", "K", LocalThreshold, "Draw a loop, then turn the wheel to find more or fewer vessels inside it."),
    ToolEntry("Split", "call-split", "P", Split, "Draw roughly along two fused vessels to part them."),
    ToolEntry("Width", "arrow-expand-horizontal", "J", Width, "Turn the wheel over a vessel to make it wider or thinner. Enter snaps it to the photograph's edges."),
    ToolEntry("Smart brush", "auto-fix", "S", SmartBrush, "Sweep over a faint vessel to add only the vessel. Shift or the right button trims."),
    ToolEntry("Brush", "brush", "B", Brush, "Paint vessel. [ and ] change the size. Shift or the right button erases."),
    ToolEntry("Remove", "content-cut", "R", Remove, "Click a false piece, or a branch to take it out up to its junction."),
    ToolEntry("Lasso", "lasso", "L", Lasso, "Draw a loop around a region to clear it."),
    ToolEntry("Eraser", "eraser", "E", Eraser, "Paint background. [ and ] change the size."),
    ToolEntry("Restore", "backup-restore", "U", Restore, "Paint over your corrections to restore the model's answer there."),
    ToolEntry("Inspect", "ruler", "I", Inspect, "Point at a vessel for its width, or click to plot it. The right button leaves it out of CRAE and CRVE."),
    ToolEntry("Flip", "swap-horizontal-circle-outline", "Z", Flip, f"Click a vessel to swap artery and vein, with its branches. {CONTROL} flips one segment alone."),
    ToolEntry("Artery", "alpha-a-circle-outline", "Q", MarkArtery, f"Click an artery. {CONTROL} marks one segment alone. Shift or the right button takes your mark back."),
    ToolEntry("Vein", "alpha-v-circle-outline", "W", MarkVein, f"Click a vein. {CONTROL} marks one segment alone. Shift or the right button takes your mark back."),
    ToolEntry("Disc", "record-circle-outline", "C", PlaceDisc, "Drag the optic disc to move it, or its rim to resize it. The right button says that there is none."),
    ToolEntry("Fovea", "crosshairs", "Shift+C", PlaceFovea, "Click the fovea. The right button says that it is not in the picture."),
    ToolEntry("Visible field", "selection-ellipse-remove", "Shift+L", VisibleField, "Draw a loop around what cannot be seen, to leave it out. Shift or the right button brings a part back."),
]}  # fmt: skip
