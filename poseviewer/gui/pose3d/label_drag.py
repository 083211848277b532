"""Dragging a point of a pose that is already there."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent

from poseviewer.drawing.view import View
from poseviewer.gui.canvas import Layer
from poseviewer.gui.label.commands import inside
from poseviewer.gui.label.tracker import Tracker
from poseviewer.labels import edits
from poseviewer.labels.store import Step

_REACH = 9  # screen units


class LabelDrag(Layer):
    """The point becomes a manual label. The drag, and what is solved again around it, are one step of the history."""

    def __init__(self, tracker: Tracker) -> None:
        self.state, self._tracker = tracker.state, tracker
        self._step: Step | None = None
        self._target = (0, 0)
        self._offset = np.zeros(2)

    def press(self, event: QMouseEvent, view: View) -> bool:
        state, poses, position = self.state, self.state.poses, event.position()
        if event.button() != Qt.MouseButton.LeftButton or not state.project or not len(poses):
            return False
        apart = np.linalg.norm(view.to_screen(poses.xy) - (position.x(), position.y()), axis=-1)
        row, landmark = np.unravel_index(np.nan_to_num(apart, nan=np.inf).argmin(), apart.shape)
        if not apart[row, landmark] <= _REACH:
            return False
        state.pause_requested.emit()
        self._step, self._target = state.project.step("Move a point"), (int(poses.person[row]), int(landmark))
        self._offset = poses.xy[row, landmark] - view.to_pixel(position)
        state.select(*self._target)
        return True

    def drag(self, event: QMouseEvent, view: View) -> None:
        state, (person, landmark) = self.state, self._target
        if self._step and not self._step.undone and state.opened and state.image is not None:
            xy = inside(view.to_pixel(event.position()) + self._offset, state.image)
            with self._step:
                edits.place(*state.opened, state.frame, person, {landmark: xy})

    def release(self, event: QMouseEvent, view: View) -> None:
        step, (person, landmark) = self._step, self._target
        self.abort()
        if step and step.id is not None:
            self._tracker.corrected(step, person, self.state.frame, [landmark])

    def abort(self) -> None:
        self._step = None
