"""The eye that looks at the 3D scene. The world is in millimetres, with Y up and the floor at 0."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRectF

NEAREST_MM = 150.0
# The focal length as a share of the view's height, or of its width if that is the tighter fit for a person.
_FOCAL_SHARE = 1.9
_PERSON_ASPECT = 0.85


@dataclass(frozen=True)
class Orbit:
    """The eye circles `target`. At yaw 0 it lies towards +Z, and a positive pitch looks down. In degrees."""

    yaw: float = 38.0
    pitch: float = 14.0
    distance: float = 4600.0
    target: tuple[float, float, float] = (0.0, 900.0, 0.0)

    @classmethod
    def from_eye(cls, eye: np.ndarray, target: np.ndarray) -> "Orbit":
        x, y, z = eye - target
        yaw, pitch = np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]).tolist()
        return cls(yaw, pitch, float(np.linalg.norm(eye - target)), tuple(target.tolist()))

    @property
    def axes(self) -> np.ndarray:
        """Rows: the screen's right, the screen's down, and the line of sight."""
        yaw, pitch = np.radians([self.yaw, self.pitch])
        (sy, sp), (cy, cp) = np.sin([yaw, pitch]).tolist(), np.cos([yaw, pitch]).tolist()
        return np.array([(cy, 0, -sy), (sy * sp, -cp, cy * sp), (-sy * cp, -sp, -cy * cp)])

    def turned(self, yaw: float, pitch: float) -> "Orbit":
        return replace(self, yaw=self.yaw + yaw, pitch=float(np.clip(self.pitch + pitch, -30, 90)))

    def zoomed(self, factor: float) -> "Orbit":
        return replace(self, distance=float(np.clip(self.distance / factor, 1200, 60_000)))


class Projection:
    """An orbit's picture of the world in one area of the screen."""

    def __init__(self, orbit: Orbit, area: QRectF) -> None:
        self.axes = orbit.axes
        self.eye = np.array(orbit.target) - orbit.distance * self.axes[2]
        self.focal = _FOCAL_SHARE * min(area.height(), area.width() / _PERSON_ASPECT)
        self.centre = np.array([area.center().x(), area.center().y()])

    def __call__(self, world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (..., 3) to screen positions (..., 2) and depths (...); both NaN behind the eye."""
        seen = (world - self.eye) @ self.axes.T
        depth = np.where(seen[..., 2] > NEAREST_MM, seen[..., 2], np.nan)
        return self.centre + self.focal * seen[..., :2] / depth[..., None], depth


def facing_yaw(left_to_right: np.ndarray) -> float:
    """The yaw from which a person is seen from the front, given the world direction from their left to right."""
    return float(np.degrees(np.arctan2(left_to_right[2], -left_to_right[0])))
