"""LabelMe and X-AnyLabeling: one JSON file for each picture. Read only."""

from typing import Any

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.body.skeleton import PRESETS
from poseviewer.formats.folders import files_of
from poseviewer.formats.label_file import (
    LabelFile,
    Picture,
    checked_poses,
    number_people,
    number_pictures,
    picture_size,
)
from poseviewer.formats.limits import check_points
from poseviewer.formats.text import read_json, reading
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath


def load_labelme(path: StrPath, document: Any = None) -> LabelFile:
    """A file or a folder. The points of a group are a person. A score stays when a user corrects a point."""
    pictures: list[Picture] = []
    people: list[tuple[int, dict[str, tuple[float, float, float]]]] = []
    for file in files_of(path, ".json"):
        content = document or read_json(file)
        with reading(file, "LabelMe JSON"):
            groups: dict[object, list[dict[str, tuple[float, float, float]]]] = {}
            for shape in (shape for shape in content["shapes"] if str(shape.get("shape_type")).lower() == "point"):
                poses = groups.setdefault(shape.get("group_id"), [{}])
                if (label := str(shape["label"])) in poses[-1]:
                    poses.append({})
                x, y = map(float, shape["points"][0])
                poses[-1][label] = x, y, float(shape.get("score") or "nan")
            people += [(len(pictures), pose) for poses in groups.values() for pose in poses]
            size = picture_size(content.get("imageWidth"), content.get("imageHeight"))
            pictures.append(Picture.named(content.get("imagePath") or file.name, size))
    with reading(path, "LabelMe JSON"):
        names = list(dict.fromkeys(name for _, pose in people for name in pose))
        if not names:
            raise InputError("it holds no points")
        check_points(len(people), len(names))
        preset = next((preset for preset in PRESETS if {*names} <= {*preset.landmarks}), None)
        skeleton = preset or skeleton_from_file("LabelMe", names)
        points = np.array([[pose.get(name, (np.nan,) * 3) for name in skeleton.landmarks] for _, pose in people])
        numbers = number_pictures(pictures)
        frames = [numbers[picture] for picture, _ in people]
        found = checked_poses(skeleton, frames, number_people(frames)[0], points[..., :2], confidence=points[..., 2])
        unscored = bool(np.isnan(points[..., 2]).all())
        return LabelFile(found, dict(zip(numbers, pictures, strict=True)), knows_kind=unscored, is_tracked=False)
