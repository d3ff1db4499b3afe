"""Start the window as the command does, and print when it, a photograph and a mask appear."""

import os
import sys
import time

from PySide6.QtGui import QPaintEvent

from vesselgui.cli import main
from vesselgui.gui.canvas.canvas import Canvas

stamps: list[float] = []
paint = Canvas.paintEvent


def timed_paint(canvas: Canvas, event: QPaintEvent) -> None:
    paint(canvas, event)
    stage = 1 + bool(canvas.viewer.image) + bool(canvas.viewer.layers)
    while len(stamps) < stage:
        stamps.append(time.time())
    if stage == 3:
        print(*stamps, flush=True)
        os._exit(0)


if __name__ == "__main__":
    Canvas.paintEvent = timed_paint
    main(sys.argv[1:])
