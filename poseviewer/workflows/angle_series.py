"""One person's joint angles over a video, as curves to plot."""

from dataclasses import dataclass

import numpy as np

from poseviewer.body.flexion import FLEXION_NAMES, flexion_2d_over_time, flexion_3d
from poseviewer.body.kinematics import ANGLE_NAMES, joint_angles
from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import BODY
from poseviewer.labels.project import TRUTH, Project
from poseviewer.labels.remap import to_body
from poseviewer.support.progress import SILENT, Progress

_FLEXIONS = {"knee": "Knee flexion", "elbow": "Elbow flexion", "hip": "Thigh to trunk", "shoulder": "Arm to trunk"}
_UNSIDED = dict.fromkeys(name.removeprefix("right_").removeprefix("left_") for name in ANGLE_NAMES)
# What can be plotted, and its title: the signed flexions, then the rest of the Z-Y-X angles.
ANGLE_TITLES = _FLEXIONS | {
    name: name.replace("_", " ").capitalize() for name in _UNSIDED if name.removesuffix("_flexion") not in _FLEXIONS
}

_BLOCK = 2000


@dataclass(frozen=True, eq=False)
class Track:
    """One person's body in every frame of a video; NaN where there is none."""

    xy: np.ndarray  # (frames, 15, 2)
    xyz: np.ndarray  # (frames, 15, 3)

    def angles(self, angle: str, pixel_aspect: float | None = None) -> dict[str, np.ndarray]:
        """Degrees (frames,) for each side of one of `ANGLE_TITLES`. With `pixel_aspect`, a flexion in the picture."""
        if angle not in _FLEXIONS:
            names, values = ANGLE_NAMES, np.degrees(joint_angles(self.xyz))
        elif pixel_aspect is None:
            names, values = FLEXION_NAMES, flexion_3d(self.xyz)
        else:
            names, values = FLEXION_NAMES, flexion_2d_over_time(self.xy, pixel_aspect)
        return {
            name: values[:, at] for at, name in enumerate(names) if name in (angle, f"right_{angle}", f"left_{angle}")
        }


def has_image_plane(angle: str) -> bool:
    return angle in _FLEXIONS


def read_track(project: Project, video: int, person: int, truth: bool = False, progress: Progress = SILENT) -> Track:
    """What the window shows of the person, or else the truth."""
    frames = project.videos[video].frames
    track = Track(*(np.full((frames, len(BODY), size), np.nan, np.float32) for size in (2, 3)))
    for start in range(0, frames, _BLOCK):
        progress.check()
        poses = (
            project.read(video, TRUTH, start, start + _BLOCK) if truth else project.shown(video, start, start + _BLOCK)
        )
        if len(poses) and maps_onto_body(poses.skeleton):
            body = to_body(poses.of_person(person).between(0, frames))
            track.xy[body.frame], track.xyz[body.frame] = body.xy, body.xyz
    return track
