"""The 3D scene on screen: drag to orbit, wheel to zoom, double-click to start again."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from poseviewer.drawing.figure import nearest_limb
from poseviewer.drawing.orbit import Orbit, Projection
from poseviewer.drawing.overlays import draw_hint
from poseviewer.drawing.scene import Scene, scene_strokes
from poseviewer.gui.jobs import Jobs
from poseviewer.gui.picture import GradualPicture
from poseviewer.gui.theme import palette

_DEGREES_PER_UNIT = 0.45
_CLICK_SLOP = 4
_LIMB_REACH = 14


class SceneView(GradualPicture):
    limb_clicked = Signal(int)  # of the first figure, as an index into BODY.limbs
    orbited = Signal(Orbit)  # by the user; connect it to `set_orbit` of other views to keep them in step

    def __init__(self, jobs: Jobs, hint: str = "") -> None:
        super().__init__(jobs)
        self.scene = Scene()
        self.orbit = Orbit()
        self.hint = hint  # shown while there is no figure
        self._viewpoint: str | None = None
        self._pressed = self._last = QPointF()
        self.setMinimumSize(140, 140)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def set_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.orbit = (
            scene.seen_from("camera", self.orbit) if self._viewpoint == "camera" else scene.following(self.orbit)
        )
        self.redraw()

    def set_orbit(self, orbit: Orbit) -> None:
        self._viewpoint, self.orbit = None, self.scene.following(orbit)
        self.redraw()

    def look_from(self, viewpoint: str) -> None:
        """One of `drawing.scene.VIEWPOINTS`."""
        self._viewpoint, self.orbit = viewpoint, self.scene.seen_from(viewpoint, self.orbit)
        self.redraw()

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        scene = self.scene
        yield from scene_strokes(painter, area, scene, self.orbit, palette())
        if not scene.figures:
            draw_hint(painter, area.adjusted(0, 0, 0, -area.height() / 4), self.hint, palette().muted)

    def _turn_to(self, orbit: Orbit) -> None:
        self.set_orbit(orbit)
        self.orbited.emit(orbit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._last = (event.position() - self._last) * _DEGREES_PER_UNIT, event.position()
        self._turn_to(self.orbit.turned(-moved.x(), moved.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = (event.position() - self._pressed).manhattanLength() <= _CLICK_SLOP
        if clicked and event.button() == Qt.MouseButton.LeftButton and (limb := self._limb_at(event)) is not None:
            self.limb_clicked.emit(limb)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self._limb_at(event) is None:
            self._turn_to(Orbit())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._turn_to(self.orbit.zoomed(1.15 ** (event.angleDelta().y() / 120)))

    def _limb_at(self, event: QMouseEvent) -> int | None:
        if not self.scene.figures:
            return None
        world = self.scene.ground.to_world(self.scene.figures[0].xyz)
        limb, distance = nearest_limb(world, Projection(self.orbit, QRectF(self.rect())), event.position())
        return limb if distance <= _LIMB_REACH else None
