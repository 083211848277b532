"""Every stage of the silhouette tracker in one frame, from the mask to the pose."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from poseviewer.body.box import Box
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import BODY
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.heatmaps import draw_heatmap
from poseviewer.drawing.images import draw_frame, to_qimage
from poseviewer.drawing.orbit import Orbit
from poseviewer.drawing.overlays import draw_hint, draw_limbs, round_pen
from poseviewer.drawing.palette import ORIGIN_COLOURS, Palette, translucent
from poseviewer.drawing.scene import Scene, draw_scene
from poseviewer.drawing.shapes import draw_points, polygon, saved
from poseviewer.drawing.view import View, frame_box
from poseviewer.estimation.silhouette.belief import Belief
from poseviewer.estimation.silhouette.descriptor import CROP, FARTHEST, GRID, SIZE_IN_CROP
from poseviewer.estimation.silhouette.outline import box_corners
from poseviewer.labels.poses import Origin
from poseviewer.voting.vote_maps import VoteMaps

_GAP, _CAPTION = 8, 22
_PARTICLE = ORIGIN_COLOURS[Origin.ESTIMATED]
_DIMMED = (np.arange(256) * 0.7).astype(np.uint8)
# From deep inside, over the outline, to far outside.
_DISTANCE_STOPS = (-1, -0.02, 0.02, 1, 3)
_DISTANCE_COLOURS = np.array([(196, 78, 24), (255, 226, 176), (200, 226, 248), (40, 92, 160), (18, 30, 56)])


def _strengths(belief: Belief) -> np.ndarray:
    """How strongly to draw each particle, from 0 to 1. Unlikely ones stay just visible."""
    logs = belief.particles.log_weights if belief.particles else np.zeros(1)
    return np.exp((logs - logs.max()) / 4)


class SilhouetteSheet:
    def __init__(
        self, belief: Belief, image: np.ndarray, pixel_aspect: float, colours: Palette, maps: VoteMaps | None = None
    ) -> None:
        self._belief, self._image, self._aspect, self._colours, self._maps = belief, image, pixel_aspect, colours, maps

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        """Draws the sheet, and yields after each tile."""
        painter.fillRect(area, QColor(self._colours.panel))
        room = area.adjusted(_GAP, 2, 0, 0)
        found = self._belief.particles is not None
        tiles: list[tuple[str, Callable[[QPainter, QRectF], None], tuple[float, ...], bool]] = [
            ("2D density" if self._maps else "Particles' boxes", self._boxes, (0, 0, 0.31, 1), True),
            ("Foreground mask", self._mask, (0.31, 0, 0.46, 0.48), True),
            ("Distance field", self._distances, (0.77, 0, 0.23, 0.48), self._belief.evidence.outline is not None),
            ("Particles' view angles", self._angles, (0.31, 0.48, 0.23, 0.52), found),
            ("From the side", lambda p, a: self._pose(p, a, -90), (0.54, 0.48, 0.23, 0.52), found),
            ("From 45°", lambda p, a: self._pose(p, a, -45), (0.77, 0.48, 0.23, 0.52), found),
        ]
        for title, draw, shares, known in tiles:
            x, y, width, height = np.multiply(shares, (room.width(), room.height()) * 2).tolist()
            tile = QRectF(room.x() + x, room.y() + y + _CAPTION, width - _GAP, height - _CAPTION - _GAP)
            painter.setPen(QColor(self._colours.muted))
            painter.drawText(
                QRectF(tile.x(), tile.y() - _CAPTION, width, _CAPTION), Qt.AlignmentFlag.AlignVCenter, title
            )
            with saved(painter):
                painter.setClipRect(tile)
                painter.fillRect(tile, QColor(self._colours.backdrop))
                if known:
                    draw(painter, tile)
                else:
                    draw_hint(painter, tile, "Nobody is tracked in this frame", self._colours.muted)
            yield

    def _boxes(self, painter: QPainter, area: QRectF) -> None:
        belief, outline = self._belief, self._belief.evidence.outline
        around = Box.around(box_corners(outline.box, belief.camera, (0.72, 1.16))) if outline else None
        view = View.fitting(around or frame_box(self._image), area, self._aspect)
        draw_frame(painter, view, self._image, area, _DIMMED)
        if self._maps:
            draw_heatmap(painter, view, self._maps)
            return
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for corners, strength in zip(view.to_screen(belief.particle_corners()), _strengths(belief), strict=False):
            painter.setPen(round_pen(translucent(_PARTICLE, 0.05 + 0.2 * strength), 0))
            painter.drawPolygon(polygon(corners))
        if belief.particles:
            painter.setPen(round_pen("#ffffff", 1.2))
            painter.drawPolygon(polygon(view.to_screen(belief.particle_corners()[belief.chosen])))
        if belief.xyz is not None:
            draw_limbs(painter, view, BODY, belief.camera.project(belief.xyz), width=2.5)

    def _mask(self, painter: QPainter, area: QRectF) -> None:
        mask, whole = self._belief.evidence.mask, frame_box(self._image)
        scene = cv2.resize(self._image, mask.shape[::-1]) // 5
        shown = cv2.max(scene, cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB))
        painter.drawImage(View.fitting(whole, area, self._aspect).rect(whole), to_qimage(shown))

    def _distances(self, painter: QPainter, area: QRectF) -> None:
        outline = self._belief.evidence.outline
        assert outline
        distances = outline.distances / (FARTHEST * SIZE_IN_CROP)
        shown = np.stack([np.interp(distances, _DISTANCE_STOPS, channel) for channel in _DISTANCE_COLOURS.T], -1)
        crop = frame_box(distances)
        view = View.fitting(crop, area)
        painter.fillRect(area, QColor(*_DISTANCE_COLOURS[-1].tolist()))
        painter.drawImage(view.rect(crop), to_qimage(shown.astype(np.uint8)))
        column, row, size = outline.in_crop(outline.box[None])[0]
        painter.setPen(round_pen(QColor(255, 255, 255, 90), max(area.width() / CROP, 1)))
        draw_points(painter, view.to_screen(GRID.T * size + (column, row)))

    def _angles(self, painter: QPainter, area: QRectF) -> None:
        """Seen from above, with the camera at the bottom: each spoke points the way that a particle faces."""
        belief, colours = self._belief, self._colours
        assert belief.particles
        centre, radius = area.center(), max(min(area.width(), area.height() - 44) / 2 - 10, 1)

        def spoke(angle: float, length: float) -> QLineF:
            return QLineF(centre, centre + QPointF(np.sin(angle), np.cos(angle)) * (length * radius))

        painter.setPen(round_pen(colours.border, 1))
        painter.setBrush(QColor(colours.panel))
        painter.drawEllipse(centre, radius, radius)
        for quarter in range(4):
            painter.drawLine(spoke(quarter * np.pi / 2, 1))
        for angle, strength in zip(belief.particles.angles, _strengths(belief), strict=True):
            painter.setPen(round_pen(translucent(_PARTICLE, 0.25 + 0.4 * strength), 1))
            painter.drawLine(spoke(angle, 0.35 + 0.65 * strength))
        painter.setPen(round_pen(colours.text, 2))
        painter.drawLine(spoke(belief.angle, 1))
        painter.setPen(QColor(colours.muted))
        labels, flag = QRectF(area.x(), centre.y() - radius - 20, area.width(), 2 * radius + 40), Qt.AlignmentFlag
        painter.drawText(labels, flag.AlignHCenter | flag.AlignTop, "facing away")
        painter.drawText(labels, flag.AlignHCenter | flag.AlignBottom, "facing the camera")

    def _pose(self, painter: QPainter, area: QRectF, yaw: float) -> None:
        pose = self._belief.body_pose()
        assert pose is not None
        scene = Scene([Figure(pose)], Ground().under(pose))
        draw_scene(painter, area, scene, scene.following(Orbit(yaw, 8, 3900)), self._colours)
