import json
import shutil

import numpy as np
import pytest

from tests.pictures import drawn_eye, load_mask, rows_of, save
from vesselgui import Project, read_image
from vesselgui.metrics.overlap import dice


def test_segment_export_project_and_predict_agree(cli, folder, model, tmp_path):
    cli("segment", folder, "--out", tmp_path / "s", "--probability", "--overlays")
    cli("export", folder, "--out", tmp_path / "e")
    probability = model.predict(read_image(folder / "eye2.png"))
    with Project(folder) as project:
        masks = [load_mask(tmp_path / out / "masks/eye2.png") for out in "se"] + [
            project.mask("eye2.png")
        ]
    assert all((mask == (probability >= model.threshold)).all() for mask in masks)
    assert (
        np.abs(read_image(tmp_path / "s/probability/eye2.png")[..., 0] / 255 - probability).max()
        < 0.003
    )
    assert read_image(tmp_path / "s/overlays/eye2.png").shape == (512, 512, 3)
    assert not (folder / "annotations.vesselgui").exists()


def test_segment_goes_on_past_a_bad_file_and_resumes(cli, folder, model, tmp_path):
    (folder / "=1+1.jpg").write_text("not a photograph")
    out = tmp_path / "out"
    assert "=1+1.jpg is not an image" in cli("segment", folder, "--out", out, status=1)
    rows = rows_of(out / "segment.csv")
    assert [row["status"] for row in rows.values()] == ["failed", "ok", "ok", "ok"]
    assert rows["'=1+1.jpg"]["model_hash"] == model.hash

    (folder / "=1+1.jpg").unlink()
    (out / "masks/eye1.png").unlink()
    save(folder / "eye2.png", drawn_eye(5)[0])
    with (out / "segment.csv").open("a") as file:
        file.write("eye10.png,o")  # as a crash would leave it
    assert "2 segmented on the CPU, 1 already done" in cli(
        "segment", folder, "--out", out, "--device", "cpu"
    )
    assert dice(load_mask(out / "masks/eye2.png"), drawn_eye(5)[1]) > 0.8
    assert "threshold was" in cli("segment", folder, "--out", out, "--threshold", 0.7, status=2)


@pytest.mark.parametrize("numbers", [(0, 1), (1, 2)])
def test_shards_cover_the_folder_once(cli, folder, tmp_path, numbers):
    for number in numbers:
        cli("segment", folder, "--out", tmp_path / "out", "--shard", f"{number}/2")
    names = [name for table in tmp_path.glob("out/*.csv") for name in rows_of(table)]
    assert sorted(names) == ["eye1.png", "eye10.png", "eye2.png"]


def test_outputs_mirror_folders_and_are_never_read_as_photographs(cli, folder):
    save(folder / "eye1.jpg", drawn_eye(1)[0])
    save(folder / "later/eye2.png", drawn_eye(4)[0])
    for _ in range(2):
        cli("segment", folder, "--out", folder, "--overlays")
    masks = {
        path.relative_to(folder / "masks").as_posix() for path in folder.glob("masks/**/*.png")
    }
    assert masks == {"eye1.jpg.png", "eye1.png.png", "eye2.png", "eye10.png", "later/eye2.png"}


def test_a_users_own_masks_are_never_overwritten(cli, folder, tmp_path):
    shutil.copytree(tmp_path / "truth", tmp_path / "masks")
    assert "did not write" in cli("segment", folder, "--out", tmp_path, status=2)
    assert (load_mask(tmp_path / "masks/eye1.png") == drawn_eye(1)[1]).all()


def test_another_folders_namesake_does_not_overwrite_a_mask(cli, folder, tmp_path):
    cli("segment", folder / "eye1.png", "--out", tmp_path / "out")
    other = save(tmp_path / "other/eye1.png", drawn_eye(7)[0])
    assert "would overwrite" in cli("segment", other, "--out", tmp_path / "out", status=1)


@pytest.mark.parametrize(
    "wrong",
    [
        ("--threshold", "1"),
        ("--threshold", "nan"),
        ("--shard", "3/2"),
        ("--device", "tpu"),
        ("--model", "x"),
    ],
)
def test_wrong_usage_exits_with_2(cli, folder, tmp_path, wrong):
    assert "Error" in cli("segment", folder, "--out", tmp_path / "out", *wrong, status=2)


def test_an_empty_folder_is_an_error(cli, tmp_path):
    assert "no photographs" in cli("segment", tmp_path, "--out", tmp_path / "out", status=1)


def test_evaluate_scores_each_image_in_both_regions(cli, folder, model, tmp_path):
    cli("evaluate", folder, tmp_path / "truth", "--json", tmp_path / "scores.json")
    report = json.loads((tmp_path / "scores.json").read_text())
    expected = [dice(model.predict(i) >= model.threshold, m) for i, m in map(drawn_eye, (1, 2, 10))]
    inside, whole = report["overall"]["field_of_view"], report["overall"]["whole_image"]
    assert [s["whole_image"]["dice"] for s in report["images"].values()] == pytest.approx(expected)
    assert whole["dice"] == pytest.approx(np.mean(expected))
    assert whole["specificity"] > inside["specificity"] > 0.9
    assert len(whole) == 8


def test_a_data_set_is_scored_in_its_publishers_field_and_needs_its_labels(cli, tmp_path):
    image, truth = drawn_eye(1)
    save(tmp_path / "test/images/01_test.tif", image)
    save(tmp_path / "test/mask/01_test_mask.gif", truth)
    arguments = "evaluate", "--dataset", "drive", "--root", tmp_path, "--json", tmp_path / "s.json"
    assert "1st_manual is missing" in cli(*arguments, status=1)
    assert not (tmp_path / "s.json").exists()
    save(tmp_path / "test/1st_manual/01_manual1.gif", truth)
    cli(*arguments)
    assert (
        json.loads((tmp_path / "s.json").read_text())["overall"]["field_of_view"]["precision"] == 1
    )


def test_models_lists_the_default(cli, model):
    assert model.hash in cli("models")
