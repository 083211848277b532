"""Every format by name, and the choice of one for a file."""

from pathlib import Path

from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.labels.poses import Poses
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath


def load_poses(path: StrPath) -> Poses:
    return load_landmark_csv(path)


def check_format(path: StrPath, format_name: str | None = None) -> str:
    if (format_name or Path(path).suffix[1:]).lower() != "csv":
        raise InputError("this format cannot be written; use csv", path)
    return "csv"


def save_poses(path: StrPath, poses: Poses, format_name: str | None = None) -> None:
    check_format(path, format_name)
    save_landmark_csv(path, poses)
