"""The canvas with the tools beside it, the image's name above and the legend below."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QToolBar, QWidget

from vesselgui.annotation.doubt import PLACE, doubtful_places
from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.comparison import Comparison
from vesselgui.gui.panels.legend import Legend
from vesselgui.gui.panels.status import StatusBar
from vesselgui.gui.session import Session
from vesselgui.gui.toolbox import TOOLS
from vesselgui.gui.widgets import column, holding, label, row, slider, tool_button, yielding
from vesselgui.imaging.geometry import Floats

PLACES_ACROSS = 7  # how much is shown around a doubtful place
ROOM_FOR_ZOOM = 640  # in less, the legend needs the room


class EditorPane(QWidget):
    def __init__(
        self,
        session: Session,
        canvas: Canvas,
        comparison: Comparison,
        commands: dict[str, QAction],
        status: StatusBar,
    ) -> None:
        super().__init__()
        self._session, self._canvas, self._commands, self._status = (
            session,
            canvas,
            commands,
            status,
        )
        self.tools = {entry.label: entry.tool() if entry.tool else None for entry in TOOLS}
        self._hint = ""
        self._places: list[Floats] = []
        self._visited = 0

        self.title, self.remark = yielding(label(look="name")), yielding(label())
        self.legend, self._zoom = Legend(), label(look="quiet")
        self._zoom.setFixedSize(44, 20)
        self.tool_size, self._size_text = slider(1, 300, 1, "Tool size"), label(look="quiet")
        self.tool_size.setFixedWidth(130)
        self._size_text.setFixedWidth(86)
        self._sizing = holding(row(self.tool_size, self._size_text))

        def buttons(*names: str) -> list[QWidget]:
            return [tool_button(commands[name]) for name in names]

        measuring = [name for name, tool in self.tools.items() if tool and tool.measures]
        # A tool bar folds away what a short screen has no room for.
        rail = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(22, 22))
        correcting = [name for name in self.tools if name not in measuring]
        for group in ([*correcting, "doubt"], measuring, ["keys"]):
            if rail.actions():
                rail.addSeparator()
            rail.addActions([commands[name] for name in group])
        head = row(
            *buttons("previous", "next"),
            self.title,
            self._sizing,
            *buttons("undo", "redo"),
            margin=4,
        )
        self._zooming = holding(row(self._zoom, *buttons("zoom out", "zoom in")))
        foot = row(self.legend, self.remark, self._zooming, *buttons("fit"), margin=4)
        middle = column(head, canvas, foot, spacing=0)
        middle.setStretch(1, 1)
        self.setLayout(row(rail, middle, spacing=0))

        self.tool_size.valueChanged.connect(self._set_size)
        self._comparing = ""
        comparison.changed.connect(self._on_comparison)
        canvas.layers_changed.connect(lambda: self.legend.show_layers(canvas.scene.layers))
        canvas.view_changed.connect(lambda: self._zoom.setText(f"{canvas.view.zoom:.0%}"))
        canvas.refused.connect(status.hint.setText)
        session.moved.connect(self._on_moved)
        session.shown.connect(self._show_remark)
        self.choose_tool(TOOLS[0].label)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._zooming.setVisible(self.width() >= ROOM_FOR_ZOOM)

    def choose_tool(self, name: str) -> None:
        tool = self.tools[name]
        for entry in TOOLS:
            self._commands[entry.label].setChecked(entry.label == name)
            if entry.label == name:
                self._hint = entry.hint
        self._status.hint.setText(self._hint)
        self._canvas.set_tool(tool)
        self._canvas.setFocus()
        self._sizing.setVisible(bool(tool and tool.size))
        if tool and tool.size:
            self.tool_size.blockSignals(True)
            self.tool_size.setRange(*tool.size_range)
            self.tool_size.setValue(round(tool.size))
            self.tool_size.blockSignals(False)
            self._set_size(round(tool.size))

    def resize_tool(self, direction: int) -> None:
        size = self.tool_size.value()
        self.tool_size.setValue(size + direction * max(1, round(size * 0.15)))

    def undo(self) -> None:
        self._canvas.end_gesture()
        if self._session.image:
            self._session.image.annotation.undo()

    def redo(self) -> None:
        self._canvas.end_gesture()
        if self._session.image:
            self._session.image.annotation.redo()

    def next_doubt(self) -> None:
        image, canvas = self._session.image, self._canvas
        if not (image and (guide := image.guide)):
            return
        if self._visited == len(self._places):
            annotation = image.annotation
            self._places, self._visited = (
                list(doubtful_places(guide, annotation.threshold, annotation.corrections)),
                0,
            )
        if not self._places:
            self._status.hint.setText("The model has no doubt left in this image.")
            return
        place, side = self._places[self._visited], PLACE * guide.scale
        self._visited += 1
        canvas.spotlight = place, side
        canvas.look_at(place, float(canvas.screen_size.min()) / (PLACES_ACROSS * side))
        self._status.hint.setText(
            f"Doubtful place {self._visited} of {len(self._places)}. {self._hint}"
        )

    def _set_size(self, size: int) -> None:
        if (tool := self._canvas.tool) and tool.size:
            tool.size = size
            self._size_text.setText(f"Size {size} {tool.size_unit}")
            self._canvas.hover()

    def _on_moved(self) -> None:
        self.title.setText(self._session.name)
        self._status.hint.setText(self._hint)
        self._places, self._visited = [], 0

    def _on_comparison(self, text: str) -> None:
        self._comparing = text
        self._show_remark()

    def _show_remark(self) -> None:
        image, problem = self._session.image, self._session.problem
        waiting = "Finding the vessels…" if image and not image.annotation.start else ""
        self.remark.setText((problem if image else "") or waiting or self._comparing)
