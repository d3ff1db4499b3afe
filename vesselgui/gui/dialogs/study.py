"""Choose the study's columns and filters, change the selected rows, and save the table."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs.forms import NumberField, ask
from vesselgui.gui.dialogs.measurements import choose_file
from vesselgui.gui.dialogs.progress import run_job, wait_for
from vesselgui.gui.dialogs.review import ask_reason
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.study import Study
from vesselgui.gui.widgets.builders import button, label, row
from vesselgui.measure.scale import PIXEL_SIZES
from vesselgui.workflows import Outcome, Progress
from vesselgui.workflows.study.columns import ALL, USUAL, describe, is_number
from vesselgui.workflows.study.table import (
    EMPTINESS,
    NUMBER_TESTS,
    TEXT_TESTS,
    Condition,
    dictionary_file,
    naturally,
    save_table,
)

AT_ONCE = 20  # more rows than this are changed behind a progress dialog
MOST_SUGGESTED = 50
Ticked = Qt.CheckState


def choose_columns(window: QWidget, state: ProjectState, study: Study) -> None:
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setAllColumnsShowFocus(True)
    tree.setHeaderLabels(["Column", "Unit", "Meaning"])
    tree.setMinimumSize(860, 420)
    items = {}
    for name in dict.fromkeys([*study.columns[1:], *ALL[1:]]):
        column = describe(name)
        items[name] = QTreeWidgetItem(tree, [name, column.unit, column.meaning])
        items[name].setToolTip(2, column.meaning)

    def tick(names: list[str]) -> None:
        for name, item in items.items():
            item.setCheckState(0, Ticked.Checked if name in names else Ticked.Unchecked)

    def find(text: str) -> None:
        for name, item in items.items():
            item.setHidden(text.casefold() not in " ".join(describe(name)).casefold())

    tick(study.columns)
    for number in (0, 1):
        tree.resizeColumnToContents(number)
    search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
    search.textChanged.connect(find)
    sets = {"The usual": USUAL, "All": ALL, "None": []}
    shortcuts = [button(text, partial(tick, names)) for text, names in sets.items()]
    if ask(window, "Columns", row(search, *shortcuts), tree):
        study.set_columns(n for n, item in items.items() if item.checkState(0) == Ticked.Checked)


def add_filter(window: QWidget, state: ProjectState, study: Study, first: str = "avr") -> None:
    column, test, value = QComboBox(), QComboBox(), QComboBox(editable=True)
    meaning = label(look="quiet", wrap=True)
    for widget, name in ((column, "Column"), (test, "Test"), (value, "Value")):
        widget.setAccessibleName(name)
    value.setCompleter(None)  # type: ignore[arg-type]
    value.setFixedWidth(210)
    test.setFixedWidth(110)

    def follow_column(name: str) -> None:
        meaning.setText(describe(name).meaning)
        test.clear()
        test.addItems(NUMBER_TESTS if is_number(name) else TEXT_TESTS)
        value.clear()
        if not is_number(name):
            value.addItems(naturally(set(study.table[name]) - {""})[:MOST_SUGGESTED])

    column.addItems(list(dict.fromkeys([first, *study.columns, *ALL])))
    column.currentTextChanged.connect(follow_column)
    test.currentTextChanged.connect(lambda text: value.setEnabled(text not in EMPTINESS))
    follow_column(first)
    words = label("Show only the rows in which")
    if ask(window, "Filter", words, row(column, test, value), meaning, accept="Filter"):
        text = "" if test.currentText() in EMPTINESS else value.currentText().strip()
        study.add_condition(Condition(column.currentText(), test.currentText(), text))


def save_csv(window: QWidget, state: ProjectState, study: Study) -> None:
    table, rows = study.table, study.shown
    if not study.filling.is_checked:
        raise VesselError("The photographs are still being checked for changes. Try again shortly.")
    text = f"Saves the {len(study.columns)} chosen columns of {len(rows):,} rows, and beside them "
    text += "a data dictionary with each column's meaning and unit."
    if stale := int(table.is_stale[rows].sum()):
        text += f"\n\n{stale:,} of the rows are still to be measured, and will be empty."
    everything = QCheckBox(f"Also the {len(table) - len(rows):,} rows that the filters hide")
    parts: list[QWidget] = [label(text, wrap=True)]
    if len(rows) < len(table):
        parts.append(everything)
    if not ask(window, "Save as CSV", *parts, accept="Choose a file…"):
        return
    if everything.isChecked():
        rows = table.order(*study.sorting)
    if path := choose_file(window, state, "Save the study", "study.csv", "Tables"):
        wait_for(window, "Saving", partial(save_table, table, rows, study.columns, path))
        state.messages.set_hint(f"Saved {path.name} and {dictionary_file(path).name}.")


def toggle_flags(window: QWidget, state: ProjectState, study: Study) -> None:
    project = state.project
    flagged = not all(project.record(name).flagged for name in study.selected_names)
    change = partial(project.flag, flagged=flagged)
    _change(window, state, study, change, "flagged" if flagged else "no longer flagged")


def toggle_exclusions(window: QWidget, state: ProjectState, study: Study) -> None:
    project, names = state.project, study.selected_names
    if all(project.record(name).exclusion for name in names):
        _change(window, state, study, project.include, "included again")
    elif reason := ask_reason(window, len(names)):

        def exclude(name: str) -> None:
            if not project.record(name).exclusion:  # its own reason stays
                project.exclude(name, reason)

        _change(window, state, study, exclude, "excluded")


def set_pixel_sizes(window: QWidget, state: ProjectState, study: Study) -> None:
    project, names = state.project, study.selected_names
    if not names:
        return
    sizes = {project.record(name).micrometres_per_pixel for name in names}
    field = NumberField(sizes.pop() if len(sizes) == 1 else None, "As for all", PIXEL_SIZES)
    text = "How many micrometres of retina does one pixel span in the selected photographs?"
    if (cameras := len(set(study.table["picture_size"][study.selected]) - {""})) > 1:
        text += f"\n\nThey are of {cameras} sizes, so are probably not from one camera."
    if ask(window, "Pixel size", label(text, wrap=True), field):
        change = partial(project.describe, micrometres_per_pixel=field.value())
        _change(window, state, study, change, "set to that pixel size")


def _change(
    window: QWidget, state: ProjectState, study: Study, change: Callable[[str], None], done: str
) -> None:
    """An image's first change reads its file, to tie the change to its content."""
    names = study.selected_names

    def job(progress: Progress) -> Outcome:
        outcome = Outcome()
        for name in progress(names):
            try:
                change(name)
                outcome.done += 1
            except VesselError as error:
                outcome.fail(name, str(error))
        return outcome

    if len(names) > AT_ONCE:
        run_job(window, state, "Changing the photographs", job, f"photographs are {done}")
    elif problems := job(iter).problems:
        state.messages.notify("refusal", " ".join(problems[:3]))
    elif names:
        subject = f"{names[0]} is" if len(names) == 1 else f"{len(names)} photographs are"
        state.messages.set_hint(f"{subject} {done}.")
    study.filling.follow_project()
