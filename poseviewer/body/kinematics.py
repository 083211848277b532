"""Local frames and the body's 24 joint angles, and forward kinematics back to landmarks.

Every local frame has x down (or along its limb), y forward and z to the person's right, so that Z-Y-X angles read
as flexion, abduction and twist. Signs are mirrored on one side: the same number means the same on the left and right.
Angles are in radians. The lower spine is taken to lie between the hips.
"""

import numpy as np

from poseviewer.body.skeleton import BODY, ROOT, Joint

PARENTS, CHILDREN = np.array(BODY.limbs).T.copy()
# A limb is named by the landmark at its far end.
LIMB_TO = {Joint(child): limb for limb, child in enumerate(CHILDREN)}
# (first limb, second limb) of the right arm, left arm, right leg and left leg.
CHAINS = np.array([[3, 4], [6, 7], [9, 10], [12, 13]])
MIRRORED_LIMBS = np.array([LIMB_TO[Joint(BODY.mirror[child])] for child in CHILDREN])

_SIDES = ("right", "left")
ANGLE_NAMES = (
    "spine_lean", "spine_twist", "head_flexion", "head_lean",
    *(f"{side}_collar_{angle}" for side in _SIDES for angle in ("elevation", "protraction")),
    *(
        f"{side}_{angle}"
        for ball, hinge in (("shoulder", "elbow"), ("hip", "knee"))
        for side in _SIDES
        for angle in (f"{ball}_flexion", f"{ball}_abduction", f"{ball}_twist", f"{hinge}_flexion")
    ),
)  # fmt: skip
# Where each chain's flexion, abduction, twist and bend are among the angles.
CHAIN_ANGLES = np.arange(8, 24).reshape(4, 4)

_OUTWARD = np.array([1.0, -1.0, 1.0, -1.0])
# Elbows fold forwards and knees backwards.
FOLD = np.array([1.0, 1.0, -1.0, -1.0])
# (landmark, limb): whether the limb lies between the root and the landmark.
ON_PATH = np.zeros((len(BODY), len(BODY.limbs)))
for _limb, (_parent, _child) in enumerate(BODY.limbs):
    ON_PATH[_child] = ON_PATH[_parent]
    ON_PATH[_child, _limb] = 1


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. A vector of zeros stays one."""
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-12)[..., None]


def limb_directions(xyz: np.ndarray) -> np.ndarray:
    """Poses (..., 15, 3) to unit vectors (..., 14, 3) from each parent to its child."""
    return unit(xyz[..., CHILDREN, :] - xyz[..., PARENTS, :])


def assemble(directions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Unit directions (..., 14, 3) and lengths (..., 14) to poses (..., 15, 3) with the lower spine at zero."""
    limbs = directions * lengths[..., None]
    xyz = np.zeros((*limbs.shape[:-2], len(BODY), 3), limbs.dtype)
    for limb, (parent, child) in enumerate(BODY.limbs):
        xyz[..., child, :] = xyz[..., parent, :] + limbs[..., limb, :]
    return xyz


def mirrored(xyz: np.ndarray) -> np.ndarray:
    """The same poses (..., 15, 3) done with the other side of the body, reflected in the plane x = 0."""
    return xyz[..., BODY.mirror, :] * np.array([-1, 1, 1], xyz.dtype)


def trunk_frames(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames of the pelvis and the chest, as rotations (..., 3, 3) whose columns are down, forward and right.

    The pelvis keeps the line of the hips exactly and the chest the line of the spine.
    """
    down = unit(xyz[..., ROOT, :] - xyz[..., Joint.UPPER_SPINE, :])
    hips = unit(xyz[..., Joint.RIGHT_HIP, :] - xyz[..., Joint.LEFT_HIP, :])
    ahead = unit(np.cross(hips, down))
    facing = unit(np.cross(xyz[..., Joint.RIGHT_SHOULDER, :] - xyz[..., Joint.LEFT_SHOULDER, :], down))
    return np.stack([np.cross(ahead, hips), ahead, hips], -1), np.stack([down, facing, np.cross(down, facing)], -1)


def local_directions(xyz: np.ndarray, frames: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
    """Limb directions (..., 14, 3) in the chest's frame above the waist and in the pelvis's frame below it.

    The spine's own direction says nothing in the chest's frame, so its row holds the line of the hips instead.
    `frames` are the poses' `trunk_frames`, if they are at hand.
    """
    pelvis, chest = frames or trunk_frames(xyz)
    directions = limb_directions(xyz)
    directions[..., 0, :] = pelvis[..., 2]
    waist = LIMB_TO[Joint.RIGHT_HIP]
    return np.concatenate([directions[..., :waist, :] @ chest, directions[..., waist:, :] @ pelvis], -2)


def joint_angles(xyz: np.ndarray) -> np.ndarray:
    """Poses (..., 15, 3) to the angles (..., 24) of `ANGLE_NAMES`; NaN where a landmark that they need is missing."""
    return angles_of(local_directions(xyz))


def angles_of(local: np.ndarray) -> np.ndarray:
    """The joint angles (..., 24) of `local_directions`. A straight limb has no twist to see, and gets 0."""
    x, y, z = np.moveaxis(local, -1, 0)
    angles = np.empty((*x.shape[:-1], len(ANGLE_NAMES)), local.dtype)
    angles[..., 0] = _arcsin(-x[..., 0])
    angles[..., 1] = np.arctan2(y[..., 0], z[..., 0])
    angles[..., 2] = np.arctan2(y[..., 1], -x[..., 1])
    angles[..., 3] = _arcsin(z[..., 1])
    for at, limb, outward in ((4, LIMB_TO[Joint.RIGHT_SHOULDER], 1), (6, LIMB_TO[Joint.LEFT_SHOULDER], -1)):
        angles[..., at] = np.arctan2(-x[..., limb], outward * z[..., limb])
        angles[..., at + 1] = _arcsin(y[..., limb])

    first, second = CHAINS.T
    x1, y1, z1 = x[..., first], y[..., first], z[..., first] * _OUTWARD
    x2, y2, z2 = x[..., second], y[..., second], z[..., second] * _OUTWARD
    flexion, level = np.arctan2(y1, x1), np.sqrt(x1 * x1 + y1 * y1)
    cos, sin = np.cos(flexion), np.sin(flexion)
    # The second limb across the first: towards where the hinge folds without twist, and outwards from there.
    folded = FOLD * (cos * y2 - sin * x2)
    sideways = FOLD * (level * z2 - z1 * (cos * x2 + sin * y2))
    across = np.sqrt(folded * folded + sideways * sideways)
    flexion_at, abduction_at, twist_at, bend_at = CHAIN_ANGLES.T
    angles[..., flexion_at] = flexion
    angles[..., abduction_at] = np.arctan2(z1, level)
    angles[..., twist_at] = np.where(across < 1e-9, 0, np.arctan2(sideways, folded))
    angles[..., bend_at] = np.arctan2(across, x1 * x2 + y1 * y2 + z1 * z2)
    return angles


def angle_weights(angles: np.ndarray) -> np.ndarray:
    """How much a change in each of the angles (..., 24) counts, from 0 to 1.

    Euler angles swing wildly where the pose barely moves: the twist of a straight limb, and the flexion and twist of
    one that points sideways.
    """
    flexion, abduction, twist, bend = CHAIN_ANGLES.T
    weights = np.ones_like(angles)
    weights[..., flexion] = np.cos(angles[..., abduction])
    weights[..., twist] = np.sin(angles[..., bend]) * weights[..., flexion]
    return weights


def local_frames(angles: np.ndarray, pelvis: np.ndarray | None = None) -> np.ndarray:
    """The frame (..., 14, 3, 3) of every limb, from the angles (..., 24) and the pelvis's frame."""
    from scipy.spatial.transform import Rotation

    def turn(z: np.ndarray | float = 0.0, y: np.ndarray | float = 0.0, x: np.ndarray | float = 0.0) -> np.ndarray:
        euler = np.stack(np.broadcast_arrays(z, y, x), -1)
        known = np.isfinite(euler).all(-1)[..., None, None]
        matrices = Rotation.from_euler("ZYX", np.nan_to_num(euler).reshape(-1, 3)).as_matrix()
        return np.where(known, matrices.reshape(*euler.shape, 3), np.nan)

    a = np.moveaxis(angles, -1, 0)
    pelvis = np.broadcast_to(np.eye(3) if pelvis is None else pelvis, (*angles.shape[:-1], 3, 3))
    chest = pelvis @ turn(y=a[0], x=a[1])
    frames = np.empty((*angles.shape[:-1], len(BODY.limbs), 3, 3))
    frames[..., LIMB_TO[Joint.UPPER_SPINE], :, :] = chest
    frames[..., LIMB_TO[Joint.HEAD], :, :] = chest @ turn(z=-a[2], y=a[3])
    frames[..., LIMB_TO[Joint.RIGHT_SHOULDER], :, :] = chest @ turn(y=-a[4], x=-a[5])
    frames[..., LIMB_TO[Joint.LEFT_SHOULDER], :, :] = chest @ turn(y=a[6], x=a[7])
    frames[..., LIMB_TO[Joint.RIGHT_HIP], :, :] = frames[..., LIMB_TO[Joint.LEFT_HIP], :, :] = pelvis
    for chain, (first, second) in enumerate(CHAINS):
        flexion, abduction, twist, bend = a[CHAIN_ANGLES[chain]]
        ball = (chest if chain < 2 else pelvis) @ turn(flexion, -_OUTWARD[chain] * abduction, _OUTWARD[chain] * twist)
        frames[..., first, :, :] = ball
        frames[..., second, :, :] = ball @ turn(z=FOLD[chain] * bend)
    return frames


def forward_kinematics(angles: np.ndarray, lengths: np.ndarray, pelvis: np.ndarray | None = None) -> np.ndarray:
    """Angles (..., 24), limb lengths (..., 14) and the pelvis's frame to poses (..., 15, 3) around the lower spine."""
    up, down, right, left = (-1, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, -1)
    rest = np.array([up, up, *(axis for side in (right, left) * 2 for axis in (side, down, down))], float)
    return assemble(np.einsum("...lij,lj->...li", local_frames(angles, pelvis), rest), lengths)


def wrapped(angles: np.ndarray) -> np.ndarray:
    """The same angles between -pi and pi."""
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))


def _arcsin(sine: np.ndarray) -> np.ndarray:
    return np.arcsin(np.clip(sine, -1, 1))
