"""Any sequence of edits, undo, redo and reopening matches a plain array model."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pictures import block, save, start_of
from vesselgui import Project
from vesselgui.annotation import annotation as annotation_module
from vesselgui.annotation.edits import Correction

SHAPE = 24, 32
corner = st.integers(-4, 34)
dab = st.tuples(corner, corner, st.integers(1, 12), st.sampled_from(Correction))
threshold = st.sampled_from([0.1, 0.3, 0.5, 0.8])
action = st.one_of(
    st.tuples(st.just("stroke"), st.lists(dab, min_size=1, max_size=3)),
    st.tuples(st.just("stroke"), st.lists(dab, min_size=1, max_size=1)),
    st.tuples(st.just("threshold"), threshold),
    st.tuples(st.sampled_from(["model", "import"]), st.integers(1, 5)),
    st.tuples(st.sampled_from(["undo", "redo"]), st.integers(1, 5)),
    st.tuples(st.just("reopen"), st.none()),
)


def levels_of(seed):
    return np.random.default_rng(seed).integers(2, 255, SHAPE)


def probability_of(seed):
    return 1 / (1 + np.exp(-(levels_of(seed) - 127.5) / 12))


def opened(folder):
    project = Project(folder)
    annotation = project.annotation("a.png", predict=False)
    annotation.set_default_base(start_of(levels_of(0)), 0.5)
    return project, annotation


@settings(max_examples=120)
@given(actions=st.lists(action, min_size=8, max_size=40))
def test_the_log_matches_a_plain_array_model(monkeypatch, actions):
    monkeypatch.setattr(annotation_module, "SNAPSHOT_EVERY", 3)
    states, at = [(probability_of(0), 0.5, np.zeros(SHAPE, int))], 0
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder) / "a.png", np.zeros(SHAPE, np.uint8))
        project, annotation = opened(folder)
        for kind, value in [*actions, ("reopen", None)]:
            probability, cut, corrections = states[at]
            new = None
            if kind == "stroke":
                corrections = corrections.copy()
                for x, y, side, correction in value:
                    annotation.paint(block(x, y, x + side, y + side, correction))
                    part = corrections[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
                    if (part != correction).any():
                        part[:], new = correction, (probability, cut, corrections)
                annotation.finish_stroke("stroke")
            elif kind == "threshold":
                annotation.set_threshold(value)
                if value != cut and probability.dtype != bool:
                    new = probability, value, corrections
            elif kind == "model":
                annotation.move_to(start_of(levels_of(value)), 0.4)
                new = probability_of(value), 0.4, corrections
            elif kind == "import":
                annotation.import_mask(levels_of(value) > 200)
                new = levels_of(value) > 200, 0.5, np.zeros(SHAPE, int)
            elif kind == "reopen":
                project.close()
                project, annotation = opened(folder)
            else:
                for _ in range(value):
                    getattr(annotation, kind)()
                at = max(at - value, 0) if kind == "undo" else min(at + value, len(states) - 1)
            if new:
                states, at = [*states[: at + 1], new], at + 1
            probability, cut, corrections = states[at]
            expected = np.where(corrections == 0, probability >= cut, corrections == 1)
            assert (annotation.mask == expected).all()
        project.close()
