import csv
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from msgspec.structs import replace

import vesselgui
from tests.pictures import drawn_eye, retina, save
from vesselgui.inference.model import new_network, restore_network
from vesselgui.inference.model_file import SHIPPED, read_model_file
from vesselgui.learning.datasets import read_dataset
from vesselgui.learning.recipe import read_recipe
from vesselgui.metrics.overlap import dice
from vesselgui.workflows.experiment import Trial, plan, run_experiment

TRAINING = Path(__file__).parents[1] / "training"
PAPERS = TRAINING / "papers"
RECIPES = sorted(path.relative_to(PAPERS).as_posix() for path in PAPERS.glob("*net/*.toml"))
LAYOUTS = [
    ("DRIVE/training/images/2{}_training.tif", "DRIVE/training/1st_manual/2{}_manual1.gif"),
    ("DRIVE/test/images/0{}_test.tif", "DRIVE/test/1st_manual/0{}_manual1.gif"),
    ("CHASE_DB1/Image_0{}L.jpg", "CHASE_DB1/Image_0{}L_1stHO.png"),
    ("CHASE_DB1/Image_1{}L.jpg", "CHASE_DB1/Image_1{}L_1stHO.png"),
    ("HRF/images/0{}_h.jpg", "HRF/manual1/0{}_h.tif"),
    ("HRF/images/1{}_h.jpg", "HRF/manual1/1{}_h.tif"),
    ("STARE/stare-images/im000{}.ppm", "STARE/labels-ah/im000{}.ah.ppm"),
    ("Kvasir-SEG/images/a{}.jpg", "Kvasir-SEG/masks/a{}.jpg"),
    ("Kvasir-SEG/images/b{}.jpg", "Kvasir-SEG/masks/b{}.jpg"),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for layout, (photograph, label) in enumerate(LAYOUTS):
        for number in (1, 2, 3):
            image, mask = drawn_eye(10 * layout + number, 96)
            save(root / photograph.format(number), image)
            # A polyp may fill most of its picture.
            mask = ~mask if "Kvasir" in label else mask
            save(root / label.format(number), mask.astype(np.uint8) * 255)
    return root


def shrunk(trial):
    recipe = trial.recipe
    settings = recipe.architecture.settings | {"width": 4}
    architecture = replace(recipe.architecture, settings=settings, working_diameter=64)
    schedule = replace(recipe.schedule, batch=2, crop=32)
    return Trial(
        trial.variant, trial.fold, replace(recipe, architecture=architecture, schedule=schedule)
    )


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_and_ablation_row_trains_and_is_scored(data, tmp_path, name, monkeypatch):
    for drawing in ("draw_curves", "draw_example"):
        monkeypatch.setattr(f"vesselgui.workflows.experiment.{drawing}", lambda *_: None)
    recipe = read_recipe(PAPERS / name)
    trials = [shrunk(t) for t in plan(recipe, data, steps=2) if t.fold in ("", "im0002")]
    rows = run_experiment(trials, data, tmp_path, "cpu")
    assert len(rows) == 2 * max(len(recipe.variants), 1)
    assert {row["model"] for row in rows} == set(recipe.variants or [recipe.name])


@pytest.mark.parametrize("network", ["mcpanet", "pcrtam-net", "unet"])
def test_each_papers_network_learns_to_find_vessels(data, tmp_path, network):
    recipe = read_recipe(PAPERS / "fast" / f"{network.replace('unet', 'mcpanet')}-drive.toml")
    architecture = replace(recipe.architecture, network=network, settings={"width": 8})
    schedule = replace(
        recipe.schedule, steps=70, batch=4, crop=32, echoes=2, learning_rate=0.02, validations=1
    )
    recipe = replace(recipe, architecture=architecture, schedule=schedule)
    rows = run_experiment(plan(recipe, data), data, tmp_path, "cpu")
    # Calling every pixel of the field a vessel would score about 0.45.
    assert rows[0]["dice"] > 0.7 and rows[0]["roc_auc"] > 0.9


@pytest.mark.parametrize("path", sorted(PAPERS.glob("fast/*-*.toml")), ids=lambda path: path.stem)
def test_a_fast_recipe_keeps_its_papers_network_and_threshold(path):
    fast = read_recipe(path)
    paper = read_recipe(PAPERS / fast.architecture.network / "drive.toml")
    assert path.stem.startswith(paper.architecture.network) and fast.test
    assert fast.threshold in (paper.threshold, 0.5)


@pytest.mark.parametrize(("name", "rows"), [("mcpanet", 5), ("pcrtam-net", 13)])
def test_the_rows_of_an_ablation_all_differ(name, rows):
    recipe = read_recipe(PAPERS / name / "drive-ablation.toml")
    kinds = set()
    for varied in map(recipe.varied, recipe.variants):
        with torch.device("meta"):
            size = sum(p.numel() for p in new_network(varied.architecture).parameters())
        kinds.add((size, varied.schedule.dice_weight))
    assert len(kinds) == rows


def test_one_command_runs_folds_and_writes_the_table_and_pictures(data, tmp_path, cli):
    recipe = tmp_path / "folds.toml"
    recipe.write_text(
        f"extends = ['{PAPERS / 'mcpanet/stare.toml'}']\n"
        "architecture.settings.width = 4\nschedule = { batch = 2, steps = 2 }"
    )
    command = "train", recipe, "--data", data, "--out", tmp_path / "run"
    assert "im0003" in cli(*command, "--only", "im9", status=2)
    for images, only in (("1", ["--only", "im0002"]), ("3", [])):
        cli(*command, *only)
        with (tmp_path / "run/results.csv").open(encoding="utf-8-sig") as file:
            assert [row["images"] for row in csv.DictReader(file)] == [images] * 2
    assert len(read_model_file(tmp_path / "run/im0002/model.safetensors").info.trained_on) == 2
    for picture in ("curves.png", "im0002/example-STARE.png"):
        assert vesselgui.read_image(tmp_path / "run" / picture).std() > 10


def test_a_recipe_cannot_test_on_what_it_trains_on(data, tmp_path, cli):
    sets = "[{ dataset = 'STARE' }]"
    (tmp_path / "r.toml").write_text(
        f"name = 'x'\ndata = {sets}\ntest = {sets}\nschedule.steps = 1"
    )
    said = cli("train", tmp_path / "r.toml", "--data", data, "--out", tmp_path / "run", status=1)
    assert "photographs that the recipe trains on" in said


def test_a_recipe_that_extends_itself_is_refused(tmp_path):
    (tmp_path / "r.toml").write_text("extends = ['r.toml']")
    with pytest.raises(vesselgui.VesselError, match="extends itself"):
        read_recipe(tmp_path / "r.toml")


def test_kvasirs_splits_share_no_picture(data):
    train, test = (read_dataset("Kvasir-SEG", data / "Kvasir-SEG", s) for s in ("train", "test"))
    assert (len(train), len(test), len({*train, *test})) == (3, 3, 6)


def test_shipped_weights_are_small_and_are_their_recipes_and_cards():
    files = list(SHIPPED.glob("*.safetensors"))
    assert len(files) == 5 and sum(file.stat().st_size for file in files) < 20e6
    open_data = {"CHASE_DB1", "HRF", "FIVES", "IDRiD", "Fundus-AVSeg", "AVRDB"}
    for path in files:
        file, recipe = read_model_file(path, None), read_recipe(TRAINING / f"{path.stem}.toml")
        assert file.info.architecture == recipe.architecture
        assert set(file.info.training_data) == {s.publication for s in recipe.data} <= open_data
        assert file.hash in path.with_suffix(".md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["mcpanet", "pcrtam-net"])
def test_the_shipped_paper_models_agree_with_the_default_on_a_photograph(model, name):
    other = vesselgui.load_model(name, "cpu")
    masks = (each.predict(retina()) >= each.threshold for each in (model, other))
    assert dice(*masks) > 0.8


@pytest.mark.parametrize("name", ["default", "mcpanet"])  # without and with windows
def test_an_onnx_export_gives_pytorchs_logits_at_another_size(model, tmp_path, cli, name):
    cli("models", "export", name, "--out", tmp_path / "m.onnx")
    features = np.ascontiguousarray(model.prepare(retina()).features[400:448, 200:520].T[None])
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    expected = restore_network(read_model_file(name)).eval()(torch.from_numpy(features))
    assert np.allclose(session.run(None, {"features": features})[0], expected.detach(), atol=0.01)
    assert b"site-packages" not in (tmp_path / "m.onnx").read_bytes()


def test_onnx_export_without_its_extra_says_how_to_install_it(tmp_path, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert 'pip install ".[onnx]"' in cli(
        "models", "export", "--out", tmp_path / "m.onnx", status=2
    )
    assert not any(tmp_path.iterdir())
