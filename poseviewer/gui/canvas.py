"""The video on screen: zoom, pan, and layers that draw over it and take the mouse."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QMouseEvent, QPainter, QWheelEvent

from poseviewer.body.box import Box
from poseviewer.drawing.images import draw_frame
from poseviewer.drawing.overlays import draw_hint
from poseviewer.drawing.shapes import saved
from poseviewer.drawing.view import View, frame_box
from poseviewer.gui.picture import Picture
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette

# Screen units for each pixel of the frame.
MOST_MAGNIFICATION = 48


class Layer:
    """Override what you need. Layers paint first to last, and are offered a press last to first."""

    def paint(self, painter: QPainter, view: View) -> None:
        """The painter is in screen units, and `view` maps the frame's pixels to them."""

    def press(self, event: QMouseEvent, view: View) -> bool:
        """Return True to take this press, and the drag that follows."""
        return False

    def drag(self, event: QMouseEvent, view: View) -> None:
        """The mouse moved after a press that this layer took."""

    def release(self, event: QMouseEvent, view: View) -> None:
        """The drag ended."""

    def abort(self) -> None:
        """The drag will get no release, because the frame or the workspace changed under it."""

    def hover(self, position: QPointF | None, view: View) -> None:
        """The mouse moved with no button down, or left."""


class VideoCanvas(Picture):
    """The wheel zooms, and a drag that no layer takes pans. It repaints after each mouse event by itself."""

    def __init__(self, state: AppState, layers: Sequence[Layer] = ()) -> None:
        super().__init__()
        self.state = state
        self.layers = list(layers)
        self._dragging: Layer | None = None
        self._grabbed: np.ndarray | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(200, 150)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for signal in (state.video_changed, state.frame_changed):
            signal.connect(self.abort_drag)
        for signal in (state.poses_changed, state.selection_changed, state.display_changed):
            signal.connect(self.update)

    @property
    def image(self) -> np.ndarray | None:
        return self.state.image

    @property
    def view(self) -> View | None:
        return self._view_in(QRectF(self.rect()))

    def _view_in(self, area: QRectF) -> View | None:
        if (image := self.image) is None:
            return None
        whole, display = frame_box(image), self.state.display
        view = View.fitting(whole, area, self.state.pixel_aspect).zoomed(display.zoom)
        return view.placing(whole.centre if display.centre is None else display.centre, area.center())

    def paint(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(palette().backdrop))
        view, image = self._view_in(area), self.image
        if view is None or image is None:
            waiting = "Opening the video…" if self.state.opened else "Add a video, or drop one here."
            draw_hint(painter, area, self.state.problem or waiting, palette().muted)
            return
        draw_frame(painter, view, image, area, self.state.display.tones)
        for layer in self._active_layers:
            with saved(painter):
                layer.paint(painter, view)

    @property
    def _active_layers(self) -> list[Layer]:
        """What cannot be seen cannot be edited either."""
        return self.layers if self.state.display.overlays else []

    def zoom_by(self, factor: float, position: QPointF | None = None) -> None:
        """The pixel under `position` stays there."""
        if not (view := self.view):
            return
        position = QRectF(self.rect()).center() if position is None else position
        zoom = self.state.display.zoom
        factor = max(min(factor, MOST_MAGNIFICATION / view.scale[1]), 1 / zoom)
        if zoom * factor < 1.001:
            self.state.change_display(zoom=1.0, centre=None)
        else:
            self._look(view.zoomed(factor).placing(view.to_pixel(position), position), zoom * factor)

    def zoom_to(self, region: Box) -> None:
        if view := self.view:
            close = View.fitting(region, QRectF(self.rect()), self.state.pixel_aspect)
            magnification = min(close.scale[1], MOST_MAGNIFICATION)
            self._look(close, max(self.state.display.zoom * magnification / view.scale[1], 1))

    def _look(self, view: View, zoom: float) -> None:
        if self.state.image is not None:
            centre = np.clip(view.to_pixel(QRectF(self.rect()).center()), 0, self.state.image.shape[1::-1])
            self.state.change_display(zoom=zoom, centre=tuple(centre.tolist()))

    def abort_drag(self) -> None:
        layer, self._dragging = self._dragging, None
        if layer:
            layer.abort()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (view := self.view) or self._dragging:
            return
        if event.button() != Qt.MouseButton.MiddleButton:
            self._dragging = next((layer for layer in self._active_layers[::-1] if layer.press(event, view)), None)
        self._grabbed = None if self._dragging else view.to_pixel(event.position())
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (view := self.view):
            return
        if self._dragging:
            self._dragging.drag(event, view)
        elif self._grabbed is not None and event.buttons() != Qt.MouseButton.NoButton:
            if self.state.display.zoom > 1:
                self._look(view.placing(self._grabbed, event.position()), self.state.display.zoom)
        else:
            for layer in self._active_layers:
                layer.hover(event.position(), view)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.buttons() != Qt.MouseButton.NoButton:
            return
        layer, self._dragging, self._grabbed = self._dragging, None, None
        if layer and (view := self.view):
            layer.release(event, view)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        if view := self.view:
            for layer in self.layers:
                layer.hover(None, view)
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        self.abort_drag()
