"""Random keys, clicks and pauses: nothing raises, and what is shown is saved."""

import os

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tests.phantoms import eye_at_visit
from tests.pictures import retina, save
from tests.test_adjudication import adjudicator
from tests.window_driver import LEFT
from vesselgui import Project
from vesselgui.gui.state.toolbox import TOOLS
from vesselgui.gui.views import VIEWS
from vesselgui.workflows.adjudication import take_in_graders

STEPS = int(os.environ.get("MONKEY_STEPS", "100"))
SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "1")))
KEYS = [
    *(entry.key for entry in TOOLS.values()),
    *"AFMNOGD01+-[],.",
    *("Left", "Right", "Backspace", "Backspace", "Esc", "Return", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y"),
]
KEYS_OF_VIEWS = [*KEYS, *"RCXULSP23456", "Up", "Down", "Tab", "Space", "Shift+P", "Ctrl+A"]


def assert_that_what_is_shown_is_saved(ui):
    ui.ready().settle()
    name, mask, marks = ui.session.name, ui.annotation.mask, ui.annotation.marks
    folder, file = ui.project.folder, ui.project.store.path
    assert ui.window.close()
    with Project(folder, file) as project:
        result = project.result(name)
        assert (result.mask == mask).all() and (result.marks == marks).all()


@pytest.mark.parametrize("seed", SEEDS)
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
    assert not ui.notices
    assert_that_what_is_shown_is_saved(ui)


def adjudicated_visits(folder):
    """A project in which every view has something to show."""
    eyes = {f"V{n}.png": eye_at_visit(0, artery=1 - n / 10, degrees=4 * n) for n in range(2)}
    for name, (pixels, _, _) in eyes.items():
        save(folder / name, pixels)
    graders = [folder / "Ann.vesselgui", folder / "Ben.vesselgui"]
    for number, file in enumerate(graders):
        with Project(folder, file) as project:
            project.configure(reader=file.stem, blind=True)
            for name, (_, _, kinds) in eyes.items():
                drawn = kinds * (np.abs(np.arange(len(kinds)) - 200 - 300 * number) > 30)
                project.describe(name, patient="P", visit=name[:2], eye="L")
                project.annotation(name).import_mask(drawn > 0, drawn.astype(np.uint8))
    with adjudicator(folder, graders) as project:
        take_in_graders(project)
        return project.store.path


@pytest.mark.parametrize("seed", SEEDS)
def test_a_monkey_in_every_view_raises_nothing_and_loses_nothing(ui, tmp_path, seed):
    rng = np.random.default_rng(seed)
    ui.open(adjudicated_visits(tmp_path / "eyes"))
    page, views, seen = ui.window.centralWidget(), list(VIEWS), set()

    def click_or_drag():
        shown = [w for w in page.findChildren(QWidget) if w.isVisible() and not w.rect().isEmpty()]
        areas = np.sqrt([widget.width() * widget.height() for widget in shown])
        widget = shown[rng.choice(len(shown), p=areas / areas.sum())]
        start, end = (
            widget.mapTo(ui.window, QPoint(*rng.integers(widget.size().toTuple()).tolist()))
            for _ in range(2)
        )
        end = end if rng.random() < 0.4 else start
        QTest.mousePress(ui.window.windowHandle(), LEFT, pos=start)
        QTest.mouseMove(ui.window.windowHandle(), end)
        QTest.mouseRelease(ui.window.windowHandle(), LEFT, pos=end)

    def play():
        for step in range(STEPS):
            if step % 12 == 0:
                ui.window.commands[f"view {views[step // 12 % len(views)]}"].trigger()
                ui.qtbot.wait(rng.choice([1, 300]))
            seen.add(ui.view)
            ui.window.activateWindow()
            ui.qtbot.wait(5)
            if rng.random() < 0.5:
                QTest.keySequence(ui.window.windowHandle(), rng.choice(KEYS_OF_VIEWS))
            else:
                click_or_drag()
            if popup := QApplication.activePopupWidget():
                QTest.keySequence(popup, "Down, Return")
                popup.close()

    ui.answering(play, tmp_path / "saved.csv", lambda dialog: dialog.done(int(rng.integers(2))))
    assert seen == set(views)
    ui.window.commands[f"view {views[0]}"].trigger()
    assert_that_what_is_shown_is_saved(ui)
