"""Poses, boxes and captions over a frame. Sizes are in screen units, whatever the zoom."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.drawing.palette import SIDE_COLOURS, translucent
from poseviewer.drawing.view import View
from poseviewer.labels.poses import CONFIRMED, Poses, Visibility

POINT_RADIUS = 4.0
_OUTLINE = QColor(10, 12, 16, 170)


def round_pen(colour: str | QColor, width: float, dashed: bool = False) -> QPen:
    """Pens are shared, because making one takes longer than drawing a limb with it. Do not change it."""
    return _pen(colour if isinstance(colour, str) else colour.rgba(), width, dashed)


@lru_cache(512)
def _pen(colour: str | int, width: float, dashed: bool) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    brush = QColor(colour) if isinstance(colour, str) else QColor.fromRgba(colour)
    return QPen(brush, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_limbs(
    painter: QPainter,
    view: View,
    skeleton: Skeleton,
    xy: np.ndarray,
    colour: str | QColor | None = None,
    width: float = 2.0,
    hidden: np.ndarray | None = None,
) -> None:
    """Limbs in their side's colour unless one is given; dashed where they end at a `hidden` landmark."""
    points = [QPointF(x, y) for x, y in view.to_screen(xy).tolist()]
    placed = np.isfinite(xy).all(-1).tolist()
    for a, b in skeleton.limbs:
        if placed[a] and placed[b]:
            ends = points[a], points[b]
            dashed = hidden is not None and bool(hidden[a] or hidden[b])
            if colour is None and not dashed:
                painter.setPen(round_pen(_OUTLINE, width + 1.5))
                painter.drawLine(*ends)
            painter.setPen(round_pen(colour or SIDE_COLOURS[skeleton.limb_side((a, b))], width, dashed))
            painter.drawLine(*ends)


def draw_poses(
    painter: QPainter, view: View, poses: Poses, selected: tuple[int, int] | None = None, opacity: float = 1.0
) -> None:
    """One frame's poses. A person's points are large and a machine's small; occluded ones are hollow.

    `selected` is (person, landmark): that point gets a ring, and the other people are fainter.
    """
    painter.save()
    for row, person in enumerate(poses.person.tolist()):
        is_selected = selected is not None and person == selected[0]
        painter.setOpacity(opacity * (1.0 if is_selected or selected is None else 0.65))
        xy = np.where((poses.visibility[row] == Visibility.OUTSIDE)[:, None], np.nan, poses.xy[row])
        hidden = poses.visibility[row] == Visibility.OCCLUDED
        draw_limbs(painter, view, poses.skeleton, xy, hidden=hidden)
        screen, origins = view.to_screen(xy).tolist(), poses.origin[row].tolist()
        for landmark in np.flatnonzero(np.isfinite(xy).all(-1)).tolist():
            colour = QColor(SIDE_COLOURS[poses.skeleton.sides[landmark]])
            decided = origins[landmark] in CONFIRMED
            radius = POINT_RADIUS if decided else 0.7 * POINT_RADIUS
            centre = QPointF(*screen[landmark])
            painter.setPen(round_pen(colour if hidden[landmark] else "#ffffff" if decided else _OUTLINE, 1.3))
            painter.setBrush(_OUTLINE if hidden[landmark] else colour)
            painter.drawEllipse(centre, radius, radius)
            if selected == (person, landmark):
                painter.setPen(round_pen("#ffffff", 1.3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(centre, POINT_RADIUS + 4, POINT_RADIUS + 4)
    painter.restore()


def draw_ghosts(painter: QPainter, view: View, poses: Poses, colour: str, opacity: float = 0.55) -> None:
    """Thin poses in one colour: the truth, or a neighbouring frame."""
    for xy in poses.xy:
        draw_limbs(painter, view, poses.skeleton, xy, translucent(colour, opacity), 1.5)


def draw_box(painter: QPainter, view: View, box: Box, colour: str, dashed: bool = False) -> None:
    painter.setPen(round_pen(colour, 1.3, dashed))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(view.rect(box))


def draw_caption(painter: QPainter, corner: QPointF, text: str, colour: str = "#ffffff") -> QRectF:
    """Plain text on a dark tag whose top left is `corner`, readable on any picture. Returns the tag."""
    metrics = painter.fontMetrics()
    tag = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 12, metrics.height() + 4)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_OUTLINE)
    painter.drawRoundedRect(tag, 4, 4)
    painter.setPen(QColor(colour))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    return tag


def draw_hint(painter: QPainter, area: QRectF, text: str, colour: str) -> None:
    """What an empty view says."""
    painter.setPen(QColor(colour))
    painter.drawText(area.adjusted(20, 20, -20, -20), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
