"""Coordinate 3D (.c3d), through ezc3d."""

import struct
from pathlib import Path

import numpy as np

from poseviewer.formats.capture.recording import MAX_CAPTURE_BYTES, Recording, unit_in_mm
from poseviewer.formats.isolated import Answer, read_isolated
from poseviewer.formats.text import reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output, check_size

_BLOCK = 512
_SIGNATURE = 0x50
_DEC, _MIPS = bytes([85]), bytes([86])
_MAX_FRAMES = 65535


def load_c3d(path: StrPath) -> Recording:
    """A file with no markers but segments' poses, as Theia3D writes, gives the segments' origins."""
    check_size(path, MAX_CAPTURE_BYTES)
    with reading(path, "a C3D file"):
        _check_header(Path(path))
        facts = read_isolated(read_with_ezc3d, Path(path), "ezc3d")
        points = facts["points"]
        if not points.shape[1]:
            raise InputError("it holds no markers")
        names = [name.encode(errors="replace").decode().strip() for name in facts["names"]]
        return Recording(names, points, facts["rate"], unit_in_mm(facts["unit"]), usual_up=2, is_rig=facts["is_rig"])


def _check_header(path: Path) -> None:
    """ezc3d reads a cut-off file without a word, so its length is held against its header here."""
    with path.open("rb") as file:
        header = file.read(_BLOCK)
        if len(header) < _BLOCK or header[1] != _SIGNATURE or not header[0]:
            raise InputError("this is not a C3D file, or its header is damaged")
        file.seek((header[0] - 1) * _BLOCK + 3)
        processor = file.read(1)
    if processor == _MIPS:
        raise InputError("it is in the byte order of SGI (MIPS) machines, which ezc3d cannot read; save it as Intel")
    markers, analogs, first, last, _, scale_low, scale_high, data_block = struct.unpack_from("<8H", header, 2)
    # A negative scale means floats. DEC machines keep the sign in the other half of the number.
    is_float = (scale_low if processor == _DEC else scale_high) >> 15
    needed = (data_block - 1) * _BLOCK + (last - first + 1) * (4 * markers + analogs) * (4 if is_float else 2)
    if path.stat().st_size < needed:
        raise InputError(f"it is cut off: its header calls for {needed:,} bytes, and it has {path.stat().st_size:,}")


def read_with_ezc3d(path: str) -> Answer:
    from ezc3d import ezc3d

    # The low-level class, which leaves the analog channels unconverted.
    file = ezc3d.c3d(path)
    parameters = file.parameters()

    def texts(group: str, name: str) -> list[str]:
        if not parameters.isGroup(group) or not parameters.group(group).isParameter(name):
            return []
        return list(parameters.group(group).parameter(name).valuesAsString())

    points, names = file.get_points()[:3], list(file.pointNames())
    rate, is_rig = file.header().frameRate(), not points.shape[1]
    if is_rig and (names := texts("ROTATION", "LABELS")):
        points = file.get_rotations()[:3, 3]
        rate *= ezc3d.RotationsInfo(file).ratio()
    names = (names + [""] * points.shape[1])[: points.shape[1]]
    unit = "".join(texts("POINT", "UNITS")[:1])
    return {"names": names, "rate": rate, "unit": unit, "is_rig": is_rig, "points": points.T}


def save_c3d(path: StrPath, recording: Recording) -> None:
    """The points are in millimetres with Z up."""
    import ezc3d

    if len(recording.points) > _MAX_FRAMES:
        raise InputError(f"a C3D header counts at most {_MAX_FRAMES:,} frames; lower the rate or use TRC", path)
    file = ezc3d.c3d()
    settings = {"RATE": [recording.fps], "LABELS": recording.names, "UNITS": ["mm"]}
    for name, value in settings.items():
        file["parameters"]["POINT"][name]["value"] = value
    file.add_parameter("POINT", "X_SCREEN", ["+X"])
    file.add_parameter("POINT", "Y_SCREEN", ["+Z"])
    file["data"]["points"] = np.insert(recording.points, 3, 1, axis=-1).T.copy()
    file["data"]["meta_points"]["residuals"] = np.where(np.isnan(recording.points[..., :1]), -1.0, 0.0).T.copy()
    with atomic_output(path) as draft:
        # ezc3d adds ".c3d" to any other ending.
        written = draft.with_name("motion.c3d")
        file.write(str(written))
        written.replace(draft)
