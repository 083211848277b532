"""Cameras from calibration files."""

import json

from poseviewer.body.camera import Camera
from poseviewer.formats.text import MAX_SETTINGS_BYTES, read_json, reading, write_text
from poseviewer.support.files import StrPath


def load_camera(path: StrPath) -> Camera:
    with reading(path, "a camera file"):
        return Camera.from_json(read_json(path, MAX_SETTINGS_BYTES))


def save_camera(path: StrPath, camera: Camera) -> None:
    write_text(path, json.dumps(camera.to_json(), indent=2) + "\n")
