"""How often each joint angle takes each value, and its limits, as a sheet of small plots."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from poseviewer.body.kinematics import ANGLE_NAMES, wrapped
from poseviewer.body.skeleton import Side
from poseviewer.drawing.palette import SIDE_COLOURS, Palette, translucent
from poseviewer.drawing.shapes import polygon
from poseviewer.priors.joints import BIN_CENTRES, JointStatistics

_COLUMNS = 4
_MARGIN, _GAP = 10, 12
_ALIGN = Qt.AlignmentFlag


def side_of(name: str) -> Side:
    return {"left": Side.LEFT, "right": Side.RIGHT}.get(name.partition("_")[0], Side.MIDDLE)


def draw_joint_statistics(
    painter: QPainter, area: QRectF, joints: JointStatistics, colours: Palette, marked: np.ndarray | None = None
) -> None:
    """Each plot runs from -180 to 180 degrees, tinted within the limits. `marked` (24,) are angles to point out."""
    painter.save()
    painter.fillRect(area, QColor(colours.backdrop))
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
    line, rows = painter.fontMetrics().height(), len(ANGLE_NAMES) // _COLUMNS
    inner = area.adjusted(_MARGIN, _MARGIN / 2, _GAP - _MARGIN, -line - _MARGIN / 2)
    width, height = inner.width() / _COLUMNS, inner.height() / rows
    within = joints.excess(np.repeat(BIN_CENTRES[:, None], len(ANGLE_NAMES), 1)).T == 0
    for angle, name in enumerate(ANGLE_NAMES):
        row, column = divmod(angle, _COLUMNS)
        cell = QRectF(inner.left() + column * width, inner.top() + row * height + 4, width - _GAP, height - 4)
        plot = cell.adjusted(0, line + 1, 0, 0)
        colour = colours.muted if side_of(name) is Side.MIDDLE else SIDE_COLOURS[side_of(name)]
        _draw_histogram(painter, plot, joints.frequencies[angle], within[angle], colour, colours)
        painter.setPen(QColor(colours.text))
        title = painter.fontMetrics().elidedText(
            name.replace("_", " ").capitalize(), Qt.TextElideMode.ElideRight, int(cell.width())
        )
        painter.drawText(cell, _ALIGN.AlignLeft, title)
        if marked is not None and np.isfinite(marked[angle]):
            x = plot.center().x() + plot.width() * wrapped(marked[angle]) / (2 * np.pi)
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
        painter.setPen(QColor(colours.muted))
        low, high = np.degrees(joints.limits[angle]).round().astype(int)
        limits = "any" if high - low >= 360 else f"{low}° to {high}°".replace("-", "−")
        painter.drawText(plot.adjusted(3, 1, 0, 0), _ALIGN.AlignLeft, limits)
        if row == rows - 1:
            below = QRectF(plot.left(), plot.bottom() + 1, plot.width(), line)
            for text, place in (("−180°", _ALIGN.AlignLeft), ("0", _ALIGN.AlignHCenter), ("180°", _ALIGN.AlignRight)):
                painter.drawText(below, place, text)
    painter.restore()


def _draw_histogram(
    painter: QPainter, plot: QRectF, shares: np.ndarray, within: np.ndarray, colour: str, colours: Palette
) -> None:
    edges = np.linspace(plot.left(), plot.right(), len(shares) + 1)
    painter.fillRect(plot, QColor(colours.panel))
    for start, stop in edges[np.flatnonzero(np.diff(within, prepend=False, append=False))].reshape(-1, 2):
        painter.fillRect(QRectF(start, plot.top(), stop - start, plot.height()), translucent(colour, 0.14))
    painter.setPen(QPen(QColor(colours.border), 1))
    painter.drawLine(QPointF(plot.center().x(), plot.top()), QPointF(plot.center().x(), plot.bottom()))
    tops = plot.bottom() - 0.95 * plot.height() * shares / max(shares.max(), 1e-9)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawPolygon(polygon(np.stack([edges.repeat(2), np.r_[plot.bottom(), tops.repeat(2), plot.bottom()]], -1)))
