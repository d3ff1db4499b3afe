"""Start the window as the command does, and print the time at its first paint and first overlay."""

import os
import sys
import time

from PySide6.QtGui import QPaintEvent

from vesselgui.cli import main
from vesselgui.gui.canvas.canvas import Canvas

reached: set[bool] = set()
paint = Canvas.paintEvent


def timed_paint(canvas: Canvas, event: QPaintEvent) -> None:
    paint(canvas, event)
    if (overlay := bool(canvas.scene.layers)) not in reached:
        reached.add(overlay)
        print(time.time(), flush=True)
    if overlay:
        os._exit(0)


if __name__ == "__main__":
    Canvas.paintEvent = timed_paint
    main(sys.argv[1:])
