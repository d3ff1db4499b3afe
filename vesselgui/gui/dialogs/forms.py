"""A dialog of a few fields, and a long job behind a progress dialog."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.widgets import Part, button, column, label, row, tell
from vesselgui.workflows import Outcome, Progress

if TYPE_CHECKING:
    from vesselgui.gui.workspace import Workspace


def ask(parent: QWidget, title: str, *parts: Part, accept: str = "OK", cancel: bool = True) -> bool:
    """The parts outlive the dialog's closing, so that the caller can read them."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    confirm = button(accept, dialog.accept, "primary")
    confirm.setDefault(True)
    buttons = [button("Cancel", dialog.reject), confirm] if cancel else [confirm]
    dialog.setLayout(column(*parts, row(None, *buttons), spacing=12, margin=18))
    dialog.setMinimumWidth(max(440, dialog.minimumSizeHint().width()))
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def run_job(
    workspace: Workspace, title: str, job: Callable[[Progress], Outcome], done: str
) -> None:
    """The job has the project to itself. `done` is what happened to the images: "exported"."""
    cancelled, counts = threading.Event(), [0, 0]

    def progress(items: Collection[Any]) -> Iterator[Any]:
        for number, item in enumerate(items):
            if cancelled.is_set():
                raise VesselError(f"Cancelled after {number} of {len(items)} images.")
            counts[:] = number, len(items)
            yield item

    dialog, bar, loop = QDialog(workspace), QProgressBar(maximum=0), QEventLoop()
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumWidth(360)
    dialog.setLayout(
        column(
            label(f"{title}…"),
            bar,
            row(None, button("Cancel", cancelled.set)),
            spacing=12,
            margin=18,
        )
    )
    dialog.rejected.connect(cancelled.set)
    dialog.rejected.connect(dialog.show, Qt.ConnectionType.QueuedConnection)

    def poll() -> None:
        bar.setMaximum(counts[1])
        bar.setValue(counts[0])
        if future.done():
            loop.quit()

    name = workspace.session.name
    workspace.session.put_down()
    workspace.canvas.set_image(None)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job, progress)
        timer = QTimer(dialog, interval=50)
        timer.timeout.connect(poll)
        timer.start()
        dialog.show()
        loop.exec()
    timer.stop()
    dialog.hide()
    dialog.deleteLater()
    workspace.session.show(name)
    try:
        outcome = future.result()
    except (VesselError, OSError) as error:
        tell(workspace, title, str(error))
        return
    text = f"{outcome.done} {done}."
    if outcome.problems:
        text += f" {len(outcome.problems)} need attention:\n\n" + "\n".join(outcome.problems[:5])
    tell(workspace, title, text, outcome.problems if len(outcome.problems) > 5 else ())
