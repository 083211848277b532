"""Individual votes over a frame: points, Gaussians as ellipses, and the lines that lead to them."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from poseviewer.drawing.features import draw_dots
from poseviewer.drawing.overlays import round_pen
from poseviewer.drawing.palette import translucent
from poseviewer.drawing.shapes import draw_lines, saved
from poseviewer.drawing.view import View
from poseviewer.voting.gaussians import ellipse_axes
from poseviewer.voting.votes import Votes

VOTE_COLOUR = "#ffffff"
PEAK_RADIUS = 6.0
_CROSS = np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])


def by_weight(votes: Votes, most: int) -> Votes:
    """At most so many, each as likely to be among them as its weight says, and always the same ones."""
    if len(votes) <= most:
        return votes
    running = np.cumsum(votes.weight, dtype=float)
    return votes[np.unique(np.searchsorted(running, (np.arange(most) + 0.5) * running[-1] / most))]


def draw_votes(
    painter: QPainter, view: View, votes: Votes, colour: str = VOTE_COLOUR, opacity: float = 0.55, most: int = 900
) -> None:
    """Points as dots. Of Gaussians those that count most are drawn, as ellipses of one standard deviation."""
    if votes.covariance is None:
        draw_dots(painter, view, by_weight(votes, most).xy, translucent(colour, opacity), 2.0)
        return
    long, short, angle = ellipse_axes(votes.covariance)
    pen = QPen(translucent(colour, opacity), 1)
    pen.setCosmetic(True)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # Without some blur, the tallest would all be slivers that were fitted to two or three points.
    blur = 2 * np.median(short) + 1e-3 if len(votes) else 1
    for row in np.argsort(-votes.weight / (np.hypot(long, blur) * np.hypot(short, blur)))[: max(most // 25, 3)]:
        with saved(painter):
            painter.translate(*view.to_screen(votes.xy[row]).tolist())
            painter.scale(*view.scale)
            painter.rotate(float(np.degrees(angle[row])))
            painter.drawEllipse(QPointF(), float(long[row]), float(short[row]))


def draw_rays(
    painter: QPainter, view: View, starts: np.ndarray, ends: np.ndarray, colour: QColor, width: float = 1
) -> None:
    """Lines between pixels (N, 2); either end may be one pixel (2,) for all."""
    lines = np.hstack(np.broadcast_arrays(*(view.to_screen(xy).reshape(-1, 2) for xy in (starts, ends))))
    painter.setPen(round_pen(colour, width))
    draw_lines(painter, lines)


def draw_peak(painter: QPainter, view: View, xy: np.ndarray, highest: bool = True) -> None:
    cross = view.to_screen(xy) + PEAK_RADIUS * (1 if highest else 0.6) * _CROSS
    for pen in (round_pen(QColor(0, 0, 0, 200), 3.6), round_pen(VOTE_COLOUR, 1.5)):
        painter.setPen(pen)
        draw_lines(painter, cross)
