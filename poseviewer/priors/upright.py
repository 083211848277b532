"""Poses without their heading, as priors store them, and when two of them count as the same."""

import numpy as np

from poseviewer.body.kinematics import (
    angle_weights,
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
    """The joint angles and the trunk's pitch and roll (..., 26), and their `angle_weights`.

    The search turns a pose about the vertical but hardly tips it, so lying is another pose than standing.
    """
    xyz = assemble(directions, np.ones(directions.shape[-2], directions.dtype))
    frames = trunk_frames(xyz)
    down, forward, right = np.moveaxis(frames[1][..., 1, :], -1, 0)
    trunk = np.stack([np.arctan2(forward, down), np.arcsin(np.clip(right, -1, 1))], -1)
    angles = np.concatenate([angles_of(local_directions(xyz, frames)), trunk], -1)
    return angles, angle_weights(angles)
