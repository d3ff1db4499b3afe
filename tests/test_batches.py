"""What a long run leaves behind, and what the next one makes of it."""

from pathlib import PureWindowsPath

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.pictures import drawn_eye, load_mask, retina, rows_of, save
from vesselgui import Project, VesselError, measure_image, read_image
from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import ProposedLandmarks
from vesselgui.workflows import batch
from vesselgui.workflows.export import export


def cancelled(names):
    yield next(iter(names))
    raise VesselError("Cancelled.")


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.fixture
def signed(folder, cli, tmp_path):
    cli("import", folder, tmp_path / "truth", "--approve")
    return folder


def test_no_coded_export_joins_the_files_of_a_cancelled_plain_one(signed, cli, tmp_path):
    out = tmp_path / "out"
    with Project(signed) as project, pytest.raises(VesselError, match="Cancelled"):
        export(project, out, progress=cancelled)
    before = files_in(out)
    assert "masks/eye1.png" in before
    assert "could name a patient" in cli("export", signed, "--out", out, "--coded", status=2)
    (out / "manifest.csv").unlink()
    assert "could name a patient" in cli("export", signed, "--out", out, "--coded", status=2)
    assert files_in(out) == [name for name in before if name != "manifest.csv"]


@pytest.mark.parametrize("stray", ["Smith.txt", "masks/.Smith.png", "Smith/image-0123456789ab.png"])
def test_a_coded_export_needs_a_folder_without_other_files(signed, cli, tmp_path, stray):
    (tmp_path / "out" / stray).parent.mkdir(parents=True)
    (tmp_path / "out" / stray).touch()
    assert "Smith" in cli("export", signed, "--out", tmp_path / "out", "--coded", status=2)


def test_a_killed_coded_export_is_finished_and_its_partial_files_go(signed, cli, tmp_path):
    out = tmp_path / "out"
    with Project(signed) as project, pytest.raises(VesselError, match="Cancelled"):
        export(project, out, key=tmp_path / "out-key.csv", progress=cancelled)
    for folder in (out, out / "masks"):
        (folder / f".{'a' * 32}.partial").write_text("eye1")
    cli("export", signed, "--out", out, "--coded")
    assert len(list(out.glob("masks/*.png"))) == 3 and not list(out.rglob("*.partial"))


def test_exported_photographs_are_upright_bare_and_blank_outside_the_field(cli, tmp_path):
    exif, pixels = Image.Exif(), drawn_eye(1)[0][10:-10].copy()
    exif[274], exif[315] = 6, "Mrs Smith"
    pixels[4:12, 4:60] = 255  # a name, burnt into the corner
    source = save(tmp_path / "eyes/Smith.png", pixels, exif=exif)
    said = cli("export", source.parent, "--out", tmp_path / "out", "--coded", "--photographs")
    assert "1 masks belong to photographs that were turned upright" in said
    (row,) = rows_of(tmp_path / "out/manifest.csv").values()
    copy = tmp_path / "out" / row["photograph"]
    assert b"Smith" not in copy.read_bytes()
    written, upright = np.asarray(Image.open(copy)), read_image(source)
    assert written.shape[:2] == load_mask(tmp_path / "out" / row["mask"]).shape == (512, 492)
    assert (written[150:350, 150:350] == upright[150:350, 150:350]).all()
    assert upright[:60, -12:].any() and not written[:60, -12:].any()


def test_segment_uses_the_folders_project_and_says_so(folder, cli, tmp_path):
    with Project(folder) as project:
        project.models.use("mcpanet")
        project.models.set_threshold(0.7)
        project.describe("eye2.png", field_diameter=900)
        expected = project.mask("eye2.png")
    said = cli("segment", folder / "eye2.png", "--out", tmp_path / "s")
    assert "mcpanet at threshold 0.7, from the project" in said
    assert (load_mask(tmp_path / "s/masks/eye2.png") == expected).all()
    other = save(tmp_path / "other/a.png", drawn_eye(1)[0])
    assert "give --model" in cli("segment", folder, other, "--out", tmp_path / "t", status=2)
    said = cli("segment", folder / "eye2.png", "--out", tmp_path / "t", "--model", "default")
    assert "Model default" in said and "project" not in said.splitlines()[0]


def test_segment_drops_the_rows_of_deleted_photographs_only(folder, cli, tmp_path):
    other = save(tmp_path / "other/a.png", drawn_eye(1)[0])
    cli("segment", other, folder / "eye1.png", folder / "eye2.png", "--out", tmp_path / "s")
    (folder / "eye1.png").unlink()
    assert "1 photographs are no longer" in cli(
        "segment", folder / "eye2.png", "--out", tmp_path / "s"
    )
    assert list(rows_of(tmp_path / "s/segment.csv")) == ["a.png", "eye2.png"]


def test_rows_of_another_version_are_not_kept(folder, cli, tmp_path, monkeypatch):
    command = "--masks", tmp_path / "truth", "--out", tmp_path / "m.csv"
    with monkeypatch.context() as patch:
        patch.setattr(batch, "__version__", "0.2.0")
        cli("measure", folder, *command)
    assert "1 measured, 0 already done" in cli("measure", folder / "eye1.png", *command)
    assert list(rows_of(tmp_path / "m.csv")) == ["eye1.png"]


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        ([r"C:\a", r"D:\b"], ["C/a/x.jpg", "D/b/x.jpg"]),
        ([r"C:\study\a", r"C:\study\b"], ["a/x.jpg", "b/x.jpg"]),
        ([r"C:\a", r"\\nas\eyes\a"], ["C/a/x.jpg", "nas_eyes/a/x.jpg"]),
    ],
)
def test_namesakes_on_different_drives_get_different_outputs(folders, names):
    roots = {PureWindowsPath(folder, "x.jpg"): PureWindowsPath(folder) for folder in folders}
    assert list(batch.distinct_names(roots)) == names


def test_a_rejected_picture_gets_a_mask_but_no_numbers_unless_somebody_says_so(cli, tmp_path):
    eyes, table = tmp_path / "eyes", tmp_path / "m.csv"
    save(eyes / "dwarf.png", cv2.resize(retina(), (200, 200), interpolation=cv2.INTER_AREA))
    save(eyes / "eye.png", retina())

    def statuses(*options):
        cli("measure", eyes, "--out", table, *options)
        return [(row["status"], bool(row["total_length_px"])) for row in rows_of(table).values()]

    measured, refused = ("ok", True), ("ungradable", False)
    assert statuses() == [refused, measured]
    dwarf, eye = rows_of(table).values()
    assert (dwarf["quality"], dwarf["eye"], eye["quality"]) == ("reject", "", "good")
    assert dwarf["quality_reason"] and dwarf["focus_score"] and not eye["quality_reason"]
    assert "1 are ungradable" in cli("measure", eyes, "--out", table)
    assert statuses("--include-ungradable")[0][0] == "ok"
    assert "1 cannot be measured" in cli("segment", eyes, "--out", tmp_path / "s")
    assert rows_of(tmp_path / "s/segment.csv")["dwarf.png"]["quality"] == "reject"
    assert (tmp_path / "s/masks/dwarf.png").exists()
    with Project(eyes) as project:
        project.annotation("eye.png").overrule_quality("reject")
        project.annotation("dwarf.png").overrule_quality("usable")
    assert [status for status, _ in statuses()] == ["ok", "ungradable"]
    with Project(eyes) as project:
        project.approve("eye.png")
    assert statuses()[1] == measured


def propose_disc(project, name, diameter, mask=None):
    """Stand in for the landmark model, and pin its answer."""
    analysis = project.analysis(name)
    vars(analysis)["landmarks"] = ProposedLandmarks(Disc(205, 256, diameter, diameter))
    if mask is None:
        analysis.compute("vessels")
    else:
        project.open(name, analysis).import_mask(mask)
    project.open(name, analysis).pin()


def test_an_implausible_disc_is_not_used_until_it_is_confirmed(folder):
    with Project(folder) as project:
        propose_disc(project, "eye1.png", 200)
        row = measure_image(project, "eye1.png")
        assert "disc is much larger" in row["notes"] and "mean_width_dd" not in row
        project.approve("eye1.png")
        assert measure_image(project, "eye1.png")["disc_diameter_px"] == 200


def test_a_disc_unlike_the_rest_of_the_folder_is_not_used(cli, tmp_path):
    image, mask = drawn_eye(1)
    for number in range(9):
        save(tmp_path / f"eyes/{number}.png", image)
    with Project(tmp_path / "eyes") as project:
        project.configure(blind=True)  # so that no network needs to run
        for name in project.names:
            propose_disc(project, name, 30 if name == "4.png" else 60, mask)
    command = "measure", tmp_path / "eyes", "--out", tmp_path / "m.csv", "--include-ungradable"
    assert "9 measured" in cli(*command, "--per-vessel")
    rows = rows_of(tmp_path / "m.csv")
    assert [name for name, row in rows.items() if not row["mean_width_dd"]] == ["4.png"]
    assert "usual size in this folder" in rows["4.png"]["notes"]
    lines = (tmp_path / "m-vessels.csv").read_text()
    assert lines.count("\n4.png") == lines.count("\n5.png")


def test_a_readers_mask_is_exported_even_from_a_blank_picture(cli, tmp_path):
    save(tmp_path / "eyes/a.png", np.zeros((64, 64), np.uint8))
    save(tmp_path / "drawn/a.png", np.eye(64, dtype=bool))
    cli("import", tmp_path / "eyes", tmp_path / "drawn", "--approve")
    cli("export", tmp_path / "eyes", "--out", tmp_path / "out")
    assert (load_mask(tmp_path / "out/masks/a.png") == np.eye(64)).all()
