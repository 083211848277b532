"""Local features, and the interface that every keypoint detector has."""

from dataclasses import dataclass, fields, replace
from typing import Protocol

import cv2
import numpy as np

from poseviewer.body.box import Box


@dataclass(frozen=True, eq=False)
class Features:
    """Round image regions and what they look like. All arrays are float32."""

    xy: np.ndarray  # (N, 2) pixels
    radius: np.ndarray  # (N,) pixels, of the region that the descriptor covers
    angle: np.ndarray  # (N,) radians from the x axis towards the y axis, so clockwise on screen; 0 when upright
    response: np.ndarray  # (N,) the detector's strength, in its own units
    descriptors: np.ndarray  # (N, D); D may be 0 where the descriptors are no longer needed

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: slice | np.ndarray) -> "Features":
        return Features(*(getattr(self, field.name)[rows] for field in fields(self)))

    def strongest_first(self) -> "Features":
        return self[np.lexsort((self.angle, self.xy[:, 0], self.xy[:, 1], -self.response))]

    def moved(self, scale: float, shift: tuple[float, float] | np.ndarray) -> "Features":
        """The same features in a picture whose pixels are `scale` times these plus `shift`."""
        xy = (self.xy * scale + shift).astype(np.float32)
        return replace(self, xy=xy, radius=(self.radius * scale).astype(np.float32))


class Detector(Protocol):
    def detect(self, image: np.ndarray, region: Box | None = None) -> Features:
        """The features of an RGB or grey uint8 image, strongest first, with descriptors of unit length.

        With a region, only those whose centre lies in it; their descriptors still see the image around it.
        """
        ...


def to_grey(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(image) if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def inside(xy: np.ndarray, region: Box) -> np.ndarray:
    """Which of the points (N, 2) lie in the region."""
    offset = xy - (region.x, region.y)
    return ((offset >= 0) & (offset <= (region.width, region.height))).all(1)
