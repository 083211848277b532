"""A camera placed in the rendered world, where Y is up and the floor is at 0."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.camera import Camera
from poseviewer.body.kinematics import unit
from poseviewer.synthetic.meshes import turn_about


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    eye: np.ndarray
    rotation: np.ndarray  # its rows are the camera's right, down and forward

    @classmethod
    def looking(cls, eye: ArrayLike, at: ArrayLike, size: tuple[int, int], focal: float, roll: float = 0) -> "View":
        forward = unit(np.subtract(at, eye, dtype=float))
        right = unit(np.cross(forward, (0, 1, 0)))
        rotation = turn_about(2, roll) @ np.array([right, np.cross(forward, right), forward])
        width, height = size
        camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        return cls(camera, np.asarray(eye, float), rotation)

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        return (points - self.eye) @ self.rotation.T

    def projection(self, zoom: int = 1, corner: tuple[int, int] = (0, 0)) -> np.ndarray:
        """The matrix (3, 4) onto a picture `zoom` times as fine, which starts at the pixel `corner`."""
        finer = np.diag([zoom, zoom, 1.0])
        finer[:2, 2] = (zoom - 1) / 2 - zoom * np.array(corner)
        return finer @ self.camera.matrix @ np.column_stack([self.rotation, -self.rotation @ self.eye])
