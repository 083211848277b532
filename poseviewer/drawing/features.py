"""Local features over a frame, and cards that show their patches."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from poseviewer.drawing.images import to_qimage
from poseviewer.drawing.overlays import round_pen
from poseviewer.drawing.palette import translucent
from poseviewer.drawing.shapes import draw_ellipses, draw_lines, draw_points
from poseviewer.drawing.view import View
from poseviewer.features.keypoints import Features

FEATURE_COLOUR = "#6fe3f0"
# The blob that the detector saw is this much of the region that the descriptor covers.
_BLOB = 0.22
_CARD = QColor(14, 16, 21, 232)
_PATCH, _GAP, _PADDING = 40, 4, 9
_PATCHES_IN_A_ROW = 6


def draw_features(
    painter: QPainter, view: View, features: Features, colour: str = FEATURE_COLOUR, opacity: float = 0.6
) -> None:
    """A circle of each keypoint's size, with a line for its direction where it has one."""
    painter.setPen(QPen(translucent(colour, opacity), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    centres, radii = view.to_screen(features.xy), _BLOB * features.radius[:, None] * view.scale
    draw_ellipses(painter, centres, radii)
    if features.angle.any():
        tips = centres + radii * np.column_stack([np.cos(features.angle), np.sin(features.angle)])
        draw_lines(painter, np.hstack([centres, tips]))


def draw_dots(painter: QPainter, view: View, xy: np.ndarray, colour: str | QColor, size: float = 2.0) -> None:
    painter.setPen(round_pen(colour, size))
    draw_points(painter, view.to_screen(xy))


def draw_region(
    painter: QPainter, view: View, xy: np.ndarray, radius: float, colour: str, dashed: bool = False
) -> None:
    """A circle in the frame's pixels."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (round_pen(QColor(0, 0, 0, 110), 3), round_pen(colour, 1.4, dashed)):
        painter.setPen(pen)
        painter.drawEllipse(view.point(xy), float(radius) * view.scale[0], float(radius) * view.scale[1])


def draw_card(painter: QPainter, area: QRectF, avoid: QPointF, rows: Sequence[str | Sequence[np.ndarray]]) -> None:
    """Lines of text and rows of patches, in the top corner of `area` that is further from `avoid`."""
    width = _PATCHES_IN_A_ROW * (_PATCH + _GAP) - _GAP
    wrap = Qt.TextFlag.TextWordWrap
    heights = [
        painter.boundingRect(QRectF(0, 0, width, 999), wrap, row).height() if isinstance(row, str) else _PATCH
        for row in rows
    ]
    card = QRectF(0, 0, width + 2 * _PADDING, sum(heights) + _GAP * (len(rows) - 1) + 2 * _PADDING)
    card.moveTo(area.left() + 8 if avoid.x() > area.center().x() else area.right() - 8 - card.width(), area.top() + 8)
    painter.setPen(QColor(255, 255, 255, 40))
    painter.setBrush(_CARD)
    painter.drawRoundedRect(card, 7, 7)
    x, y = card.x() + _PADDING, card.y() + _PADDING
    for index, (row, height) in enumerate(zip(rows, heights, strict=True)):
        if isinstance(row, str):
            painter.setPen(QColor("#b9c0cc" if index else "#ffffff"))
            painter.drawText(QRectF(x, y, width, height), wrap, row)
        else:
            for place, patch in enumerate(row[:_PATCHES_IN_A_ROW]):
                painter.drawImage(QRectF(x + place * (_PATCH + _GAP), y, _PATCH, _PATCH), to_qimage(patch))
        y += height + _GAP
