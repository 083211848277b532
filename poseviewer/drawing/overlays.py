"""Poses, boxes and captions over a frame. Sizes are in screen units, whatever the zoom."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Side, Skeleton
from poseviewer.drawing.palette import SIDE_COLOURS, series_colour, translucent
from poseviewer.drawing.shapes import draw_ellipses, draw_lines, saved
from poseviewer.drawing.view import View
from poseviewer.labels.poses import Poses, Visibility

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
    """Of one pose (L, 2) or several, in their side's colour unless one is given; dashed at a `hidden` landmark."""
    limbs, sides = _limbs(skeleton)
    ends = view.to_screen(xy)[..., limbs, :]
    dashed = np.zeros(ends.shape[:-2], bool) if hidden is None else hidden[..., limbs].any(-1)
    if colour is None:
        painter.setPen(round_pen(_OUTLINE, width + 1.5))
        draw_lines(painter, ends[~dashed])
    for own, chosen in [(colour, True)] if colour else [(SIDE_COLOURS[side], sides == side) for side in Side]:
        for dashes in (False, True) if dashed.any() else (False,):
            painter.setPen(round_pen(own, width, dashes))
            draw_lines(painter, ends[chosen & (dashed == dashes)])


@lru_cache(8)
def _limbs(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    return np.array(skeleton.limbs, int).reshape(-1, 2), np.array([*map(skeleton.limb_side, skeleton.limbs)], int)


def draw_poses(
    painter: QPainter, view: View, poses: Poses, selected: tuple[int, int] | None = None, opacity: float = 1.0
) -> None:
    """One frame's poses. A person's points are large and a machine's small; occluded ones are hollow.

    `selected` is (person, landmark): that point gets a ring, and the other people are fainter and lie below.
    """
    xy = np.where((poses.visibility == Visibility.OUTSIDE)[..., None], np.nan, poses.xy)
    hidden, decided = poses.visibility == Visibility.OCCLUDED, poses.confirmed
    own = poses.person == selected[0] if selected else np.ones(len(poses), bool)
    with saved(painter):
        for rows, strength in ((~own, 0.65), (own, 1.0)):
            if rows.any():
                painter.setOpacity(opacity * strength)
                draw_limbs(painter, view, poses.skeleton, xy[rows], hidden=hidden[rows])
                _draw_landmarks(painter, view.to_screen(xy[rows]), poses.skeleton, hidden[rows], decided[rows])
        if selected:
            painter.setPen(round_pen("#ffffff", 1.3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            draw_ellipses(painter, view.to_screen(xy[own, selected[1] : selected[1] + 1]), POINT_RADIUS + 4)


def _draw_landmarks(
    painter: QPainter, screen: np.ndarray, skeleton: Skeleton, hidden: np.ndarray, decided: np.ndarray
) -> None:
    sides = np.broadcast_to(np.array(skeleton.sides), hidden.shape)
    for side, hollow, large in sorted(set(zip(*(a.ravel().tolist() for a in (sides, hidden, decided)), strict=True))):
        colour = SIDE_COLOURS[side]
        painter.setPen(round_pen(colour if hollow else "#ffffff" if large else _OUTLINE, 1.3))
        painter.setBrush(_OUTLINE if hollow else QColor(colour))
        alike = (sides == side) & (hidden == hollow) & (decided == large)
        draw_ellipses(painter, screen[alike], POINT_RADIUS if large else 0.7 * POINT_RADIUS)


def draw_ghosts(painter: QPainter, view: View, poses: Poses, colour: str, opacity: float = 0.55) -> None:
    """Thin poses in one colour: the truth, or a neighbouring frame."""
    if len(poses):
        draw_limbs(painter, view, poses.skeleton, poses.xy, translucent(colour, opacity), 1.5)


def draw_box(painter: QPainter, view: View, box: Box, colour: str, dashed: bool = False) -> None:
    painter.setPen(round_pen(colour, 1.3, dashed))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(view.rect(box))


def draw_caption(painter: QPainter, corner: QPointF, text: str, colour: str = "#ffffff") -> QRectF:
    """Plain text on a dark tag whose top left is `corner`, readable on any picture. Returns the tag."""
    tag = _tag(painter, corner, text)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_OUTLINE)
    painter.drawRoundedRect(tag, 4, 4)
    painter.setPen(QColor(colour))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    return tag


def _tag(painter: QPainter, corner: QPointF, text: str) -> QRectF:
    metrics = painter.fontMetrics()
    return QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 12, metrics.height() + 4)


def draw_names(painter: QPainter, names: Iterable[tuple[QPointF, str, int]]) -> list[QRectF]:
    """Captions for (corner, name, person). Where people cross, the upper one gives way, so that both can be read."""
    tags: list[QRectF] = []
    for corner, name, person in sorted(names, key=lambda each: -each[0].y()):
        tag = _tag(painter, corner, name)
        for other in sorted(tags, key=lambda other: -other.top()):
            if tag.intersects(other):
                tag.moveBottom(other.top() - 1)
        tags.append(draw_caption(painter, tag.topLeft(), name, QColor(series_colour(person)).lighter(135).name()))
    return tags


def draw_box_names(painter: QPainter, view: View, boxes: Mapping[int, Box], name_of: Callable[[int], str]) -> None:
    draw_names(painter, [(view.rect(box).topLeft() - QPointF(0, 24), name_of(who), who) for who, box in boxes.items()])


def draw_hint(painter: QPainter, area: QRectF, text: str, colour: str) -> None:
    """What an empty view says."""
    painter.setPen(QColor(colour))
    painter.drawText(area.adjusted(20, 20, -20, -20), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
