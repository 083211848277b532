"""Biovision Hierarchy (.bvh)."""

import io
import re
from dataclasses import dataclass, field

import numpy as np

from poseviewer.formats.capture.chains import applied, rest, turned
from poseviewer.formats.capture.recording import MAX_CAPTURE_BYTES, MAX_JOINTS, Recording
from poseviewer.formats.limits import check_points
from poseviewer.formats.text import read_text, reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
_MAX_HIERARCHY_CHARACTERS = 2**21


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def load_bvh(path: StrPath) -> Recording:
    """The tip of a joint `head` is named `head_end`. It often has no length, so `head_above` shows its direction."""
    text = read_text(path, MAX_CAPTURE_BYTES)
    with reading(path, "a BVH file"):
        motion = _MOTION.search(text, 0, _MAX_HIERARCHY_CHARACTERS)
        if not motion:
            raise InputError("it has no MOTION section with a frame count and time; it is not BVH, or is cut off")
        joints = _hierarchy(text[: motion.start()])
        frames, channels = int(motion[1]), sum(len(joint.channels) for joint in joints)
        check_points(frames, len(joints))
        rows = text[motion.end() :].strip()
        found = len(re.findall(r"\n\s*", rows)) + 1 if rows else 0
        if found < max(frames, 1) or len(rows[rows.rfind("\n") + 1 :].split()) != channels:
            raise InputError(f"it should hold {frames} frames of {channels} values, and is cut off or damaged")
        check_points(found, len(joints))
        values = np.loadtxt(io.StringIO(rows), ndmin=2)
        return Recording([j.name for j in joints], _positions(joints, values), _rate(float(motion[2])), is_rig=True)


def _rate(frame_time: float) -> float:
    """0.008333 stands for 1/120."""
    rate = 1 / frame_time
    return float(round(rate)) if abs(rate - round(rate)) < 2e-4 * rate else rate


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints = [-1]
    for line in text.replace("{", "\n{\n").replace("}", "\n}\n").splitlines():
        key, *words = line.split() or [""]
        match key.upper():
            case "ROOT" | "JOINT":
                joints.append(_Joint(" ".join(words), open_joints[-1]))
            case "END":
                joints.append(_Joint(f"{joints[open_joints[-1]].name}_end", open_joints[-1]))
            case "{":
                open_joints.append(len(joints) - 1)
            case "}":
                open_joints.pop()
            case "OFFSET":
                joints[-1].offset = np.array(words, float).reshape(3)
            case "CHANNELS":
                joints[-1].channels = [word.lower() for word in words[1:]]
    if open_joints != [-1] or not 0 < len(joints) <= MAX_JOINTS:
        raise InputError(f"its hierarchy needs matching braces and 1 to {MAX_JOINTS} joints")
    heads = [i for i, joint in enumerate(joints) if joint.name.lower().endswith("head")]
    return [*joints, *(_Joint(f"{joints[i].name}_above", i, _rest_direction(joints, i)) for i in heads)]


def _rest_direction(joints: list[_Joint], index: int) -> np.ndarray:
    """The axis along which a joint lies from the root when nothing is turned."""
    place = np.zeros(3)
    while 0 <= joints[index].parent < index:
        place, index = place + joints[index].offset, joints[index].parent
    return np.where(np.abs(place) == np.abs(place).max(), np.sign(place), 0)


def _positions(joints: list[_Joint], values: np.ndarray) -> np.ndarray:
    frames = len(values)
    columns = iter(np.ascontiguousarray(values.T))
    positions = np.zeros((len(joints) + 1, 3, frames))
    rotations = {-1: rest(frames)}
    last_child = {joint.parent: i for i, joint in enumerate(joints)}
    for i, joint in enumerate(joints):
        offset, turns = np.repeat(joint.offset[:, None], frames, axis=1), []
        for channel, column in zip(joint.channels, columns, strict=False):
            axis = "xyz".index(channel[0])
            # Position channels take the offset's place, as Blender and MotionBuilder read them.
            if channel[1:] == "position":
                offset[axis] = column
            elif channel[1:] == "rotation" and column.any():
                # Single precision is a thousandth of a millimetre here, and its sines are several times faster.
                turns.append((axis, np.radians(column, dtype=np.float32)))
        parent = rotations.pop(joint.parent) if last_child[joint.parent] == i else rotations[joint.parent]
        positions[i] = positions[joint.parent] + applied(parent, offset)
        if i in last_child:
            rotations[i] = turned(parent, turns)
    return positions[:-1].transpose(2, 0, 1)
