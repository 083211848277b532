"""The signed flexion angles that biomechanists report, in degrees, in 3D and in the image plane.

All are 0 when standing straight with the arms down. Flexion is positive; extension past straight is negative.
"Hip" is the thigh against the trunk and "shoulder" the upper arm against the trunk.
"""

import numpy as np

from poseviewer.body.kinematics import CHAINS, FOLD, dot, limb_directions, local_directions

_FACING_FRAMES = 31

FLEXION_NAMES = (
    "right_knee", "left_knee", "right_elbow", "left_elbow", "right_hip", "left_hip", "right_shoulder", "left_shoulder",
)  # fmt: skip

_LEGS_FIRST = [2, 3, 0, 1]
# Three points cannot tell a joint bent backwards from a limb that is twisted half a turn. Only a bend up to the first
# of these is signed by its direction, and one from the second on is always flexion.
_SIGNED_BENDS = np.radians([20, 35])
# A bend within this angle of straight forwards or backwards counts in full, and one straight sideways not at all.
_IN_LINE = np.cos(np.radians(45))


def flexion_3d(xyz: np.ndarray) -> np.ndarray:
    """Poses (..., 15, 3) to the angles (..., 8) of `FLEXION_NAMES`; NaN where a landmark is missing.

    Knees and elbows are the full angle between their two limbs, except for a slight bend to the side. Hips and
    shoulders are measured in the body's own sagittal plane, so they lose their meaning for a limb that points straight
    out to the side.
    """
    local = local_directions(xyz)
    first, second = local[..., CHAINS[:, 0], :], local[..., CHAINS[:, 1], :]
    swing = np.arctan2(first[..., 1], first[..., 0])

    # The bend itself needs no trunk, so a pose without one still has it.
    directions = limb_directions(xyz)
    bend = np.arccos(np.clip(dot(directions[..., CHAINS[:, 0], :], directions[..., CHAINS[:, 1], :]), -1, 1))
    folded = FOLD * (np.cos(swing) * second[..., 1] - np.sin(swing) * second[..., 0])
    # Both ramps keep the angle from jumping between frames.
    sign = np.clip(np.nan_to_num(folded / (_IN_LINE * np.sin(bend) + 1e-12), nan=1), -1, 1)
    sign += (1 - sign) * np.interp(bend, _SIGNED_BENDS, (0, 1))
    return _in_order(sign * bend, swing)


def flexion_2d(xy: np.ndarray, pixel_aspect: float = 1.0, facing: np.ndarray | float | None = None) -> np.ndarray:
    """Poses (..., 15, 2) to the same angles (..., 8) as they appear in the picture, which suits a side view.

    `facing` (...) is 1 for a person who, upright, faces the right of the picture, and -1 for the left. Without it,
    each pose's is read from the way its joints fold.
    """
    bend, swing = _image_angles(xy, pixel_aspect)
    side = np.asarray(facing_2d(xy, pixel_aspect) if facing is None else facing)[..., None]
    return _in_order(side * bend, side * swing)


def flexion_2d_over_time(xy: np.ndarray, pixel_aspect: float = 1.0) -> np.ndarray:
    """`flexion_2d` of one person's consecutive frames (N, 15, 2), whose facing is judged over about a stride."""
    return flexion_2d(xy, pixel_aspect, facing_2d(xy, pixel_aspect, _FACING_FRAMES))


def facing_2d(xy: np.ndarray, pixel_aspect: float = 1.0, window: int = 1) -> np.ndarray:
    """Which way poses (..., 15, 2) face, as `flexion_2d` takes it.

    For one person's consecutive frames (N, 15, 2), a `window` of frames carries the answer through straight poses.
    """
    bend, swing = _image_angles(xy, pixel_aspect)
    # Knees fold only one way; elbows and thighs mostly do.
    evidence = np.nansum(np.sin(bend) * (0.5, 0.5, 1, 1) + np.sin(swing) * (0, 0, 0.25, 0.25), -1)
    if window > 1 and len(evidence):
        evidence = np.convolve(evidence, np.ones(window))[(window - 1) // 2 :][: len(evidence)]
    return np.where(evidence < 0, -1.0, 1.0)


def _image_angles(xy: np.ndarray, pixel_aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Each chain's bend and swing (..., 4) for a person who faces right."""
    directions = limb_directions(xy * (pixel_aspect, 1))
    first, second = directions[..., CHAINS[:, 0], :], directions[..., CHAINS[:, 1], :]

    def turn(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.arctan2(a[..., 1] * b[..., 0] - a[..., 0] * b[..., 1], dot(a, b))

    return FOLD * turn(first, second), turn(-directions[..., :1, :], first)


def _in_order(bend: np.ndarray, swing: np.ndarray) -> np.ndarray:
    # An arm raised past the vertical goes on beyond 180 degrees; none reaches 120 degrees backwards.
    swing = np.where(swing < np.radians(-120), swing + 2 * np.pi, swing)
    return np.degrees(np.concatenate([bend[..., _LEGS_FIRST], swing[..., _LEGS_FIRST]], -1))
