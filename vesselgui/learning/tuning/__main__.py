"""The child process. It reads one job from its input and prints one JSON message per line."""

import os
import sys
import threading

import msgspec

from vesselgui.errors import VesselError
from vesselgui.learning.tuning.job import Failure, Job, Message


def send(message: Message) -> None:
    # Warnings share the pipe, and may have left a line unfinished.
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def end_with_parent() -> None:
    """The parent holds the other end of the pipe, so this returns however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)  # the reader's brush comes first
    from vesselgui.learning.tuning.tune import tune

    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    # Only now: on Windows, a thread that waits on a pipe can stall the loading of libraries.
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        send(tune(msgspec.json.decode(line, type=Job), send))
    except VesselError as error:
        send(Failure(str(error)))


if __name__ == "__main__":
    main()
