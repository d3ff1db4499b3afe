"""Time every feature that takes longer than a frame: by API, command line and window."""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.inference import seconds
from benchmarks.tables import print_head, print_row
from benchmarks.window import Bench, idle
from vesselgui import Project, load_model, read_image
from vesselgui.gui.dialogs.progress import ProgressDialog
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.imaging.geometry import resized
from vesselgui.inference.on_demand import kinds_model
from vesselgui.io.files import write_picture
from vesselgui.learning.datasets import read_dataset
from vesselgui.workflows.compare import compare
from vesselgui.workflows.export import export
from vesselgui.workflows.import_masks import import_masks
from vesselgui.workflows.measure import Outputs, measure_images
from vesselgui.workflows.segment import Segmenter, segment

COUNT = 4
SMALL, LARGE = (712, 1072), (4096, 4096)
Times = dict[str, float]


def through_api(photos: Path, out: Path) -> Times:
    model = load_model()
    jobs: dict[str, Callable[[], object]] = {
        "Segment": lambda: segment(
            [photos], out / "s", Segmenter(model.file, kinds_model(), model.threshold)
        ),
        "Export": lambda: export(project, out / "e"),
        "Measure": lambda: measure_images(project, Outputs(out / "m.csv")),
        "Measure, with reports": lambda: measure_images(
            project, Outputs(out / "r.csv", True, out / "r")
        ),
        "Import": lambda: import_masks(project, out / "s"),
        "Compare": lambda: compare(out / "s", out / "e", out / "c"),
    }
    out.mkdir()
    with Project(photos, out / "p.vesselgui") as project:
        return {name: seconds(job) for name, job in jobs.items()}


def through_commands(photos: Path, out: Path) -> Times:
    commands = {
        "Segment": ["segment", photos, "--out", out / "s"],
        "Export": ["export", photos, "--out", out / "e"],
        "Measure": ["measure", photos, "--out", out / "m.csv"],
        "Measure, with reports": [
            "measure",
            photos,
            "--out",
            out / "r.csv",
            "--per-vessel",
            "--reports",
            out / "r",
        ],
        "Import": ["import", photos, out / "s", "--project", out / "p.vesselgui"],
        "Compare": ["compare", out / "s", out / "e", "--out", out / "c"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    return {
        name: seconds(run, [sys.executable, "-m", "vesselgui", *words])
        for name, words in commands.items()
    }


class Watch:
    """Accepts every dialog, and notes the longest time that the window's thread was held."""

    def __init__(self) -> None:
        self.longest, self._last = 0.0, time.perf_counter()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def _beat(self) -> None:
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now
        if (dialog := QApplication.activeModalWidget()) and not isinstance(dialog, ProgressDialog):
            dialog.accept()


def through_window(photos: Path, out: Path) -> dict[str, tuple[float, float]]:
    """Seconds until the result is shown, and the longest stall."""
    bench, results = Bench(photos), {}
    state = bench.state

    def watch(
        name: str, act: Callable[[], object], done: Callable[[], object] = lambda: True
    ) -> None:
        bench.settle()
        began, watcher = time.perf_counter(), Watch()
        act()
        while not done():
            idle(5)
        idle(5)
        taken = time.perf_counter() - began
        idle(200)
        results[name] = taken, watcher.longest

    def run(command: str, path: Path | str = "") -> Callable[[], None]:
        def act() -> None:
            file = {
                name: lambda *_: (str(path), "") for name in ("getSaveFileName", "getOpenFileName")
            }
            with patch.multiple(QFileDialog, getExistingDirectory=lambda *_: str(path), **file):
                bench.window.commands[command].trigger()

        return act

    def measured() -> bool:
        return bool(state.measuring.result and state.measuring.is_current)

    def jump() -> None:
        state.session.show(state.project.names[-1])

    watch("Jump to a photograph", jump, lambda: state.session.has_mask)
    watch(
        "Enhanced view",
        lambda: state.viewer.set_look("enhanced"),
        lambda: state.viewer.filtering.is_idle,
    )
    state.viewer.set_look("colour")
    watch("Heat map", lambda: state.viewer.set_mode("heat"))
    watch("Next doubtful place", run("doubt"))
    watch("Show the measurements", run("measurements"), measured)
    watch("Colour by width", run("overlay"))
    watch("Next doubtful vessel", run("next vessel"))
    watch("Mark it, and measure again", run("Artery"), measured)
    state.viewer.set_tab("review")
    watch("Approve", run("approve"), lambda: state.saving.status == "saved")
    state.selection.step(-1)
    watch(
        "Switch to MCPANet",
        lambda: state.session.use_model("mcpanet"),
        lambda: state.session.has_mask,
    )
    state.session.use_model("default")
    watch("Models dialog", run("history"))
    watch("Compare with a model", run("compare model"), lambda: "Dice" in state.comparing.text)
    state.comparing.stop()
    watch("One report", run("report", out / "one.pdf"))
    watch("Export", run("export", out / "e"))
    watch("Measure", run("measure", out / "m.csv"))
    watch("Import", run("import", out / "e"))
    state.tuning.set_seconds(15)
    watch("Fine-tune for 15 s", run("fine-tune"), lambda: not state.tuning.running)
    watch(
        "Open the folder",
        lambda: bench.window.open(photos),
        lambda: bench.window.app.current.session.has_mask,
    )
    bench.window.close()
    return results


@click.command()
@click.argument("data", type=Path)
@click.option("--window-only", is_flag=True)
def main(data: Path, window_only: bool) -> None:
    """DATA holds the folders IDRiD and FIVES."""
    apply_theme(QApplication([]))
    cells = defaultdict(lambda: [[], [], [], []])
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (Path(scratch) / name for name in ("small", "large"))
        for folder, name, size in ((small, "IDRiD", SMALL), (large, "FIVES", LARGE)):
            for image in read_dataset(name, data / name, "train")[-COUNT:]:
                pixels = resized(read_image(image.photograph), size)
                write_picture(folder / f"{image.photograph.stem}.jpg", pixels)
        if not window_only:
            through_api(small, Path(scratch) / "warm-up")
        for photos in (small, large):
            for place, way in enumerate([] if window_only else [through_api, through_commands]):
                for name, taken in way(photos, Path(scratch) / f"{photos.name}{place}").items():
                    cells[name][place].append(f"{taken:.2f}")
            for name, (taken, stall) in through_window(
                photos, Path(scratch) / f"{photos.name}-window"
            ).items():
                cells[name][2].append(f"{taken:.2f}")
                cells[name][3].append(f"{1000 * stall:.0f}")
    print_head("Small / large", "API, s", "Command, s", "Window, s", "Longest stall, ms")
    for name, columns in cells.items():
        print_row(name, *map(" / ".join, columns))


if __name__ == "__main__":
    main()
