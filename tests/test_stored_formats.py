"""`format-1/` is a project of drawn pictures. Never remake it: all versions must open it."""

import shutil
from pathlib import Path

import numpy as np

from vesselgui import Project


def test_a_project_of_format_1_opens_whole(tmp_path):
    with Project(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "p")) as project:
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
        assert annotation.redo().threshold == 0.9
        assert len(list(iter(annotation.undo, None))) == 122
        assert not annotation.corrections.any()

        assert (project.models.current.info.name, project.models.threshold) == ("tiny", 0.3)
        assert project.annotation("c.png").start.model == "tiny"
