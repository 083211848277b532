"""What is drawn to help with labelling: neighbouring frames, the flow, and colleagues' points."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from poseviewer.drawing.overlays import draw_caption, draw_ghosts, draw_names, round_pen
from poseviewer.drawing.palette import DOUBTFUL_COLOUR, SIDE_COLOURS, translucent
from poseviewer.drawing.shapes import draw_ellipses, draw_lines
from poseviewer.drawing.view import View
from poseviewer.gui.canvas import Layer
from poseviewer.gui.label.commands import Commands, spoken
from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.state import AppState
from poseviewer.labels.edits import DISPUTED
from poseviewer.labels.overview import DOUBTFUL_BELOW
from poseviewer.labels.rows import confirmed, placed

_EARLIER, _LATER, _ARROWS = "#ff7aa8", "#6ef0c8", "#f5f0a0"
_GHOST_FRAMES = 2
_SHORTEST_ARROW = 1.5  # screen units


class GhostLayer(Layer):
    """The selected person in the frames before (pink) and after (green)."""

    def __init__(self, state: AppState) -> None:
        self.state = state
        self.on = False

    def paint(self, painter: QPainter, view: View) -> None:
        state = self.state
        if not self.on or not state.opened:
            return
        project, video = state.opened
        near = project.shown(video, max(state.frame - _GHOST_FRAMES, 0), state.frame + _GHOST_FRAMES + 1)
        for step in (*range(-_GHOST_FRAMES, 0), *range(1, _GHOST_FRAMES + 1)):
            poses = near.at(state.frame + step).of_person(state.person)
            draw_ghosts(painter, view, poses, _EARLIER if step < 0 else _LATER, 0.75 / abs(step))


class FlowLayer(Layer):
    """Where each spot moves by the next frame, at its true length."""

    def __init__(self, state: AppState, tracker: Tracker, repaint: Callable[[], None]) -> None:
        self.state, self._tracker, self._repaint = state, tracker, repaint
        self.on = False
        self._wanted: object = None
        self._found: tuple[object, np.ndarray, np.ndarray] | None = None

    def paint(self, painter: QPainter, view: View) -> None:
        state = self.state
        if not self.on or not (media := state.media):
            return
        key, frame, box = (media, state.frame, state.person, self._tracker.flow), state.frame, state.box
        if key != self._wanted:
            self._wanted, region = key, box and box.padded(0.25 * box.longest_side)
            state.jobs.start(
                self,
                lambda _: (key, *self._tracker.propagator(media).arrows(frame, region)),
                self._adopt,
                interrupt=False,
            )
        if self._found and self._found[0] == key:
            draw_arrows(painter, view.to_screen(self._found[1]), self._found[2] * view.scale)

    def _adopt(self, found: tuple[object, np.ndarray, np.ndarray]) -> None:
        self._found = found
        self._repaint()


def draw_arrows(painter: QPainter, starts: np.ndarray, steps: np.ndarray) -> None:
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    moving = lengths[:, 0] >= _SHORTEST_ARROW
    starts, steps, lengths = starts[moving], steps[moving], lengths[moving]
    tips, back = starts + steps, steps / lengths * np.minimum(lengths / 2, 4)
    side = back[:, ::-1] * (0.6, -0.6)
    ends = np.concatenate([np.hstack([tips, other]) for other in (starts, tips - back + side, tips - back - side)])
    for pen in (round_pen(translucent("#000000", 0.45), 2.4), round_pen(_ARROWS, 1)):
        painter.setPen(pen)
        draw_lines(painter, ends)


class AdviceLayer(Layer):
    """Names people, rings doubtful points, shows colleagues' rival points, and says what the next click does."""

    def __init__(self, commands: Commands) -> None:
        self.commands, self.state = commands, commands.state

    def paint(self, painter: QPainter, view: View) -> None:
        state = self.state
        if not state.opened or state.playing:
            return
        points, (project, video) = self.commands.points, state.opened
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(round_pen(DOUBTFUL_COLOUR, 1.5))
        doubtful = (points["confidence"] < DOUBTFUL_BELOW) & ~confirmed(points) & placed(points)
        draw_ellipses(painter, view.to_screen(points["xy"][doubtful]), 6)
        for name, rivals in (project.note(video, state.frame, state.person, DISPUTED) or {}).items():
            ours = points[state.skeleton.index(name)]
            for rival in (rival for rival in rivals if rival["xy"]):
                at = view.point(rival["xy"])
                painter.setPen(round_pen(DOUBTFUL_COLOUR, 1.5, dashed=True))
                if placed(ours):
                    painter.drawLine(view.point(ours["xy"]), at)
                painter.setPen(round_pen(DOUBTFUL_COLOUR, 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(at.x() - 4, at.y() - 4, 8, 8))
                draw_caption(painter, at + QPointF(8, 6), rival["source"])
        names = {person.id: person.name for person in project.people(video)}
        if len(names) > 1:
            self._name_people(painter, view, names)
        if state.display.box_tool:
            return
        if self.commands.awaits_click:
            whose = f" of {names[state.person]}" if len(names) > 1 and state.person in names else ""
            name, colour = (
                spoken(state.skeleton.landmarks[state.landmark]),
                SIDE_COLOURS[state.skeleton.sides[state.landmark]],
            )
            draw_caption(painter, QPointF(10, 10), f"Click the {name}{whose}", colour)
        elif (placed(points) & ~confirmed(points)).any():
            draw_caption(painter, QPointF(10, 10), "Drag a point to correct it")

    def _name_people(self, painter: QPainter, view: View, names: dict[int, str]) -> None:
        poses, tags = self.state.poses, []
        for person, xy in zip(poses.person.tolist(), view.to_screen(poses.xy), strict=True):
            if person in names and np.isfinite(xy).any():
                x, y = xy[np.nanargmin(xy[:, 1])]
                tags.append((QPointF(x + 14, y - 34), names[person], person))
        draw_names(painter, tags)
