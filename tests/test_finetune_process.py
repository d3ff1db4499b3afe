"""The fine-tuning process leaves nothing behind: no process, and no file."""

import json
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from tests.pictures import block
from vesselgui import Project, VesselError
from vesselgui.learning.tuning import child
from vesselgui.workflows.finetune import FineTuning
from vesselgui.workflows.snapshots import clear_stale_snapshots

# As a virtual environment's python.exe does: it starts the real one, which outlives it.
LAUNCHER = [sys.executable, "-c", "import subprocess, sys; subprocess.call(sys.argv[1:])"]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def has_ended(process):
    for _ in range(600):
        if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("ending", ["cancelled", "finished"])
def test_a_run_behind_a_launcher_ends_and_writes_no_file(folder, temporary, monkeypatch, ending):
    monkeypatch.setattr(child, "COMMAND", LAUNCHER + child.COMMAND)
    processes, files = [], set()
    with Project(folder) as project:
        project.annotation("eye1.png").apply(block(100, 250, 400, 256))
        tuning = FineTuning(project, 600 if ending == "cancelled" else 1)
        before = set(temporary.rglob("*"))

        def watch(status):
            files.update(path for path in temporary.rglob("*") if path.is_file())
            if not processes and status.stage != "Collecting your corrections":
                processes.extend(psutil.Process(tuning.child.process.pid).children())
            if status.loss and ending == "cancelled":
                tuning.cancel()

        if ending == "cancelled":
            with pytest.raises(VesselError, match="cancelled"):
                tuning.run(watch)
        else:
            assert tuning.run(watch).outcomes[0].model.info.parent == project.models.current.hash
    assert processes and all(map(has_ended, processes))
    assert files <= before


def test_the_child_ends_when_its_parent_is_killed(folder):
    with Project(folder) as project:
        project.annotation("eye1.png").apply(block(100, 250, 400, 256))
    command = [sys.executable, "-m", "vesselgui", "finetune", folder, "--seconds", "600"]
    with subprocess.Popen(command) as parent:
        while not (children := psutil.Process(parent.pid).children()):
            assert parent.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        parent.kill()
    assert has_ended(children[0])


def test_only_stale_snapshots_are_cleared(temporary):
    jobs = {
        "vesselgui-stale123": {"items": [{"patient": "Smith"}], "deadline": time.time() - 5},
        "vesselgui-running1": {"items": [{"patient": "Smith"}], "deadline": time.time() + 600},
        "vesselgui-somebody": {"title": "not ours"},
    }
    for name, job in jobs.items():
        (temporary / name).mkdir()
        (temporary / name / "job.json").write_text(json.dumps(job))
    clear_stale_snapshots()
    assert {path.name for path in temporary.iterdir()} == set(jobs) - {"vesselgui-stale123"}
