"""A person's box: the tight extent of their landmarks, in pixels."""

from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, xy: np.ndarray) -> "Box | None":
        """The extent of the points (L, 2) that are not missing, or None if all are."""
        present = xy[np.isfinite(xy).all(-1)]
        if not len(present):
            return None
        low, high = present.min(0), present.max(0)
        return cls(*map(float, low), *map(float, high - low))

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.x + self.width / 2, self.y + self.height / 2])

    @property
    def longest_side(self) -> float:
        return max(self.width, self.height)

    def padded(self, margin: float) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(width, 0) * max(height, 0)
        return shared / (self.width * self.height + other.width * other.height - shared) if shared else 0.0
