"""Poses without their heading, as priors store them, and when two of them count as the same."""

import numpy as np

from poseviewer.body.kinematics import (
    CHAIN_ANGLES,
    angles_of,
    assemble,
    limb_directions,
    local_directions,
    trunk_frames,
    unit,
)
from poseviewer.body.skeleton import Joint


def upright_directions(xyz: np.ndarray) -> np.ndarray:
    """The limb directions (..., 14, 3) of poses with y down, turned about the vertical to face the camera."""
    right = xyz[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :] - xyz[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :]
    across = right.sum(-2)
    heading = np.arctan2(across[..., 2], -across[..., 0])[..., None]
    x, y, z = np.moveaxis(limb_directions(xyz), -1, 0)
    return np.stack([np.cos(heading) * x - np.sin(heading) * z, y, np.sin(heading) * x + np.cos(heading) * z], -1)


def interpolate(first: np.ndarray, second: np.ndarray, fraction: np.ndarray | float) -> np.ndarray:
    """The directions (..., 14, 3) that lie `fraction` (...) of the way from the first pose's to the second's."""
    return unit(first + (second - first) * np.asarray(fraction, first.dtype)[..., None, None])


def comparable_angles(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The joint angles and the trunk's pitch and roll (..., 26), and how much a difference in each one counts.

    Euler angles swing wildly where the pose barely moves: the twist of a straight limb, and the flexion and twist of
    one that points sideways. There they count for less, or every such frame would be a new pose.
    """
    xyz = assemble(directions, np.ones(directions.shape[-2], directions.dtype))
    vertical = trunk_frames(xyz)[1][..., 1, :]
    pitch, roll = np.arctan2(vertical[..., 1], vertical[..., 0]), np.arcsin(np.clip(vertical[..., 2], -1, 1))
    angles = np.concatenate([angles_of(local_directions(xyz)), pitch[..., None], roll[..., None]], -1)
    flexion, abduction, twist, bend = CHAIN_ANGLES.T
    weights = np.ones_like(angles)
    weights[..., flexion] = np.cos(angles[..., abduction])
    weights[..., twist] = np.sin(angles[..., bend]) * weights[..., flexion]
    return angles, weights
