"""Each `format-N/` is a project of drawn pictures. Never remake one: all versions must open it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from vesselgui import Project
from vesselgui.anatomy.disc import Disc


def copy_of(name, tmp_path):
    return shutil.copytree(Path(__file__).parent / name, tmp_path / "p")


@pytest.mark.parametrize("written_to", [False, True])
def test_a_project_of_format_1_opens_whole(tmp_path, written_to):
    folder = copy_of("format-1", tmp_path)
    if written_to:
        with Project(folder) as project:
            project.annotation("b.png").place_disc(Disc(9, 9, 5, 5))
            project.approve("b.png")
    with Project(folder) as project:
        assert bool(project.history("b.png").disc(None)) == written_to
        assert [project.state(name) for name in project.names] == ["edited", "approved", "excluded"]
        a, b, c = map(project.record, project.names)
        assert (a.patient, a.eye, a.visit, a.micrometres_per_pixel) == ("007", "L", "1", 6.5)
        assert (b.note, b.reader, c.reason) == ("Zoë", "Reader 1", "blurred")
        assert (project.mask("b.png") == np.eye(64)).all()

        expected = np.zeros((64, 64), bool)
        expected[:, 32:] = expected[:6, :20] = True
        assert (project.approval(project.approvals("a.png")[0].id)[1] == expected).all()
        annotation = project.annotation("a.png")
        expected[:4, 60:] = False
        assert (annotation.mask == expected).all()
        assert annotation.redo() and annotation.threshold == 0.9
        assert len(list(iter(annotation.undo, None))) == 122
        assert not annotation.corrections.any()

        assert (project.models.current.info.name, project.models.threshold) == ("tiny", 0.3)
        assert project.annotation("c.png").base.model == "tiny"


def test_reading_an_old_project_leaves_its_file_as_it_is(tmp_path, cli):
    file = copy_of("format-1", tmp_path) / "annotations.vesselgui"
    before = file.read_bytes()
    cli("export", file, "--out", tmp_path / "out")
    assert file.read_bytes() == before


def assert_format_2_is_whole(project):
    assert (project.state("a.png"), project.scale("a.png")) == ("approved", 7.5)
    assert project.settings.assume_disc
    approval, mask, marks, _ = project.approval(project.record("a.png").approval)
    assert approval.disc == Disc(30, 31, 12, 14, 20, by_reader=True)
    assert (mask == np.eye(64)).all()
    assert marks.diagonal().tolist() == [1] * 20 + [3] * 4 + [6] * 20 + [0] * 20
    annotation = project.annotation("a.png")
    assert (annotation.marks == marks).all() and annotation.disc == approval.disc
    assert annotation.redo().kind == "disc" and not annotation.disc
    assert [edit.kind for edit in iter(annotation.undo, None)] == [
        "disc",
        "disc",
        "mark",
        "import",
    ]
    assert not annotation.marks.any()


def test_a_project_of_format_2_opens_whole(tmp_path):
    with Project(copy_of("format-2", tmp_path)) as project:
        assert_format_2_is_whole(project)
