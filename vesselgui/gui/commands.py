"""Every command, declared once. The menus, buttons and the list of shortcuts come from here."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from vesselgui.gui.dialogs import (
    adjudication,
    files,
    help_pages,
    measurements,
    model_picker,
    models,
    projects,
    review,
    tuning_result,
)
from vesselgui.gui.state.app_state import AppState
from vesselgui.gui.state.project_state import EDITOR, ProjectState
from vesselgui.gui.state.toolbox import TOOLS, ToolEntry
from vesselgui.gui.views import VIEWS

Run = Callable[[QWidget, AppState], object]  # the widget is only a parent for dialogs
Condition = Callable[[ProjectState], bool]

# What a command may need, besides an open project. "image" keeps its keys out of other views.
NEEDS: dict[str, Condition] = {
    "project": lambda s: True,
    "image": lambda s: s.view == EDITOR,
    "writable": lambda s: s.session.can_write,
    "mask": lambda s: s.session.has_mask,
    "adjudicating": lambda s: s.adjudicating.is_on,
    "sighted": lambda s: not s.project.rules.blind,
}


class Command(NamedTuple):
    name: str
    label: str
    run: Run
    keys: tuple[str, ...] = ()
    icon: str = ""
    needs: str = "image"  # keys of NEEDS, with spaces between them
    checked: Condition | None = None
    repeats: bool = False  # while its key is held; that must not approve a whole folder


def _does(change: Callable[[ProjectState], object]) -> Run:
    return lambda window, app: app.current and change(app.current)


def _asks(dialog: Callable[[QWidget, ProjectState], object]) -> Run:
    return lambda window, app: app.current and dialog(window, app.current)


def _tool(tool: ToolEntry) -> Command:
    choose = _does(lambda s: s.vessel_tour.choose_tool(tool.label))
    return Command(
        tool.label,
        tool.label,
        choose,
        (tool.key,),
        tool.icon,
        checked=lambda s: s.editing.entry is tool,
    )


def _view(name: str) -> Command:
    show, entry = _does(lambda s: s.set_view(name)), VIEWS[name]
    return Command(
        f"view {name}",
        entry.label,
        show,
        (entry.key,),
        needs="project",
        checked=lambda s: s.view == name,
    )


def _show_shortcuts(window: QWidget, app: AppState) -> None:
    def keys(command: Command) -> str:
        return QKeySequence(command.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)

    help_pages.show_shortcuts(window, {
        title.replace("&", ""): [(c.label.rstrip("…"), keys(c)) for c in commands if c and c.keys]
        for title, commands in MENUS.items()
    })  # fmt: skip


# None is a separator.
MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("open", "Open a folder…", projects.open_folder, ("Ctrl+O",), "folder-open-outline", needs=""),
        Command("open project", "Open a project file…", projects.open_project, ("Ctrl+Shift+O",), needs=""),
        Command("new project", "New project for a reader…", projects.new_project, needs="project"),
        None,
        Command("import", "Import masks…", _asks(files.import_dialog), icon="import", needs="writable"),
        Command("table", "Patient details from a CSV…", _asks(files.details_table), needs="writable"),
        Command("pattern", "Patient details from file names…", _asks(files.details_pattern), needs="writable"),
        Command("export", "Export masks…", _asks(files.export_dialog), ("Ctrl+E",), "export", "project"),
        None,
        Command("quit", "Quit", lambda window, app: window.close(), ("Ctrl+Q",), needs=""),
    ],
    "&Edit": [
        Command("undo", "Undo", _does(lambda s: s.editing.undo()), ("Ctrl+Z",), "undo", "image writable mask", repeats=True),
        Command("redo", "Redo", _does(lambda s: s.editing.redo()), ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", "image writable mask", repeats=True),
        None,
        *(_tool(tool) for tool in TOOLS.values() if not tool.measures),
        None,
        Command("smaller", "Smaller tool", _does(lambda s: s.editing.resize(-1)), ("[",), repeats=True),
        Command("larger", "Larger tool", _does(lambda s: s.editing.resize(+1)), ("]",), repeats=True),
        Command("lower", "Lower threshold", _does(lambda s: s.threshold.nudge(-0.02)), (",",), repeats=True),
        Command("higher", "Higher threshold", _does(lambda s: s.threshold.nudge(+0.02)), (".",), repeats=True),
    ],
    "&View": [
        *map(_view, VIEWS),
        None,
        Command("zoom in", "Zoom in", _does(lambda s: s.viewer.zoom_by(1.5)), ("+", "="), "magnify-plus-outline", repeats=True),
        Command("zoom out", "Zoom out", _does(lambda s: s.viewer.zoom_by(1 / 1.5)), ("-",), "magnify-minus-outline", repeats=True),
        Command("fit", "Fit to the window", _does(lambda s: s.viewer.fit()), ("0",), "fit-to-screen-outline"),
        Command("actual", "Actual pixels", _does(lambda s: s.viewer.zoom_by(1 / s.viewer.view.zoom)), ("1",)),
        Command("keep zoom", "Keep the zoom between images", _does(lambda s: s.viewer.toggle_keeping_zoom()), checked=lambda s: s.viewer.keeps_zoom),
        None,
        Command("overlay", "Next overlay", _does(lambda s: s.viewer.next_mode()), ("O",)),
        Command("look", "Colour, red-free or enhanced", _does(lambda s: s.viewer.next_look()), ("G",)),
    ],
    "&Review": [
        Command("next", "Next image", _does(lambda s: s.selection.step(+1)), ("Right", "Down"), "chevron-right", repeats=True),
        Command("previous", "Previous image", _does(lambda s: s.selection.step(-1)), ("Left", "Up"), "chevron-left", repeats=True),
        Command("doubt", "Next doubtful place", _does(lambda s: s.doubt_tour.step()), ("D",), "map-marker-question-outline", "image sighted"),
        None,
        Command("approve", "Approve and go on", _does(lambda s: s.review.approve_and_go_on()), ("A",), "check", "image writable mask"),
        Command("reopen", "Reopen an approved image", _does(lambda s: s.review.reopen()), ("Backspace",), "lock-open-variant-outline", "image writable"),
        Command("flag", "Flag", _does(lambda s: s.review.toggle_flag()), ("F",), "flag-outline", "image writable"),
        Command("exclude", "Exclude, or include again…", _asks(review.toggle_exclusion), ("X",), "cancel", "image writable"),
        None,
        Command("compare masks", "Compare with reference masks…", _asks(files.compare_with_masks), needs="image sighted"),
        Command("compare reader", "Compare with another reader…", _asks(files.compare_with_reader), needs="image sighted"),
        Command("compare model", "Compare with another model…", _asks(models.compare_with_model), needs="image sighted"),
        Command("compare nothing", "Stop comparing", _does(lambda s: s.comparing.stop())),
    ],
    "Ad&judicate": [
        Command("adjudicate", "Adjudicate two readers…", projects.new_adjudication, needs="project"),
        Command("take in", "Take in the graders' latest work", _asks(adjudication.take_in), needs="adjudicating writable"),
        None,
        Command("next disagreement", "Next disagreement", _does(lambda s: s.adjudicating.step()), ("5",), "skip-next-outline", "image adjudicating"),
        Command("take A", "Take A's", _does(lambda s: s.adjudicating.take(0)), ("4",), needs="image adjudicating writable"),
        Command("take B", "Take B's", _does(lambda s: s.adjudicating.take(1)), ("6",), needs="image adjudicating writable"),
        Command("rest A", "Take A's for all that are open", _does(lambda s: s.adjudicating.take_rest(0)), ("Ctrl+Shift+A",), needs="image adjudicating writable"),
        Command("rest B", "Take B's for all that are open", _does(lambda s: s.adjudicating.take_rest(1)), ("Ctrl+Shift+B",), needs="image adjudicating writable"),
    ],
    "Me&asure": [
        Command("measurements", "Show or hide the measurements", _does(lambda s: s.viewer.next_tab()), ("M",), "ruler"),
        Command("next vessel", "Next doubtful vessel", _does(lambda s: s.vessel_tour.step()), ("N",), "help-circle-outline", "image mask"),
        None,
        *(_tool(tool) for tool in TOOLS.values() if tool.measures),
        None,
        Command("pixel size", "Pixel size in micrometres…", _asks(measurements.set_pixel_size), needs="writable"),
        Command("field size", "Field size of crops and widefield pictures…", _asks(measurements.set_field_size), needs="writable"),
        None,
        Command("measure", "Measure all images…", _asks(measurements.measure_folder), ("Ctrl+Shift+M",), "table-large", "project"),
        Command("report", "PDF report of this image…", _asks(measurements.report_image), ("Ctrl+P",), "file-document-outline"),
    ],
    "&Model": [
        Command("fine-tune", "Fine-tune", _does(lambda s: s.tuning.begin()), ("Ctrl+T",), "school-outline", "writable"),
        Command("history", "Models and their history…", _asks(model_picker.show_models), icon="history", needs="project"),
        Command("load model", "Load a model file…", _asks(models.load_model), needs="writable"),
        Command("save model", "Save the model to a file…", _asks(models.save_model), needs="project"),
        None,
        Command("lock", "Lock the model and threshold", _does(lambda s: s.session.toggle_lock()), needs="writable", checked=lambda s: s.project.rules.locked),
    ],
    "&Help": [
        Command("keys", "Shortcuts", _show_shortcuts, ("?", "F1"), "keyboard-outline", needs=""),
        Command("about", "About", lambda window, app: help_pages.show_about(window), needs=""),
    ],
}  # fmt: skip
# For the buttons of notices and of the welcome page.
UNLISTED: list[Command | None] = [
    Command("sample", "Try the sample", projects.open_sample, needs=""),
    Command("open last", "Reopen the last folder", projects.open_last, needs=""),
    Command("keep elsewhere", projects.ELSEWHERE, _asks(projects.keep_elsewhere), needs="project"),
    Command("recover", projects.RECOVER, projects.recover_open_project, needs="project"),
    Command("tuning result", "Before and after…", _asks(tuning_result.show_result), needs="project"),
]  # fmt: skip
COMMANDS = [command for commands in [*MENUS.values(), UNLISTED] for command in commands if command]
