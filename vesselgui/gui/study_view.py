"""The cohort: a row for each photograph, two plots, and the selected eyes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from vesselgui.errors import VesselError
from vesselgui.gui.dialogs import study as dialogs
from vesselgui.gui.panels.study_filters import StudyFilters
from vesselgui.gui.panels.study_plots import StudyPlots
from vesselgui.gui.panels.study_selection import SelectionPanel
from vesselgui.gui.panels.study_table import StudyGrid
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.state.study import Study
from vesselgui.gui.state.study_rows import STUDY
from vesselgui.gui.widgets.builders import Actions, button, column, holding, label, row, yielding
from vesselgui.gui.widgets.plots import plot_library
from vesselgui.workflows.study.columns import is_number
from vesselgui.workflows.study.table import READY_FILTERS

FILTERS_WIDTH, SIDE_WIDTH = 208, 276
HINT = (
    "Enter opens the eye. Shift or a dragged box selects several. On a column: S sorts, L filters, "
    "P and Shift+P plot it."
)


class StudyView(QWidget):
    def __init__(self, state: ProjectState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.study = study = Study(state)
        self.grid, self.plots = StudyGrid(study, state.project.names), StudyPlots(study)
        self.keys = self._add_keys()
        self.filters = StudyFilters(state, study, self.keys)
        self.selection = SelectionPanel(state, study, self.keys)
        self.filters.setFixedWidth(max(FILTERS_WIDTH, self.filters.minimumSizeHint().width()))
        self.selection.setFixedWidth(max(SIDE_WIDTH, self.selection.minimumSizeHint().width()))
        self.count = yielding(label(look="quiet"))
        outputs = [
            button(
                self.keys[name].text(),
                self.keys[name].trigger,
                "",
                symbol,
                self.keys[name].toolTip(),
            )
            for name, symbol in (("columns", "view-column-outline"), ("save", "download-outline"))
        ]
        head = row(label("Study", "name"), self.count, *outputs, spacing=8, margin=5)
        middle = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        middle.addWidget(holding(column(head, self.grid, spacing=0)))
        middle.addWidget(self.plots)
        middle.setSizes([1100, 900])
        self.setLayout(row(self.filters, middle, self.selection, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.grid)
        self.filters.search.returnPressed.connect(self._leave_search)
        study.rows_changed.connect(self._show_count)
        state.session.moved.connect(self._show_hint)  # as after a long job
        for plot in (self.plots.histogram, self.plots.scatter):
            plot.picked.connect(lambda: self.grid.setFocus())

    def showEvent(self, event: QShowEvent) -> None:
        self._show_hint()
        plot_library().load()

    def _show_hint(self) -> None:
        if self._state.view == STUDY:
            self._state.messages.set_hint(HINT)

    def _add_keys(self) -> dict[str, QAction]:
        study, grid = self.study, self.grid

        def asking(dialog: Callable[..., None]) -> Callable[[], None]:
            return partial(dialog, self, self._state, study)

        commands: dict[str, tuple[str, str, Callable[[], object]]] = {
            "rank": ("Most in need of review", "R", study.rank_by_need),
            "columns": ("Columns…", "C", asking(dialogs.choose_columns)),
            "save": ("Save as CSV…", "Ctrl+S", asking(dialogs.save_csv)),
            "flag": ("Flag", "F", asking(dialogs.toggle_flags)),
            "exclude": ("Exclude…", "X", asking(dialogs.toggle_exclusions)),
            "pixel size": ("Pixel size…", "U", asking(dialogs.set_pixel_sizes)),
            "filter": ("Filter by a column…", "L", self._add_filter),
            "sort": ("Sort", "S", lambda: study.sort_by(grid.current_column)),
            "across": ("Plot across", "P", partial(self._plot, "x")),
            "up": ("Plot up", "Shift+P", partial(self._plot, "y")),
            "find": ("Find by name", "Ctrl+F", lambda: self.filters.search.setFocus()),
            "select all": ("Select all", "Ctrl+A", study.select_all),
            "select none": ("Select none", "Esc", self._escape),
        }
        for number, (key, each) in enumerate(READY_FILTERS.items(), 1):
            commands[key] = each.label, str(number), partial(study.set_ready_filter, key)
        actions = {}
        for name, (text, key, run) in commands.items():
            action = actions[name] = QAction(text, self, autoRepeat=False)
            action.setShortcut(key)
            native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{text} ({native})")
            action.triggered.connect(partial(self._run, run))
            self.addAction(action)
        return actions

    def _run(self, run: Callable[[], object], checked: bool = False) -> None:
        try:
            run()
        except (VesselError, OSError) as error:
            self._state.messages.notify("refusal", str(error))

    def _add_filter(self) -> None:
        first = self.grid.current_column if self.grid.current_column != "image" else "avr"
        dialogs.add_filter(self, self._state, self.study, first)

    def _plot(self, axis: str) -> None:
        """A column of text colours the plots."""
        name = self.grid.current_column
        if name != "image":
            self.study.set_axes(**{axis if is_number(name) else "colour": name})

    def _leave_search(self) -> None:
        self.study.select(self.study.shown[:1])
        self.grid.setFocus()

    def _escape(self) -> None:
        if self.filters.search.hasFocus():
            self.filters.search.clear()
        self.study.select_none()
        self.grid.setFocus()

    def _show_count(self) -> None:
        shown, total = len(self.study.shown), len(self.study.table)
        self.count.setText(
            f"{total:,} photographs" if shown == total else f"{shown:,} of {total:,}"
        )
