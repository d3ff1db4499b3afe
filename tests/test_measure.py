import csv
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from tests.phantoms import WHEEL_DISC, spoke_point, wheel_photograph
from tests.pictures import allowed, block, drawn_eye, retina, rows_of, save
from vesselgui import Project, measure_image
from vesselgui.analysis.landmarks import propose_landmarks
from vesselgui.anatomy.vessels import Vessels
from vesselgui.annotation.edits import PlacedDisc
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.marks import Mark


def all_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def find_disc(pixels, field_diameter=None):
    return propose_landmarks(pixels, find_field_of_view(pixels), field_diameter, "cpu").disc


def test_the_disc_is_found_where_there_is_one_and_nowhere_else():
    disc = find_disc(retina())
    assert np.hypot(disc.x - 114, disc.y - 322) < 12 and 80 < disc.diameter < 120
    mirrored = find_disc(np.ascontiguousarray(retina()[:, ::-1]))
    assert mirrored.x == pytest.approx(705 - disc.x, abs=4)
    assert not find_disc(np.ascontiguousarray(retina()[150:550, 250:620]), field_diameter=700)


def test_bare_photographs_get_a_row_each_and_a_bad_one_its_reason(tmp_path, cli):
    save(tmp_path / "eyes/=Zoë.png", retina())
    (tmp_path / "eyes/bad.jpg").write_bytes(b"no")
    cli("measure", tmp_path / "eyes", "--out", tmp_path / "m.csv", status=1)
    rows = rows_of(tmp_path / "m.csv")
    row = rows["'=Zoë.png"]
    assert (row["state"], row["model"], row["disc_source"]) == ("new", "default", "model")
    assert 0.05 < float(row["vessel_density"]) < 0.2 and 1 < float(row["mean_tortuosity"]) < 1.2
    assert 0 < float(row["doubt_score"]) < 1 and float(row["zone_b_visible_share"]) < 0.9
    assert (
        row["mean_width_um"] == row["crae_px"] == "" and float(row["artery_vessel_density"]) > 0.02
    )
    assert "not an image" in rows["bad.jpg"]["notes"] and rows["bad.jpg"]["vessel_density"] == ""
    assert not list((tmp_path / "eyes").glob("*.vesselgui"))


def test_blur_and_darkness_lower_their_scores(tmp_path, cli):
    save(tmp_path / "eyes/good.png", retina())
    save(tmp_path / "eyes/soft.png", cv2.GaussianBlur(retina(), (0, 0), 3))
    save(tmp_path / "eyes/dark.png", retina() // 4)
    cli("measure", tmp_path / "eyes", "--out", tmp_path / "m.csv")
    rows = rows_of(tmp_path / "m.csv")
    for name, score in (("soft.png", "focus_score"), ("dark.png", "exposure_score")):
        assert float(rows[name][score]) < 0.7 * float(rows["good.png"][score])


def test_an_empty_mask_and_a_missing_disc_give_reasons_and_never_zeros(folder, tmp_path, cli):
    save(tmp_path / "truth/eye2.png", np.zeros((512, 512), bool))
    cli(
        "measure", folder, "--masks", tmp_path / "truth", "--out", tmp_path / "m.csv", "--scale", 20
    )
    rows = rows_of(tmp_path / "m.csv")
    full, empty = rows["eye1.png"], rows["eye2.png"]
    expected = drawn_eye(1)[1].mean() / (np.pi * 0.48**2)
    assert float(full["vessel_density"]) == pytest.approx(expected, rel=0.02)
    assert float(full["mean_width_um"]) == pytest.approx(20 * float(full["mean_width_px"]), 1e-4)
    assert full["zone_b_vessel_density"] == full["mean_width_dd"] == ""
    assert "No optic disc" in full["notes"] and "holds no vessel" in empty["notes"]
    assert empty["vessel_density"] == empty["total_length_px"] == empty["branch_points"] == ""


def test_rows_follow_corrections_and_a_mixture_is_pointed_out(folder, tmp_path, cli):
    command = "measure", folder, "--out", tmp_path / "m.csv", "--per-vessel"
    assert "mix" not in cli(*command)
    before, vessels = rows_of(tmp_path / "m.csv"), all_rows(tmp_path / "m-vessels.csv")
    assert "0 measured, 3 already done" in cli(*command)
    assert (rows_of(tmp_path / "m.csv"), all_rows(tmp_path / "m-vessels.csv")) == (before, vessels)
    with Project(folder) as project:
        annotation = project.annotation("eye1.png")
        annotation.set_threshold(0.3)
        annotation.apply(block(200, 60, 320, 90))
        project.exclude("eye10.png", "Out of focus")
    said = cli(*command)
    assert "1 measured, 1 already done" in said and "mix models or thresholds" in said
    after = rows_of(tmp_path / "m.csv")
    assert (
        float(after["eye1.png"]["vessel_density"])
        > float(before["eye1.png"]["vessel_density"]) + 0.01
    )
    assert (after["eye10.png"]["notes"], after["eye10.png"]["mean_width_px"]) == (
        "Out of focus",
        "",
    )
    numbered = [(row["image"], row["vessel"]) for row in all_rows(tmp_path / "m-vessels.csv")]
    assert len(set(numbered)) == len(numbered)
    assert {image for image, _ in numbered} == {"eye1.png", "eye2.png"}
    assert "other settings" in cli(*command, "--threshold", 0.7, status=2)


def test_a_whole_run_gathers_the_shards(folder, tmp_path, cli):
    command = "measure", folder, "--masks", tmp_path / "truth", "--per-vessel", "--out"
    cli(*command, tmp_path / "once.csv")
    for shard in ("1/2", "2/2"):
        cli(*command, tmp_path / "m.csv", "--shard", shard)
    assert list(rows_of(tmp_path / "m-2-of-2.csv")) == ["eye2.png"]
    assert "0 measured, 3 already done" in cli(*command, tmp_path / "m.csv")
    for table in (".csv", "-vessels.csv"):
        gathered, once = (sorted(map(str, all_rows(tmp_path / (n + table)))) for n in ("m", "once"))
        assert gathered == once


def test_somebody_elses_table_is_never_overwritten(folder, tmp_path, cli):
    (tmp_path / "patients.csv").write_text("image,patient\na,1\n")
    assert "would be overwritten" in cli(
        "measure", folder, "--out", tmp_path / "patients.csv", status=2
    )
    assert (tmp_path / "patients.csv").read_text() == "image,patient\na,1\n"


WHEEL = allowed("<b>$wheel$")


@pytest.fixture
def wheel_project(tmp_path):
    image, mask = wheel_photograph()
    save(tmp_path / f"eyes/{WHEEL}.png", image)
    with Project(tmp_path / "eyes") as project:
        project.configure(reader="Zoë")
        annotation, vessels = project.annotation(project.names[0], predict=False), Vessels(mask)
        annotation.import_mask(mask)
        annotation.place_disc(WHEEL_DISC)
        for number in range(13):
            point = spoke_point(number)
            segment = vessels.lines.segment_near((point.real, point.imag), 0)
            annotation.mark(vessels.marking([segment], Mark(1 + number % 2), annotation.marks))
    return tmp_path / "eyes"


def test_marks_and_the_disc_are_saved_undone_and_approved_like_any_edit(wheel_project):
    with Project(wheel_project) as project:
        (name,) = project.names
        annotation = project.annotation(name)
        marks = annotation.marks.copy()
        project.approve(name)
        for _ in range(13):
            annotation.undo()
        assert not annotation.marks.any() and annotation.disc.by_reader
        annotation.undo()
        assert not annotation.history.latest(PlacedDisc) and project.state(name) == "edited"
    with Project(wheel_project) as project:
        revision = project.approval(project.approvals(name)[0].id)
        assert (revision.marks == marks).all() and revision.approval.disc.diameter == 200
        annotation = project.annotation(name)
        while annotation.redo():
            pass
        assert (annotation.marks == marks).all() and project.state(name) == "approved"


@pytest.mark.parametrize("source", ["out", "elsewhere"])
def test_marks_are_exported_and_imported_as_colours(wheel_project, tmp_path, cli, source):
    cli("export", wheel_project, "--out", tmp_path / "out")
    (file,) = (tmp_path / "out/artery-vein").glob("*.png")
    picture = Image.open(file)
    colours = [
        picture.getpixel((round(p.real), round(p.imag))) for p in map(spoke_point, (0, 1, 13))
    ]
    assert colours[:2] == [(255, 0, 0), (0, 0, 255)] and colours[2] in colours[:2]  # the model's
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(file, tmp_path / "elsewhere")
    second = "--project", wheel_project / "second.vesselgui"
    cli("import", wheel_project, tmp_path / source, *second)
    assert "1 already the same" in cli("import", wheel_project, tmp_path / source, *second)
    cli("export", wheel_project, "--out", tmp_path / "again", *second)
    assert (tmp_path / "again/artery-vein" / file.name).read_bytes() == file.read_bytes()


def test_a_mask_that_is_merely_drawn_in_red_marks_nothing(folder, tmp_path, cli):
    save(tmp_path / "red/eye1.png", drawn_eye(1)[1][..., None] * np.uint8([255, 0, 0]))
    cli("import", folder, tmp_path / "red")
    with Project(folder) as project:
        assert not project.result("eye1.png").marks.any() and project.mask("eye1.png").any()


def test_a_report_is_one_page_and_a_draft_until_approved(wheel_project, tmp_path, cli):
    def text():
        cli(
            "measure",
            wheel_project,
            "--out",
            tmp_path / "m.csv",
            "--reports",
            tmp_path / "pdf",
            "--include-ungradable",
        )
        (page,) = PdfReader(tmp_path / f"pdf/{WHEEL}.pdf").pages
        return page.extract_text()

    draft = text()
    with Project(wheel_project, read_only=True) as project:
        crae = measure_image(project, project.names[0], include_ungradable=True)["crae_px"]
    assert all(part in draft for part in ("DRAFT", "for research", WHEEL, f"CRAE {crae:.1f} px"))
    with Project(wheel_project) as project:
        project.approve(project.names[0])
    final = text()
    assert "DRAFT" not in final and "Approved by Zoë" in final and "for research" in final


def test_a_report_lists_the_vessels_used_and_calls_an_assumed_disc_assumed(
    wheel_project, tmp_path, cli
):
    cli(
        "measure",
        wheel_project,
        "--out",
        tmp_path / "m.csv",
        "--reports",
        tmp_path / "pdf",
        "--assume-disc",
        "--include-ungradable",
    )
    (page,) = PdfReader(tmp_path / f"pdf/{WHEEL}.pdf").pages
    assert all(
        part in page.extract_text() for part in ("Artery 6", "Vein 6", "assumed to be 1,800")
    )
    assert len(page.images) == 3


def test_compare_gives_each_measurements_agreement(folder, tmp_path, cli):
    for number in (1, 2, 10):
        wider = cv2.dilate(drawn_eye(number)[1].astype(np.uint8), np.ones((2, 2))) > 0
        save(tmp_path / f"wider/eye{number}.png", wider)
    assert "ICC" in cli("compare", tmp_path / "truth", tmp_path / "wider", "--out", tmp_path / "c")
    rows = {row["measurement"]: row for row in all_rows(tmp_path / "c/agreement.csv")}
    width = {key: float(value) for key, value in list(rows["mean_width_px"].items())[1:]}
    # A square of side one adds 4/π on average over all directions.
    assert width["bias"] == pytest.approx(4 / np.pi, abs=0.15) and width["icc"] < 0.5
    assert width["lower_limit"] < width["bias"] < width["upper_limit"]
