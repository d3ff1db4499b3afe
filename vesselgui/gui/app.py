"""Start the application."""

import gc
import logging
import signal
import sys
import threading
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication

from vesselgui.errors import VesselError
from vesselgui.gui.widgets.builders import tell
from vesselgui.gui.widgets.theme import apply_theme
from vesselgui.gui.window import Window
from vesselgui.workflows.snapshots import clear_stale_snapshots

SIGNAL_CHECK_MS = 250


def run(path: Path | None, project_file: Path | None = None) -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName("VesselGUI")
    apply_theme(app)
    window = Window()
    window.app.prefetcher.device_known.connect(lambda name: gc.enable())
    report_errors_in(window)
    close_on_signals(window)
    if path:
        window.open(path, project_file)
    window.show()
    threading.Thread(target=clear_stale_snapshots, daemon=True).start()
    return app.exec()


def close_on_signals(window: Window) -> None:
    """Ctrl-C in the terminal closes the window as its button does, with the work saved."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, QApplication.closeAllWindows))
    # Python sees a signal only while it runs, and an idle window runs none.
    timer = QTimer(window, interval=SIGNAL_CHECK_MS)
    timer.timeout.connect(lambda: None)
    timer.start()


def report_errors_in(window: Window) -> None:
    folder = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    )
    log_file = folder / "vesselgui.log"
    handler = RotatingFileHandler(
        log_file, maxBytes=10**6, backupCount=1, encoding="utf-8", delay=True
    )
    log = logging.getLogger("vesselgui.unexpected")
    log.addHandler(handler)
    told: set[str] = set()

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, VesselError):
            window.app.messages.notify("refusal", str(error))
        elif repr(error) not in told:  # an error in painting would otherwise never stop
            told.add(repr(error))
            folder.mkdir(parents=True, exist_ok=True)
            log.error("Unexpected error", exc_info=(kind, error, trace))
            text = f"Something went wrong: {error}\n\n"
            text += f"Your saved work is safe. The details are in {log_file}."
            QTimer.singleShot(0, lambda: tell(window, "Unexpected error", text))

    sys.excepthook = report
