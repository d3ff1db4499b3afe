"""A damaged project file never gives a traceback or a wrong mask, and saving outlasts the disk."""

import sqlite3
from contextlib import closing

import pytest

from tests.damage import FILE, copy_of_format, make_project, try_damages, work_in, work_on
from tests.pictures import block
from vesselgui import Project, VesselError
from vesselgui.errors import DamagedProjectError
from vesselgui.project.storage import database
from vesselgui.project.storage.mirror import Mirror
from vesselgui.project.storage.recovery import recover


@pytest.fixture
def file(tmp_path):
    return make_project(tmp_path / "eyes", images=4)


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        assert db.execute(statement).rowcount


def zero_the_end(file):
    with file.open("r+b") as opened:
        opened.seek(-20_000, 2)
        opened.write(bytes(20_000))


def stroke(project, name="0.png"):
    project.annotation(name, predict=False).apply(block(0, 0, 40, 40))
    return work_on(project, name)


def test_seeded_damages_give_no_wrong_mask(file):
    counts = try_damages(file.parent, range(40))
    assert counts["opened: wrong"] == counts["recovered: wrong"] == 0
    assert 0 < counts["opened: right"] < counts["recovered: right"]


@pytest.mark.parametrize("number", [1, 2])
def test_seeded_damages_of_older_formats_give_no_traceback(tmp_path, number):
    counts = try_damages(copy_of_format(number, tmp_path / "p"), range(20))
    assert counts["opened: refused"] and counts["recovered: right"]


def test_an_empty_file_is_not_taken_for_a_new_project(file, cli, tmp_path):
    file.write_bytes(b"")
    assert "is damaged" in cli("export", file.parent, "--out", tmp_path / "out", status=1)
    with pytest.raises(DamagedProjectError):
        Project(file.parent)
    assert "No work can be read" in cli("recover", file, status=1)
    assert file.read_bytes() == b"" and list(file.parent.glob("*.vesselgui")) == [file]


def test_a_missing_record_is_noticed(file):
    run_sql(
        file,
        "DELETE FROM entries WHERE kind = 'image' AND instr(content, 'patient 2')",
    )
    with pytest.raises(DamagedProjectError, match="record of an image is missing"):
        Project(file)
    assert "All record of some images may be lost" in recover(file).summary


def test_recovery_flags_lost_edits_and_keeps_a_signed_mask(file, cli):
    truth = work_in(file.parent)
    run_sql(file, "UPDATE entries SET content = x'00' WHERE kind = 'edit' AND position = 4")
    before = file.read_bytes()
    assert "4 lost some work" in cli("recover", file)
    assert file.read_bytes() == before
    with Project(file.with_stem("annotations (recovered)")) as project:
        assert [project.state(n) for n in project.names] == ["flagged", "approved"] * 2
        assert project.history("0.png").head == 4 and "lost" in project.record("0.png").note
        assert work_on(project, "3.png") == truth["3.png"] and project.rules.blind
        assert project.annotation("3.png").mask.tobytes() == truth["3.png"][0]


def test_a_file_whose_first_pages_are_gone_is_recovered_whole(file):
    truth = work_in(file.parent)
    file.write_bytes(bytes(3 * 4096) + file.read_bytes()[3 * 4096 :])
    recovery = recover(file)
    assert "No work was lost" in recovery.summary
    assert work_in(file.parent, recovery.path) == truth


@pytest.mark.parametrize("edits_afterwards", [False, True])
def test_damage_to_an_open_project_is_mended_and_told(file, edits_afterwards):
    with Project(file) as project:
        stroke(project)
        project.store.flush()
        zero_the_end(file)
        if edits_afterwards:
            stroke(project, "2.png")
        truth = {name: work_on(project, name) for name in project.names}
    assert "damaged" in project.store.notices[0]
    assert work_in(file.parent) == truth


def test_a_file_that_was_damaged_before_is_not_written_to(file, tmp_path):
    run_sql(file, "UPDATE entries SET content = x'00' WHERE kind = 'edit' AND position = 100")
    before = file.read_bytes()
    with Project(file) as project:
        painted = stroke(project, "2.png")
        with pytest.raises(VesselError, match="damaged"):
            project.store.flush()
        project.move_file(tmp_path / "rescued.vesselgui")
        assert "0.png" in project.store.notices[0] and project.state("0.png") == "flagged"
    assert file.read_bytes() == before
    assert work_in(file.parent, tmp_path / "rescued.vesselgui")["2.png"] == painted


def fill_disk(monkeypatch, is_full):
    def connect(path, real=database.connect):
        db = real(path)
        if is_full(str(path)):
            db.execute("PRAGMA max_page_count = 1")
        return db

    monkeypatch.setattr(database, "connect", connect)


def large_edit(project):
    project.models.keep(project.models.current)
    return stroke(project)


def test_a_full_temporary_folder_does_not_stop_saving(file, monkeypatch):
    fill_disk(monkeypatch, lambda path: path == "")
    with Project(file) as project:
        painted = large_edit(project)
        project.store.flush()
        assert not project.store.problem
    assert work_in(file.parent)["0.png"] == painted


def test_a_mirror_that_fails_halfway_does_not_stop_saving(file, monkeypatch):
    def fill(mirror, path, real=Mirror.fill):
        real(mirror, path)
        if mirror._db:
            mirror._db.execute("PRAGMA max_page_count = 1")

    monkeypatch.setattr(Mirror, "fill", fill)
    with Project(file) as project:
        painted = large_edit(project)
        project.store.flush()
        assert work_on(project, "0.png") == painted
    assert work_in(file.parent)["0.png"] == painted


def test_work_can_be_kept_elsewhere_when_one_full_disk_holds_both(file, monkeypatch, tmp_path):
    truth = work_in(file.parent)
    fill_disk(monkeypatch, lambda path: path == "" or path.endswith(FILE))
    with Project(file) as project:
        truth["0.png"] = large_edit(project)
        with pytest.raises(VesselError, match="disk is full"):
            project.store.flush()
        project.move_file(tmp_path / "kept.vesselgui")
    assert work_in(file.parent, tmp_path / "kept.vesselgui") == truth
