"""Very many photographs, very many edits, and the largest photograph. Needs a display."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import click
import cv2
import numpy as np
import psutil
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.tables import print_head, print_row
from benchmarks.window import LEFT, Bench, idle, launch, report, timed
from vesselgui import Project, read_image
from vesselgui.annotation.edits import Correction, Patch
from vesselgui.gui.panels.image_list import ImageList
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.imaging.shapes import capsule
from vesselgui.io.files import write_picture


def copied(sources: list[Path], folder: Path, count: int) -> Path:
    """Photographs whose pixels all differ: each has its number drawn into a corner."""
    folder.mkdir()
    pictures = [cv2.imread(source) for source in sources]
    for number, picture in enumerate(islice(cycle(pictures), count)):
        for bit in range(16):
            picture[:8, 8 * bit : 8 * bit + 8] = 4 * (number >> bit & 1)
        cv2.imwrite(folder / f"eye {number}.jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return folder


def run(*words: object) -> tuple[float, int, str]:
    """A command's seconds, peak megabytes and last line."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(
            [sys.executable, "-m", "vesselgui", *words], stdout=said, stderr=said
        )
        peak = os.wait4(process.pid, 0)[2].ru_maxrss // 1000
        said.seek(0)
        return time.perf_counter() - began, peak, said.read().splitlines()[-1]


def folder(sources: list[Path], scratch: Path) -> None:
    for count in (20, 20_000):
        print(f"{count:,} photographs")
        launch(many := copied(sources, scratch / f"many {count}", count))
    bench = Bench(many)
    images = bench.window.findChild(ImageList)
    bar = images.view.verticalScrollBar()
    print_head("Milliseconds", "Median", "95th percentile", "", "")
    report("Scroll", timed(bar.setValue, range(0, 12_000, 60)))
    report(
        "Drag the scroll bar", timed(bar.setValue, range(0, bar.maximum(), bar.maximum() // 100))
    )
    report("Type in the filter", timed(images.search.setText, ["1", "12", "1", ""] * 5))
    report("Next image", timed(bench.state.selection.step, [1] * 10, bench.settle))
    bench.window.close()


def project(sources: list[Path], scratch: Path) -> None:
    with Project(copied(sources[:1], scratch / "edited", 2000)) as edited:
        base = edited.analysis(edited.names[0]).vessels
        for name in edited.names:
            annotation = edited.annotation(name, predict=False)
            annotation.set_default_base(base)
            for x in range(100, 600, 100):
                annotation.apply(
                    Patch(*capsule(np.array([x, 300]), np.array([x, 400]), 3), Correction.VESSEL)
                )
    print(f"2,000 edited images, {edited.store.path.stat().st_size / 1e6:.0f} MB")
    launch(edited.folder, 3)


def batch(sources: list[Path], scratch: Path) -> None:
    print_head("`measure`", "Seconds", "Peak, MB")
    for count in (100, 1000):
        photographs = copied(sources, scratch / str(count), count)
        taken, peak, _ = run("measure", photographs, "--out", scratch / f"{count}.csv")
        print_row(f"{count:,} photographs", taken, peak, form=".1f")


def editing(sources: list[Path], scratch: Path) -> None:
    """An hour at a stroke a second, without the pauses, over thirty images."""
    bench, sizes = Bench(copied(sources, scratch / "hour", 31)), []
    tools = ["Brush", "Smart brush", "Eraser", "Remove", "Trace", "Restore", "Artery", "Lasso"]
    for image in range(30):
        bench.viewer.set_tab("measure" if image % 2 else "review")
        bench.settle()
        for stroke in range(120):
            bench.state.editing.choose(tools[stroke % len(tools)])
            start = bench.on_vessels(1, stroke)[0]
            QTest.mousePress(bench.canvas, LEFT, pos=start)
            for step in range(5):
                QTest.mouseMove(bench.canvas, start + QPoint(4 * step, step**2))
            QTest.mouseRelease(bench.canvas, LEFT, pos=start + QPoint(16, 16))
            if stroke % 10 == 9:
                bench.state.editing.undo()
            idle(5)
        bench.state.review.approve_and_go_on()
        bench.settle()
        sizes.append(round(psutil.Process().memory_info().rss / 1e6))
    print(f"Megabytes after each ten minutes' worth of editing: {sizes[4::5]}")
    bench.window.close()


def largest(sources: list[Path], scratch: Path) -> None:
    write_picture(
        photo := scratch / "largest/a.jpg", cv2.resize(read_image(sources[0]), (12_400, 12_000))
    )
    for command, out in (("segment", "s"), ("export", "e"), ("measure", "m.csv")):
        taken, peak, said = run(command, photo.parent, "--out", scratch / f"largest-{out}")
        print(f"{command} of 149 megapixels: {taken:.1f} s, {peak} MB. {said}")


PARTS = {part.__name__: part for part in (folder, project, batch, editing, largest)}


@click.command()
@click.argument("data", type=Path)
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(data: Path, only: tuple[str, ...]) -> None:
    """DATA holds the folder CHASE_DB1."""
    apply_theme(QApplication([]))
    with tempfile.TemporaryDirectory() as scratch:
        originals = sorted((data / "CHASE_DB1").glob("*.jpg"))
        sources = [shutil.copyfile(path, Path(scratch) / path.name) for path in originals]
        for name in only or PARTS:
            PARTS[name](sources, Path(scratch))


if __name__ == "__main__":
    main()
