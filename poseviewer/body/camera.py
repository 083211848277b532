"""The pinhole camera, with OpenCV's lens distortion."""

from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np

from poseviewer.support.errors import InputError

# A phone's main lens (28 mm on 36 mm film, cropped a little for video), as a share of the picture's long side.
_PHONE_FOCAL_SHARE = 0.85


@dataclass(frozen=True)
class Camera:
    """Focal lengths and centre in pixels. Points are in millimetres: x right, y down, z forward.

    `rotation` (a rotation vector) and `translation` (mm) take world points into the camera frame, where a
    calibration gives them. `assumed` marks a lens that the user did not give.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    rotation: tuple[float, ...] | None = None
    translation: tuple[float, ...] | None = None
    assumed: bool = False

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all():
            raise InputError("the camera's values must be finite numbers")
        if min(self.width, self.height, self.fx, self.fy) <= 0:
            raise InputError("the camera's width, height, fx and fy must be above zero")
        if len(self.distortion) not in ((0, 4) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise InputError(f"no lens model has {len(self.distortion)} distortion coefficients")

    @classmethod
    def typical(cls, width: int, height: int, pixel_aspect: float = 1.0) -> "Camera":
        """A phone's lens. `pixel_aspect` is a pixel's width over its height."""
        fy = _PHONE_FOCAL_SHARE * max(width * pixel_aspect, height)
        return cls(width, height, fy / pixel_aspect, fy, (width - 1) / 2, (height - 1) / 2, assumed=True)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def distorts(self) -> bool:
        return self.fisheye or any(self.distortion)

    def project(self, xyz: np.ndarray) -> np.ndarray:
        """Points (..., 3) to pixels (..., 2); NaN for those that are not in front of the camera."""
        flat = xyz[..., :2] / np.where(xyz[..., 2:] > 0, xyz[..., 2:], np.nan)
        if not self.distorts or not flat.size:
            return flat * (self.fx, self.fy) + (self.cx, self.cy)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        points = np.insert(flat.reshape(-1, 1, 2).astype(float), 2, 1, axis=-1)
        return project(points, np.zeros(3), np.zeros(3), self.matrix, self._coefficients)[0].reshape(flat.shape)

    def normalise(self, xy: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) to the undistorted (x/z, y/z) of their rays."""
        if not self.distorts or not xy.size:
            return (xy - (self.cx, self.cy)) / (self.fx, self.fy)
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        # OpenCV's default of five rounds leaves pixels of error in the corners of a wide lens.
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-8)
        flat = undistort(xy.reshape(-1, 1, 2).astype(float), self.matrix, self._coefficients, criteria=criteria)
        return np.where(np.isnan(xy), np.nan, flat.reshape(xy.shape))

    @property
    def _coefficients(self) -> np.ndarray:
        return np.array(self.distortion or (0, 0, 0, 0), float)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value not in ((), None) and value is not False}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Camera":
        fields: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in data.items()}
        return cls(**fields)
