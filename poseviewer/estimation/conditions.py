"""What every method needs to know besides the evidence."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import BODY, DEFAULT_HEIGHT_MM
from poseviewer.labels.poses import Poses
from poseviewer.priors.prior import Prior

# (frame, person) -> for each limb, -1 if its far end is nearer the camera, 1 if farther, 0 if the user did not say.
Depths = Mapping[tuple[int, int], np.ndarray]
# One height for everyone, or one for some of the people.
Heights = float | Mapping[int, float | None] | None


@dataclass(frozen=True, eq=False)
class Conditions:
    camera_at: Callable[[int], Camera]  # the images of a folder may differ in size
    prior: Prior
    heights: Heights = None
    ground: Ground | None = None
    depths: Depths = field(default_factory=dict)
    stills: bool = False
    seed: int = 0

    def height_of(self, person: int) -> float | None:
        return self.heights.get(person) if isinstance(self.heights, Mapping) else self.heights

    def scale_of(self, person: int) -> float:
        """Millimetres of this person in a metre of someone of the default height."""
        return 1000 * (self.height_of(person) or DEFAULT_HEIGHT_MM) / DEFAULT_HEIGHT_MM

    def depths_of(self, poses: Poses) -> np.ndarray:
        """(N, 14), as in `Depths`."""
        signs = np.zeros((len(poses), len(BODY.limbs)), np.int8)
        if self.depths:
            for row, key in enumerate(zip(poses.frame.tolist(), poses.person.tolist(), strict=True)):
                signs[row] = self.depths.get(key, 0)
        return signs

    def cameras(self, frames: np.ndarray) -> Iterator[tuple[Camera, np.ndarray]]:
        """Each camera, with the rows of `frames` that it took."""
        rows: dict[Camera, list[int]] = {}
        for row, frame in enumerate(frames.tolist()):
            rows.setdefault(self.camera_at(frame), []).append(row)
        return ((camera, np.array(own)) for camera, own in rows.items())

    def rays(self, frames: np.ndarray, xy: np.ndarray) -> np.ndarray:
        rays = np.empty(xy.shape)
        for camera, rows in self.cameras(frames):
            rays[rows] = camera.normalise(xy[rows])
        return rays

    def pixels(self, frames: np.ndarray, xyz: np.ndarray) -> np.ndarray:
        xy = np.empty((*xyz.shape[:-1], 2))
        for camera, rows in self.cameras(frames):
            xy[rows] = camera.project(xyz[rows])
        return xy
