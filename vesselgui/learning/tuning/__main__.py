"""The child process. It takes a snapshot's folder and prints one JSON message per line."""

import os
import shutil
import sys
import threading
from pathlib import Path

import msgspec

from vesselgui.errors import VesselError
from vesselgui.learning.tuning.job import JOB, Failure, Job, Message


def send(message: Message) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def end_with_parent(snapshot: Path) -> None:
    """The parent holds the other end of the pipe, so this returns however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(snapshot, ignore_errors=True)
    os._exit(1)


def main(snapshot: Path) -> None:
    if sys.platform != "win32":
        os.nice(10)  # the reader's brush comes first
    from vesselgui.learning.tuning.tune import tune

    # Only now: on Windows, a thread that waits on a pipe can stall the loading of libraries.
    threading.Thread(target=end_with_parent, args=[snapshot], daemon=True).start()
    try:
        send(tune(msgspec.json.decode((snapshot / JOB).read_bytes(), type=Job), snapshot, send))
    except VesselError as error:
        send(Failure(str(error)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
