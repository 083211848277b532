"""Coordinate 3D (.c3d), through ezc3d."""

import atexit
import json
import math
import os
import queue
import struct
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np

from poseviewer.formats.capture import c3d_reader
from poseviewer.formats.capture.recording import MAX_CAPTURE_BYTES, Recording, unit_in_mm
from poseviewer.formats.text import reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output, check_size

PATIENCE_SECONDS = 20.0
_SECONDS_PER_BYTE = 1e-6
_BLOCK = 512
_SIGNATURE = 0x50
_DEC, _MIPS = bytes([85]), bytes([86])
_MAX_FRAMES = 65535


def load_c3d(path: StrPath) -> Recording:
    """A file with no markers but segments' poses, as Theia3D writes, gives the segments' origins."""
    check_size(path, MAX_CAPTURE_BYTES)
    with reading(path, "a C3D file"):
        _check_header(Path(path))
        facts, points = _ask_reader(Path(path))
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


# Readers that wait for their next file, since starting one takes longer than most files do.
_idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()


def _ask_reader(path: Path) -> tuple[dict[str, Any], np.ndarray]:
    reader = _take_reader()
    assert reader.stdin and reader.stdout
    watchdog = threading.Timer(PATIENCE_SECONDS + path.stat().st_size * _SECONDS_PER_BYTE, reader.kill)
    watchdog.start()
    healthy = False
    try:
        reader.stdin.write(json.dumps(str(path.absolute())).encode() + b"\n")
        reader.stdin.flush()
        answer = reader.stdout.readline()
        if not answer:
            raise InputError("it is damaged: ezc3d crashed or hung on it")
        facts = json.loads(answer)
        if "error" in facts:
            raise InputError(f"ezc3d cannot read it: {facts['error'].split('. If you')[0][:200]}")
        points = np.frombuffer(reader.stdout.read(4 * math.prod(facts["shape"])), np.float32).reshape(facts["shape"])
        healthy = True
        with np.errstate(invalid="ignore"):
            return facts, points.astype(float)
    finally:
        watchdog.cancel()
        watchdog.join()
        if healthy:
            _idle.put(reader)
        else:
            _stop(reader)


def _take_reader() -> subprocess.Popen[bytes]:
    while True:
        try:
            reader = _idle.get_nowait()
        except queue.Empty:
            # -P keeps this folder off the path, where our c3d.py would hide other modules.
            return subprocess.Popen(
                [sys.executable, "-P", c3d_reader.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        if reader.poll() is None:
            return reader
        _stop(reader)


def _stop(reader: subprocess.Popen[bytes]) -> None:
    reader.kill()
    reader.communicate()


@atexit.register
def _stop_idle_readers() -> None:
    while not _idle.empty():
        _stop(_idle.get())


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
