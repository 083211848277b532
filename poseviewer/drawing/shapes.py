"""Arrays of screen positions on a painter.

PySide gives the GIL away whenever one of its objects is freed, and a busy job is slow to give it back. So none of
these makes an object for each point.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream, QLineF, QRectF
from PySide6.QtGui import QPainter, QPolygonF


@contextmanager
def saved(painter: QPainter) -> Iterator[None]:
    """The painter's state comes back afterwards."""
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def polygon(points: np.ndarray) -> QPolygonF:
    """Of points (N, 2)."""
    result, data = QPolygonF(), QByteArray(struct.pack(">I", len(points)) + points.astype(">f8").tobytes())
    QDataStream(data) >> result
    return result


def draw_points(painter: QPainter, points: np.ndarray) -> None:
    """(N, 2), without those that are missing."""
    x, y = np.ascontiguousarray(points[np.isfinite(points).all(-1)].T, float)
    if len(x):
        painter.drawPointsNp(x, y)


def draw_lines(painter: QPainter, ends: np.ndarray) -> None:
    """(N, 2, 2) or (N, 4), without those that lack an end."""
    line, ends = QLineF(), ends.reshape(-1, 4)
    for numbers in ends[np.isfinite(ends).all(-1)].tolist():
        line.setLine(*numbers)
        painter.drawLine(line)


def draw_ellipses(painter: QPainter, centres: np.ndarray, radii: np.ndarray | float) -> None:
    """Centres (N, 2), without those that are missing. `radii` broadcast to (N, 2)."""
    rect, corners = QRectF(), np.concatenate([centres - radii, centres + radii], -1)
    for numbers in corners[np.isfinite(corners).all(-1)].tolist():
        rect.setCoords(*numbers)
        painter.drawEllipse(rect)
