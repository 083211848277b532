"""Bones that bend a standing figure into a pose which is given only by its 15 landmarks."""

from enum import IntEnum

import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import Joint

ANKLE_HEIGHT = 78.0
_TOE_REACH = 165.0
_UP = np.array([0.0, 1.0, 0.0])

# The figure as it is modelled: facing +z, with its left at +x, and its limbs straight down.
REST = np.array(
    [(0, 705, 0), (0, 520, 0), (0, 0, 0)]
    + [(side * 180, y, 0) for side in (-1, 1) for y in (470, 180, -50)]
    + [(side * 90, y, 0) for side in (-1, 1) for y in (0, -410, -830)],
    float,
)

# Each limb's first landmark. Its bones are, in order: upper part, middle joint, lower part, and hand or foot.
ARMS = (Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER)
LEGS = (Joint.RIGHT_HIP, Joint.LEFT_HIP)
_LIMBS = np.array([*ARMS, *LEGS])


class Bone(IntEnum):
    PELVIS = 0
    CHEST = 1
    HEAD = 2


def first_bone(limb: Joint) -> int:
    return len(Bone) + 4 * _LIMBS.tolist().index(limb)


def _frames(left: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) whose y axis is `up`, and whose x axis is as near to `left` as that allows."""
    y = unit(up)
    x = unit(left - y * (left * y).sum(-1, keepdims=True))
    return np.stack([x, y, np.cross(x, y)], -1)


def _level_feet(shins: np.ndarray, ankle_heights: np.ndarray) -> np.ndarray:
    """Feet stand square to the shin, except that neither toes nor heel go through the floor."""
    left, up, forward = np.moveaxis(shins, -1, 0)
    lowest = -np.clip((ankle_heights - ANKLE_HEIGHT) / _TOE_REACH, 0, 1)
    rise = np.clip(forward[:, 1], lowest, 0.3 - 2 * lowest)
    ahead = unit(forward * (1, 0, 1)) * np.sqrt(1 - rise**2)[:, None] + rise[:, None] * _UP
    return np.where(up[:, 1, None, None] > 0.5, _frames(left, np.cross(ahead, left)), shins)


def bone_transforms(joints: np.ndarray, scale: float) -> np.ndarray:
    """Matrices (bones, 3, 4) from `REST` to the landmarks (15, 3). `scale` sets the girth."""
    head, neck, root = joints[:3]
    hips, shoulders = (unit(joints[left] - joints[right]) for right, left in (LEGS, ARMS))
    spine = unit(neck - root)
    trunk = _frames(np.array([hips, shoulders, shoulders + hips / 2]), np.array([spine, spine, head - neck]))

    top, middle, end = joints[_LIMBS], joints[_LIMBS + 1], joints[_LIMBS + 2]
    upper, lower = unit(top - middle), unit(middle - end)
    # A straight limb shows no hinge, so it keeps the one that a plain swing from hanging down would give it.
    left = trunk[[Bone.CHEST, Bone.CHEST, Bone.PELVIS, Bone.PELVIS], :, 0]
    swung = left - (upper + spine) * ((left * upper).sum(-1) / (1.05 + upper @ spine))[:, None]
    hinge = np.cross(upper, lower) * np.array([[-1], [-1], [1], [1]])
    hinge = unit(hinge * np.linalg.norm(hinge, axis=-1, keepdims=True) + 0.25 * swung)
    limbs = _frames(hinge[:, None], np.stack([upper, upper + lower, lower, lower], 1))
    limbs[2:, 3] = _level_feet(limbs[2:, 2], end[2:, 1])

    def stretch(a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
        return np.linalg.norm(joints[a] - joints[b], axis=-1) / np.linalg.norm(REST[a] - REST[b], axis=-1)

    linear = np.concatenate([trunk, limbs.reshape(-1, 3, 3)]) * scale
    linear[:2, :, 1] *= stretch(Joint.UPPER_SPINE, Joint.LOWER_SPINE) / scale
    linear[3::4, :, 1] *= stretch(_LIMBS, _LIMBS + 1)[:, None] / scale
    linear[5::4, :, 1] *= stretch(_LIMBS + 1, _LIMBS + 2)[:, None] / scale
    pivots = [Joint.LOWER_SPINE, Joint.UPPER_SPINE, Joint.HEAD, *(_LIMBS[:, None] + [0, 1, 1, 2]).ravel()]
    shift = joints[pivots] - (linear @ REST[pivots, :, None])[..., 0]
    # The chest carries the shoulders, wherever they are shrugged to.
    shift[Bone.CHEST] += joints[list(ARMS)].mean(0) - linear[Bone.CHEST] @ REST[list(ARMS)].mean(0) - shift[Bone.CHEST]
    return np.concatenate([linear, shift[..., None]], -1)


def skin_weights(bones: np.ndarray) -> np.ndarray:
    """Weights (V, bones) for vertices whose fractional bone number lies between two neighbours."""
    return np.maximum(1 - np.abs(bones[:, None] - np.arange(len(Bone) + 4 * len(_LIMBS))), 0)
