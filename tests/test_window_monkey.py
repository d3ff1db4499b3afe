"""Random keys, clicks and pauses in the editor: nothing raises, and what is shown is saved."""

import os

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.pictures import retina, save
from vesselgui import Project
from vesselgui.gui.state.toolbox import TOOLS

STEPS = int(os.environ.get("MONKEY_STEPS", "100"))
KEYS = [
    *(entry.key for entry in TOOLS.values()),
    *"AFMNOGD01+-[],.",
    *("Left", "Right", "Backspace", "Backspace", "Esc", "Return", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y"),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MONKEY_SEEDS", "1"))))
def test_a_monkey_in_the_editor_raises_nothing_and_loses_nothing(ui, tmp_path, seed):
    rng = np.random.default_rng(seed)
    save(tmp_path / "eyes/a.png", retina())
    save(tmp_path / "eyes/b.png", retina()[:, ::-1])
    ui.open(tmp_path / "eyes")
    for _ in range(STEPS):
        choice, start = rng.random(), rng.uniform(-20, 720, 2)
        if ui.session.has_mask and rng.random() < 0.6 and ui.annotation.mask.any():
            start = rng.choice(np.argwhere(ui.annotation.mask))[::-1]
        if choice < 0.45:
            ui.key(rng.choice(KEYS))
        elif choice < 0.75:
            path = start + rng.normal(0, 40, (rng.integers(0, 5), 2)).cumsum(0)
            right = rng.random() < 0.2
            button = Qt.MouseButton.RightButton if right else Qt.MouseButton.LeftButton
            ui.stroke(start, *path, button=button)
        elif choice < 0.85:
            ui.move(start)
            ui.wheel(start, rng.integers(-2, 3))
        else:
            ui.wait(lambda: ui.session.has_mask and not ui.measuring.is_busy)
        ui.qtbot.wait(1)
    ui.ready().settle()
    name, mask, marks = ui.session.name, ui.annotation.mask, ui.annotation.marks
    assert not ui.notices and ui.window.close()
    with Project(tmp_path / "eyes") as project:
        result = project.result(name)
        assert (result.mask == mask).all() and (result.marks == marks).all()
