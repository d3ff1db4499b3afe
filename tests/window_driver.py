"""Drive the real window with real events."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def __getattr__(self, name):
        return getattr(self.window.workspace, name)

    @property
    def annotation(self):
        return self.session.image.annotation

    @property
    def notices(self):
        return " ".join(self.window.notices.texts.values())

    def wait(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)

    def open(self, *paths):
        self.window.open(*paths)
        return self.ready()

    def ready(self):
        self.wait(lambda: self.session.problem or (self.session.image and self.annotation.start))
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.qtbot.wait(60)
        return self

    def key(self, *keys):
        for key in keys:
            QTest.keySequence(self.canvas, key)

    def at(self, point):
        position = (
            self.canvas.view.to_screen(np.array(point, float)) / self.canvas.devicePixelRatioF()
        )
        return QPoint(*position.round().astype(int).tolist())

    def press(self, point, button=LEFT):
        QTest.mousePress(self.canvas, button, pos=self.at(point))

    def move(self, point):
        QTest.mouseMove(self.window.windowHandle(), self.canvas.mapTo(self.window, self.at(point)))

    def stroke(self, *points, button=LEFT):
        places = [self.at(point) for point in points]
        QTest.mousePress(self.canvas, button, pos=places[0])
        for place in places[1:]:
            QTest.mouseMove(self.canvas, place)
        QTest.mouseRelease(self.canvas, button, pos=places[-1])

    def click(self, widget):
        QTest.mouseClick(widget, LEFT)

    def screen(self):
        """The canvas as painted, in RGB."""
        image = self.canvas.grab().toImage()
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        return pixels[..., 2::-1].astype(int)
