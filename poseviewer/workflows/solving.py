"""What estimating and lifting share: their settings, and the way from people's 2D evidence to a result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground, estimate_ground
from poseviewer.body.mapping import maps_onto_body, missing_landmarks
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.estimation.conditions import Conditions, Heights
from poseviewer.estimation.geometric import estimate_focal
from poseviewer.estimation.other_skeletons import with_body
from poseviewer.estimation.per_frame import OnSearch, lift_frames
from poseviewer.formats.calibration import fit_to_size
from poseviewer.labels.people import check_height
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body
from poseviewer.labels.spool import Spool
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress
from poseviewer.workflows.result import METHODS, Estimate

# A calibration's axis is taken for the vertical if the poses agree with it to within this angle.
_AGREES = np.cos(np.radians(20))
_POSES_FOR_GROUND = 10_000


def check_method(method: str) -> str:
    if method.lower() not in METHODS:
        raise InputError(f"there is no method {method!r}; choose one of {', '.join(METHODS)}")
    return method.lower()


def check_heights(heights: Heights) -> None:
    for height in heights.values() if isinstance(heights, Mapping) else [heights]:
        check_height(height)


def cameras_for(
    camera: Camera | None, size_of: Callable[[int], tuple[int, int]], pixel_aspect: float
) -> Callable[[int], Camera]:
    """Each frame's camera: the given one fitted to the picture's size, or a phone's."""

    @cache
    def sized(size: tuple[int, int]) -> Camera:
        if camera is None or (camera.assumed and size != (camera.width, camera.height)):
            return Camera.typical(*size, pixel_aspect)
        return camera if size == (camera.width, camera.height) else fit_to_size(camera, size)

    return lru_cache(8192)(lambda frame: sized(size_of(frame)))


@dataclass(frozen=True, eq=False)
class Solved:
    """Some people's motion, and their ideas of the vertical."""

    poses: Poses
    body: Poses | None
    up: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def between(self, start: int, stop: int) -> "Solved":
        return Solved(self.poses.between(start, stop), self.body and self.body.between(start, stop), self.up)

    def numbered(self, person: int) -> "Solved":
        def own(poses: Poses) -> Poses:
            return replace(poses, person=np.full(len(poses), person))

        return Solved(own(self.poses), self.body and own(self.body), self.up)

    @classmethod
    def joined(cls, skeleton: Skeleton, parts: Sequence["Solved"]) -> "Solved":
        poses = Poses.concatenate(skeleton, [part.poses for part in parts])
        body = poses if skeleton == BODY else None
        if body is None and maps_onto_body(skeleton):
            body = Poses.concatenate(BODY, [part.body for part in parts if part.body])
        return cls(poses, body, sum((part.up for part in parts), np.zeros(3)))


class Finished:
    """The stretches of a run that are done with, in the order of their frames."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, self._up = skeleton, np.zeros(3)
        self._poses, self._body = Spool(skeleton), Spool(BODY)

    def __len__(self) -> int:
        return len(self._poses)

    def add(self, solved: Solved) -> None:
        self._poses.add(solved.poses)
        if self._skeleton != BODY and solved.body:
            self._body.add(solved.body)
        self._up = self._up + solved.up

    def whole(self) -> Solved:
        poses = self._poses.poses()
        body = poses if self._skeleton == BODY else self._body.poses() if maps_onto_body(self._skeleton) else None
        return Solved(poses, body, self._up)


def solve_frames(
    method: str, poses: Poses, conditions: Conditions, on_search: OnSearch | None = None, progress: Progress = SILENT
) -> Solved:
    if not maps_onto_body(poses.skeleton):
        return Solved(poses, None)
    body = lift_frames(method, to_body(poses), conditions, on_search, progress)
    return Solved(with_body(poses, body, conditions), body)


def with_fitted_lens(method: str, poses: Poses, conditions: Conditions) -> Conditions:
    """The geometric method picks the focal length of a lens that was not given, once for a clip."""
    if method != "geometric" or conditions.stills or not len(poses) or not maps_onto_body(poses.skeleton):
        return conditions
    first = conditions.camera_at(int(poses.frame[0]))
    if not first.assumed:
        return conditions
    lens = estimate_focal(to_body(poses).xy, first, conditions.prior)
    return replace(conditions, camera_at=lambda frame: lens if (own := conditions.camera_at(frame)) == first else own)


def conclude(
    solved: Solved,
    method: str,
    conditions: Conditions,
    first_frame: int,
    identified: bool = True,
    warnings: Iterable[str] = (),
) -> Estimate:
    camera, notes = conditions.camera_at(first_frame), list(warnings)
    ground, vertical_given = conditions.ground, conditions.ground is not None
    if solved.body is None:
        lacking = " or ".join(name for name in missing_landmarks(solved.poses.skeleton) if name.endswith("spine"))
        notes.append(f"The result is 2D only, since the skeleton has nothing to give the body's {lacking}.")
    elif ground is None and np.isfinite(xyz := solved.body.xyz[_some_rows(len(solved.body))]).any():
        ground = estimate_ground(xyz, solved.up if solved.up.any() else None)
        if (axis := _calibrated_up(camera, ground)) is not None:
            ground, vertical_given = estimate_ground(xyz, axis), True
    people = solved.poses.people
    height_given = all(conditions.height_of(person) for person in people) if people else bool(conditions.heights)
    return Estimate(
        solved.poses,
        solved.body,
        method,
        camera,
        ground,
        height_given,
        vertical_given,
        identified,
        tuple(notes),
        conditions.stills,
    )


def _some_rows(count: int) -> np.ndarray:
    """Spread over the clip, at no fixed step, which could pick the same person in every frame."""
    return np.linspace(0, count - 1, min(count, _POSES_FOR_GROUND)).round().astype(int)


def _calibrated_up(camera: Camera, ground: Ground) -> np.ndarray | None:
    """Calibrations do not say which of their axes is up, and one made against another camera has none that is."""
    if camera.rotation is None or not any(camera.rotation):
        return None
    from cv2 import Rodrigues

    axes = Rodrigues(np.array(camera.rotation, float))[0].T
    agreement = axes @ ground.up
    best = np.abs(agreement).argmax()
    return axes[best] * np.sign(agreement[best]) if abs(agreement[best]) > _AGREES else None
