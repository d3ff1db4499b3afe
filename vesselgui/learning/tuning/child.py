"""The parent's end of the fine-tuning process. No torch.

The job and its result pass through pipes and never touch a disk. So no name, mask or path can be
left behind, and there is no clean-up that could fail and lose the model.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from vesselgui.learning.tuning.job import Failure, Job, Message

COMMAND = [sys.executable, "-P", "-m", "vesselgui.learning.tuning"]


class Child:
    """It starts at once, and loads its libraries while the parent collects the job."""

    def __init__(self) -> None:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
        self.process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=flags,
        )

    def messages(self, job: Job) -> Iterator[Message]:
        """Hand over the job. If the child's output ends, the last message is a Failure."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):  # the child has ended, and its output says why
            self.process.stdin.write(msgspec.json.encode(job) + b"\n")
            self.process.stdin.flush()
        cause = "its process was ended"
        for line in self.process.stdout:
            if line.startswith(b'{"type":'):
                if line.endswith(b"\n"):
                    yield msgspec.json.decode(line, type=Message)
            elif line.strip():
                cause = line.decode(errors="replace").strip()
        yield Failure(f"Fine-tuning stopped early: {cause}.")

    def close(self) -> None:
        """End the child, and wait until it has gone.

        On Windows a virtual environment's Python is a launcher, and killing reaches only that.
        The real process ends when its input closes, and has ended when its output does.
        """
        assert self.process.stdin and self.process.stdout
        self.process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        with self.process.stdout as output:
            output.read()
        self.process.wait()
