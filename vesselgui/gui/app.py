"""Start the application."""

import logging
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication

from vesselgui.errors import VesselError
from vesselgui.gui.theme import apply_theme
from vesselgui.gui.widgets import tell
from vesselgui.gui.window import Window


def run(path: Path | None, project_file: Path | None = None) -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName("VesselGUI")
    apply_theme(app)
    window = Window()
    report_errors_in(window)
    if path:
        window.open(path, project_file)
    window.show()
    return app.exec()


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
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif isinstance(error, VesselError):
            window.notices.show_notice("refusal", str(error))
        elif repr(error) not in told:  # an error in painting would otherwise never stop
            told.add(repr(error))
            folder.mkdir(parents=True, exist_ok=True)
            log.error("Unexpected error", exc_info=(kind, error, trace))
            text = f"Something went wrong: {error}\n\n"
            text += f"Your saved work is safe. The details are in {log_file}."
            QTimer.singleShot(0, lambda: tell(window, "Unexpected error", text))

    sys.excepthook = report
