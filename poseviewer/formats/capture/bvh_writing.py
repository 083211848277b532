"""The body as a BVH rig, in metres as Blender reads it, with a T-pose at rest and the joint names of Mixamo."""

import numpy as np

from poseviewer.body.kinematics import CHAINS, FOLD, LIMB_TO, assemble, dot, limb_directions, unit
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.formats.capture.subjects import typical
from poseviewer.formats.table_writing import Decimals, write_table
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_UP, _DOWN, _LEFT, _RIGHT, _FORWARD = np.array([(0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1)], float)
_REST_DIRECTIONS = np.array([_UP, _UP, *[_RIGHT] * 3, *[_LEFT] * 3, _RIGHT, _DOWN, _DOWN, _LEFT, _DOWN, _DOWN])
# An adult's, for a limb that is never seen.
_USUAL_LENGTHS = np.array([548, 199, *(191, 295, 250) * 2, *(89, 403, 433) * 2], float)
_SPINE, _NECK = LIMB_TO[Joint.UPPER_SPINE], LIMB_TO[Joint.HEAD]
_PELVIS = LIMB_TO[Joint.RIGHT_HIP]

# name, parent, the landmark where it is, and the limb with which it turns
_RIG: list[tuple[str, str, Joint, int]] = [
    ("Hips", "", Joint.LOWER_SPINE, _PELVIS),
    ("Spine", "Hips", Joint.LOWER_SPINE, _SPINE),
    ("Neck", "Spine", Joint.UPPER_SPINE, _NECK),
    ("Head", "Neck", Joint.HEAD, _NECK),
]
for _side in ("Left", "Right"):
    _shoulder, _elbow, _hand, _hip, _knee, _foot = (
        Joint[f"{_side}_{part}".upper()] for part in ("shoulder", "elbow", "hand", "hip", "knee", "foot")
    )
    _RIG += [
        (f"{_side}Shoulder", "Spine", Joint.UPPER_SPINE, LIMB_TO[_shoulder]),
        (f"{_side}Arm", f"{_side}Shoulder", _shoulder, LIMB_TO[_elbow]),
        (f"{_side}ForeArm", f"{_side}Arm", _elbow, LIMB_TO[_hand]),
        (f"{_side}Hand", f"{_side}ForeArm", _hand, LIMB_TO[_hand]),
        (f"{_side}UpLeg", "Hips", _hip, LIMB_TO[_knee]),
        (f"{_side}Leg", f"{_side}UpLeg", _knee, LIMB_TO[_foot]),
        (f"{_side}Foot", f"{_side}Leg", _foot, LIMB_TO[_foot]),
    ]
_TIPS = {"Head": 0.1 * _UP, "LeftHand": 0.08 * _LEFT, "RightHand": 0.08 * _RIGHT}
_TOE = 0.13 * _FORWARD + 0.06 * _DOWN


def save_bvh(path: StrPath, xyz: np.ndarray, fps: float) -> None:
    """Poses (frames, 15, 3) in millimetres with Y up. Limbs keep their directions and get their median lengths."""
    from scipy.spatial.transform import Rotation

    if np.isnan(xyz[:, [ROOT, Joint.UPPER_SPINE, Joint.LEFT_HIP, Joint.RIGHT_HIP]]).any():
        raise InputError("a BVH rig needs the spine and both hips")
    lengths = np.array([typical(limb) for limb in limb_lengths(xyz).T])
    rest = assemble(_REST_DIRECTIONS, np.where(np.isnan(lengths), _USUAL_LENGTHS, lengths) / 1000)
    turns = _limb_turns(xyz)
    limbs = {name: limb for name, _, _, limb in _RIG}
    lines: list[str] = []
    channels = [xyz[:, ROOT] / 1000]

    def add(name: str, parent: str, landmark: Joint, limb: int, start: np.ndarray, indent: str) -> None:
        local = np.swapaxes(turns[:, limbs[parent]], 1, 2) @ turns[:, limb] if parent else turns[:, limb]
        angles = Rotation.from_matrix(local).as_euler("ZXY", suppress_warnings=True)
        channels.append(np.degrees(np.unwrap(angles, axis=0)))
        moves = "3" if parent else "6 Xposition Yposition Zposition"
        lines.extend([f"{indent}{'JOINT' if parent else 'ROOT'} {name}", f"{indent}{{"])
        lines.append(f"{indent}\t{_offset(rest[landmark] - start)}")
        lines.append(f"{indent}\tCHANNELS {moves} Zrotation Xrotation Yrotation")
        children = [joint for joint in _RIG if joint[1] == name]
        for child in children:
            add(*child, rest[landmark], indent + "\t")
        if not children:
            lines.extend(f"{indent}\t{line}" for line in ("End Site", "{", f"\t{_offset(_TIPS.get(name, _TOE))}", "}"))
        lines.append(f"{indent}}}")

    add(*_RIG[0], np.zeros(3), "")
    header = "\n".join(["HIERARCHY", *lines, "MOTION", f"Frames: {len(xyz)}", f"Frame Time: {1 / fps:.9f}", ""])
    write_table(path, header, [Decimals(np.concatenate(channels, 1), 4)], " ")


def _offset(vector: np.ndarray) -> str:
    return "OFFSET " + " ".join(f"{value + 0.0:.5f}" for value in vector)


def _frame(along: np.ndarray, hint: np.ndarray) -> np.ndarray:
    """Columns: `along`, what is left of `hint` square to it, and their cross product."""
    across = unit(hint - dot(hint, along)[..., None] * along + 1e-9 * np.cross(along, (0.3, 0.5, 0.8)))
    return np.stack([along, across, np.cross(along, across)], -1)


def _limb_turns(xyz: np.ndarray) -> np.ndarray:
    """(frames, 14, 3, 3): each limb's rotation from the T-pose. One that is missing stays in line with its parent."""
    directions = limb_directions(xyz)
    turns = np.empty((len(xyz), len(_REST_DIRECTIONS), 3, 3))

    def turn(limb: int, parent: int, rest_hint: np.ndarray, hint: np.ndarray | None = None) -> None:
        carried = turns[:, parent] @ _REST_DIRECTIONS[limb]
        known = dot(directions[:, limb], directions[:, limb]) > 0.5
        along = directions[:, limb] = np.where(known[:, None], directions[:, limb], carried)
        # The parent's axis, taken along by the shortest turn onto this limb.
        axis = turns[:, parent] @ rest_hint
        swung = axis - (dot(axis, along) / (1.001 + dot(carried, along)))[:, None] * (carried + along)
        swung = unit(swung) if hint is None else 0.15 * unit(swung) + np.nan_to_num(hint)
        turns[:, limb] = _frame(along, swung) @ _frame(_REST_DIRECTIONS[limb], rest_hint).T

    hips = unit(xyz[:, Joint.RIGHT_HIP] - xyz[:, Joint.LEFT_HIP])
    turns[:, _PELVIS] = _frame(hips, directions[:, _SPINE]) @ _frame(_RIGHT, _UP).T
    turn(_SPINE, _PELVIS, _RIGHT, unit(xyz[:, Joint.RIGHT_SHOULDER] - xyz[:, Joint.LEFT_SHOULDER]))
    turn(_NECK, _SPINE, _RIGHT)
    for chain, (upper, lower) in enumerate(CHAINS):
        parent = upper - 1 if chain < 2 else _PELVIS
        if chain < 2:
            turn(parent, _SPINE, _UP)
        # The bend shows the hinge's axis. A nearly straight limb does not, and so keeps the twist of its parent.
        bend = np.cross(directions[:, upper], directions[:, lower])
        hinge = np.cross(_REST_DIRECTIONS[upper], FOLD[chain] * _FORWARD)
        turn(upper, parent, hinge, 2 * bend * np.linalg.norm(bend, axis=-1, keepdims=True))
        turn(lower, upper, hinge)
    return turns
