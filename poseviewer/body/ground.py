"""The vertical and the floor, as a camera sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.kinematics import dot, unit
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.support.errors import InputError

LEVEL_UP = (0.0, -1.0, 0.0)
# The ankle joint above the sole, as a share of the leg's length.
_ANKLE_SHARE = 0.085
_FEET, _KNEES = [Joint.RIGHT_FOOT, Joint.LEFT_FOOT], [Joint.RIGHT_KNEE, Joint.LEFT_KNEE]
_HIPS = [Joint.RIGHT_HIP, Joint.LEFT_HIP]


@dataclass(frozen=True)
class Ground:
    """`up` is a direction in the camera's frame, and `camera_height` the camera's millimetres above the floor."""

    up: tuple[float, float, float] = LEVEL_UP
    camera_height: float = 0.0

    def __post_init__(self) -> None:
        up = np.asarray(self.up, float)
        if up.shape != (3,) or not np.isfinite([*up, self.camera_height]).all() or not up.any():
            raise InputError("the vertical needs three finite numbers that are not all zero, and the floor one")
        object.__setattr__(self, "up", tuple(unit(up / np.abs(up).max()).tolist()))

    @classmethod
    def from_angles(cls, pitch: float, roll: float, camera_height: float = 0.0) -> "Ground":
        """The inverse of `pitch` and `roll`."""
        pitch, roll = np.radians(pitch), np.radians(roll)
        return cls((np.cos(pitch) * np.sin(roll), -np.cos(pitch) * np.cos(roll), -np.sin(pitch)), camera_height)

    @property
    def pitch(self) -> float:
        """Degrees by which the camera looks down."""
        return float(np.degrees(np.arcsin(-self.up[2])))

    @property
    def roll(self) -> float:
        """Degrees by which the vertical leans clockwise in the picture."""
        return float(np.degrees(np.arctan2(self.up[0], -self.up[1])))

    @cached_property
    def rotation(self) -> np.ndarray:
        """Its rows are the world's axes in the camera's frame: X to the right, Y up and Z towards the camera."""
        up = np.array(self.up)
        # A camera that looks straight up or down has no horizon, so its own x stays to the right.
        right = unit(np.cross((0, 0, 1), up) if abs(up[2]) < 0.999 else (1, 0, 0) - up[0] * up)
        return np.stack([right, up, np.cross(right, up)])

    def to_world(self, xyz: np.ndarray) -> np.ndarray:
        """Points (..., 3) with Y up, the floor at 0 and the origin under the camera."""
        return xyz @ self.rotation.T + (0, self.camera_height, 0)

    def to_camera(self, world: np.ndarray) -> np.ndarray:
        return (world - (0, self.camera_height, 0)) @ self.rotation

    def under(self, xyz: np.ndarray) -> "Ground":
        """The same vertical, with the floor where the poses (..., 15, 3) stand on it."""
        poses = xyz.reshape(-1, *xyz.shape[-2:])
        heights = poses @ np.array(self.up)
        leg = np.linalg.norm(poses[:, _HIPS] - poses[:, _KNEES], axis=-1)
        leg += np.linalg.norm(poses[:, _KNEES] - poses[:, _FEET], axis=-1)
        lowest, leg = np.fmin.reduce(heights, 1), leg[np.isfinite(leg)]
        if not np.isfinite(lowest).any():
            return self
        # Low rather than lowest: jumps lie far above the floor, and errors of depth a little to either side.
        floor = np.nanpercentile(lowest, 20) - (_ANKLE_SHARE * np.median(leg) if len(leg) else 0)
        return replace(self, camera_height=-float(floor))

    def to_json(self) -> dict[str, Any]:
        return {"up": list(self.up), "camera_height": self.camera_height}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Ground":
        return cls(tuple(data["up"]), float(data["camera_height"]))


def estimate_ground(xyz: np.ndarray, up: ArrayLike | None = None) -> Ground:
    """The ground under body poses (..., 15, 3). Without `up`, it is the way that standing people point."""
    poses = xyz.reshape(-1, *xyz.shape[-2:])
    return Ground(tuple(np.asarray(_standing_direction(poses) if up is None else up, float))).under(poses)


def _standing_direction(poses: np.ndarray) -> np.ndarray:
    """A person who stands keeps the trunk over the feet. Without such poses, the camera is taken to be level."""
    feet, neck = poses[:, _FEET].mean(1), poses[:, Joint.UPPER_SPINE]
    legs, trunk, whole = unit(poses[:, ROOT] - feet), unit(neck - poses[:, ROOT]), unit(neck - feet)
    known = np.isfinite(legs + trunk).all(-1)
    straight, whole = np.exp(12 * (dot(legs, trunk)[known] - 1)), whole[known]
    up = np.array(LEVEL_UP)
    # Narrowing in from level keeps lying and handstands from tipping the room over.
    for sharpness in (4, 12, 30):
        up = unit(straight * np.exp(sharpness * (whole @ up - 1)) @ whole + 0.002 * (1 + len(whole)) * up)
    return up
