import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from tests.pictures import block, drawn_eye, save
from vesselgui import Project, VesselError, load_model, read_image
from vesselgui.annotation.edits import Correction, Patch
from vesselgui.gui.panels.model import ModelPanel
from vesselgui.imaging.geometry import Box
from vesselgui.imaging.marks import Mark, MarkChange
from vesselgui.imaging.shapes import distance_to
from vesselgui.inference.model import Model, restore_network
from vesselgui.inference.model_file import ModelFile, Tuning
from vesselgui.io.photographs import fingerprint
from vesselgui.learning.tuning.tune import tune
from vesselgui.metrics.overlap import dice
from vesselgui.project.records import ModelVersion
from vesselgui.workflows.finetune import FineTuning, Report

STEPS = 40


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


@pytest.fixture
def by_steps(monkeypatch):
    """A slow machine would learn too little in the seconds that a test can spare."""
    job = FineTuning.job
    monkeypatch.setattr(FineTuning, "job", lambda self: replace(job(self), steps=STEPS))


def test_from_a_stroke_through_the_button_to_a_better_model(ui, folder, by_steps):
    with Project(folder) as project:
        approve(project, seeds=(2,))
    ui.open(folder).key("B")
    ui.stroke((200, 256), (215, 256))
    mine = ui.annotation.mask
    ui.key("Right", "Right")
    before = dice(ui.ready().annotation.mask, clinic_style(10))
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


def test_a_saved_model_is_better_and_names_nobody(cli, folder, tmp_path, model, by_steps):
    with Project(folder) as project:
        approve(project)
        project.describe("eye1.png", patient="Smith")
    output = cli("finetune", folder, "--seconds", 12, "--save", tmp_path / "m.safetensors")
    assert "On parts of 3 images that it had not learnt from" in output and "now used" in output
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
        assert len(project.settings.versions[0].images) == 3


def tuned(project, steps=STEPS, **options):
    """One run, in this process. Gives the outcomes and what the reader is told."""
    tuning = FineTuning(project, steps=steps, **options)
    report = Report.of(tune(tuning.job(), lambda status: None))
    return report.outcomes, tuning.conclude(report)


def test_a_locked_project_keeps_its_model(folder, model):
    with Project(folder) as project:
        approve(project, seeds=(1,))
        project.models.lock()
        (outcome,), words = tuned(project)
        assert outcome.better and "waits in the history" in words
        assert project.models.current.hash == model.hash
        assert project.settings.versions[-1].hash == outcome.model.hash


def test_the_result_names_its_crops_and_says_how_far_the_numbers_move(folder):
    with Project(folder) as project:
        approve(project, seeds=(1, 2))
        (outcome,), words = tuned(project)
        before = load_model().predict(drawn_eye(1)[0]) >= load_model().threshold
        project.annotation("eye1.png").move_to(
            project.analysis("eye1.png").vessels, project.models.threshold
        )
        wider = project.mask("eye1.png").sum() / before.sum() - 1
    assert outcome.check.density_change == pytest.approx(wider, abs=0.15) and wider > 0.3
    assert f"mean width by {outcome.check.width_change:+.1%}" in words
    assert {crop.name for crop in outcome.crops} == {"eye1.png", "eye2.png"}

    def missed(picture):
        pixels = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)
        return np.count_nonzero(pixels[..., :2].min(2) - pixels[..., 2] > 80)

    assert missed(outcome.crops[0].after) < 0.7 * missed(outcome.crops[0].before)


def test_one_corrected_photograph_among_three_teaches(folder):
    """Its eye has grey streaks, which the model takes for vessels until it is told."""
    streaks = np.zeros((512, 512), np.uint8)
    for x in range(90, 440, 35):
        cv2.line(streaks, (x, 120), (x + 15, 400), 1, 3)
    image, truth = drawn_eye(1)
    shade = cv2.GaussianBlur(streaks * 1.0, (0, 0), 1)[..., None] * (0.1, 0.3, -1.5)
    save(folder / "eye1.png", (image * (1 - shade)).clip(0, 255).astype(np.uint8))
    false = (cv2.dilate(streaks, np.ones((5, 5))) > 0) & (distance_to(truth) > 3)
    with Project(folder) as project:
        approve(project, lambda seed: drawn_eye(seed)[1], (2, 10))
        before = project.mask("eye1.png")[false].sum()
        project.annotation("eye1.png").apply(
            Patch(Box.whole(false.shape), false, Correction.BACKGROUND)
        )
        (outcome,), _ = tuned(project)
    new = Model(outcome.model)
    assert sorted(outcome.images) == ["eye1.png", "eye10.png", "eye2.png"] and before > 2000
    assert (new.predict(read_image(folder / "eye1.png")) >= new.threshold)[false].sum() < before / 3


def test_a_second_run_holds_out_the_same_pixels(folder):
    with Project(folder) as project:
        approve(project, seeds=(1, 2))
        (first,), _ = tuned(project, 1)
        (second,), _ = tuned(project, 1, start=first.model.hash, seed=1)
    assert second.model.info.parent == first.model.hash
    assert second.model.info.trained_on == first.model.info.trained_on


def test_a_photograph_that_the_model_has_learnt_cannot_check_it(folder, model):
    info = replace(model.file.info, trained_on=[fingerprint(drawn_eye(1)[0])])
    learnt = ModelFile.of_network(restore_network(model.file), info)
    with Project(folder) as project:
        approve(project, seeds=(1,))
        project.models.keep(learnt)
        project.models.use(learnt.hash)
        assert "already learnt" in tuned(project, 1)[1]
        assert project.models.current.hash == learnt.hash


def mark_all(project, name, kind):
    annotation = project.annotation(name)
    pixels = np.flatnonzero(annotation.mask)
    annotation.mark(MarkChange(pixels, np.full(len(pixels), kind, np.uint8)))


def test_marks_teach_the_kinds(folder):
    with Project(folder) as project:
        shipped = project.models.current_kinds
        quick = replace(shipped.info, tuning=Tuning(learning_rate=2e-3, batch=2, crop=128))
        start = ModelFile.of_network(restore_network(shipped), quick)
        project.models.keep(start, ModelVersion(start.hash, "quick", "", task="kinds"))
        project.models.use(start.hash)
        kinds = project.kinds("eye2.png")
        rarer = min(Mark.ARTERY, Mark.VEIN, key=lambda kind: np.count_nonzero(kinds == kind))
        mark_all(project, "eye1.png", rarer)
        vessels = project.models.current.hash
        (outcome,), words = tuned(project)
        assert outcome.task == "kinds" and "Arteries and veins" in words
        assert outcome.better, words
        assert project.models.current.hash == vessels
        assert project.models.current_kinds.hash == outcome.model.hash
        assert (project.kinds("eye2.png") == rarer).sum() > (kinds == rarer).sum()


def test_only_kinds_that_a_person_marked_or_saw_and_approved_teach(folder):
    with Project(folder) as project:
        project.approve("eye2.png", seen=True)
        project.approve("eye10.png")
        assert [start.task for start in FineTuning(project).job().starts] == ["vessels"]
        mark_all(project, "eye1.png", Mark.VEIN)
        job = FineTuning(project).job()
    assert [start.task for start in job.starts] == ["vessels", "kinds"]
    assert {item.name: item.tasks for item in job.items} == {
        "eye1.png": ["kinds"],
        "eye2.png": ["vessels", "kinds"],
        "eye10.png": ["vessels"],
    }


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


def test_labels_that_are_noise_are_refused_and_the_run_stays_in_the_history(folder, model):
    with Project(folder) as project:
        approve(project, lambda seed: np.random.default_rng(seed).random((512, 512)) < 0.1, (1,))
        (outcome,), words = tuned(project, 10)
        assert "did not help" in words
    with Project(folder) as project:
        (version,) = project.settings.versions
        assert version.refused and project.models.current.hash == model.hash
        assert project.models.file(version.hash).content == outcome.model.content


def test_without_corrections_there_is_nothing_to_learn(cli, folder):
    with Project(folder) as project:
        project.annotation("eye1.png").set_threshold(0.6)
        project.annotation("eye2.png").apply(block(0, 0, 9, 9))
        project.exclude("eye2.png", "blurred")
    before = (folder / "annotations.vesselgui").read_bytes()
    assert "nothing to learn from" in cli("finetune", folder, status=1)
    assert (folder / "annotations.vesselgui").read_bytes() == before
