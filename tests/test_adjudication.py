import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import drawn_eye, rows_of, save
from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.adjudication import Adjudication, graded_in
from vesselgui.annotation.disagreements import Opinion, part
from vesselgui.errors import VesselError
from vesselgui.project.project import Project
from vesselgui.workflows.adjudication import graded_images, grader_settings, take_in_graders

SHAPE = 512, 512
DISC_A, DISC_B = Disc(200, 250, 60, 60), Disc(230, 250, 60, 60)
ARTERY, VEIN = 1, 2


def bars(*boxes):
    layer = np.zeros(SHAPE, np.uint8)
    for left, top, right, bottom, value in boxes:
        layer[top:bottom, left:right] = value
    return layer


# A trunk that B drew wider, a branch for each alone, and a vessel whose kind they dispute.
LAYER_A = bars((100, 200, 400, 204, VEIN), (150, 204, 153, 300, VEIN), (100, 350, 400, 355, ARTERY))
LAYER_B = bars((100, 198, 400, 206, VEIN), (300, 140, 303, 198, VEIN), (100, 350, 400, 355, VEIN))


def opinion(layer, disc=None):
    return Opinion(layer > 0, layer, disc)


def two_graders(folder, names=("eye1.png",)):
    """They agree wholly on every image but the last."""
    files = [folder / "Ann.vesselgui", folder / "Ben.vesselgui"]
    for number, name in enumerate(names):
        save(folder / name, drawn_eye(number)[0])
    for file, work in zip(files, [(LAYER_A, DISC_A), (LAYER_B, DISC_B)], strict=True):
        with Project(folder, file) as project:
            project.configure(reader=file.stem, blind=True)
            for name in names:
                layer, disc = work if name == names[-1] else (LAYER_A, DISC_A)
                annotation = project.annotation(name)
                annotation.import_mask(layer > 0, layer)
                annotation.place_disc(disc)
                project.describe(name, patient="P7")
                project.sign(name)
    return files


def adjudicator(folder, files):
    project = Project(folder, folder / "final.vesselgui")
    project.configure(reader="Cy", graders=grader_settings(folder, *files))
    return project


def adjudication_of(project, name="eye1.png"):
    annotation = project.annotation(name)
    return Adjudication(annotation, graded_in(annotation.history))


def test_slivers_go_halfway_and_only_real_differences_are_asked():
    parting = part(opinion(LAYER_A, DISC_A), opinion(LAYER_B, DISC_B), 0.5)
    assert [each.subject for each in parting.disagreements] == ["disc", "kind", "vessel", "vessel"]
    assert np.flatnonzero(parting.mask[:300, 250]).tolist() == list(range(199, 205))
    assert not parting.mask[210:300, 151].any() and not parting.mask[140:195, 301].any()
    assert not parting.kinds[350:355].any() and parting.kinds[201, 250] == VEIN


def test_kinds_that_differ_only_along_an_edge_are_not_asked():
    a = bars((100, 200, 400, 209, VEIN))
    b = bars((100, 200, 400, 209, VEIN), (100, 200, 400, 202, ARTERY))
    assert not part(opinion(a), opinion(b), 0.5).disagreements


def test_a_thin_vessel_drawn_a_pixel_aside_stays_whole():
    a = bars((100, 200, 400, 201, VEIN))
    parting = part(opinion(a, DISC_A), opinion(np.roll(a, 1, 0), DISC_A._replace(x=203)), 0.5)
    assert not parting.disagreements
    assert parting.mask[:, 102:398].sum(0).tolist() == [1] * 296


@given(st.integers(0, 1000))
def test_neither_grader_is_favoured_and_nothing_is_invented(seed):
    rng = np.random.default_rng(seed)
    layers = np.zeros((2, 96, 96), np.uint8)
    for _ in range(5):
        ends = rng.integers(0, 96, (2, 2))
        for layer in layers:
            if rng.random() < 0.75:
                start, end = (ends + rng.integers(-1, 2, (2, 2))).tolist()
                cv2.line(layer, start, end, int(rng.integers(1, 3)), int(rng.integers(1, 5)))
    a, b = map(opinion, layers)
    one, other = part(a, b, 0.5), part(b, a, 0.5)
    assert (one.mask == other.mask).all() and (one.kinds == other.kinds).all()
    assert len(one.disagreements) == len(other.disagreements)
    assert (one.mask >= (a.mask & b.mask)).all() and (one.mask <= (a.mask | b.mask)).all()
    for each in one.disagreements:
        assert len(each.pixels)
        if each.subject == "vessel":
            assert not one.mask.reshape(-1)[each.pixels].any()


def test_decisions_reach_the_export_and_the_graders_files_stay_untouched(tmp_path, cli):
    folder = tmp_path / "eyes"
    files = two_graders(folder)
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]
    with adjudicator(folder, files) as project:
        assert take_in_graders(project).done == 1
        adjudication = adjudication_of(project)
        disc, kind, branch_of_a, branch_of_b = adjudication.open
        adjudication.take(1, [disc, branch_of_b])
        adjudication.take(0, [kind])
        adjudication.take(1, [branch_of_a])
        assert not adjudication.open
        adjudication.annotation.undo()
        assert adjudication.open == [branch_of_a]
        adjudication.take(0, [branch_of_a])
        project.approve("eye1.png")
        mask, kinds = project.mask("eye1.png"), project.kinds("eye1.png")
        assert mask[200:300, 151].all() and mask[140:200, 301].all()  # joined to the trunk
        assert (kinds[352, 100:400] == ARTERY).all() and kinds[250, 151] == VEIN
        assert project.disc("eye1.png").x == DISC_B.x
        scores = graded_images(project)["eye1.png"].scores
    cli("export", folder / "final.vesselgui", "--out", tmp_path / "out")
    row = rows_of(tmp_path / "out" / "manifest.csv")["eye1.png"]
    assert (row["graders"], row["reader"], row["patient"]) == ("Ann; Ben", "Cy", "P7")
    assert (row["starting_point"], row["kinds_source"]) == ("adjudicated", "reader")
    a, b = LAYER_A > 0, LAYER_B > 0
    assert scores["dice"] == pytest.approx(2 * (a & b).sum() / (a.sum() + b.sum()))
    assert before == [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]


def test_a_grader_s_later_work_is_taken_in_but_never_over_decisions(tmp_path):
    files = two_graders(tmp_path)

    def regrade(layer):
        with Project(tmp_path, files[1]) as ben:
            ben.annotation("eye1.png").import_mask(layer > 0, layer)

    with adjudicator(tmp_path, files) as project:
        take_in_graders(project)
        assert take_in_graders(project).skipped == 1
        regrade(LAYER_A)
        assert take_in_graders(project).done == 1
        adjudication = adjudication_of(project)
        assert [each.subject for each in adjudication.open] == ["disc"]
        adjudication.take(0, adjudication.open)
        regrade(LAYER_B)
        assert "keep your work" in take_in_graders(project).remarks[0]
        assert (project.mask("eye1.png") == (LAYER_A > 0)).all()
        files[0].unlink()
        with pytest.raises(VesselError, match=r"Ann\.vesselgui is missing"):
            take_in_graders(project)
    with pytest.raises(VesselError, match="two different readers"):
        grader_settings(tmp_path, files[1], files[1])


def test_graders_files_of_an_older_format_are_not_converted(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "eyes")
    files = [folder / "annotations.vesselgui", folder / "copy.vesselgui"]
    content = files[0].read_bytes()
    files[1].write_bytes(content)
    with adjudicator(folder, files) as project:
        outcome = take_in_graders(project)
    assert outcome.done and not outcome.problems
    assert [file.read_bytes() for file in files] == [content, content]


KILLED = """
import os, sys, time
from vesselgui.annotation.adjudication import Adjudication, graded_in
from vesselgui.project.project import Project
project = Project(sys.argv[1])
annotation = project.annotation("eye1.png")
adjudication = Adjudication(annotation, graded_in(annotation.history))
adjudication.take(0, adjudication.open[:1])
adjudication.take(0, adjudication.open[1:2])
while not project.store.is_saved:
    time.sleep(0.001)
os._exit(9)
"""


def test_a_kill_loses_no_saved_decision_even_without_the_graders_files(tmp_path):
    files = two_graders(tmp_path)
    with adjudicator(tmp_path, files) as project:
        take_in_graders(project)
    for file in files:
        file.unlink()
    final = tmp_path / "final.vesselgui"
    assert subprocess.run([sys.executable, "-c", KILLED, final], check=False).returncode == 9
    with Project(final) as project:
        adjudication = adjudication_of(project)
        assert [each.subject for each in adjudication.open] == ["kind", "vessel"]
        assert adjudication.annotation.mask[250, 151]
        adjudication.annotation.undo()
        assert len(adjudication.open) == 3 and not adjudication.annotation.mask[250, 151]
