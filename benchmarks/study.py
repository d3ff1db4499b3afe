"""Time the Study view with 20,000 measured rows, each step until the window is painted.

python -m benchmarks.study [--rows 20000] [--picture FILE]

The rows are one measured photograph's with noise added, and the files are links to it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QRectF, QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.tables import print_head, print_row
from vesselgui.gui.state.project_state import EDITOR
from vesselgui.gui.state.study_rows import STUDY
from vesselgui.gui.study_view import StudyView
from vesselgui.gui.widgets.plots import plot_library
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.gui.window import Window
from vesselgui.io.identity import lasting_stamps
from vesselgui.io.sample import write_sample
from vesselgui.project.project import Project
from vesselgui.workflows.study.columns import NUMBERS
from vesselgui.workflows.study.rows import StudyRows, packed
from vesselgui.workflows.study.table import Condition

REPEATS = 5


def make_study(root: Path, count: int) -> Path:
    sample, folder, rng = write_sample(root / "sample"), root / "study", np.random.default_rng(0)
    for number in range(count):
        link = folder / f"site {number % 5 + 1}" / f"eye{number}{sample.suffix}"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(sample)
    with Project(folder) as project:
        source, rows = StudyRows(project), []
        stamps = lasting_stamps({name: project.photograph(name) for name in project.names})
        first = source.measure(project.names[0], stamps[project.names[0]])
        cells, values = first.cells, np.frombuffer(first.numbers)
        values = np.where(np.isnan(values), 1, values)
        for number, name in enumerate(project.names):
            record = replace(first.record, path=name, patient=f"P{number // 2}")
            project.describe(name, patient=record.patient)
            cells |= zip(NUMBERS, values * rng.lognormal(0, 0.08, len(values)), strict=True)
            cells |= {"image": name, "folder": name.split("/")[0], "patient": record.patient}
            rows.append(
                replace(first, record=project.record(name), stamp=stamps[name], **packed(cells))
            )
        source.keep(rows)
    return folder


def timed(act: Callable[[], object], until: Callable[[], object] = lambda: True) -> list[float]:
    """Milliseconds on the clock, and of processor time."""
    began = np.array([time.perf_counter(), time.process_time()])
    act()
    while not until():
        time.sleep(0.01)
        QApplication.processEvents()
    for _ in range(3):  # a plot's scene asks for its repaint one turn later
        QApplication.processEvents()
    return (1000 * ([time.perf_counter(), time.process_time()] - began)).tolist()


def time_view(window: Window, picture: Path | None) -> None:
    state = window.app.current
    timed(lambda: None, lambda: state.session.has_mask and window.app.prefetcher.is_idle)
    plot_library().load()  # as the window does in the reader's first pause
    print_head("Step", "ms", "Processor ms")
    opening = timed(
        partial(state.set_view, STUDY), lambda: window.findChild(StudyView).study.groups
    )
    print_row("Open", *opening, form=".0f")
    view = window.findChild(StudyView)
    study, plot = view.study, view.plots.scatter
    print_row("Then check the files", *timed(list, lambda: study.filling.is_complete), form=".0f")
    everything = QRectF(0, 0, 1e9, 1e9)
    steps: dict[str, Callable[[int], object]] = {
        "Sort by a number": lambda n: study.sort_by("avr"),
        "Sort by patient": lambda n: study.sort_by("patient"),
        "Ready filter": lambda n: study.set_ready_filter(["all", "not reviewed"][n % 2]),
        "Filter by a column": lambda n: study.add_condition(Condition("avr", "≥", f"0.0{n}")),
        "Find by name": lambda n: study.set_search("eye"[: n % 3 + 1]),
        "Plot another column": lambda n: study.set_axes(x=["crae_px", "avr"][n % 2]),
        "Colour by a group": lambda n: study.set_axes(colour=["folder", "patient"][n % 2]),
        "Select every point": lambda n: study.select(plot.rows_in(everything)),
        "Next row": lambda n: study.point_at(int(study.shown[n])),
    }
    for title, step in steps.items():
        times = [timed(partial(step, n)) for n in range(REPEATS)]
        print_row(title, *np.median(times, axis=0).tolist(), form=".0f")
    if picture:
        window.grab().save(str(picture))
    state.set_view(EDITOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--picture", type=Path, help="save a screenshot")
    parser.add_argument("--keep", type=Path, help="make the study here, or use the one made here")
    arguments = parser.parse_args()
    app = QApplication([])
    apply_theme(app)
    with tempfile.TemporaryDirectory() as temporary:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, temporary)
        root = arguments.keep or Path(temporary)
        folder = root / "study" if (root / "study").exists() else make_study(root, arguments.rows)
        window = Window()
        window.resize(1366, 730)
        window.show()
        window.open(folder)
        time_view(window, arguments.picture)
        window.close()


if __name__ == "__main__":
    main()
