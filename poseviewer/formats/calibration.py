"""Cameras from calibration files: our JSON, OpenCV's YAML, XML and JSON, Pose2Sim's and Caliscope's TOML, Qualisys."""

import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.formats.label_file import Size
from poseviewer.formats.paths import split_choice
from poseviewer.formats.text import MAX_SETTINGS_BYTES, read_json, read_text, read_xml, read_yaml, reading, write_text
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.wording import listed

CALIBRATION_SUFFIXES = (".json", ".yml", ".yaml", ".xml", ".toml", ".txt")


# In lower case without punctuation. A stereo or multi-camera file puts each camera's name after these.
_MATRIX = ("intrinsics", "intrinsicmatrix", "intrinsic", "cameramatrix", "matrix", "mtx", "k", "m")
_DISTORTION = ("distortioncoefficients", "distortions", "distortion", "distcoeffs", "distcoeff", "dist", "d")
# The distortion as separate numbers, in OpenCV's order.
_COEFFICIENTS, _FISHEYE_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"), ("k1", "k2", "k3", "k4")
_ROTATION = ("rotation", "rotationvector", "rotationmatrix", "rvec", "r", "rot")
_TRANSLATION = ("translation", "translationvector", "tvec", "t")
_SIZE = ("size", "imagesize", "resolution")
# Encoders pad a picture to whole blocks, so that 1080 becomes 1088.
_PADDING = 16


def load_camera(path: StrPath, name: str | None = None, size: Size | None = None) -> Camera:
    """One camera of several is chosen by `name`, or by a path such as "calibration.toml#cam02".

    With the `size` of the video, the camera is fitted to it or refused.
    """
    if name is None:
        path, choice = split_choice(path)
        name = choice or None
    cameras = load_cameras(path, size)
    with reading(path, "a calibration"):
        names = listed(cameras, 20)
        if name is None and len(cameras) > 1:
            example = f"{Path(path).name}#{next(iter(cameras))}"
            raise InputError(f"it holds {len(cameras)} cameras ({names}); choose one, as in {example}")
        matches = [key for key in cameras if name is None or _camera_key(key) == _camera_key(name)]
        matches = [name] if name in cameras else matches
        if len(matches) != 1:
            raise InputError(f"it has no camera {name!r}, only {names}")
        return fit_to_size(cameras[matches[0]], size) if size else cameras[matches[0]]


def load_cameras(path: StrPath, size: Size | None = None) -> dict[str, Camera]:
    """Every camera by name. `size` serves where the file gives none; failing that, the centre tells it."""
    with reading(path, "a calibration"):
        suffix = Path(path).suffix.lower()
        if suffix == ".toml":
            tree = tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
        elif suffix in (".yml", ".yaml"):
            tree = read_yaml(path)
        elif suffix in (".xml", ".txt"):
            root = read_xml(path, MAX_SETTINGS_BYTES)
            tree = _qualisys_tree(root) if root.tag == "calibration" else _xml_tree(root)
        else:
            tree = read_json(path, MAX_SETTINGS_BYTES)
        cameras = _find_cameras(tree, "camera", size, in_metres=suffix == ".toml") if isinstance(tree, dict) else {}
        if not cameras:
            raise InputError("it holds no camera: neither width, height, fx, fy, cx and cy, nor a 3x3 camera matrix")
        return cameras


def save_camera(path: StrPath, camera: Camera) -> None:
    write_text(path, json.dumps(camera.to_json(), indent=2) + "\n")


def fit_to_size(camera: Camera, size: Size) -> Camera:
    """The camera for a video that was scaled since the calibration. A crop or a turn cannot be told, and is refused."""
    width, height = size
    padding = sorted((abs(width - camera.width), abs(height - camera.height)))
    if padding[0] == 0 and padding[1] < _PADDING:
        return replace(camera, width=width, height=height)
    across, down = width / camera.width, height / camera.height
    if abs(across / down - 1) > 0.01:
        cause = "turned" if abs(width / camera.height * camera.width / height - 1) < 0.01 else "cropped or stretched"
        raise InputError(
            f"the calibration is for {camera.width}x{camera.height} and the video is {width}x{height}; "
            f"one of them is {cause}, so calibrate at the video's size"
        )
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return replace(camera, width=width, height=height, fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy)


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _camera_key(name: str) -> str:
    """So that "2" finds "cam02" and "int_cam02_img"."""
    numbers = re.findall(r"\d+", name)
    return str(int(numbers[0])) if len(numbers) == 1 else _key(name)


def _xml_tree(element: Element) -> Any:
    return {child.tag: _xml_tree(child) for child in element} if len(element) else (element.text or "").split()


def _qualisys_tree(root: Element) -> dict[str, Any]:
    """Qualisys counts in 64ths of a pixel, and its cameras look along -z with y up."""
    tree = {}
    for camera in root.iter("camera"):
        parts = {child.tag: child.attrib for child in camera}
        lens, pose, view = (
            {k: float(v) for k, v in parts[tag].items()} for tag in ("intrinsic", "transform", "fov_video")
        )
        if float(camera.get("viewrotation", 0)):
            raise InputError("it has a camera with a turned view; convert it to TOML with Pose2Sim")
        rotation = np.array([[pose[f"r{i}{j}"] for j in "123"] for i in "123"]) * [[1], [-1], [-1]]
        tree[camera.attrib["serial"]] = {
            "width": view["right"] - view["left"] + 1,
            "height": view["bottom"] - view["top"] + 1,
            "fx": lens["focalLengthU"] / 64,
            "fy": lens["focalLengthV"] / 64,
            "cx": lens["centerPointU"] / 64 - view["left"],
            "cy": lens["centerPointV"] / 64 - view["top"],
            "distortion": [lens[f"{kind}Distortion{n}"] for kind in ("radial", "tangental") for n in (1, 2)]
            + [lens["radialDistortion3"]],
            "rotation": rotation.tolist(),
            "translation": (-rotation @ [pose[axis] for axis in "xyz"]).tolist(),
        }
    return tree


def _find_cameras(tree: dict[str, Any], name: str, size: Size | None, in_metres: bool) -> dict[str, Camera]:
    fields = {_key(key): value for key, value in tree.items()}
    if "fx" in fields or _matrix(fields, "") is not None:
        return {str(fields.get("name", name)): _camera(fields, "", size, in_metres)}
    named = (re.fullmatch(f"(?:{'|'.join(_MATRIX)})((?:cam)?\\d+|left|right|l|r)", key) for key in fields)
    cameras = {m[1]: _camera(fields, m[1], size, in_metres) for m in named if m and _matrix(fields, m[1]) is not None}
    for key, value in tree.items():
        for found, camera in _find_cameras(value, key, size, in_metres).items() if isinstance(value, dict) else ():
            cameras[key if found in cameras else found] = camera
    return cameras


def _numbers(fields: dict[str, Any], keys: tuple[str, ...], ending: str = "") -> np.ndarray | None:
    value = next((fields[key + ending] for key in keys if fields.get(key + ending) is not None), None)
    if value is None or (isinstance(value, dict) and "data" not in value):
        return None
    numbers = np.array(value["data"] if isinstance(value, dict) else value, float).ravel()
    if not np.isfinite(numbers).all():
        raise InputError("the camera's values must be finite numbers")
    return numbers


def _matrix(fields: dict[str, Any], ending: str) -> np.ndarray | None:
    found = (_numbers(fields, (key,), ending) for key in _MATRIX)
    return next((numbers.reshape(3, 3) for numbers in found if numbers is not None and numbers.size == 9), None)


def _camera(fields: dict[str, Any], ending: str, size: Size | None, in_metres: bool) -> Camera:
    def number(*keys: str) -> float | None:
        numbers = _numbers(fields, keys)
        return None if numbers is None else float(numbers.item())

    matrix = _matrix(fields, ending)
    if matrix is None:
        if absent := [key for key in ("width", "height", "fx", "fy", "cx", "cy") if number(key) is None]:
            raise InputError(f"the camera lacks {', '.join(absent)}")
        fx, fy, cx, cy = (number(key) or 0.0 for key in ("fx", "fy", "cx", "cy"))
    else:
        # MATLAB writes the matrix transposed.
        matrix = matrix.T if matrix[2, :2].any() else matrix
        fx, fy, cx, cy = matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
    stated = _numbers(fields, _SIZE)
    width, height = (number("width", "imagewidth"), number("height", "imageheight")) if stated is None else stated
    if width is None or height is None:
        width, height = size or (2 * cx + 1, 2 * cy + 1)
        # A centre far from the middle is that of the same lens at another size.
        if not (0.42 < cx / width < 0.58 and 0.35 < cy / height < 0.65):
            raise InputError(f"it gives no size, and its centre ({cx:.0f}, {cy:.0f}) does not fit {width}x{height}")
    model = " ".join(str(fields.get(key, "")) for key in ("fisheye", "fisheyemodel", "distortionmodel")).lower()
    fisheye = bool(re.search(r"\b(true|1|fisheye|equidistant)\b", model))
    distortion = _numbers(fields, _DISTORTION, ending)
    if distortion is None and not ending and any(key in fields for key in _COEFFICIENTS):
        keys = _FISHEYE_COEFFICIENTS if fisheye else _COEFFICIENTS
        distortion = np.array([number(key) or 0.0 for key in keys])
    return Camera(
        *(round(width), round(height), fx, fy, cx, cy),
        distortion=() if distortion is None else tuple(distortion.tolist()),
        fisheye=fisheye,
        assumed=fields.get("assumed") is True,
        **_extrinsics(fields, ending, in_metres, in_millimetres=matrix is None),
    )


def _extrinsics(fields: dict[str, Any], ending: str, in_metres: bool, in_millimetres: bool) -> dict[str, Any]:
    rotation, translation = _numbers(fields, _ROTATION, ending), _numbers(fields, _TRANSLATION, ending)
    # OpenPose keeps [R | t] under the name that others give the lens.
    joined = _numbers(fields, ("extrinsics", "extrinsicmatrix", "cameramatrix"), ending)
    if joined is not None and joined.size in (12, 16):
        rotation, translation = joined[:12].reshape(3, 4)[:, :3], joined[3:12:4]
    if rotation is None or translation is None:
        return {}
    if rotation.size == 9:
        matrix = np.ascontiguousarray(rotation.reshape(3, 3))
        if not np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-2) or np.linalg.det(matrix) < 0:
            raise InputError("the camera's rotation matrix is not a rotation")
        rotation = cv2.Rodrigues(matrix)[0]
    # OpenCV's unit is that of the chessboard. No camera that sees a person is within 100 mm, or 100 m, of the origin.
    scale = 1000 if in_metres or (not in_millimetres and np.linalg.norm(translation) < 100) else 1
    return {
        "rotation": tuple(rotation.reshape(3).tolist()),
        "translation": tuple((translation.reshape(3) * scale).tolist()),
    }
