"""Acclaim motion (.amc), with its skeleton (.asf) beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from poseviewer.formats.capture.chains import applied, rest, turned
from poseviewer.formats.capture.recording import MAX_CAPTURE_BYTES, MAX_JOINTS, Recording
from poseviewer.formats.limits import check_points
from poseviewer.formats.text import MAX_SETTINGS_BYTES, read_text, reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

# The format has no rate of its own. Nearly all such files are CMU's.
USUAL_FPS = 120.0


@dataclass
class _Bone:
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    axis: list[tuple[int, float]] = field(default_factory=list)  # the turns that give its own axes
    channels: list[str] = field(default_factory=list)
    children: list[str] = field(default_factory=list)


def load_amc(path: StrPath) -> Recording:
    """Each point is named after the bone that begins there."""
    text = read_text(path, MAX_CAPTURE_BYTES).lower()
    asf = _find_skeleton(path)
    with reading(asf, "an ASF skeleton"):
        bones, unit_mm, to_radians = _load_asf(asf)
    with reading(path, "an AMC file"):
        if stated := re.search(r"^:(degrees|radians)", text[:4096], re.MULTILINE):
            to_radians = np.pi / 180 if stated[1] == "degrees" else 1
        rate = re.search(r"^:samples-per-second\s+(\S+)", text[:4096], re.MULTILINE)
        values, frames = _channel_values(text, bones)
        check_points(frames, len(bones))
        starts = dict(_bone_starts(bones, values, frames, to_radians))
        points = np.stack(list(starts.values())).transpose(2, 0, 1)
        fps = float(rate[1]) if rate else USUAL_FPS
        return Recording(list(starts), points, fps, unit_mm, is_rig=True, states_rate=bool(rate))


def _find_skeleton(path: StrPath) -> Path:
    """The .asf of the same name, or of the subject (02.asf for 02_01.amc), or the only one in the folder."""
    path = Path(path)
    beside = {file.stem.lower(): file for file in path.parent.iterdir() if file.suffix.lower() == ".asf"}
    subject = path.stem.lower().split("_")[0]
    if found := beside.get(path.stem.lower()) or beside.get(subject):
        return found
    # Another numbered subject's bones would give a wrong result that looks right.
    if len(beside) == 1 and not (subject.isdigit() and next(iter(beside)).isdigit()):
        return next(iter(beside.values()))
    raise InputError(f"its skeleton is missing: put {subject}.asf in the same folder", path)


def _load_asf(path: StrPath) -> tuple[dict[str, _Bone], float, float]:
    """The bones, the unit of length in millimetres, and that of angles in radians."""
    bones = {"root": (bone := _Bone())}
    section, unit_mm, to_radians, order = "", 25.4, np.pi / 180, "xyz"
    for line in read_text(path, MAX_SETTINGS_BYTES).lower().splitlines():
        key, *words = re.sub(r"#.*|[(),]", " ", line).split() or [""]
        if key.startswith(":"):
            section = key
        match section, key:
            case ":units", "length":
                unit_mm = 25.4 / float(words[0])
            case ":units", "angle":
                to_radians = np.pi / 180 if words[0].startswith("deg") else 1
            case ":root", "axis":
                order = words[0]
            case ":root", "orientation":
                bone.axis = _axis_turns(words, order, to_radians)
            case (":root", "order") | (":bonedata", "dof"):
                bone.channels = words
            case ":bonedata", "begin":
                bone = _Bone(np.ones(3))
            case ":bonedata", "name":
                bones[words[0]] = bone
            case ":bonedata", "direction" | "length":
                bone.offset = bone.offset * np.array(words, float)
            case ":bonedata", "axis":
                bone.axis = _axis_turns(words, words[3], to_radians)
            case ":hierarchy", parent if words:
                bones[parent].children += words
    children = [child for bone in bones.values() for child in bone.children]
    if not 1 < len(bones) <= MAX_JOINTS or sorted(children) != sorted(bones.keys() - {"root"}):
        raise InputError("its hierarchy does not hold each bone once; the file may be cut off")
    return bones, unit_mm, to_radians


def _axis_turns(angles: list[str], order: str, to_radians: float) -> list[tuple[int, float]]:
    return [("xyz".index(axis), float(angles["xyz".index(axis)]) * to_radians) for axis in reversed(order)]


def _channel_values(text: str, bones: dict[str, _Bone]) -> tuple[dict[str, np.ndarray], int]:
    """Each bone's values (channels, frames), and the number of frames."""
    rows: dict[str, list[str]] = {name: [] for name in bones}
    frames = 0
    for number, line in enumerate(text.splitlines(), 1):
        name, *values = line.split(None, 1) or ["#"]
        if name in rows:
            rows[name] += values
        elif name.isdigit():
            frames += 1
        elif name[0] not in "#:":
            raise InputError(f"line {number}: the skeleton has no bone {name[:40]!r}")
    found = {}
    for name, bone in bones.items():
        if rows[name]:
            numbers = np.array(" ".join(rows[name]).split(), float)
            if len(rows[name]) != frames or len(numbers) != frames * len(bone.channels):
                raise InputError(f"{name} lacks values in some of the {frames} frames; the file may be cut off")
            found[name] = numbers.reshape(frames, -1).T
    return found, frames


def _bone_starts(
    bones: dict[str, _Bone], values: dict[str, np.ndarray], frames: int, to_radians: float
) -> Iterator[tuple[str, np.ndarray]]:
    pending = [("root", rest(frames), np.zeros((3, frames)))]
    while pending:
        name, rotation, start = pending.pop()
        bone = bones[name]
        channels = list(zip(bone.channels, values.get(name, ()), strict=False))
        turns = [("xyz".index(key[1]), value * to_radians) for key, value in reversed(channels) if key[0] == "r"]
        if turns:
            back = [(axis, -angle) for axis, angle in reversed(bone.axis)]
            rotation = turned(rotation, [turn for turn in (*bone.axis, *turns, *back) if np.any(turn[1])])
        if name == "root":
            start = np.stack([dict(channels).get(f"t{axis}", np.zeros(frames)) for axis in "xyz"])
        yield name, start
        end = start + applied(rotation, bone.offset)
        if not bone.children:
            yield f"{name}_end", end
        pending += [(child, rotation, end) for child in bone.children]
