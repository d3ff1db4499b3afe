import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import drawn_eye, save
from vesselgui import VesselError, load_model
from vesselgui.learning.corpus import choose_validation
from vesselgui.learning.datasets import read_dataset
from vesselgui.learning.labelled import LabelledImage
from vesselgui.learning.loop import Trainer
from vesselgui.learning.recipe import read_recipe
from vesselgui.learning.run import Run
from vesselgui.metrics.overlap import dice

RECIPE = """
name = "tiny"
data = [{ dataset = "folder" }]
architecture = { working_diameter = 384, settings = { widths = [8, 16], depths = [1, 1] } }
coarse_copies = { per_image = 1, diameters = [300, 400] }
schedule = { steps = 80, batch = 4, crop = 64, learning_rate = 0.02, validations = 2 }
first_stage.schedule = { steps = 10, batch = 2, crop = 32, validations = 1 }
"""


@pytest.fixture
def recipe(tmp_path):
    for number in range(4):
        image, mask = drawn_eye(number)
        save(tmp_path / f"data/images/{number}.png", image)
        save(tmp_path / f"data/masks/{number}.png", mask)
    (tmp_path / "tiny.toml").write_text(RECIPE, encoding="utf-8-sig")
    return tmp_path / "tiny.toml"


def test_training_learns_and_an_interrupted_run_ends_the_same(cli, recipe, tmp_path, monkeypatch):
    cli(
        "train", recipe, "--data", tmp_path / "data", "--out", tmp_path / "whole", "--device", "cpu"
    )
    model = load_model(tmp_path / "whole/model.safetensors")
    image, truth = drawn_eye(9)
    assert dice(model.predict(image) >= model.threshold, truth) > 0.7
    assert len(json.loads((tmp_path / "whole/validation.json").read_text())["folder"]) == 1

    learn = Trainer._learn
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            Trainer, "_learn", lambda self, batch: learn(self, batch) + 0 / (self.step - 50)
        )
        Run(read_recipe(recipe), tmp_path / "parts", "cpu").finish(tmp_path / "data")
    resumed = Run(read_recipe(recipe), tmp_path / "parts", "cpu")
    assert resumed.trainer.step == 40
    resumed.finish(tmp_path / "data")
    assert load_model(resumed.model_path).hash == model.hash

    arguments = "train", recipe, "--data", tmp_path / "data", "--out", tmp_path / "parts"
    assert "another recipe" in cli(*arguments, "--steps", 5, status=1)


def test_a_time_budget_ends_the_run(cli, recipe, tmp_path):
    cli("train", recipe, "--data", tmp_path / "data", "--out", tmp_path / "out", "--seconds", 1)
    assert json.loads((tmp_path / "out/history.json").read_text())[-1]["seconds"] >= 1
    assert load_model(tmp_path / "out/model.safetensors").file.info.name == "tiny"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("batch", "bach", "unknown field `bach`"),
        ("steps = 80,", "", "budget"),
        ("64", "65", "crop"),
    ],
)
def test_a_wrong_recipe_names_the_key(tmp_path, old, new, cause):
    (tmp_path / "r.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(VesselError, match=cause):
        read_recipe(tmp_path / "r.toml")


def test_the_shipped_recipe_describes_the_shipped_model(model):
    recipe = read_recipe(Path(__file__).parents[1] / "training/default.toml")
    assert recipe.architecture == model.file.info.architecture
    assert [source.dataset for source in recipe.data] == model.file.info.training_data


@given(st.integers(2, 30), st.floats(0.01, 0.99), st.integers(0, 99))
def test_validation_keeps_a_patients_two_eyes_together(patients, share, seed):
    names = [f"Image_{number:02}{eye}.jpg" for number in range(patients) for eye in "LR"]
    chosen = choose_validation([LabelledImage(name, Path(), Path()) for name in names], share, seed)
    assert 0 < len(chosen) < len(names)
    assert len(chosen) == 2 * len({name[:8] for name in chosen})


LAYOUTS = {
    "CHASE_DB1": ["Image_10R.jpg", "Image_10R_1stHO.png", "Image_11L.jpg", "Image_11L_1stHO.png"],
    "HRF": ["images/10_h.JPG", "manual1/10_h.tif", "images/11_dr.jpg", "manual1/11_dr.tif"],
    "FIVES": [f"{s}/{f}/1_A.png" for s in ("train", "test") for f in ("Original", "Ground truth")],
    "DRIVE": [
        *("training/images/21_training.tif", "training/1st_manual/21_manual1.gif"),
        *("test/images/01_test.tif", "test/1st_manual/01_manual1.gif"),
    ],
    "STARE": ["stare-images/im0001.ppm", "labels-ah/im0001.ah.ppm"] * 2,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_data_sets_are_read_as_published(tmp_path, name):
    files = [tmp_path / file for file in LAYOUTS[name]]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (train,), (test,) = (read_dataset(name, tmp_path, split) for split in ("train", "test"))
    assert [train.photograph, train.mask, test.photograph, test.mask] == files
