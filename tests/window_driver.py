"""Drive the real window with real events."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QPushButton

from vesselgui.gui.canvas.canvas import Canvas
from vesselgui.gui.dialogs.progress import ProgressDialog
from vesselgui.gui.panels.editor_pane import EditorPane

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot, window, monkeypatch):
        self.qtbot, self.window, self.monkeypatch = qtbot, window, monkeypatch

    def __getattr__(self, name):
        return getattr(self.window.app.current, name)

    def find(self, kind):
        """The visible widget of this class, once it is built."""

        def shown():
            return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

        if not shown():
            self.wait(shown)
        return shown()[0]

    @property
    def canvas(self):
        return self.find(Canvas)

    @property
    def pane(self):
        return self.find(EditorPane)

    @property
    def save_status(self):
        return self.window.statusBar().saving.text()

    @property
    def hint(self):
        return self.window.statusBar().hint.text()

    @property
    def annotation(self):
        return self.session.image.annotation

    @property
    def notices(self):
        return " ".join(notice.text for notice in self.window.app.messages.notices.values())

    def wait(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)

    def open(self, *paths):
        self.window.open(*paths)
        return self.ready()

    def ready(self):
        self.wait(lambda: self.session.problem or self.session.has_mask)
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.qtbot.wait(60)
        return self

    def key(self, *keys):
        for key in keys:
            QTest.keySequence(self.canvas, key)

    def at(self, point):
        position = (
            self.viewer.view.to_screen(np.array(point, float)) / self.canvas.devicePixelRatioF()
        )
        return QPoint(*position.round().astype(int).tolist())

    def press(self, point, button=LEFT):
        QTest.mousePress(self.canvas, button, pos=self.at(point))

    def move(self, point):
        place = self.canvas.mapTo(self.window, self.at(point))
        for step in (place + QPoint(1, 0), place):  # a move to where the pointer is sends nothing
            QTest.mouseMove(self.window.windowHandle(), step)

    def stroke(self, *points, button=LEFT):
        places = [self.at(point) for point in points]
        QTest.mousePress(self.canvas, button, pos=places[0])
        for place in places[1:]:
            QTest.mouseMove(self.canvas, place)
        QTest.mouseRelease(self.canvas, button, pos=places[-1])

    def click(self, widget):
        QTest.mouseClick(widget, LEFT)

    def press_button(self, text):
        def found():
            buttons = self.window.findChildren(QPushButton)
            return [button for button in buttons if button.text() == text and button.isVisible()]

        self.wait(found)
        self.click(found()[0])

    def pick(self, picker, text):
        picker.setCurrentIndex(picker.findText(text))
        assert picker.currentText() == text
        picker.activated.emit(picker.currentIndex())

    def answering(self, act, path="", fill=lambda dialog: None):
        """Choose `path` in any file dialog, accept every other dialog, and return their text."""
        for name in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        said = []

        def answer():
            dialog = QApplication.activeModalWidget()
            if dialog and not isinstance(dialog, ProgressDialog):
                try:
                    said.extend(label.text() for label in dialog.findChildren(QLabel))
                    fill(dialog)
                finally:
                    if dialog.isVisible():
                        dialog.accept()

        timer = QTimer(interval=20)
        timer.timeout.connect(answer)
        timer.start()
        try:
            act()
        finally:
            timer.stop()
        return " ".join(said)

    def run(self, command, path="", fill=lambda dialog: None):
        said = self.answering(self.window.commands[command].trigger, path, fill)
        self.ready()
        return said

    def approve(self):
        self.key("A")
        self.wait(lambda: not self.session.being_approved)
        return self.ready()

    def measured(self):
        self.wait(lambda: self.measuring.result and self.measuring.is_current)
        return self.measuring.measured

    def wheel(self, point, notches):
        place, none = QPointF(self.at(point)), Qt.KeyboardModifier.NoModifier
        turn, phase = QPoint(0, round(120 * notches)), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            place, place, QPoint(), turn, Qt.MouseButton.NoButton, none, phase, False
        )
        QApplication.sendEvent(self.canvas, event)

    def screen(self):
        """The canvas as painted, in RGB."""
        self.wait(lambda: self.viewer.filtering.is_idle)
        image = self.canvas.grab().toImage()
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        return pixels[..., 2::-1].astype(int)


def choosing(*texts):
    """For `fill`: press the button with the next of these texts in each dialog."""
    left = list(texts)

    def fill(dialog):
        text = left.pop(0)
        next(b for b in dialog.findChildren(QAbstractButton) if b.text().startswith(text)).click()

    return fill
