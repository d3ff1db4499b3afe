"""Kinds keep their source, model or reader, through approval, export and import."""

import shutil

import numpy as np
import pytest
from PIL import Image

from tests.pictures import retina, rows_of, save
from vesselgui import Project, measure_image
from vesselgui.imaging.marks import Mark, MarkChange

NAME = "a.png"


@pytest.fixture
def eyes(tmp_path):
    return save(tmp_path / "eyes" / NAME, retina()).parent


def flip_the_top(project):
    """Make every vessel in the top third a vein. Return those pixels."""
    top = project.mask(NAME) & (np.arange(706) < 235)[:, None]
    indices = np.flatnonzero(top)
    project.annotation(NAME).mark(MarkChange(indices, np.full(len(indices), Mark.VEIN, np.uint8)))
    return top


def test_the_readers_marks_win_and_stay_their_own_layer(eyes):
    with Project(eyes) as project:
        proposed = project.kinds(NAME)
        assert measure_image(project, NAME)["kinds_source"] == "model"
        assert min((proposed == kind).sum() for kind in (1, 2)) > 0.2 * project.mask(NAME).sum()
        top = flip_the_top(project)
        assert (project.kinds(NAME) == np.where(top, 2, proposed)).all()
        assert (project.annotation(NAME).marks == 2 * top).all()
        project.approve(NAME, seen=True)
        revision = project.approval(project.record(NAME).approval)
        assert revision.approval.kinds_seen and (revision.marks == 2 * top).all()
        assert (revision.kinds[revision.mask] == project.kinds(NAME)[revision.mask]).all()
        assert measure_image(project, NAME)["kinds_source"] == "model and reader"


@pytest.mark.parametrize("source", ["out", "copied"])
def test_export_then_import_keeps_each_kind_with_its_source(eyes, cli, tmp_path, source):
    with Project(eyes) as project:
        top = flip_the_top(project)
        kinds, model_hash = project.kinds(NAME), project.models.current_kinds.hash
    cli("export", eyes, "--out", tmp_path / "out")
    row = rows_of(tmp_path / "out/manifest.csv")[NAME]
    assert (row["kinds_source"], row["kinds_model_hash"]) == ("model and reader", model_hash)
    (tmp_path / "copied").mkdir()
    shutil.copy(tmp_path / "out" / row["artery_vein"], tmp_path / "copied")
    assert "1 already the same" in cli("import", eyes, tmp_path / source)
    cli("import", eyes, tmp_path / source, "--approve", "--project", eyes / "b.vesselgui")
    with Project(eyes / "b.vesselgui") as project:
        result = project.result(NAME)
        assert (result.marks == 2 * top).all() and result.kinds_source == "model and reader"
        assert (result.kinds_in_mask[kinds > 0] == kinds[kinds > 0]).all()
        assert not project.approvals(NAME)[0].kinds_seen


def test_segment_and_export_colour_the_kinds_alike(eyes, cli, tmp_path):
    cli("segment", eyes, "--out", tmp_path / "s", "--artery-vein")
    cli("export", eyes, "--out", tmp_path / "e")
    segmented, exported = (tmp_path / out / "artery-vein" / NAME for out in "se")
    assert segmented.read_bytes() == exported.read_bytes()
    colours = {colour for _, colour in Image.open(segmented).getcolors()}
    assert {(0, 0, 0), (255, 0, 0), (0, 0, 255)} <= colours
    cli("measure", eyes, "--masks", tmp_path / "s", "--out", tmp_path / "m.csv")
    row = rows_of(tmp_path / "m.csv")[NAME]
    assert (row["kinds_source"], row["width_source"]) == ("model", "mask")


def test_a_plain_mask_gets_the_models_kinds_and_a_grey_picture_none(eyes, cli, tmp_path):
    save(eyes / "grey.png", retina()[..., 1])
    cli("segment", eyes, "--out", tmp_path / "s")
    options = "--masks", tmp_path / "s/masks", "--widths", "photograph"
    cli("measure", eyes, *options, "--out", tmp_path / "m.csv")
    colour, grey = rows_of(tmp_path / "m.csv").values()
    assert (colour["kinds_source"], colour["width_source"]) == ("model", "photograph")
    assert colour["artery_total_length_px"] and not grey["artery_total_length_px"]
    assert grey["kinds_source"] == "none" and "without colour" in grey["notes"]


def test_compare_scores_the_kinds(eyes, cli, tmp_path):
    with Project(eyes, eyes / "a.vesselgui") as a, Project(eyes, eyes / "b.vesselgui") as b:
        a.approve(NAME)
        flip_the_top(b)
        first, second = a.kinds(NAME), b.kinds(NAME)
    said = cli("compare", eyes / "a.vesselgui", eyes / "b.vesselgui", "--out", tmp_path / "c")
    assert "agrees with itself" in said
    row, told = rows_of(tmp_path / "c/comparison.csv")[NAME], np.isin(first, (1, 2))
    assert float(row["kind_agreement"]) == pytest.approx((first == second)[told].mean(), abs=1e-5)
    assert float(row["artery_dice"]) < float(row["dice"]) == 1
