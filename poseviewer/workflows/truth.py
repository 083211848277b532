"""Ground truth for a video: motion capture, seen through a calibrated camera."""

import re
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import LEVEL_UP, Ground
from poseviewer.body.skeleton import BODY
from poseviewer.formats.calibration import fit_to_size, load_camera
from poseviewer.formats.capture.cleaning import LONGEST_BRIDGE_SECONDS
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.mocap import Motion, load_mocap
from poseviewer.formats.motion_out import resampled
from poseviewer.formats.registry import describe_media
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.wording import counted

# The cosine beyond which the recording's vertical lies too flat in the picture to be believed.
_LEAST_UPRIGHT = 0.45


def make_truth(
    media: Media | StrPath,
    mocap: Motion | StrPath,
    camera: Camera | StrPath,
    offset: float = 0.0,
    *,
    axes: str | None = None,
    markers: Any = None,
    fps: float | None = None,
    mocap_fps: float | None = None,
) -> LabelFile:
    """2D labels and 3D in the camera's frame, for every frame that the recording covers.

    `offset` is the seconds from the recording's first frame to the video's. `axes` gives the calibration's x, y and z
    as axes of the recording, such as "zxy" or "x-zy", where the two differ.
    """
    if not isinstance(media, Media):
        with open_video(media, fps) as opened:
            return make_truth(opened, mocap, camera, offset, axes=axes, markers=markers, mocap_fps=mocap_fps)
    source = None if isinstance(camera, Camera) else camera
    lens = fit_to_size(camera, media.size()) if isinstance(camera, Camera) else load_camera(camera, size=media.size())
    if lens.rotation is None or lens.translation is None:
        raise InputError("the calibration has no extrinsics: the camera's rotation and translation are needed", source)
    motion = mocap if isinstance(mocap, Motion) else load_mocap(mocap, markers, mocap_fps)
    turn = cv2.Rodrigues(np.array(lens.rotation, float))[0] @ _axes_matrix(axes or "xyz") @ motion.rotation.T
    up = turn @ LEVEL_UP
    if axes is None and up @ LEVEL_UP < _LEAST_UPRIGHT:
        raise InputError(
            "the recording would not stand upright in this camera, so their axes seem to differ; choose the axes "
            "(on the command line, --axes): zxy for Pose2Sim's TRC files, or xyz for a turned or overhead camera",
            motion.path,
        )
    recorded = motion.poses
    start = recorded.time[0] - recorded.frame[0] / motion.fps
    time = start + offset + media.timestamps - media.timestamps[0]
    parts = []
    for person in recorded.people:
        own = recorded.of_person(person)
        xyz = resampled(own.xyz, own.time, own.frame, time, LONGEST_BRIDGE_SECONDS) @ turn.T + lens.translation
        frames = np.flatnonzero(np.isfinite(xyz[..., 0]).any(1))
        xy, visibility = _seen(xyz[frames], lens)
        times = media.timestamps[frames]
        parts.append(Poses.create(BODY, frames, person, xy=xy, xyz=xyz[frames], visibility=visibility, time=times))
    poses = Poses.concatenate(BODY, parts)
    if not len(poses):
        length = recorded.time[-1] - start
        raise InputError(f"with an offset of {offset:g} s, none of its {length:.1f} s falls in the video", motion.path)
    in_view = np.isfinite(poses.xy[..., 0]).any(1)
    if not in_view.any():
        raise InputError("nobody would be in the picture; are the camera, its units and the axes right?", motion.path)
    poses = poses[in_view]
    covered = f"The recording covers {len(np.unique(poses.frame)):,} of {counted(len(media), 'frame')}."
    file = LabelFile(poses, ground=Ground(tuple(up)).under(poses.xyz), notes=(covered, *motion.notes))
    return describe_media(replace(file, size=media.size()), media)


def _axes_matrix(axes: str) -> np.ndarray:
    parts = re.findall(r"([+-]?)([xyz])", axes.lower())
    matrix = np.array([np.eye(3)["xyz".index(axis)] * (-1 if sign == "-" else 1) for sign, axis in parts])
    if len(parts) != 3 or round(np.linalg.det(matrix)) != 1:
        raise InputError(f"the axes {axes!r} must be x, y and z, in an order and with signs that do not mirror")
    return matrix


def _seen(xyz: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Pixels and visibility. Far from its axis a lens model folds back, putting points into the picture."""
    xy = camera.project(xyz)
    inside = (xy.min(-1) >= -0.5) & (xy[..., 0] <= camera.width - 0.5) & (xy[..., 1] <= camera.height - 0.5)
    if camera.distorts:
        with np.errstate(all="ignore"):
            inside &= np.linalg.norm(camera.normalise(xy) - xyz[..., :2] / xyz[..., 2:], axis=-1) < 0.02
    outside = np.isfinite(xyz[..., 0]) & ~inside
    return np.where(inside[..., None], xy, np.nan), np.where(outside, Visibility.OUTSIDE, Visibility.VISIBLE)
