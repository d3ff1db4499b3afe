"""Kill a writer at random instants. VESSELGUI_KILLS sets how often in each test."""

import multiprocessing
import os
import random
import shutil
import time
from contextlib import suppress

import numpy as np

from tests.pictures import block, save
from tests.test_adjudication import adjudication_of, adjudicator, two_graders
from tests.test_stored_formats import assert_format_2_is_whole, copy_of
from vesselgui import Project
from vesselgui.annotation.edits import BaseMask
from vesselgui.workflows.adjudication import take_in_graders

KILLS = int(os.environ.get("VESSELGUI_KILLS", "8"))
# Where there is a fork server, a writer need not import everything again.
PROCESSES = multiprocessing.get_context(multiprocessing.get_all_start_methods()[-1])
PROCESSES.set_forkserver_preload([__name__, "vesselgui.inference.model"])


def killed(writer, folder, after_reports, delay):
    """The last count that `writer` reported as saved. Its first report only says it has begun."""
    reports, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=writer, args=(folder, theirs.send))
    process.start()
    theirs.close()
    for _ in range(after_reports):
        saved = reports.recv()
    time.sleep(delay)
    process.kill()
    process.join()
    with suppress(EOFError, BrokenPipeError):
        while True:
            saved = reports.recv()
    return saved


def wait_until_saved(project):
    """By what the window's status bar goes by."""
    while not project.store.is_saved:
        time.sleep(0.0002)


def paint_pixel_after_pixel(folder, report):
    project = Project(folder)
    annotation = project.annotation("a.png", predict=False)
    annotation.set_default_base(BaseMask.blank(annotation.shape))
    while True:
        report(annotation.history.head)
        for _ in range(annotation.history.head % 3 + 1):
            y, x = divmod(annotation.history.head, 400)
            annotation.apply(block(x, y, x + 1, y + 1))
        wait_until_saved(project)


def test_a_killed_writer_loses_no_saved_edit(tmp_path):
    save(tmp_path / "a.png", np.zeros((400, 400), np.uint8))
    rng = random.Random(0)
    for _ in range(KILLS):
        saved = killed(paint_pixel_after_pixel, tmp_path, 2, rng.uniform(0, 0.04))
        with Project(tmp_path) as project:
            annotation = project.annotation("a.png", predict=False)
            count = annotation.history.head
            assert count >= saved > 0
            assert (np.flatnonzero(annotation.mask) == np.arange(count)).all()
            assert annotation.undo() and annotation.mask.sum() == count - 1
            annotation.redo()
        with Project(tmp_path, read_only=True) as project:
            assert project.history("a.png").head == count


def graders_in(folder):
    return [folder / "Ann.vesselgui", folder / "Ben.vesselgui"]


def adjudicate(project, report):
    """Take the graders in, settle what is open, and approve. Each is a step."""
    take_in_graders(project)
    adjudication = adjudication_of(project)
    while True:
        wait_until_saved(project)
        report(5 - len(adjudication.open))
        if not adjudication.open:
            break
        adjudication.take(len(adjudication.open) % 2, adjudication.open[:1])
    if project.state("eye1.png") != "approved":
        project.sign("eye1.png")
    wait_until_saved(project)
    report(6)


def adjudicate_from_the_start(folder, report):
    report(0)
    adjudicate(adjudicator(folder, graders_in(folder)), report)
    time.sleep(60)


def test_a_killed_adjudication_keeps_each_saved_decision_and_can_be_finished(tmp_path):
    graded = [file.read_bytes() for file in two_graders(tmp_path / "graded")]

    def finish(folder):
        steps = []
        with adjudicator(folder, graders_in(folder)) as project:
            was_approved = project.state("eye1.png") == "approved"
            adjudicate(project, steps.append)
            _, mask, marks, _ = project.approval(project.record("eye1.png").approval)
            return steps[0] + was_approved, (mask.tobytes(), marks.tobytes())

    _, undisturbed = finish(shutil.copytree(tmp_path / "graded", tmp_path / "undisturbed"))
    rng = random.Random(0)
    for number in range(KILLS):
        folder = shutil.copytree(tmp_path / "graded", tmp_path / str(number))
        reports = number % 6 + 1
        delay = rng.uniform(0, 0.02 if reports > 1 else 0.5)
        saved = killed(adjudicate_from_the_start, folder, reports, delay)
        found, result = finish(folder)
        assert found >= saved and result == undisturbed
        assert [file.read_bytes() for file in graders_in(folder)] == graded


def write_to_an_old_project(folder, report):
    project = Project(folder)
    for count in range(10**6):
        report(count)
        project.describe("a.png", visit=str(count + 1))
        wait_until_saved(project)


def test_a_project_of_format_2_that_is_killed_while_it_is_converted_stays_whole(tmp_path):
    rng = random.Random(0)
    for number in range(KILLS):
        folder = copy_of("format-2", tmp_path / str(number))
        saved = killed(write_to_an_old_project, folder, 1, rng.uniform(0, 0.02))
        with Project(folder) as project:
            assert int(project.record("a.png").visit or 0) >= saved
            assert_format_2_is_whole(project)
