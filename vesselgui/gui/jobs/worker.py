"""Threads that keep slow work off the window."""

import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

# Painting asks for the interpreter many times a frame, and by default waits 5 ms each time.
sys.setswitchinterval(0.0005)


class Worker(QObject):
    """One thread that does what is wanted now, and drops what is no longer wanted.

    `deliver(key, result)` is called on the window's thread. The key says what the result is for,
    so nothing can land on the wrong image. A job that raises delivers its exception.
    """

    _finished = Signal(object)

    def __init__(self, deliver: Callable[[Any, Any], None]) -> None:
        super().__init__()
        self._deliver = deliver
        self._wanted: dict[Hashable, Callable[[], Any]] = {}
        self._undelivered: set[Hashable] = set()
        self._changed = threading.Condition()
        self._stopped = False
        self._finished.connect(self._on_finished, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        with self._changed:
            return not (self._wanted or self._undelivered)

    def want(self, jobs: dict[Any, Callable[[], Any]]) -> None:
        """Replace the queue with these jobs, most urgent first."""
        with self._changed:
            self._wanted = {key: job for key, job in jobs.items() if key not in self._undelivered}
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._stopped)
                if self._stopped:
                    return
                key = next(iter(self._wanted))
                job = self._wanted.pop(key)
                self._undelivered.add(key)
            try:
                self._finished.emit([key, job()])
            except Exception as error:
                self._finished.emit([key, error])
            del job  # it may hold a photograph

    def _on_finished(self, delivery: list[Any]) -> None:
        with self._changed:
            self._undelivered.discard(delivery[0])
        if not self._stopped:
            self._deliver(*delivery)
