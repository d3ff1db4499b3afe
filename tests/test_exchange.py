"""Import, export, patient details and comparing readers."""

import pytest
from PIL import Image

from tests.pictures import block, drawn_eye, load_mask, rows_of, save
from vesselgui import Project
from vesselgui.metrics.overlap import dice


def test_the_manifest_tells_reviewed_from_unreviewed(cli, folder, tmp_path):
    with Project(folder) as project:
        project.configure(reader="=Zoë")
        project.annotation("eye1.png").apply(block(0, 0, 5, 4))
        project.approve("eye1.png")
        project.exclude("eye10.png", "blurred")
    cli("export", folder, "--out", tmp_path / "out")
    approved, new, excluded = rows_of(tmp_path / "out/manifest.csv").values()
    expected = {
        "state": "approved",
        "reviewed": "yes",
        "reader": "'=Zoë",
        "starting_point": "model",
    }
    assert (expected | {"pixels_added": "20", "pixels_removed": "0"}).items() <= approved.items()
    assert (new["state"], new["reviewed"], new["reader"]) == ("new", "no", "")
    assert (excluded["mask"], excluded["reason"]) == ("", "blurred")

    cli("export", folder, "--out", tmp_path / "out", "--approved-only")
    assert [path.name for path in tmp_path.glob("out/masks/*.png")] == ["eye1.png"]


def test_a_coded_export_names_nobody(cli, folder, tmp_path):
    with Project(folder) as project:
        project.describe("eye1.png", patient="Smith", visit="1970-01-01")
        project.set_note("eye1.png", "Mrs Smith")
    for _ in range(2):
        cli("export", folder, "--out", tmp_path / "out", "--coded")
    text = (tmp_path / "out/manifest.csv").read_text() + str(list(tmp_path.glob("out/masks/*.png")))
    assert not any(secret in text for secret in ("Smith", "1970-", "eye1"))
    (code,) = [
        line.split(",")[1]
        for line in (tmp_path / "out-key.csv").read_text().split()
        if "eye2" in line
    ]
    assert dice(load_mask(tmp_path / f"out/masks/{code}.png"), drawn_eye(2)[1]) > 0.8
    assert "outside" in cli(
        "export", folder, "--out", tmp_path / "o", "--key", tmp_path / "o/k.csv", status=2
    )


def test_an_imported_mask_can_be_corrected_and_undone(cli, folder, tmp_path):
    with Project(folder) as project:
        project.annotation("eye1.png").apply(block(0, 0, 5, 5))
    save(tmp_path / "truth/eye10.png", drawn_eye(10)[1][:100])
    assert "512×100" in cli("import", folder, tmp_path / "truth", "--approve", status=1)
    with Project(folder) as project:
        assert [project.state(name) for name in project.names] == ["approved", "approved", "new"]
        assert (project.mask("eye1.png") == drawn_eye(1)[1]).all()
        annotation = project.annotation("eye1.png")
        annotation.apply(block(20, 0, 22, 2))
        assert (annotation.mask ^ drawn_eye(1)[1]).sum() == 4
        annotation.undo(), annotation.undo()
        assert annotation.mask[:5, :5].all()


def test_export_then_import_changes_nothing_for_a_turned_photograph(cli, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    save(tmp_path / "eyes/a.jpg", drawn_eye(1)[0][40:-40], exif=exif)
    with Project(tmp_path / "eyes") as project:
        project.approve("a.jpg")
    cli("export", tmp_path / "eyes", "--out", tmp_path / "out")
    assert rows_of(tmp_path / "out/manifest.csv")["a.jpg"]["orientation"] == "6"
    assert load_mask(tmp_path / "out/masks/a.png").shape == (512, 432)
    assert "0 imported, 1 already the same" in cli("import", tmp_path / "eyes", tmp_path / "out")


TABLE = (
    "Image,Patient ID,Eye,Visit,Scale\r\neye1.png,Müller 007,OS,1,6.5\r\n\r\neye2,007,right,,\r\n"
)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        ("Clinic list;;\r\n" + TABLE.replace(",", ";").replace("6.5", "6,5")).encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
    ],
)
def test_details_come_from_a_table_as_excel_saves_it(cli, folder, tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    cli("details", folder, "--csv", tmp_path / "t.csv")
    with Project(folder) as project:
        first, second, _ = map(project.record, project.names)
    assert (first.patient, first.eye, first.visit, first.micrometres_per_pixel) == (
        "Müller 007",
        "L",
        "1",
        6.5,
    )
    assert (second.patient, second.eye, second.state) == ("007", "R", "new")


def test_doubtful_rows_are_named_and_not_guessed(cli, folder, tmp_path):
    rows = [
        "image,patient,eye",
        "eye1,a,both",
        "eye2,a,L",
        "eye2,b,L",
        "eye3,c,L",
        "eye10,1.2E+11,L",
    ]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    output = cli("details", folder, "--csv", tmp_path / "t.csv", status=1)
    assert all(part in output for part in ("line 2", "lines 3 and 4", "line 5", "line 6", "0 of 3"))


def test_details_come_from_file_names(cli, tmp_path):
    save(tmp_path / "P_12_OD_2027.jpg", drawn_eye(1)[0])
    cli("details", tmp_path, "--pattern", "{patient}_{eye}_{visit}")
    with Project(tmp_path) as project:
        record = project.record("P_12_OD_2027.jpg")
    assert (record.patient, record.eye, record.visit) == ("P_12", "R", "2027")


def test_two_readers_are_compared_with_each_other_and_the_model(cli, folder, tmp_path):
    with Project(folder, folder / "a.vesselgui") as a, Project(folder, folder / "b.vesselgui") as b:
        b.configure(blind=True)
        assert not b.mask("eye1.png").any()
        a.approve("eye1.png"), a.approve("eye2.png")
        b.annotation("eye1.png").import_mask(drawn_eye(1)[1])
        expected = dice(a.mask("eye1.png"), drawn_eye(1)[1])
    output = cli("compare", folder / "a.vesselgui", folder / "b.vesselgui", "--out", tmp_path / "c")
    (row,) = rows_of(tmp_path / "c/comparison.csv").values()
    scores = [float(row[key]) for key in ("dice", "dice_a_model", "dice_b_model")]
    assert scores == pytest.approx([expected, 1, expected], abs=1e-5)
    assert 0.5 < float(row["kappa"]) < expected
    assert "1 have a mask from only one reader" in output

    cli("compare", tmp_path / "truth", folder / "b.vesselgui", "--out", tmp_path / "d")
    cli("compare", tmp_path / "truth", tmp_path / "truth", "--out", tmp_path / "e")
    assert {rows_of(tmp_path / out / "comparison.csv")["eye1.png"]["cldice"] for out in "de"} == {
        "1"
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",007", ",7").encode(),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace(",007", ",007,seen again").encode(),
        lambda text: text.replace("patient-", "Smith-").encode(),
    ],
    ids=["zeros dropped", "old encoding", "extra cell", "code edited"],
)
def test_a_key_that_was_changed_is_refused_and_kept(folder, tmp_path, cli, change):
    with Project(folder) as project:
        for name, patient in zip(project.names, ["007", "Zoë", "'8"], strict=True):
            project.describe(name, patient=patient)
            project.annotation(name, predict=False).import_mask(drawn_eye(1)[1])
    key, command = (
        tmp_path / "out-key.csv",
        ("export", folder, "--out", tmp_path / "out", "--coded"),
    )
    cli(*command)
    written = key.read_bytes()
    key.write_bytes(written + b",,\r\n")
    cli(*command)
    assert key.read_bytes() == written
    key.write_bytes(changed := change(written.decode("utf-8-sig")))
    assert "Put the key back" in cli(*command, status=2)
    assert key.read_bytes() == changed
