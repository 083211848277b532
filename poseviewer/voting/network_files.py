"""Where the two BlazePose networks are kept, and reading them."""

import zipfile
import zlib
from pathlib import Path

from platformdirs import user_cache_path

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, check_size

TASK_NAME = "pose_landmarker_full.task"
MAX_NETWORK_BYTES = 128 * 2**20

# The names in Google's .task bundle, and then those in the mediapipe wheel.
_DETECTOR_NAMES = ("pose_detector.tflite", "pose_detection.tflite")
_LANDMARKER_NAMES = ("pose_landmarks_detector.tflite", "pose_landmark_full.tflite")


def download_path() -> Path:
    """Where the downloaded bundle is, or would be."""
    return user_cache_path("poseviewer", appauthor=False) / TASK_NAME


def holds_networks(path: StrPath) -> bool:
    """Whether the path is meant as the networks, as against a trained model."""
    path = Path(path)
    if path.is_dir() or path.suffix.lower() in (".task", ".tflite"):
        return True
    try:
        with zipfile.ZipFile(path) as bundle:
            return any(name.endswith(".tflite") for name in bundle.namelist())
    except zipfile.BadZipFile:
        return False


def read_networks(path: StrPath) -> tuple[bytes, bytes]:
    """The detector and the landmark network, from a .task bundle, a folder, or either file of such a folder."""
    path = Path(path)
    if path.suffix.lower() == ".tflite" and path.is_file():
        path = path.parent
    if path.is_dir():
        files = {file.name.lower(): file for file in path.iterdir()}
        if TASK_NAME in files and not files.keys() & set(_LANDMARKER_NAMES):
            return read_networks(files[TASK_NAME])
        detector, landmarker = (files[name] for name in _chosen(set(files), path))
        for file in (detector, landmarker):
            check_size(file, MAX_NETWORK_BYTES)
        return detector.read_bytes(), landmarker.read_bytes()
    try:
        with zipfile.ZipFile(path) as bundle:
            members = {Path(member.filename).name.lower(): member for member in bundle.infolist()}
            first, second = (members[name] for name in _chosen(set(members), path))
            if max(first.file_size, second.file_size) > MAX_NETWORK_BYTES:
                raise InputError(f"a network in it is past the limit of {MAX_NETWORK_BYTES // 2**20} MB", path)
            return bundle.read(first), bundle.read(second)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"this is not a .task bundle, or it is damaged ({error})", path) from error


def _chosen(present: set[str], path: Path) -> list[str]:
    for names in (_DETECTOR_NAMES, _LANDMARKER_NAMES):
        if not present.intersection(names):
            raise InputError(f"it holds no {' or '.join(names)}", path)
    return [min(present.intersection(names), key=names.index) for names in (_DETECTOR_NAMES, _LANDMARKER_NAMES)]
