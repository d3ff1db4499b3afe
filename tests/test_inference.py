import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import drawn_eye, retina
from vesselgui import VesselError, load_model
from vesselgui.imaging.prediction import PROBABILITY_OF_LEVEL, threshold_level
from vesselgui.inference import model as model_module
from vesselgui.inference.device import GPU_TURN
from vesselgui.inference.model import restore_network
from vesselgui.inference.model_file import KINDS_MODEL
from vesselgui.inference.tiling import run_tiled
from vesselgui.metrics.overlap import dice


def test_the_default_model_finds_drawn_vessels(model):
    image, truth = drawn_eye(3)
    probability = model.predict(image)
    assert (probability.dtype, probability.shape) == (np.float32, truth.shape)
    assert probability.min() == 0 and 0.9 < probability.max() <= 1
    assert dice(probability >= model.threshold, truth) > 0.8


def test_a_red_free_photograph_gives_nearly_the_same_mask(model):
    colour, grey = (
        model.predict(i) >= model.threshold for i in (retina(), retina()[..., [1, 1, 1]])
    )
    assert dice(colour, grey) > 0.9


@given(st.floats(1e-9, 1, exclude_max=True) | st.sampled_from(PROBABILITY_OF_LEVEL[2:255].tolist()))
def test_a_threshold_on_levels_is_the_threshold_on_probabilities(threshold):
    levels = np.arange(256)
    assert ((levels >= threshold_level(threshold)) == (threshold <= PROBABILITY_OF_LEVEL)).all()


def test_folding_batch_norm_changes_nothing():
    tuned = load_model(device="cpu", float32=True)
    prepared = tuned.prepare(retina(), field_diameter=2000)
    plain = restore_network(tuned.file).eval()

    def forward(features):
        return (
            plain(torch.from_numpy(features).permute(2, 0, 1)[None])[0, 0, ..., None]
            .detach()
            .numpy()
        )

    assert np.allclose(
        tuned.outputs(prepared), run_tiled(forward, prepared.features, 1280), atol=1e-2
    )


def test_tiles_leave_no_seams():
    model = load_model(device="cpu", float32=True)
    features = model.prepare(retina(), field_diameter=1000).features
    whole, tiled = (run_tiled(model._forward, features, tile) for tile in (1280, 256))
    assert np.abs(whole - tiled).max() < 0.01


def test_a_failing_gpu_hands_over_to_the_cpu(model, monkeypatch):
    # The meta device holds no data, so it fails at the first result as a broken GPU would.
    monkeypatch.setattr(model_module, "choose_device", lambda name: torch.device("meta"))
    failing = load_model()
    assert (failing.predict(retina()) == model.predict(retina())).all()
    assert failing.device_name == "CPU (the GPU failed)"


def described(model, weights=None, **changes):
    header = model.file.content[8 : 8 + int.from_bytes(model.file.content[:8], "little")]
    info = json.loads(json.loads(header)["__metadata__"]["vesselgui"]) | changes
    return safetensors.numpy.save(weights or model.file.weights(), {"vesselgui": json.dumps(info)})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda m: m.file.content[:-100], "damaged"),
        (lambda m: pickle.dumps({"weights": 1}), "not a safetensors file"),
        (lambda m: safetensors.numpy.save({"w": np.ones(2)}), "not a VesselGUI model"),
        (lambda m: described(m, format=99), "newer VesselGUI"),
        (lambda m: described(m, threshold=7), "threshold"),
        (lambda m: described(m, {"w": np.ones(2)}), "do not fit"),
        (lambda m: described(m, {"w": np.full(2, np.nan)}), "not numbers"),
    ],
)
def test_a_bad_model_file_is_refused_with_the_reason(model, tmp_path, make, cause):
    (tmp_path / "m.safetensors").write_bytes(make(model))
    with pytest.raises(VesselError, match=cause):
        load_model(tmp_path / "m.safetensors")


def test_the_window_and_projects_load_without_torch(folder):
    script = (
        "import sys, vesselgui, vesselgui.gui.app;"
        "project = vesselgui.Project(sys.argv[1]); project.models.threshold; project.close();"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, folder], check=False).returncode == 0


def test_two_models_never_use_the_gpu_at_once(monkeypatch):
    monkeypatch.setattr(model_module, "choose_device", lambda name: torch.device("meta"))
    models, seen = [load_model(), load_model("mcpanet", float32=True)], []

    def forward(features):
        seen.append((GPU_TURN.locked(), torch.backends.cudnn.allow_tf32))
        return features[..., :1]

    for each in models:
        each._forward = forward
        each.predict(retina(), field_diameter=2000)
    assert seen == [(True, True), (True, False)]


def test_a_model_of_another_task_is_not_taken_for_a_vessel_model():
    with pytest.raises(VesselError, match="model of kinds"):
        load_model(KINDS_MODEL)
