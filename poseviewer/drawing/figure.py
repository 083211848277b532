"""The shaded 3D figure: tapered limbs, a trunk and a head, painted from far to near without OpenGL."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QGradient, QLinearGradient, QPainter, QPen, QRadialGradient

from poseviewer.body.skeleton import BODY, Joint, Side
from poseviewer.drawing.orbit import Projection
from poseviewer.drawing.overlays import round_pen
from poseviewer.drawing.palette import SIDE_COLOURS, translucent
from poseviewer.drawing.shapes import draw_ellipses, draw_lines, polygon

# How thick an adult is at each landmark, in millimetres.
_RADII = np.array([92, 44, 62, 46, 36, 27, 46, 36, 27, 62, 47, 35, 62, 47, 35], float)
_TRUNK = [Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER, Joint.UPPER_SPINE, Joint.RIGHT_HIP, Joint.LEFT_HIP]
_OUTER_LIMBS = [index for index, limb in enumerate(BODY.limbs) if not {Joint.UPPER_SPINE, Joint.LOWER_SPINE} & {*limb}]
_LIMBS = np.array(BODY.limbs)
_TRUNK_COLOUR, _SHADOW = "#b4bcc9", QColor(0, 0, 0, 30)
_CIRCLE = np.stack([f(np.linspace(0, 2 * np.pi, 20, endpoint=False)) for f in (np.cos, np.sin)], -1)
_LIGHT = np.array([-0.6, -0.8])

# A depth, and what to paint at it.
Piece = tuple[float, Callable[[QPainter], None]]


@dataclass(frozen=True, eq=False)
class Figure:
    """A body pose (15, 3) in the camera frame. A `ghost` is drawn as thin translucent lines in `colour`."""

    xyz: np.ndarray
    colour: str | None = None  # for a solid figure, its trunk's
    ghost: bool = False
    opacity: float = 0.75  # of a ghost
    marked_limbs: tuple[int, ...] = ()  # indices into BODY.limbs, drawn with an outline


def _hull(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The outline around some discs."""
    rim = centres[:, None] + radii[:, None, None] * _CIRCLE
    return cv2.convexHull(rim.reshape(-1, 2).astype(np.float32))[:, 0]


@cache
def _finish(colour: str) -> tuple[list[tuple[float, QColor]], QPen]:
    """A colour's stops from lit to shaded, and its outline."""
    plain = QColor(colour)
    return [(0.0, plain.lighter(112)), (0.45, plain), (1.0, plain.darker(175))], round_pen(plain.darker(210), 0.6)


def _shade(painter: QPainter, gradient: QGradient, colour: str) -> None:
    stops, outline = _finish(colour)
    gradient.setStops(stops)
    painter.setBrush(gradient)
    painter.setPen(outline)


def _draw_solid(painter: QPainter, outline: np.ndarray, axis: np.ndarray, colour: str, marked: bool) -> None:
    """Shade across `axis`, as light from the upper left falls on a cylinder."""
    across = np.array([axis[1], -axis[0]])
    across = -_LIGHT if not across.any() else across / math.copysign(math.hypot(*across), -across @ _LIGHT)
    reach = (outline @ across).tolist()
    _shade(painter, QLinearGradient(*(across * min(reach)).tolist(), *(across * max(reach)).tolist()), colour)
    if marked:
        painter.setPen(round_pen("#ffffff", 2))
    painter.drawPolygon(polygon(outline))


def _draw_ball(painter: QPainter, centre: np.ndarray, radius: float, colour: str) -> None:
    x, y = (centre + 0.45 * radius * _LIGHT).tolist()
    _shade(painter, QRadialGradient(x, y, 1.5 * radius), colour)
    draw_ellipses(painter, centre, radius)


def _draw_ghost(painter: QPainter, ends: np.ndarray, colour: QColor) -> None:
    painter.setPen(round_pen(colour, 2.2))
    draw_lines(painter, ends)


def _nose(world: np.ndarray) -> np.ndarray:
    """A point on the front of the head, which tells the figure's front from its back."""
    across = world[Joint.RIGHT_SHOULDER] - world[Joint.LEFT_SHOULDER]
    forward = np.cross(world[Joint.HEAD] - world[Joint.UPPER_SPINE], across)
    return world[Joint.HEAD] + _RADII[Joint.HEAD] * forward / max(float(np.linalg.norm(forward)), 1e-9)


def figure_pieces(figure: Figure, world: np.ndarray, project: Projection) -> Iterator[Piece]:
    """The figure's parts, for the scene to sort among those of other figures. Missing landmarks are left out."""
    screen, depth = project(world)
    if figure.ghost:
        colour = translucent(figure.colour or SIDE_COLOURS[Side.MIDDLE], figure.opacity)
        # In front of everything, or a good estimate would hide the truth inside it.
        yield 0.0, partial(_draw_ghost, ends=screen[_LIMBS], colour=colour)
        return

    radii = _RADII * project.focal / depth
    trunk_colour = figure.colour or _TRUNK_COLOUR

    def solid(
        joints: list[int], sizes: np.ndarray, axis: np.ndarray, colour: str, marked: bool = False
    ) -> Iterator[Piece]:
        if np.isfinite(depth[joints]).all():
            outline = _hull(screen[joints], sizes)
            yield depth[joints].mean(), partial(_draw_solid, outline=outline, axis=axis, colour=colour, marked=marked)

    spine = np.nan_to_num(screen[Joint.UPPER_SPINE] - screen[Joint.LOWER_SPINE])
    yield from solid([*_TRUNK], radii[_TRUNK], spine, trunk_colour)
    for index, (a, b) in enumerate(BODY.limbs):
        marked = index in figure.marked_limbs
        if index in _OUTER_LIMBS:
            yield from solid([a, b], radii[[a, b]], screen[b] - screen[a], SIDE_COLOURS[BODY.limb_side((a, b))], marked)
        elif b == Joint.HEAD or marked:
            yield from solid([a, b], 0.75 * radii[[a, a]], screen[b] - screen[a], trunk_colour, marked)
    for point, radius in ((world[Joint.HEAD], _RADII[Joint.HEAD]), (_nose(world), 20.0)):
        centre, distance = project(point)
        if np.isfinite(distance):
            size = float(radius * project.focal / distance)
            # Nearer than the neck that ends inside it.
            yield distance - 100, partial(_draw_ball, centre=centre, radius=size, colour=trunk_colour)


def draw_shadow(painter: QPainter, world: np.ndarray, project: Projection) -> None:
    screen, depth = project(world * (1, 0, 1))
    if np.isfinite(depth).any():
        painter.setPen(round_pen(_SHADOW, round(70 * project.focal / np.nanmean(depth), 1)))
        draw_lines(painter, screen[_LIMBS])


def nearest_limb(world: np.ndarray, project: Projection, position: QPointF) -> tuple[int, float]:
    """The index in BODY.limbs of the limb drawn closest to `position`, and how far away it is on screen."""
    start, end = project(world)[0][_LIMBS.T]
    offset, along = np.array([position.x(), position.y()]) - start, end - start
    share = np.clip((offset * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-9), 0, 1)
    distances = np.nan_to_num(np.linalg.norm(offset - share[:, None] * along, axis=-1), nan=np.inf)
    return int(distances.argmin()), float(distances.min())
