"""One long piece of work in a thread of its own, which can be watched and cancelled."""

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from vesselgui.errors import VesselError
from vesselgui.workflows import Progress

Value = TypeVar("Value")


class RunningJob(Generic[Value]):
    def __init__(self, work: Callable[[Progress], Value]) -> None:
        self.future: Future[Value] = Future()
        self.cancelled = False
        self.counts = 0, 0  # the items done, and all of them
        # A daemon, so that a share that never answers cannot keep the program alive.
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def _run(self, work: Callable[[Progress], Value]) -> None:
        try:
            self.future.set_result(work(self._progress))
        except BaseException as error:
            self.future.set_exception(error)

    def _progress(self, items: Collection[Any]) -> Iterator[Any]:
        for number, item in enumerate(items):
            if self.cancelled:
                raise VesselError(f"Cancelled after {number:,} of {len(items):,} images.")
            self.counts = number, len(items)
            yield item
