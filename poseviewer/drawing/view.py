"""Where a frame's pixels fall on the surface that is being painted."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from poseviewer.body.box import Box


@dataclass(frozen=True)
class View:
    """screen = pixel * scale + offset. Pixel centres lie on integers, so a frame starts at (-0.5, -0.5)."""

    scale: tuple[float, float]
    offset: tuple[float, float]

    @classmethod
    def fitting(cls, region: Box, area: QRectF, pixel_aspect: float = 1.0) -> "View":
        """The largest view that shows `region` in the middle of `area`."""
        zoom = min(area.width() / max(region.width * pixel_aspect, 1e-6), area.height() / max(region.height, 1e-6))
        zoom = max(zoom, 1e-6)
        return cls((zoom * pixel_aspect, zoom), (0, 0)).placing(region.centre, area.center())

    def placing(self, xy: ArrayLike, position: QPointF) -> "View":
        """The same scale, moved so that pixel `xy` falls on `position`."""
        x, y = np.multiply(xy, self.scale).tolist()
        return replace(self, offset=(position.x() - x, position.y() - y))

    def zoomed(self, factor: float) -> "View":
        return replace(self, scale=(self.scale[0] * factor, self.scale[1] * factor))

    def to_screen(self, xy: ArrayLike) -> np.ndarray:
        return np.multiply(xy, self.scale) + self.offset

    def to_pixel(self, position: QPointF) -> np.ndarray:
        return np.subtract((position.x(), position.y()), self.offset) / self.scale

    def point(self, xy: ArrayLike) -> QPointF:
        return QPointF(*self.to_screen(xy).tolist())

    def rect(self, box: Box) -> QRectF:
        return QRectF(self.point((box.x, box.y)), self.point((box.x + box.width, box.y + box.height)))


def frame_box(image: np.ndarray) -> Box:
    return Box(-0.5, -0.5, image.shape[1], image.shape[0])
