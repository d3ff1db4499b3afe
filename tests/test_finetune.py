import subprocess
import sys
import time

import cv2
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.pictures import block, drawn_eye, save
from vesselgui import Project, VesselError, load_model
from vesselgui.gui.panels.model import ModelPanel
from vesselgui.inference.model import restore_network
from vesselgui.inference.model_file import ModelFile, Tuning
from vesselgui.learning.tuning.cases import Case
from vesselgui.learning.tuning.checking import scored_pixels
from vesselgui.learning.tuning.holdout import Candidate, assign_roles, held_regions
from vesselgui.learning.tuning.job import Item
from vesselgui.metrics.overlap import dice
from vesselgui.workflows.finetune import FineTuning

SECONDS = 12


def clinic_style(seed):
    """This clinic draws its vessels wider than the default model does."""
    return cv2.dilate(drawn_eye(seed)[1].view(np.uint8), np.ones((5, 5), np.uint8)) > 0


def approve(project, style=clinic_style, seeds=(1, 2, 10)):
    for seed in seeds:
        annotation = project.annotation(f"eye{seed}.png", predict=False)
        annotation.import_mask(style(seed))
        project.sign(f"eye{seed}.png")


def everything(project):
    work = [(project.record(name), project.history(name).token) for name in project.names]
    return (
        project.models.current.hash,
        project.settings.versions,
        work,
        project.mask("eye1.png").tobytes(),
    )


def test_from_a_stroke_through_the_button_to_a_better_model(ui, folder):
    with Project(folder) as project:
        approve(project, seeds=(2,))
    ui.open(folder).key("B")
    ui.stroke((200, 256), (215, 256))
    mine = ui.annotation.mask
    ui.key("Right", "Right")
    before = dice(ui.ready().annotation.mask, clinic_style(10))
    ui.find(ModelPanel).seconds.setValue(SECONDS + 4)
    ui.click(ui.find(ModelPanel).tune)
    assert ui.tuning.running
    ui.wait(lambda: not ui.tuning.running, 180)
    assert "fewer pixels need correcting" in ui.notices and "little evidence" in ui.notices
    assert ui.tuning.losses
    assert dice(ui.ready().annotation.mask, clinic_style(10)) > before + 0.02
    assert (ui.project.mask("eye1.png") == mine).all()
    assert (ui.project.mask("eye2.png") == clinic_style(2)).all()

    ui.session.use_model("default")
    assert "is now used" not in ui.notices
    assert dice(ui.ready().annotation.mask, clinic_style(10)) == before


def test_a_saved_model_is_better_and_names_nobody(cli, folder, tmp_path, model):
    with Project(folder) as project:
        approve(project)
        project.describe("eye1.png", patient="Smith")
    output = cli("finetune", folder, "--seconds", SECONDS, "--save", tmp_path / "m.safetensors")
    assert "On 1 image it had not seen" in output and "now used" in output
    tuned = load_model(tmp_path / "m.safetensors")
    scores = [
        dice(m.predict(drawn_eye(4)[0]) >= m.threshold, clinic_style(4)) for m in (model, tuned)
    ]
    assert scores[1] > scores[0] + 0.02
    assert not any(
        secret in tuned.file.content for secret in (b"Smith", b"eye1", b"eyes", bytes(tmp_path))
    )
    with Project(folder) as project:
        assert project.models.current.hash == tuned.hash
        assert len(project.settings.versions[0].images) == 2


def test_a_locked_project_keeps_its_model(folder, model):
    with Project(folder) as project:
        approve(project)
        project.models.lock()
        tuning = FineTuning(project, SECONDS)
        assert "waits in the history" in tuning.conclude(tuning.run())
        assert (project.models.current.hash, len(project.settings.versions)) == (model.hash, 2)


@pytest.mark.parametrize(("mishap", "words"), [("cancel", "cancelled"), ("kill", "stopped early")])
def test_a_stopped_run_changes_nothing(folder, mishap, words):
    with Project(folder) as project:
        approve(project)
        before, tuning = everything(project), FineTuning(project)

        def interrupt(status):
            if status.loss:
                tuning.cancel() if mishap == "cancel" else tuning.child.process.kill()

        with pytest.raises(VesselError, match=f"{words}.*as they were"):
            tuning.run(interrupt)
        assert everything(project) == before
        assert tuning.child.process.poll() is not None


def test_a_diverging_run_changes_nothing(folder, model):
    wild = ModelFile.of_network(
        restore_network(model.file), replace(model.file.info, tuning=Tuning(1e12))
    )
    with Project(folder) as project:
        approve(project)
        project.models.keep(wild)
        project.models.use(wild.hash)
        before = everything(project)
        with pytest.raises(VesselError, match=r"diverged.*as they were"):
            FineTuning(project).run()
        assert everything(project) == before


def test_labels_that_are_noise_change_nothing(folder):
    with Project(folder) as project:
        approve(project, lambda seed: np.random.default_rng(seed).random((512, 512)) < 0.1)
        before, tuning = everything(project), FineTuning(project, SECONDS)
        assert "did not help" in tuning.conclude(tuning.run())
        assert everything(project) == before


def test_without_corrections_there_is_nothing_to_learn(cli, folder):
    with Project(folder) as project:
        project.annotation("eye1.png").set_threshold(0.6)
        project.annotation("eye2.png").apply(block(0, 0, 9, 9))
        project.exclude("eye2.png", "blurred")
    before = (folder / "annotations.vesselgui").read_bytes()
    assert "nothing to learn from" in cli("finetune", folder, status=1)
    assert (folder / "annotations.vesselgui").read_bytes() == before


def test_the_child_ends_when_its_parent_is_killed(folder):
    with Project(folder) as project:
        approve(project)
    with subprocess.Popen(
        [sys.executable, "-m", "vesselgui", "finetune", folder, "--seconds", "600"]
    ) as parent:
        while not (children := psutil.Process(parent.pid).children()):
            assert parent.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        parent.kill()
    for _ in range(600):
        if not children[0].is_running() or children[0].status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    pytest.fail("The child is still running.")


def item(name, approved=True, from_model=False, patient=""):
    return Item(name, "", name, b"", approved, from_model, patient)


photograph = st.tuples(st.integers(0, 14), st.sampled_from(["", "", "a", "b", "c"]))


@given(st.lists(st.lists(photograph, min_size=1, max_size=8), min_size=2, max_size=5))
def test_what_is_held_out_is_never_learnt_from_in_any_run(runs):
    known, marks, role_of = {}, set(), {}
    for seed, photographs in enumerate(runs):
        candidates = [
            Candidate(item(f"{seed}/{number}"), str(pixels), patient)
            for number, (pixels, patient) in enumerate(photographs)
        ]
        roles, known = assign_roles(candidates, known, marks, seed)
        for candidate, role in zip(candidates, roles, strict=True):
            if role:
                assert role_of.setdefault(candidate.fingerprint, role) == role
                marks |= {candidate.mark(role)} if role != "held" else set()
        held, taught = (
            {c.patient for c, r in zip(candidates, roles, strict=True) if r == k}
            for k in ("held", "train")
        )
        assert held & taught <= {""}


def test_one_or_two_images_hold_out_regions_and_more_hold_out_whole_ones():
    candidates = [Candidate(item(str(n)), str(n), "") for n in range(10)]
    assert assign_roles(candidates[:2], {}, [], 0)[0] == ["regions", "regions"]
    assert sorted(assign_roles(candidates, {}, [], 0)[0]) == ["held"] * 2 + ["train"] * 8
    assert held_regions((584, 565)).mean() == pytest.approx(0.2, abs=0.02)


def test_held_out_regions_and_unreviewed_pixels_play_their_parts(model, tmp_path):
    image, truth = drawn_eye(1)
    corrected = np.zeros(truth.shape, bool)
    corrected[100:400, 250:260] = True
    labels = save(tmp_path / "l.png", corrected * np.uint8(3)).read_bytes()
    prepared = model.prepare(image)
    case = Case(
        Candidate(replace(item("a", False, True), labels=labels), "", ""),
        prepared,
        "regions",
        model.logits(prepared),
    )
    target, weight = np.moveaxis(case.example(0.5).layers[..., -2:], 2, 0)
    told, held = (
        prepared.working.coverage(mask) for mask in (corrected, held_regions(truth.shape))
    )
    assert not weight[held > 0].any()
    assert (target[told == 255] == 1).all()
    assert np.allclose(target[told == 0], 1 / (1 + np.exp(-case.old_logits[told == 0])), atol=1e-3)
    assert (scored_pixels(case, *case.labels()) == (corrected & held_regions(truth.shape))).all()
