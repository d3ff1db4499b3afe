"""One analysis for each photograph, and one result that everything reads."""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.pictures import block, retina, rows_of, save
from vesselgui import Project, VesselError, measure_image
from vesselgui.analysis import analysis as analysis_module
from vesselgui.anatomy.disc import Disc
from vesselgui.annotation import edits
from vesselgui.imaging import field_of_view
from vesselgui.inference.model import Model
from vesselgui.workflows.export import export

NAME = "a.png"


@pytest.fixture
def eyes(tmp_path):
    return save(tmp_path / "eyes" / NAME, retina()).parent


@pytest.fixture
def calls(monkeypatch):
    """Counts decodings, searches for the field, and each model's jobs by its task."""
    counts = Counter()

    def count(owner, name, label):
        real = getattr(owner, name)

        def counting(*arguments, **keywords):
            counts[label(*arguments)] += 1
            return real(*arguments, **keywords)

        monkeypatch.setattr(owner, name, counting)

    count(analysis_module, "read_photograph", lambda *_: "decode")
    count(field_of_view, "_refuse_unless_photograph", lambda *_: "field")
    count(Model, "prepare", lambda model, *_: model.file.info.architecture.task)
    return counts


def test_measuring_decodes_once_finds_the_field_once_and_runs_each_model_once(eyes, calls, cli):
    cli("measure", eyes, "--out", eyes / "m.csv", "--per-vessel", "--reports", eyes / "pdf")
    assert calls == dict.fromkeys(["decode", "field", "vessels", "kinds", "landmarks"], 1)


def test_threads_that_ask_together_share_one_answer(eyes, calls):
    with Project(eyes) as project:
        analysis = project.analysis(NAME)
    assert analysis.ready("vessels") is None
    threads = [threading.Thread(target=analysis.compute, args=["vessels"]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert calls == {"decode": 1, "field": 1, "vessels": 1}
    assert analysis.ready("vessels").model_hash == analysis.settings.model.hash


def test_new_settings_keep_only_the_parts_that_they_do_not_touch(eyes):
    with Project(eyes) as project:
        result = project.result(NAME)
        result.prepare()
    analysis, parts = result.analysis, ["field", "vessels", "landmarks", "quality"]

    def kept(**changes):
        other = analysis.with_settings(replace(analysis.settings, **changes))
        return [part for part in parts if other.ready(part)]

    assert kept(model=None) == ["field", "landmarks"]
    assert kept(field_diameter=500) == ["field"]


def test_an_approval_pins_all_that_the_models_said(eyes, calls):
    with Project(eyes) as project:
        annotation = project.annotation(NAME)
        annotation.apply(block(300, 300, 304, 304))  # before any landmark has been looked for
        project.approve(NAME)
        row, revision = (
            measure_image(project, NAME),
            project.approval(project.record(NAME).approval),
        )
        assert revision.approval.disc.x == row["disc_x_px"] and not revision.approval.kinds_seen
        project.configure(field_diameter=400, model="mcpanet")
    calls.clear()
    with Project(eyes) as project:
        later = measure_image(project, NAME)
        assert calls == {"decode": 1, "field": 1}
        for column in ("vessel_density", "disc_x_px", "fovea_x_px", "temporal_avr", "quality"):
            assert later[column] == row[column]
        assert project.annotation(NAME).undo().kind == "script"


def test_a_result_is_a_snapshot_and_reuses_only_what_is_unchanged(eyes):
    with Project(eyes) as project:
        analysis = project.analysis(NAME)
        first = project.result(NAME, analysis)
        vessels, annotation = first.vessels, project.open(NAME, analysis)
        annotation.place_fovea((350, 350))
        second = project.result(NAME, analysis, previous=first)
        annotation.apply(block(300, 100, 330, 130))
        third = project.result(NAME, analysis, previous=second)
        trial = project.result(NAME, analysis, threshold=0.95, previous=third)
    assert second.vessels is vessels and not second.mask[100:130, 300:330].all()
    assert third.vessels.mask[100:130, 300:330].all() and (third.mask == annotation.mask).all()
    assert trial.mask.sum() < third.mask.sum()
    assert len({first.key, second.key, third.key, trial.key}) == 4


def test_every_kind_of_edit_is_saved_and_undone(eyes):
    with Project(eyes) as project:
        before = measure_image(project, NAME)
        annotation = project.annotation(NAME)
        annotation.place_disc(Disc(590, 330, 90, 90))
        annotation.place_fovea((350, 340))
        annotation.set_visible(np.array([(0, 0), (706, 0), (706, 353), (0, 353)]), False)
        annotation.set_widths([(500, 400, 9.5)])
        annotation.overrule_quality("usable")
        assert (project.result(NAME).eye, project.result(NAME).eye_source) == ("R", "estimated")
        project.describe(NAME, eye="R")
        annotation.set_eye("L")
    with Project(eyes) as project:
        row = measure_image(project, NAME)
        assert (row["disc_x_px"], row["fovea_x_px"], row["eye"]) == (590, 350, "L")
        assert {row[f"{s}_source"] for s in ("disc", "fovea", "eye", "quality")} == {"reader"}
        assert row["quality"] == "usable" and project.result(NAME).widths == [(500, 400, 9.5)]
        assert row["visible_share"] == pytest.approx(0.5, abs=0.03)
        assert row["total_length_px"] < 0.7 * before["total_length_px"]
        assert row["vessel_density"] == pytest.approx(before["vessel_density"], rel=0.25)
        assert len(list(iter(project.annotation(NAME).undo, None))) == 6
        project.describe(NAME, eye="")
        np.testing.assert_equal(measure_image(project, NAME), before)


def test_a_threshold_stays_with_the_model_that_it_was_chosen_for(folder):
    with Project(folder) as project:
        project.models.set_threshold(0.3)
        edited = project.annotation("eye1.png")
        edited.apply(block(0, 0, 5, 5))
        edited.set_threshold(0.8)
        project.annotation("eye2.png").set_threshold(0.9)
        project.models.use("mcpanet")
        project.models.set_threshold(0.6)
        assert project.result("eye2.png").threshold == 0.6
        with pytest.raises(VesselError, match="not from the model in use"):
            project.use_threshold_for_all(edited)
        project.annotation("eye1.png").reset_threshold()
        assert (edited.threshold, project.models.threshold) == (0.3, 0.6)


def test_a_model_adopted_during_an_export_does_not_reach_it(folder, tmp_path, model):
    with Project(folder) as project:

        def adopting(names):  # as fine-tuning does when it ends
            for name in names:
                yield name
                project.models.use("mcpanet")

        export(project, tmp_path / "out", progress=adopting)
    rows = rows_of(tmp_path / "out/manifest.csv").values()
    assert {(row["model_hash"], row["threshold"]) for row in rows} == {
        (model.hash, f"{model.threshold:g}")
    }


def test_a_blind_project_runs_no_vessel_model_and_heeds_the_field_size(eyes, calls):
    with Project(eyes) as project:
        project.configure(blind=True, field_diameter=640)
        annotation = project.annotation(NAME)
        annotation.apply(block(100, 340, 600, 346))
        project.approve(NAME)
        assert project.analysis(NAME).field_size == 640 and not project.kinds(NAME).any()
        assert not project.history(NAME).latest(edits.ProposedKinds)
    assert not calls["vessels"] and not calls["kinds"]


def test_a_lock_covers_every_way_to_change_the_segmentation(eyes, cli):
    with Project(eyes) as project:
        project.models.lock()
        for change in (
            lambda: project.configure(field_diameter=500),
            lambda: project.configure(model="mcpanet"),
            lambda: project.describe(NAME, field_diameter=500),
        ):
            with pytest.raises(VesselError, match="locked"):
                change()
        project.describe(NAME, patient="7")
        assert project.settings.kinds_model == project.models.current_kinds.hash
    assert "locked" in cli("measure", eyes, "--out", eyes / "m.csv", "--threshold", 0.2, status=2)


def test_a_value_that_could_not_be_read_back_is_refused_at_once(eyes):
    with Project(eyes) as project:
        for details in ({"patient": 7}, {"micrometres_per_pixel": -1}):
            with pytest.raises(VesselError, match="cannot be stored"):
                project.describe(NAME, **details)
        project.describe(NAME, micrometres_per_pixel=np.float32(6.5))
    with Project(eyes) as project:
        assert project.scale(NAME) == 6.5
