"""Clear away the snapshots, with names and paths, that version 0.2's fine-tuning could leave."""

import json
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path


def clear_stale_snapshots() -> None:
    """A snapshot whose deadline is still to come belongs to a run in progress, and is left."""
    for file in Path(tempfile.gettempdir()).glob("vesselgui-????????/job.json"):
        # Another user's snapshot cannot be read, and another program's file has other keys.
        with suppress(OSError, ValueError, KeyError, TypeError):
            job = json.loads(file.read_bytes())
            if job["items"] and job["deadline"] < time.time():
                shutil.rmtree(file.parent)
