"""The skeleton as a small figure that shows which landmark is next, and which are done."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, Side, Skeleton
from poseviewer.drawing.overlays import round_pen
from poseviewer.drawing.palette import SIDE_COLOURS, translucent
from poseviewer.drawing.view import View
from poseviewer.gui.picture import Picture
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import plain_tip
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.rows import confirmed, exists, no_points

# Where each part of a person's left side lies when they face us.
_PLACES = {
    "head": (0, 6), "nose": (0, 10), "eye": (7, 0), "ear": (17, 6), "upper_spine": (0, 24), "lower_spine": (0, 60),
    "shoulder": (16, 27), "elbow": (27, 45), "hand": (35, 63), "wrist": (35, 63), "hip": (12, 69), "knee": (15, 92),
    "foot": (17, 115), "ankle": (17, 115),
}  # fmt: skip
_RADIUS, _REACH = 4.5, 14


@lru_cache(8)
def layout_of(skeleton: Skeleton) -> np.ndarray:
    """(L, 2): a person where the names are a person's, and else a tree in rows."""
    parts = [name.removeprefix("left_").removeprefix("right_") for name in skeleton.landmarks]
    across = [{Side.RIGHT: -1, Side.MIDDLE: 0, Side.LEFT: 1}[side] for side in skeleton.sides]
    if all(part in _PLACES for part in parts):
        xy = np.array([(_PLACES[part][0] * sign, _PLACES[part][1]) for part, sign in zip(parts, across, strict=True)])
        if len(np.unique(xy, axis=0)) == len(xy):
            return xy.astype(float)
    links = [*skeleton.limbs, *(limb[::-1] for limb in skeleton.limbs)]
    rows: list[list[int]] = []
    left = list(range(len(skeleton)))
    while left:
        reached = dict.fromkeys(b for a in (rows[-1] if rows else ()) for start, b in links if start == a and b in left)
        loose = [index for index in left if not any(index in limb for limb in skeleton.limbs)]
        rows.append(sorted(reached, key=across.__getitem__) or (loose[:4] if left[0] in loose else left[:1]))
        left = [index for index in left if index not in rows[-1]]
    xy = np.zeros((len(skeleton), 2))
    for depth, members in enumerate(rows):
        xy[members] = [(20 * place - 10 * (len(members) - 1), 20 * depth) for place in range(len(members))]
    return xy


class Diagram(Picture):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(110, 140)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._looks: object = None
        self.show_pose(BODY)

    def show_pose(self, skeleton: Skeleton, points: np.ndarray | None = None, selected: int | None = None) -> None:
        self._skeleton, self._selected = skeleton, selected
        self._points = no_points(len(skeleton)) if points is None else points
        # Most steps from frame to frame change nothing that is drawn here.
        looks = skeleton, selected, self._points["origin"].tolist(), self._points["visibility"].tolist()
        if looks != self._looks:
            self._looks = looks
            self.update()

    def positions(self) -> np.ndarray:
        xy = layout_of(self._skeleton)
        box = Box.around(xy)
        assert box
        return View.fitting(box.padded(4), QRectF(self.rect()).adjusted(6, 6, -6, -6)).to_screen(xy)

    def paint(self, painter: QPainter, area: QRectF) -> None:
        skeleton, points, colours = self._skeleton, self._points, palette()
        side_colours = SIDE_COLOURS | {Side.MIDDLE: colours.muted}
        centres = [QPointF(*xy) for xy in self.positions().tolist()]
        for a, b in skeleton.limbs:
            painter.setPen(round_pen(translucent(side_colours[skeleton.limb_side((a, b))], 0.45), 2.5))
            painter.drawLine(centres[a], centres[b])
        if skeleton.pairs:
            for side, flag in ((Side.RIGHT, Qt.AlignmentFlag.AlignLeft), (Side.LEFT, Qt.AlignmentFlag.AlignRight)):
                painter.setPen(QColor(side_colours[side]))
                painter.drawText(area.adjusted(6, 0, -6, -2), flag | Qt.AlignmentFlag.AlignBottom, side.name[0])
        there, sure = exists(points), confirmed(points)
        for index, centre in enumerate(centres):
            colour = QColor(side_colours[skeleton.sides[index]])
            painter.setPen(round_pen(colour, 1.3))
            painter.setBrush(colour if sure[index] else QColor(colours.panel))
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
            if points["visibility"][index] == Visibility.OUTSIDE or points["origin"][index] > max(Origin):
                painter.setPen(round_pen(colours.text, 1.3))
                painter.drawLine(centre + QPointF(-5, 5), centre + QPointF(5, -5))
            elif there[index] and not sure[index]:
                painter.setBrush(colour)
                painter.drawEllipse(centre, 1.3, 1.3)
            if index == self._selected:
                painter.setPen(round_pen(colours.text, 1.6))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(centre, _RADIUS + 4, _RADIUS + 4)

    def _landmark_at(self, position: QPointF) -> int | None:
        distances = np.linalg.norm(self.positions() - (position.x(), position.y()), axis=1)
        return int(distances.argmin()) if distances.min() <= _REACH else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (landmark := self._landmark_at(event.position())) is not None:
            self.chosen.emit(landmark)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (landmark := self._landmark_at(event.pos().toPointF())) is not None:
            QToolTip.showText(event.globalPos(), plain_tip(self._skeleton.landmarks[landmark]), self)
            return True
        return super().event(event)
