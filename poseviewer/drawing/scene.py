"""The 3D scene: figures on a floor, with the camera that filmed them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QRadialGradient

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.drawing.figure import Figure, Piece, draw_shadow, figure_pieces
from poseviewer.drawing.orbit import Orbit, Projection, facing_yaw
from poseviewer.drawing.overlays import round_pen
from poseviewer.drawing.palette import Palette, translucent
from poseviewer.drawing.shapes import draw_lines, polygon, saved

VIEWPOINTS = ("front", "side", "top", "camera")
_TILE_MM = 500
_TILES = 5  # to each side of the figure


@dataclass(frozen=True, eq=False)
class Trail:
    """A path of points (N, 3) in the camera frame."""

    xyz: np.ndarray
    colour: str


@dataclass(frozen=True, eq=False)
class Scene:
    """The eye follows the first figure."""

    figures: Sequence[Figure] = ()
    ground: Ground = field(default_factory=Ground)
    camera: Camera | None = None
    trails: Sequence[Trail] = ()

    def following(self, orbit: Orbit) -> Orbit:
        """The orbit around the first figure. Its height stays fixed within reason, so that jumps look like jumps."""
        world = self.ground.to_world(self.figures[0].xyz) if self.figures else np.empty((0, 3))
        world = world[[ROOT]] if len(world) and np.isfinite(world[ROOT]).all() else world[np.isfinite(world[:, 0])]
        if not len(world):
            return orbit
        x, y, z = world.mean(0).tolist()
        return replace(orbit, target=(x, float(np.clip(900, y - 150, y + 500)), z))

    def seen_from(self, viewpoint: str, orbit: Orbit) -> Orbit:
        """One of `VIEWPOINTS`. Front and side are the first figure's own."""
        orbit = self.following(orbit)
        if viewpoint == "camera":
            from_camera = Orbit.from_eye(self.ground.to_world(np.zeros(3)), np.array(orbit.target))
            return replace(from_camera, distance=orbit.distance)
        front = 0.0
        if self.figures:
            world = self.ground.to_world(self.figures[0].xyz)
            front = facing_yaw(np.nan_to_num(world[Joint.RIGHT_HIP] - world[Joint.LEFT_HIP]))
        yaw, pitch = {"front": (front, 4.0), "side": (front - 90, 4.0), "top": (0.0, 90.0)}[viewpoint]
        return replace(orbit, yaw=yaw, pitch=pitch)


def draw_scene(painter: QPainter, area: QRectF, scene: Scene, orbit: Orbit, colours: Palette) -> None:
    for _ in scene_strokes(painter, area, scene, orbit, colours):
        pass


def scene_strokes(painter: QPainter, area: QRectF, scene: Scene, orbit: Orbit, colours: Palette) -> Iterator[None]:
    """Draws the scene, and yields wherever that can pause."""
    with saved(painter):
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.fillRect(area, QColor(colours.backdrop))
        project = Projection(orbit, area)
        _draw_floor(painter, orbit, project, colours)
        pieces: list[Piece] = []
        for figure in scene.figures:
            yield
            world = scene.ground.to_world(figure.xyz)
            pieces += figure_pieces(figure, world, project)
            if not figure.ghost:
                draw_shadow(painter, world, project)
        if scene.camera:
            _draw_camera(painter, scene.camera, scene.ground, orbit, project, colours)
        for trail in scene.trails:
            yield
            screen = project(scene.ground.to_world(trail.xyz))[0]
            painter.setPen(round_pen(translucent(trail.colour, 0.7), 1.5))
            draw_lines(painter, np.hstack([screen[:-1], screen[1:]]))
        for _, draw in sorted(pieces, key=lambda piece: -piece[0]):
            yield
            draw(painter)


def _draw_floor(painter: QPainter, orbit: Orbit, project: Projection, colours: Palette) -> None:
    """Half-metre tiles that stay fixed in the room and fade away from the figure."""
    below = np.array(orbit.target) * (1, 0, 1)
    centre, depth = project(below)
    if not np.isfinite(depth):
        return
    reach = float(0.8 * _TILES * _TILE_MM * project.focal / depth)
    glow, lines = QRadialGradient(QPointF(*centre), reach), QRadialGradient(QPointF(*centre), reach)
    glow.setStops([(0.0, translucent(colours.raised, 0.9)), (1.0, translucent(colours.raised, 0))])
    lines.setStops([(0.0, translucent(colours.muted, 0.35)), (1.0, translucent(colours.muted, 0))])
    steps = np.arange(-_TILES, _TILES + 1) * _TILE_MM
    x, z = np.meshgrid(steps, steps)
    grid = project(np.round(below / _TILE_MM) * _TILE_MM + np.stack([x, 0 * x, z], -1))[0]
    rim = np.concatenate([grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(glow)
    painter.drawPolygon(polygon(rim[np.isfinite(rim[:, 0])]))
    painter.setPen(QPen(lines, 0))
    rows = [
        [point for point in row if not math.isnan(point[0])] for row in (*grid.tolist(), *grid.swapaxes(0, 1).tolist())
    ]
    draw_lines(painter, np.array([(seen[0], seen[-1]) for seen in rows if len(seen) > 1]))


def _draw_camera(
    painter: QPainter, camera: Camera, ground: Ground, orbit: Orbit, project: Projection, colours: Palette
) -> None:
    """A far camera would be out of view, so it is drawn nearer on the same line, with its true distance."""
    target = ground.to_camera(np.array(orbit.target))
    distance = float(np.linalg.norm(target))
    apex = target * max(1 - 0.24 * orbit.distance / max(distance, 1), 0)
    half = np.array([camera.width / camera.fx, camera.height / camera.fy]) / 2
    corners = 110 * np.column_stack([half * [(-1, -1), (1, -1), (1, 1), (-1, 1)], np.ones(4)])
    screen = project(ground.to_world(apex + np.vstack([np.zeros(3), corners])))[0]
    in_the_way = np.linalg.norm(screen[0] - project.centre) < 0.08 * project.focal
    if not np.isfinite(screen).all() or in_the_way:
        return
    painter.setPen(round_pen(colours.muted, 1.2))
    painter.setBrush(translucent(colours.muted, 0.2))
    painter.drawPolygon(polygon(screen[1:]))
    draw_lines(painter, screen[[(0, 1), (0, 2), (0, 3), (0, 4)], :])
    below = QRectF(screen[:, 0].mean() - 40, screen[:, 1].max() + 2, 80, 20)
    painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, f"{distance / 1000:.1f} m")
