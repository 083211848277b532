import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.workflows.sample import sample_video

NO_KEY, LEFT, NO_BUTTON = Qt.KeyboardModifier.NoModifier, Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class User:
    """Hands on the real window. Positions keep their fractions, as a scaled screen delivers them."""

    def __init__(self, window, settle):
        self.window, self.state, self.settle = window, window.state, settle
        self.label = window.editor.workspace("Label")
        self.canvas = self.label.canvas

    @property
    def project(self):
        return self.state.project

    @property
    def labels(self):
        return self.project.read(self.state.video)

    def keys(self, *keys):
        for key in keys:
            QTest.keySequence(self.window, QKeySequence(key))
            self.settle()

    def go_to(self, frame):
        self.state.go_to(frame)
        self.settle()

    def mouse(self, widget, path, held=NO_KEY):
        """Press at the first position, move through the others and release."""
        events = [(QEvent.Type.MouseButtonPress, path[0], LEFT, LEFT)]
        events += [(QEvent.Type.MouseMove, position, NO_BUTTON, LEFT) for position in path[1:]]
        for kind, position, button, buttons in [*events, (QEvent.Type.MouseButtonRelease, path[-1], LEFT, NO_BUTTON)]:
            QApplication.sendEvent(
                widget, QMouseEvent(kind, position, widget.mapToGlobal(position), button, buttons, held)
            )
            QApplication.processEvents()

    def click(self, xy, held=NO_KEY):
        self.mouse(self.canvas, [self.canvas.view.point(xy)], held)

    def drag(self, start, end, held=NO_KEY):
        self.mouse(self.canvas, [self.canvas.view.point(xy) for xy in np.linspace(start, end, 4)], held)
        self.settle()

    def on_timeline(self, *frames, y=10, held=NO_KEY):
        lanes = self.window.editor.timeline.lanes
        self.mouse(lanes, [QPointF(lanes.axis.x(frame + 0.5), y) for frame in frames], held)
        self.settle()


@pytest.fixture
def user(video_window, settle):
    return User(video_window, settle)


@pytest.fixture(scope="session")
def truth():
    """That of the video in the window."""
    return load_landmark_csv(sample_video().with_name("truth.csv"))
