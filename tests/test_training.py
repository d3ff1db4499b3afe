import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import drawn_eye, save
from vesselgui import VesselError, load_model, read_image
from vesselgui.learning.corpus import choose_validation
from vesselgui.learning.datasets import read_dataset
from vesselgui.learning.labelled import LabelledImage
from vesselgui.learning.loop import Trainer
from vesselgui.learning.losses import segmentation_loss
from vesselgui.learning.recipe import Schedule, read_recipe
from vesselgui.learning.run import Run
from vesselgui.learning.targets import trimmed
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


def test_a_teacher_labels_the_photographs_that_have_no_masks(cli, recipe, tmp_path):
    folder = tmp_path / "sets/IDRiD/B. Disease Grading/1. Original Images/a. Training Set"
    for number in (1, 2, 3):
        save(folder / f"IDRiD_00{number}.jpg", drawn_eye(number + 20)[0], quality=95)
    (tmp_path / "data").rename(tmp_path / "sets/folder")
    pupil = RECIPE.replace(
        '"folder" }', '"folder", weight = 1e-9 }, { dataset = "IDRiD/grading", validates = false }'
    )
    recipe.write_text(pupil.partition("first_stage")[0])
    command = "train", recipe, "--data", tmp_path / "sets", "--out", tmp_path / "out"
    assert "needs a teacher" in cli(*command, status=1)

    settings = dict(line.split(" = ", 1) for line in RECIPE.strip().splitlines())
    with recipe.open("a") as file:
        file.writelines(
            f"teacher.{k} = {settings[k]}\n" for k in ("data", "architecture", "schedule")
        )
    cli(*command)
    model, (image, truth) = load_model(tmp_path / "out/model.safetensors"), drawn_eye(9)
    assert dice(model.predict(image) >= model.threshold, truth) > 0.65


def test_the_preview_shows_input_label_and_field_and_trains_nothing(cli, recipe, tmp_path):
    cli("train", recipe, "--data", tmp_path / "data", "--out", tmp_path / "out", "--preview")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["preview.png"]
    seen, label, field = np.split(read_image(tmp_path / "out/preview.png")[..., 1], 3)
    assert seen[label == 255].mean() < seen[(label == 0) & (field == 255)].mean() - 40


def test_the_centreline_loss_minds_a_lost_thin_vessel_more_than_as_much_edge():
    target = torch.zeros(1, 1, 64, 64)
    target[..., 10:19, :], target[..., 40, :] = 1, 1
    thinner, without_twig = target.clone(), target.clone()
    thinner[..., 10, :], without_twig[..., 40, :] = 0, 0

    def gap(schedule):
        one, other = (
            segmentation_loss(mask * 12 - 6, target, torch.ones_like(target), schedule)
            for mask in (without_twig, thinner)
        )
        return float(one - other)

    assert gap(Schedule(steps=1)) == pytest.approx(0, abs=1e-5)
    assert gap(Schedule(steps=1, centreline_weight=1)) > 0.25


def test_trimming_a_label_thins_a_wide_vessel_and_keeps_a_fine_one():
    label = np.zeros((40, 40), np.float32)
    label[5:13], label[25] = 1, 1
    column = trimmed(label, 0.5)[:, 20]
    assert column[:20].sum() == pytest.approx(7) and column[25] > 0.85


@given(st.integers(0, 99))
def test_validation_takes_from_every_diagnosis(seed):
    names = [f"{number:02}_{group}.jpg" for number in range(10) for group in ("h", "dr", "g")]
    chosen = choose_validation([LabelledImage(name, Path()) for name in names], 0.1, seed)
    assert sorted(name[3:] for name in chosen) == ["dr.jpg", "g.jpg", "h.jpg"]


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
    "STARE": ["stare-images/im0001.ppm.gz", "labels-ah/im0001.ah.ppm.gz"] * 2,
    "Fundus-AVSeg": [f"{s}/{f}/001_G.png" for s in ("train", "test") for f in ("images", "masks")],
    "IDRiD": [
        f"A. Segmentation/{file}"
        for part, name in (("a. Training Set", "IDRiD_01"), ("b. Testing Set", "IDRiD_55"))
        for file in (
            f"1. Original Images/{part}/{name}.jpg",
            f"2. All Segmentation Groundtruths/{part}/5. Optic Disc/{name}_OD.tif",
        )
    ],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_data_sets_are_read_as_published(tmp_path, name):
    files = [tmp_path / file for file in LAYOUTS[name]]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (train,), (test,) = (read_dataset(name, tmp_path, split) for split in ("train", "test"))
    assert [train.photograph, train.mask, test.photograph, test.mask] == files


def test_idrids_centres_are_read_and_its_test_photographs_never_train(tmp_path):
    folder = tmp_path / "B. Disease Grading/1. Original Images/a. Training Set"
    folder.mkdir(parents=True)
    for name in ("IDRiD_001.jpg", "IDRiD_020.jpg"):  # the second is also part A's test image 73
        (folder / name).touch()
    for file, x in (("1. Optic Disc/a. IDRiD_OD", 1072), ("2. Fovea/IDRiD_Fovea", 2144)):
        path = tmp_path / f"C. Localization/2. Groundtruths/{file}_Center_Training Set_Markups.csv"
        path.parent.mkdir(parents=True)
        path.write_text(f"Image No,X- Coordinate,Y - Coordinate,,\nIDRiD_001,{x},1072,,\n,,,,\n")
    (image,) = read_dataset("IDRiD/grading", tmp_path, "train")
    assert (image.name, image.centres) == ("IDRiD_001.jpg", ((0.25, 0.25), (0.5, 0.25)))
