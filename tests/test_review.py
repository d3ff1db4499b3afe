"""Signatures are hard to lose, and all that is known of an image follows its photograph."""

import os
import shutil
import sys
import unicodedata

import numpy as np
import pytest

from tests.damage import copy_of_format
from tests.pictures import block, save
from vesselgui import Project, VesselError
from vesselgui.project import project as project_module
from vesselgui.project.linking import projects_in

A, B = "a.bmp", "b.bmp"


@pytest.fixture
def eyes(tmp_path):
    """Two files of one size and one date, as a camera's card or a ZIP file leaves them."""
    for seed, name in enumerate((A, B)):
        pixels = np.random.default_rng(seed).integers(0, 255, (64, 64, 3), np.uint8)
        os.utime(save(tmp_path / "eyes" / name, pixels), (1e9, 1e9))
    return tmp_path / "eyes"


def sign(project, name=A):
    annotation = project.annotation(name, predict=False)
    annotation.import_mask(np.eye(64, dtype=bool))
    project.sign(name)
    return annotation


def swap(eyes):
    (eyes / A).rename(eyes / "x")
    (eyes / B).rename(eyes / A)
    (eyes / "x").rename(eyes / B)


def test_flags_and_exclusions_leave_an_approval_alone(eyes):
    with Project(eyes) as project:
        sign(project)
        project.flag(A)
        assert project.state(A) == "approved" and project.record(A).flagged
        project.flag(A, False)
        project.exclude(A, "wrong patient")
        with pytest.raises(VesselError, match="wrong patient"):
            project.approve(A)
        assert (project.state(A), project.record(A).reason) == ("excluded", "wrong patient")
        project.include(A)
    with Project(eyes) as project:
        assert project.state(A) == "approved"
        actions = [event.action for event in project.review_log(A)]
        assert actions == ["approve", "flag", "unflag", "exclude", "include"]


def test_reopen_lifts_one_thing_at_a_time_and_keeps_the_revision(eyes):
    with Project(eyes) as project:
        sign(project)
        project.flag(A)
        project.exclude(A, "blurred")
        states = []
        for _ in range(4):
            project.reopen(A)
            states.append(project.state(A))
        assert states == ["approved", "flagged", "edited", "edited"]
        assert len(project.approvals(A)) == 1


def test_a_protected_approval_takes_no_edit_until_it_is_reopened(eyes):
    with Project(eyes) as project:
        project.protect_approved = True
        annotation = sign(project)
        for edit in (annotation.undo, lambda: annotation.place_disc(None)):
            with pytest.raises(VesselError, match="Reopen"):
                edit()
        project.reopen(A)
        annotation.apply(block(0, 20, 5, 25))
        assert project.mask(A).sum() == 64 + 25


def test_undo_brings_back_the_approvals_own_reader_and_time(eyes, monkeypatch):
    with Project(eyes) as project:
        project.configure(reader="first")
        monkeypatch.setattr(project_module, "now", lambda: "Monday")
        annotation = sign(project)
        project.configure(reader="second")
        monkeypatch.setattr(project_module, "now", lambda: "Tuesday")
        annotation.apply(block(0, 20, 5, 25))
        assert (project.record(A).reader, project.record(A).time) == ("second", "Tuesday")
        annotation.undo()
        assert (project.record(A).reader, project.record(A).time) == ("first", "Monday")


def test_a_photograph_that_was_replaced_meanwhile_is_not_approved(eyes):
    with Project(eyes) as project:
        result = project.result(A)
        shutil.copy(eyes / B, eyes / A)
        with pytest.raises(VesselError, match="replaced"):
            project.approve(A, result)
        assert project.state(A) == "new"


@pytest.mark.parametrize("both_described", [True, False])
def test_details_stay_with_photographs_that_swap_names(eyes, both_described):
    with Project(eyes) as project:
        project.describe(A, patient="first", eye="L", micrometres_per_pixel=5)
        if both_described:
            project.describe(B, patient="second")
    swap(eyes)
    with Project(eyes, read_only=True) as project:
        assert (project.record(B).patient, project.record(B).eye, project.scale(B)) == (
            "first",
            "L",
            5,
        )
        assert project.record(A).patient == ("second" if both_described else "")


def test_names_that_are_swapped_while_the_project_is_open_are_followed(eyes):
    with Project(eyes) as project:
        annotation = sign(project)
        project.describe(B, patient="second")
        swap(eyes)
        assert project.result(A).patient == "second"
        assert (project.state(A), project.state(B)) == ("new", "approved")
        with pytest.raises(VesselError, match="replaced"):
            annotation.apply(block(0, 20, 5, 25))


def test_details_follow_a_rename_and_identical_copies_keep_their_own(eyes):
    shutil.copy(eyes / A, eyes / "copy.bmp")
    with Project(eyes) as project:
        project.describe(A, patient="first")
        project.describe("copy.bmp", patient="twin")
    (eyes / A).rename(eyes / "renamed.bmp")
    with Project(eyes) as project:
        assert [project.record(name).patient for name in project.names] == ["", "twin", "first"]


@pytest.mark.parametrize("new", ["ZOË.bmp", unicodedata.normalize("NFD", "zoë.bmp")])
def test_work_follows_a_change_of_case_or_unicode_form(eyes, monkeypatch, new):
    old = (eyes / A).rename(eyes / "zoë.bmp")
    with Project(eyes) as project:
        sign(project, old.name)
    old.rename(eyes / "between").rename(eyes / new)  # Wine ignores a change of case alone
    stat = os.stat  # as on Windows and macOS, the old name still opens the file
    monkeypatch.setattr(
        os, "stat", lambda p, **k: stat(eyes / new if str(p) == str(old) else p, **k)
    )
    with Project(eyes) as project:
        assert project.state(new) == "approved"


def test_work_outside_the_open_sub_folder_is_not_given_to_a_copy_inside(eyes):
    with Project(eyes) as project:
        sign(project)
    (eyes / "sub").mkdir()
    shutil.copy(eyes / A, eyes / "sub")
    with Project(eyes / "sub") as project:
        assert project.state(f"sub/{A}") == "new"


def test_an_older_projects_details_follow_a_rename_too(tmp_path):
    folder = copy_of_format(1, tmp_path / "p")
    (folder / "a.png").rename(folder / "z.png")
    with Project(folder) as project:
        assert project.record("z.png").patient == "007"


def test_a_folders_projects_are_listed_with_their_readers(eyes, cli, tmp_path):
    with Project(eyes, eyes / "zoe.vesselgui") as project:
        project.configure(reader="Zoë", blind=True)
    (eyes / "sub").mkdir()
    expected = [(eyes / "zoe.vesselgui", "Zoë", True, False)]
    assert projects_in(eyes) == projects_in(eyes / "sub") == expected
    (eyes / B).unlink()
    assert "--project: zoe.vesselgui" in cli("export", eyes, "--out", tmp_path / "out")


def test_cached_rows_are_kept_between_runs(eyes):
    with Project(eyes) as project:
        project.cache_rows({A: b"old", B: b"kept"})
        project.cache_rows({A: b"new"})
    with Project(eyes) as project:
        assert project.cached_rows() == {A: b"new", B: b"kept"} and project.state(A) == "new"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8_does_not_stop_saving(eyes):
    name = (eyes / A).rename(eyes / os.fsdecode(b"M\xfcller.bmp")).name
    with Project(eyes) as project:
        sign(project, name)
        project.cache_rows({name: b"row"})
    with Project(eyes) as project:
        assert project.state(name) == "approved"
