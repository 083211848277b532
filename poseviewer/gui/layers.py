"""The layers that most workspaces put over the video: poses, and people's boxes."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from poseviewer.body.box import Box
from poseviewer.drawing.overlays import draw_box, draw_box_names, draw_caption, draw_ghosts, draw_poses
from poseviewer.drawing.palette import TRUTH_COLOUR, series_colour
from poseviewer.drawing.view import View
from poseviewer.gui.canvas import Layer
from poseviewer.gui.state import AppState

_GRIP = 7  # screen units around an edge
_SMALLEST_SIDE = 8


class PoseLayer(Layer):
    """The frame's poses, and the truth as a ghost."""

    def __init__(self, state: AppState, opacity: float = 1.0) -> None:
        self.state = state
        self.opacity = opacity

    def paint(self, painter: QPainter, view: View) -> None:
        state = self.state
        if state.display.truth:
            draw_ghosts(painter, view, state.truth, TRUTH_COLOUR, 0.7 * self.opacity)
        draw_poses(painter, view, state.poses, (state.person, state.landmark), self.opacity)


class BoxLayer(Layer):
    """With the box tool on, a drag draws the selected person's box, or moves the edges that it starts on.

    `always` also shows the box that follows from the pose, and lets its edges be dragged without the tool.
    """

    def __init__(self, state: AppState, always: bool = False) -> None:
        self.state = state
        self.always = always
        self._corners: np.ndarray | None = None  # (2, 2) while dragging
        self._moving = np.zeros((2, 2), bool)
        self._last = np.zeros(2)
        self._moved = False

    @property
    def _editable(self) -> bool:
        return self.always or self.state.display.box_tool

    def paint(self, painter: QPainter, view: View) -> None:
        state = self.state
        drawn = state.drawn_boxes
        boxes = dict(drawn) if self._editable else {}
        if self._editable and (box := state.box if self._corners is None else Box.around(self._corners)):
            boxes[state.person] = box
        for person, box in boxes.items():
            draw_box(painter, view, box, series_colour(person), dashed=person not in drawn)
            rect = view.rect(box)
            if person == state.person:
                painter.setBrush(QColor(series_colour(person)))
                for corner in (rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()):
                    painter.drawEllipse(corner, 2.5, 2.5)
        if len(boxes) > 1 and state.opened:
            project, video = state.opened
            draw_box_names(painter, view, boxes, lambda person: project.person(video, person).name)
        if state.display.box_tool and self._corners is None:
            draw_caption(painter, QPointF(10, 10), "Drag a box around the person, from head to ankles")

    def press(self, event: QMouseEvent, view: View) -> bool:
        if not self._editable or event.button() != Qt.MouseButton.LeftButton:
            return False
        self._last, self._moved = view.to_pixel(event.position()), False
        if box := self.state.box:
            corners = np.array([(box.x, box.y), (box.x + box.width, box.y + box.height)])
            offsets = view.to_screen(corners) - view.to_screen(self._last)
            near = np.abs(offsets) <= _GRIP
            if near.any() and (offsets[0] <= _GRIP).all() and (offsets[1] >= -_GRIP).all():
                self._corners, self._moving = corners, near
                return True
        if self.state.display.box_tool:
            self._corners, self._moving = np.stack([self._last] * 2), np.array([[False, False], [True, True]])
        return self._corners is not None

    def drag(self, event: QMouseEvent, view: View) -> None:
        if self._corners is not None:
            now = view.to_pixel(event.position())
            self._corners += self._moving * (now - self._last)
            self._last, self._moved = now, True

    def release(self, event: QMouseEvent, view: View) -> None:
        state = self.state
        box = Box.around(self._corners) if self._corners is not None and self._moved else None
        self._corners = None
        if box and state.opened and min(view.rect(box).width(), view.rect(box).height()) >= _SMALLEST_SIDE:
            project, video = state.opened
            project.set_boxes(video, {state.frame: {state.person: box}})
            state.change_display(box_tool=False)

    def abort(self) -> None:
        self._corners = None
