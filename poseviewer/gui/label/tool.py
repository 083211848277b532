"""The mouse in the Label workspace: click to place and advance, drag to move, with a loupe."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from poseviewer.drawing.images import draw_frame
from poseviewer.drawing.overlays import draw_caption, draw_limbs, round_pen
from poseviewer.drawing.palette import SIDE_COLOURS, translucent
from poseviewer.drawing.view import View
from poseviewer.gui.canvas import Layer
from poseviewer.gui.label.commands import Commands, inside, spoken
from poseviewer.labels import edits
from poseviewer.labels.rows import confirmed, placed
from poseviewer.labels.store import Step

# In screen units.
_REACH, _SMALLEST_DRAG, _LOUPE_SIDE, _LOUPE_GAP = 9, 3, 150, 36
_LOUPE_ZOOM = 4
_FINE = 0.25
_KEY = Qt.KeyboardModifier


@dataclass
class _Gesture:
    step: Step
    media: object
    frame: int
    target: tuple[int, int]  # (person, landmark), which a key pressed in the middle of a drag does not change
    pressed: QPointF
    mouse: np.ndarray  # the pixel under the mouse
    xy: np.ndarray  # where the point is, or how far the pose has moved
    grabbed: tuple[int, int] | None = None  # the (person, landmark) that a drag will take
    places: bool = False  # a click puts the selected landmark here
    pose: np.ndarray | None = None  # the points of a pose that moves as a whole
    moved: bool = False


class PointTool(Layer):
    """Every movement is written at once, so whatever ends a drag loses nothing."""

    def __init__(self, commands: Commands) -> None:
        self.commands, self.state = commands, commands.state
        self._gesture: _Gesture | None = None
        self._hovered: tuple[int, int] | None = None

    @property
    def dragging(self) -> bool:
        return self._gesture is not None

    def _point_at(self, position: QPointF, view: View) -> tuple[int, int] | None:
        """The (person, landmark) in reach. The selected one wins, so that points which overlap can be told apart."""
        state, poses = self.state, self.state.poses
        distances = np.linalg.norm(view.to_screen(poses.xy) - (position.x(), position.y()), axis=-1)
        near = [(distances[row, j], int(poses.person[row]), j) for row, j in np.argwhere(distances <= _REACH).tolist()]
        return (
            min(near, key=lambda hit: hit[0] - _REACH / 2 * (hit[1:] == (state.person, state.landmark)))[1:]
            if near
            else None
        )

    def press(self, event: QMouseEvent, view: View) -> bool:
        state, mouse = self.state, view.to_pixel(event.position())
        if event.button() != Qt.MouseButton.LeftButton or state.image is None or not state.opened:
            return False
        state.pause_requested.emit()
        if state.wanted_frame != state.frame:
            state.go_to(state.frame)  # a frame that is being decoded must not arrive in the middle of the drag
        hit = None if event.modifiers() & _KEY.ControlModifier else self._point_at(event.position(), view)
        if whole_pose := event.modifiers() & (_KEY.AltModifier | _KEY.ShiftModifier):
            state.select(hit[0] if hit else None)
        points = self.commands.points
        start = partial(
            _Gesture,
            media=state.media,
            frame=state.frame,
            target=(state.person, state.landmark),
            pressed=event.position(),
            mouse=mouse,
        )
        if whole_pose:
            self._gesture = start(self.commands.step("Move a pose"), xy=np.zeros(2), pose=points)
            return True
        places = self.commands.awaits_click
        if hit:
            # In a side view, or where people cross, the next landmark often lies on one that is already there.
            self._gesture = start(self.commands.step("Move a point"), xy=mouse, grabbed=hit, places=places)
            if not places:
                state.select(*hit)
            return True
        if not np.array_equal(inside(mouse, state.image), mouse):
            return False
        # A point that was marked as outside has nothing to drag.
        if not (places or not placed(points[state.landmark]) or event.modifiers() & _KEY.ControlModifier):
            return False
        self._gesture = start(self.commands.step("Place a point"), xy=mouse, places=True)
        self._write(self._gesture)
        return True

    def drag(self, event: QMouseEvent, view: View) -> None:
        gesture, state = self._gesture, self.state
        if not gesture or state.image is None:
            return
        if not gesture.moved and (event.position() - gesture.pressed).manhattanLength() < _SMALLEST_DRAG:
            return
        if gesture.grabbed:
            state.select(*gesture.grabbed)
            gesture.target, gesture.grabbed, gesture.places = gesture.grabbed, None, False
            gesture.xy = self.commands.points["xy"][state.landmark]
        mouse = view.to_pixel(event.position())
        gesture.xy = gesture.xy + (mouse - gesture.mouse) * (_FINE if event.modifiers() & _KEY.ControlModifier else 1)
        gesture.mouse, gesture.moved = mouse, True
        self._write(gesture)

    def release(self, event: QMouseEvent, view: View) -> None:
        if not (gesture := self._gesture):
            return
        if gesture.grabbed and gesture.places:
            gesture.step.title = "Place a point"
            self._write(gesture)
        self.abort()
        if gesture.places and gesture.step.id is not None:
            self.commands.advance()

    def abort(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture and gesture.step.id is not None and gesture.media is self.state.media:
            person, landmark = gesture.target
            changed = [landmark] if gesture.pose is None else np.flatnonzero(confirmed(gesture.pose)).tolist()
            self.commands.tracker.corrected(gesture.step, person, gesture.frame, changed)

    def _write(self, gesture: _Gesture) -> None:
        state, (person, landmark) = self.state, gesture.target
        if gesture.step.undone or state.image is None:
            return
        if gesture.pose is None:
            change = partial(edits.place, positions={landmark: inside(gesture.xy, state.image)})
        else:
            change = partial(edits.move_pose, points=gesture.pose, shift=gesture.xy)
        self.commands.write(gesture.step, partial(change, frame=gesture.frame, person=person))

    def hover(self, position: QPointF | None, view: View) -> None:
        self._hovered = None if position is None else self._point_at(position, view)

    def paint(self, painter: QPainter, view: View) -> None:
        state, gesture = self.state, self._gesture
        if gesture and gesture.pose is None and not gesture.grabbed and state.image is not None:
            self._paint_loupe(painter, view, inside(gesture.xy, state.image), state.image)
        elif not gesture and self._hovered and not state.playing:
            person, landmark = self._hovered
            for xy in state.poses.of_person(person).xy[:, landmark : landmark + 1].reshape(-1, 2):
                if np.isfinite(xy).all():
                    draw_caption(painter, view.point(xy) + QPointF(10, 8), spoken(state.skeleton.landmarks[landmark]))

    def _paint_loupe(self, painter: QPainter, view: View, xy: np.ndarray, image: np.ndarray) -> None:
        state, at = self.state, view.point(xy)
        area = QRectF(at.x() + _LOUPE_GAP, at.y() - _LOUPE_GAP - _LOUPE_SIDE, _LOUPE_SIDE, _LOUPE_SIDE)
        if area.right() > painter.window().right():
            area.moveRight(at.x() - _LOUPE_GAP)
        if area.top() < 0:
            area.moveTop(at.y() + _LOUPE_GAP)
        close = view.zoomed(_LOUPE_ZOOM).placing(xy, centre := area.center())
        colour = SIDE_COLOURS[state.skeleton.sides[state.landmark]]
        painter.save()
        painter.setClipRect(area)
        painter.fillRect(area, Qt.GlobalColor.black)
        draw_frame(painter, close, image, area, state.display.tones)
        for pose in state.poses.of_person(state.person).xy:
            draw_limbs(painter, close, state.skeleton, pose, translucent("#ffffff", 0.3), 1)
        for pen in (round_pen(translucent("#000000", 0.6), 3), round_pen(colour, 1.2)):
            painter.setPen(pen)
            for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                painter.drawLine(centre + arm * 4, centre + arm * 14)
        painter.restore()
        painter.setPen(round_pen(colour, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area, 2, 2)
        draw_caption(painter, area.topLeft() + QPointF(4, 4), spoken(state.skeleton.landmarks[state.landmark]), colour)
