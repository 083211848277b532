"""The body's landmarks from the joints of a rig: CMU in its conversions, Daz, Mixamo, Biped, Unreal, SMPL, Theia3D."""

import numpy as np

from poseviewer.body.kinematics import dot, unit
from poseviewer.body.skeleton import BODY
from poseviewer.formats.capture.subjects import Roles, distance, spellings, typical

# A rig's "shoulder" is the collar bone if it also has an "arm", and its "hand" is past the wrist if it has a "wrist".
RIG_NAMES = spellings(
    {
        "cmu_neck": "upperneck neck1",
        "neck": "neck neck01 necklower",
        "head": "head",
        "head_tip": "headend headtopend headnub",
        "head_above": "headabove",
        "cmu": "lhipjoint",
    },
    {
        "shoulder": "upperarm uparm uarm arm shldr shldrbend humerus shoulder",
        "elbow": "forearm forearmbend lowerarm lowarm larm farm radius elbow",
        "hand": "wrist hand",
        "hip": "upleg upperleg thigh thighbend femur hip",
        "knee": "lowerleg lowleg leg shin shank calf tibia knee",
        "foot": "ankle foot",
    },
)

# From the base of the neck to the middle of the head, as a share of the trunk in CMU's skeletons.
HEAD_SHARE = 0.36


def rig_landmarks(points: np.ndarray, roles: Roles) -> dict[str, np.ndarray]:
    """Joints (frames, joints, 3), in any unit, to paths (frames, 3) by landmark."""
    joints = {role: points[:, columns[0]] for role, columns in roles.items()}
    found = {name: joints[name] for name in BODY.landmarks[3:] if name in joints}
    if not {"left_hip", "right_hip", "left_shoulder", "right_shoulder"} <= found.keys():
        return found
    hips, shoulders = ((found[f"left_{part}"] + found[f"right_{part}"]) / 2 for part in ("hip", "shoulder"))
    trunk = distance(shoulders, hips)
    neck = joints.get("cmu_neck", joints.get("neck")) if "cmu" in joints else joints.get("neck")
    if neck is None or not ("cmu" in joints or 0 <= typical(dot(neck - shoulders, unit(shoulders - hips))) < trunk / 5):
        neck = shoulders
    found["upper_spine"] = neck
    if "head" in joints:
        found["head"] = _head(joints, neck, trunk)
    return found


def _head(joints: dict[str, np.ndarray], neck: np.ndarray, trunk: float) -> np.ndarray:
    """CMU's head bone ends in the middle of the head. Other rigs' end at the crown, or have no length."""
    base = joints["head"]
    tips = (joints[role] for role in ("head_tip", "head_above") if role in joints)
    if "cmu" in joints and distance(joints.get("head_tip", base), base) > 0:
        return joints["head_tip"]
    direction = next((tip - base for tip in tips if distance(tip, base) > 0), base - neck)
    return base + unit(direction) * max(HEAD_SHARE * trunk - distance(base, neck), 0)
