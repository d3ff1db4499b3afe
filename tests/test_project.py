import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.pictures import allowed, block, drawn_eye, save
from vesselgui import Project, VesselError
from vesselgui.project.storage import database

FILE = "annotations.vesselgui"


def paint(project, name="eye1.png", left=0):
    """A square in the black corner, where no model draws."""
    annotation = project.annotation(name)
    annotation.apply(block(left, 0, left + 5, 5))
    return annotation


def painted(path, name="eye1.png"):
    with Project(path, read_only=True) as project:
        return int(project.mask(name)[:5, :50].sum()) // 25


def test_states_follow_the_review(folder):
    with Project(folder) as project:
        project.configure(reader="R. O'Neil")
        annotation = project.annotation("eye1.png")
        annotation.set_threshold(0.7)
        assert project.state("eye1.png") == "new"
        paint(project)
        assert project.state("eye1.png") == "edited"
        project.approve("eye1.png")
        paint(project, left=10)
        assert project.state("eye1.png") == "edited"
        annotation.undo()
        assert project.state("eye1.png") == "approved"
        annotation.redo()
        project.approve("eye1.png")
        project.flag("eye2.png")
        project.exclude("eye10.png", "cataract")
        project.set_note("eye2.png", "'); DROP TABLE images; --")
    with Project(folder) as project:
        assert [project.state(name) for name in project.names] == [
            "approved",
            "flagged",
            "excluded",
        ]
        assert project.record("eye2.png").note == "'); DROP TABLE images; --"
        revisions = [project.approval(a.id) for a in project.approvals("eye1.png")]
        assert [int(mask[:5, :50].sum()) for _, mask, *_ in revisions] == [25, 50]
        assert (revisions[0][0].reader, revisions[0][0].provenance.threshold) == ("R. O'Neil", 0.7)


def test_a_new_default_threshold_moves_only_untouched_images(folder):
    with Project(folder) as project:
        edited, untouched = paint(project).mask, project.mask("eye2.png")
        project.annotation("eye2.png").set_threshold(0.1)
        project.annotation("eye2.png").reset_threshold()
        project.models.set_threshold(0.95)
        assert (project.mask("eye1.png") == edited).all()
        assert project.mask("eye2.png").sum() < untouched.sum()


def test_a_locked_study_keeps_its_model_and_threshold(folder, model):
    with Project(folder) as project:
        project.annotation("eye1.png").set_threshold(0.9)
        project.models.lock()
    with Project(folder) as project:
        annotation = project.annotation("eye1.png")
        assert (annotation.threshold, project.settings.model) == (model.threshold, model.hash)
        for change in (annotation.set_threshold, project.models.set_threshold):
            with pytest.raises(VesselError, match="locked"):
                change(0.2)
        with pytest.raises(VesselError, match="locked"):
            project.models.use("default")


def test_work_follows_a_renamed_photograph_and_a_moved_folder(folder, tmp_path):
    with Project(folder) as project:
        paint(project)
    (folder / "left").mkdir()
    (folder / "eye1.png").rename(folder / "left/renamed.png")
    moved = folder.rename(tmp_path / allowed("moved 眼%#?"))
    assert painted(moved, "left/renamed.png") == 1
    assert painted(moved / "left", "left/renamed.png") == 1


def test_an_identical_copy_has_its_own_work(folder):
    with Project(folder) as project:
        paint(project)
    shutil.copy(folder / "eye1.png", folder / "copy.png")
    assert (painted(folder), painted(folder, "copy.png")) == (1, 0)


def test_work_on_a_replaced_photograph_is_kept_but_not_applied(folder):
    original = (folder / "eye1.png").read_bytes()
    with Project(folder) as project:
        paint(project)
    save(folder / "eye1.png", drawn_eye(6)[0])
    with Project(folder) as project:
        assert (project.replaced(), project.state("eye1.png")) == (["eye1.png"], "new")
        paint(project, left=10)
        paint(project, left=20)
    assert painted(folder) == 2
    (folder / "eye1.png").write_bytes(original)
    assert painted(folder) == 1


def test_a_second_writer_is_read_only_but_another_reader_is_not(folder):
    with (
        Project(folder) as first,
        Project(folder) as second,
        Project(folder, folder / "b.vesselgui") as other,
    ):
        paint(first)
        with pytest.raises(VesselError, match="open in another window"):
            paint(second)
        paint(other, "eye2.png")
    assert (painted(folder / "b.vesselgui"), painted(folder / "b.vesselgui", "eye2.png")) == (0, 1)


def test_edits_wait_out_a_full_disk(folder, monkeypatch):
    def tiny(path, connect=database.connect):
        db = connect(path)
        if path:
            db.execute("PRAGMA max_page_count = 1")
        return db

    with Project(folder) as project:
        paint(project)
        project.store.flush()
        with monkeypatch.context() as patch:
            patch.setattr(database, "connect", tiny)
            paint(project, "eye2.png")
            with pytest.raises(VesselError, match="disk is full"):
                project.store.flush()
            assert project.mask("eye2.png")[0, 0]
    assert painted(folder, "eye2.png") == 1


def paint_as_the_share_goes(project, away):
    annotation = paint(project)
    project.store.flush()
    project.folder.rename(away)
    annotation.apply(block(10, 0, 15, 5))


def test_edits_wait_for_a_share_to_come_back(folder, tmp_path):
    with Project(folder) as project:
        paint_as_the_share_goes(project, tmp_path / "away")
        with pytest.raises(VesselError, match="cannot be written"):
            project.store.flush()
        (tmp_path / "away").rename(folder)
    assert painted(folder) == 2


def test_waiting_edits_can_be_kept_elsewhere(folder, tmp_path):
    with Project(folder) as project:
        paint_as_the_share_goes(project, tmp_path / "away")
        project.move_file(tmp_path / "rescued.vesselgui")
    (tmp_path / "away").rename(folder)
    assert painted(tmp_path / "rescued.vesselgui") == 2


@pytest.mark.parametrize("mishap", ["renamed over", "overwritten", "garbled", "deleted"])
def test_no_edit_is_lost_when_a_sync_client_replaces_the_file(folder, tmp_path, mishap):
    with Project(folder) as project:
        paint(project, "eye2.png")
    stale = shutil.copy(folder / FILE, tmp_path / "stale")
    with Project(folder) as project:
        paint(project)
    with Project(folder) as project:
        paint(project, left=10)
        project.store.flush()
        if mishap == "renamed over":
            stale.replace(folder / FILE)
        elif mishap == "deleted":
            (folder / FILE).unlink()
        else:
            (folder / FILE).write_bytes(
                stale.read_bytes() if mishap == "overwritten" else b"x" * 999
            )
    assert "Another program" in project.store.notices[0]
    assert (painted(folder), painted(folder, "eye2.png")) == (2, 1)
    assert len(list(folder.glob("*replaced*"))) == (mishap != "deleted")


@pytest.mark.parametrize(
    ("pragma", "cause"),
    [
        ("user_version = 99", "newer VesselGUI"),
        ("application_id = 5", "not a VesselGUI"),
        ("", "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(folder, pragma, cause):
    with Project(folder) as project:
        project.flag("eye1.png")
    if pragma:
        with closing(sqlite3.connect(folder / FILE)) as db:
            db.execute(f"PRAGMA {pragma}")
    else:
        (folder / FILE).write_text("not a database, though it is long enough to be taken for one")
    before = (folder / FILE).read_bytes()
    with pytest.raises(VesselError, match=cause):
        Project(folder)
    assert (folder / FILE).read_bytes() == before
