"""Kill a writer at random instants. VESSELGUI_KILLS sets how often."""

import os
import random
import subprocess
import sys
import time

import numpy as np

from tests.pictures import save
from vesselgui import Project

# Edit n paints pixel n. Each number printed is how many edits the store has reported as saved.
WRITER = """
import sys, time, numpy as np, vesselgui
from vesselgui.annotation.edits import BaseMask, Correction, Patch
from vesselgui.imaging.geometry import Box
project = vesselgui.Project(sys.argv[1])
annotation = project.annotation("a.png", predict=False)
annotation.set_default_base(BaseMask.blank(annotation.shape))
print(annotation.history.head, flush=True)
while True:
    for _ in range(annotation.history.head % 3 + 1):
        y, x = divmod(annotation.history.head, 400)
        annotation.apply(Patch(Box(x, y, x + 1, y + 1), np.ones((1, 1), bool), Correction.VESSEL))
    while not project.store.is_saved:
        time.sleep(0.0002)
    print(annotation.history.head, flush=True)
"""


def test_a_killed_writer_loses_no_saved_edit(tmp_path):
    save(tmp_path / "a.png", np.zeros((400, 400), np.uint8))
    rng, saved = random.Random(0), 0
    for _ in range(int(os.environ.get("VESSELGUI_KILLS", "12"))):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE
        ) as writer:
            assert int(writer.stdout.readline()) >= saved
            time.sleep(rng.uniform(0, 0.12))
            writer.kill()
            saved = max([saved, *map(int, writer.stdout.read().split(b"\n")[:-1])])
        with Project(tmp_path) as project:
            annotation = project.annotation("a.png", predict=False)
            count = annotation.history.head
            assert count >= saved
            assert (np.flatnonzero(annotation.mask) == np.arange(count)).all()
            if annotation.undo():
                assert annotation.mask.sum() == count - 1
                annotation.redo()
    assert saved > 0
