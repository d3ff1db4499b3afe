"""Time the window from event to painted frame, beside a plain pyqtgraph viewer. Needs a display."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.tables import print_head, print_row
from vesselgui.annotation.edits import Correction, Patch
from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.panels.threshold import ThresholdPanel
from vesselgui.gui.widgets.plots import plot_library
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.gui.window import Window
from vesselgui.imaging.geometry import RGB, Levels
from vesselgui.imaging.shapes import capsule

LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton
SIZE = 1600, 1000
PARTS = "browse", "edit", "measure", "reopen", "brush_while_tuning"


def idle(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def timed(
    event: Callable[[Any], object],
    values: Iterable[Any],
    between: Callable[[], None] = lambda: idle(8),
) -> list[float]:
    times = []
    for value in values:
        began = time.perf_counter()
        event(value)
        QApplication.processEvents()
        QApplication.sync()  # until the display server has taken the frame
        times.append(1000 * (time.perf_counter() - began))
        between()
    return times


def report(name: str, times: list[float], plain: list[float] | None = None) -> None:
    median, high = np.percentile(times, [50, 95])
    theirs = [np.median(plain), np.median(plain) / median] if plain else ["", ""]
    print_row(name, median, high, *theirs, form=".1f")


def plain_viewer(image: RGB, levels: Levels) -> dict[str, list[float]]:
    """pyqtgraph with an ImageItem for the photograph, and one with a lookup table for the mask."""
    import pyqtgraph

    widget = pyqtgraph.GraphicsLayoutWidget(size=SIZE)
    view = widget.addViewBox(lockAspect=True, invertY=True)
    view.addItem(pyqtgraph.ImageItem(image, axisOrder="row-major", levels=None, autoLevels=False))
    view.addItem(overlay := pyqtgraph.ImageItem(levels, axisOrder="row-major", levels=(0, 255)))
    widget.show()

    def threshold(level: int) -> None:
        overlay.setLookupTable(
            np.outer(np.arange(256) >= level, (64, 214, 255, 200)).astype(np.uint8)
        )

    def paint(step: int, level: int = 255) -> None:
        levels[1000:1006, 1000 + 9 * step :][:, :9] = level
        overlay.updateImage(levels)

    threshold(128)
    idle(300)
    times = {
        "threshold": timed(threshold, range(100, 130)),
        "brush": timed(paint, range(30)),
        "undo": timed(lambda step: paint(step, 1), range(30)),
        "pan": timed(lambda _: view.translateBy(x=12, y=6), range(30)),
        "zoom": timed(lambda factor: view.scaleBy((factor, factor)), ([0.8] * 8 + [1.25] * 8) * 2),
    }
    widget.close()
    return times


class Bench:
    def __init__(self, folder: Path) -> None:
        self.memory: list[int] = []
        self.window = Window()
        self.window.resize(*SIZE)
        self.window.show()
        self.window.open(folder)
        assert self.window.app.current
        self.state = self.window.app.current
        self.session, self.viewer = self.state.session, self.state.viewer
        self.canvas = self.window.findChild(Canvas)
        self.settle()
        plot_library().load()
        idle(600)
        self.settle()

    def settle(self) -> None:
        idle(60)
        while not (self.window.app.prefetcher.is_idle and self.session.has_mask):
            idle(20)
        while self.state.measuring.is_busy:
            idle(20)

    def wander(self, count: int, seed: int = 0) -> list[QPoint]:
        steps = np.random.default_rng(seed).normal((2, 0), 4, (count, 2)).cumsum(0) + np.array(
            [300, 420]
        )
        return [QPoint(*step) for step in steps.round().astype(int).tolist()]

    def drag(
        self, tool: str, button: Qt.MouseButton = LEFT, count: int = 150, seed: int = 0
    ) -> list[float]:
        """Short strokes, so that earlier ones are being saved during later ones."""
        self.state.editing.choose(tool)
        times = []
        for points in np.array_split(np.array(self.wander(count, seed)), max(1, count // 15)):
            QTest.mousePress(self.canvas, button, pos=points[0])
            times += timed(lambda point: QTest.mouseMove(self.canvas, point), points[1:])
            QTest.mouseRelease(self.canvas, button, pos=points[-1])
        return times

    def hover(self, point: QPoint) -> None:
        QTest.mouseMove(self.window.windowHandle(), self.canvas.mapTo(self.window, point))

    def wheel(self, notches: int) -> None:
        spot, phase = QPointF(500, 400), Qt.ScrollPhase.NoScrollPhase
        none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(
            self.canvas,
            QWheelEvent(spot, spot, QPoint(), QPoint(0, 120 * notches), *none, phase, False),
        )

    def on_vessels(self, count: int, seed: int = 0) -> list[QPoint]:
        points = np.random.default_rng(seed).choice(
            np.argwhere(self.session.image.annotation.mask), count
        )
        return [
            QPoint(*p)
            for p in self.viewer.view.to_screen(points[:, ::-1]).round().astype(int).tolist()
        ]

    def browse(self) -> None:
        times = []
        for direction in (+1, -1, +1):
            times += timed(
                self.state.selection.step,
                [direction] * (len(self.state.selection.order) - 1),
                self.settle,
            )
            self.memory.append(round(psutil.Process().memory_info().rss / 1e6))
        report("Next image, prefetched", times)

    def edit(self) -> None:
        image, editing = self.session.image, self.state.editing
        slider = self.window.findChild(ThresholdPanel).slider
        plain = plain_viewer(image.pixels, image.annotation.levels.copy())
        slider.setSliderDown(True)
        report("Threshold", timed(slider.setValue, [*range(15, 85), 33]), plain["threshold"])
        slider.setSliderDown(False)
        report("Brush move", self.drag("Brush", count=300), plain["brush"])
        report(
            "Undo",
            timed(lambda _: self.window.commands["undo"].trigger(), range(19)),
            plain["undo"],
        )
        report("Smart brush", self.drag("Smart brush"))
        report(
            "Smart brush, trimming", self.drag("Smart brush", Qt.MouseButton.RightButton, seed=1)
        )
        editing.choose("Trace")
        report("One-click trace preview", timed(self.hover, self.wander(60)))
        control = Qt.KeyboardModifier.ControlModifier
        QTest.mouseClick(self.canvas, LEFT, control, self.wander(1)[0])
        report("Trace preview", timed(self.hover, self.wander(150)))
        report("Tidy preview", timed(editing.choose, ["Tidy"] * 8, lambda: editing.choose("Pan")))
        editing.choose("Width")
        report("Width preview", timed(self.hover, self.on_vessels(30)))
        editing.choose("Remove")
        report("Remove preview", timed(self.hover, self.on_vessels(60)))
        report(
            "Remove",
            timed(
                lambda point: QTest.mouseClick(self.canvas, LEFT, pos=point), self.on_vessels(60)
            ),
        )
        editing.choose("Pan")
        report("Zoom", timed(self.wheel, ([1] * 8 + [-1] * 8) * 4), plain["zoom"])
        self.wheel(3)
        report("Pan", self.drag("Pan", MIDDLE), plain["pan"])

    def measure(self) -> None:
        self.viewer.fit()
        self.state.editing.choose("Inspect")
        self.settle()
        report("Point at a vessel", timed(self.hover, self.on_vessels(60)))
        self.state.editing.choose("Artery")
        report("Artery preview", timed(self.hover, self.on_vessels(60)))
        click = partial(QTest.mouseClick, self.canvas, LEFT)
        report("Mark an artery", timed(lambda p: click(pos=p), self.on_vessels(30), self.settle))
        self.state.editing.choose("Flip")
        flips = self.on_vessels(30, seed=1)
        report("Flip a vessel", [self.point_and_click(point) for point in flips])
        report("Flip a vessel, to new numbers", timed(self.flip_and_wait, flips))
        report("Brush move while measuring", self.drag("Brush", seed=3))
        self.viewer.set_tab("review")

    def point_and_click(self, point: QPoint) -> float:
        """Only the click is timed."""
        timed(self.hover, [point])
        return timed(lambda p: QTest.mouseClick(self.canvas, LEFT, pos=p), [point], self.settle)[0]

    def flip_and_wait(self, point: QPoint) -> None:
        QTest.mouseClick(self.canvas, LEFT, pos=point)
        while self.state.measuring.is_busy:
            idle(2)

    def reopen(self) -> None:
        annotation, rng = self.session.image.annotation, np.random.default_rng(0)
        while annotation.history.head < 2000:
            start = rng.uniform(300, 2000, 2)
            stroke = capsule(start, start + rng.normal(0, 80, 2), 4)
            annotation.apply(Patch(*stroke, Correction(rng.integers(1, 3))))
        del annotation  # or the project would hand back this very object
        self.state.project.store.flush()
        name = self.session.name

        def leave() -> None:
            self.state.selection.step(-1)
            self.state.selection.step(+1)
            self.state.selection.step(-1)
            self.settle()

        leave()
        report("Reopen an image with 2,000 edits", timed(self.session.show, [name] * 8, leave))

    def brush_while_tuning(self) -> None:
        self.state.tuning.begin()
        while not self.state.tuning.losses:
            idle(100)
        report("Brush move while fine-tuning", self.drag("Brush", count=300, seed=2))


def launch(folder: Path, times: int = 5) -> None:
    runs = []
    for _ in range(times):
        began = time.time()
        stamps = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.launch", folder]
        ).split()
        runs.append([float(stamp) - began for stamp in stamps])
    print(
        "Launch: window {:.2f} s, photograph {:.2f} s, first overlay {:.2f} s".format(
            *np.median(runs, axis=0)
        )
    )


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--only",
    type=click.Choice(["launch", *PARTS]),
    multiple=True,
)
def main(data: Path, only: tuple[str, ...]) -> None:
    """DATA holds the folder HRF."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(
            data / "HRF/images", Path(scratch) / "HRF", copy_function=shutil.copyfile
        )
        folder.chmod(0o700)
        if not only or "launch" in only:
            launch(folder)
        apply_theme(QApplication([]))
        bench = Bench(folder)
        print_head("Milliseconds", "Median", "95th percentile", "Plain viewer", "Ratio")
        for part in PARTS:
            if not only or part in only:
                getattr(bench, part)()
        print(f"\nMemory after each pass through the folder: {bench.memory} MB")
        bench.window.close()


if __name__ == "__main__":
    main()
