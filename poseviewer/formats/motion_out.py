"""3D poses as motion-capture files: upright, on the floor, facing forwards and at an even rate."""

from dataclasses import replace

import numpy as np

from poseviewer.body.ground import estimate_ground
from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.formats.capture.recording import Recording
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.limits import check_points
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body
from poseviewer.media import DEFAULT_FPS
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

# A landmark that is missing for longer stays missing.
LONGEST_BRIDGE_SECONDS = 0.25
_NTSC = 1000 / 1001


def save_trc_poses(path: StrPath, file: LabelFile, rate: float | None = None) -> None:
    """OpenSim's axes: X forwards, Y up, Z to the right."""
    from poseviewer.formats.capture.trc import save_trc

    save_trc(path, _markers(file, rate))


def save_c3d_poses(path: StrPath, file: LabelFile, rate: float | None = None) -> None:
    """A gait laboratory's axes: X forwards, Y to the left, Z up."""
    from poseviewer.formats.capture.c3d import save_c3d

    recording = _markers(file, rate)
    save_c3d(path, replace(recording, points=recording.points[..., [0, 2, 1]] * (1, -1, 1)))


def save_bvh_poses(path: StrPath, file: LabelFile, rate: float | None = None) -> str:
    """BVH's axes: X to the left, Y up, Z forwards. The format holds one person, and has no gaps."""
    from poseviewer.formats.capture.bvh_writing import save_bvh

    people, _, fps = upright_motion(file, rate, longest_gap=np.inf)
    person, xyz = next(iter(people.items()))
    save_bvh(path, xyz[..., [2, 1, 0]] * (-1, 1, 1), fps)
    return f"A BVH file holds one person, and this is person {person}; export the others one by one." * (
        len(people) > 1
    )


def _markers(file: LabelFile, rate: float | None) -> Recording:
    """The main person's markers have plain names, which a model can match. The others' have a prefix."""
    people, time, fps = upright_motion(file, rate)
    main = next(iter(people))
    names = [name if person == main else f"person{person}:{name}" for person in people for name in BODY.landmarks]
    points = np.concatenate(list(people.values()), 1)
    seen = np.isfinite(points[..., 0]).any(0)
    return Recording([name for name, used in zip(names, seen, strict=True) if used], points[:, seen], fps, time=time)


def upright_motion(
    file: LabelFile, rate: float | None = None, longest_gap: float = LONGEST_BRIDGE_SECONDS
) -> tuple[dict[int, np.ndarray], np.ndarray, float]:
    """Each person's poses (samples, 15, 3) in millimetres, with the samples' times and their rate.

    The person who is there longest comes first. They start at the origin and, on the whole, face +X. Y is up.
    """
    poses = to_body(file.poses)
    poses = poses[np.isfinite(poses.xyz[..., 0]).any(1)]
    if not len(poses):
        raise InputError("there are no 3D poses to write; estimate or lift them first")
    ground = file.ground or estimate_ground(poses.xyz)
    world, seconds = ground.to_world(poses.xyz), poses.seconds()
    if (np.diff(seconds)[np.diff(poses.frame) > 0] <= 0).any():
        raise InputError(
            "its times do not rise from frame to frame; set its true frame rate (on the command line, --fps)"
        )
    order = sorted(poses.people, key=lambda person: -np.count_nonzero(poses.person == person))
    world = _centred(world, world[poses.person == order[0]])
    rate = rate or _own_rate(poses)
    count = int((seconds[-1] - seconds[0]) * rate + 0.05) + 1
    check_points(count * len(order), len(BODY))
    time = seconds[0] + np.arange(count) / rate
    rows = {person: poses.person == person for person in order}
    people = {p: resampled(world[r], seconds[r], poses.frame[r], time, longest_gap) for p, r in rows.items()}
    return people, time, rate


def _centred(world: np.ndarray, main: np.ndarray) -> np.ndarray:
    right = np.nansum(unit(main[:, Joint.RIGHT_HIP] - main[:, Joint.LEFT_HIP]), 0) * (1, 0, 1)
    right = unit(right) if right.any() else np.array([0.0, 0, 1])
    roots = main[np.isfinite(main[:, ROOT, 0]), ROOT]
    start = roots[0] * (1, 0, 1) if len(roots) else 0
    return (world - start) @ np.stack([np.cross((0, 1, 0), right), (0, 1, 0), right], 1)


def _own_rate(poses: Poses) -> float:
    """The mean rate. One that is nearly a whole number, or NTSC's, is taken to be that."""
    seconds, frames = poses.seconds(), int(poses.frame[-1] - poses.frame[0])
    if not frames:
        return DEFAULT_FPS
    rate = frames / float(seconds[-1] - seconds[0])
    usual = min((max(round(rate), 1), max(round(rate / _NTSC), 1) * _NTSC), key=lambda usual: abs(usual - rate))
    return float(usual) if abs(usual / rate - 1) < 5e-4 else round(rate, 3)


def resampled(xyz: np.ndarray, seconds: np.ndarray, frames: np.ndarray, time: np.ndarray, gap: float) -> np.ndarray:
    """One person's poses at other times. A landmark is not bridged over more than `gap` seconds of missing frames."""
    samples = np.full((len(time), *xyz.shape[1:]), np.nan)
    for landmark in range(xyz.shape[1]):
        seen = np.isfinite(xyz[:, landmark, 0])
        if not seen.any():
            continue
        known = seconds[seen]
        path = np.stack([np.interp(time, known, xyz[seen, landmark, axis]) for axis in range(3)], -1)
        after = np.searchsorted(known, time).clip(0, len(known) - 1)
        before = np.maximum(after - 1, 0)
        on_sample = np.minimum(np.abs(time - known[before]), np.abs(time - known[after])) < 2e-3
        short = (known[after] - known[before] <= gap) | (frames[seen][after] - frames[seen][before] == 1)
        usable = on_sample | (short & (time >= known[0]) & (time <= known[-1])) | np.isinf(gap)
        samples[usable, landmark] = path[usable]
    return samples
