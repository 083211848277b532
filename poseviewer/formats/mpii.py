"""MPII Human Pose, in the two JSON forms that training code uses. Read only."""

from typing import Any

import numpy as np

from poseviewer.body.known_skeletons import MPII
from poseviewer.formats.label_file import (
    LabelFile,
    Picture,
    checked_poses,
    number_people,
    number_pictures,
    picture_size,
)
from poseviewer.formats.text import read_json, reading
from poseviewer.labels.poses import Visibility
from poseviewer.support.files import StrPath


def load_mpii(path: StrPath, document: Any = None) -> LabelFile:
    """Each record is one person. Those around them have records of their own."""
    records = read_json(path) if document is None else document
    with reading(path, "MPII JSON"):
        pictures = [
            Picture(r.get("image") or r["img_paths"], picture_size(r.get("img_width"), r.get("img_height")))
            for r in records
        ]
        frames = number_pictures(pictures)
        joints = [r.get("joint_self") or np.column_stack([r["joints"], r["joints_vis"]]) for r in records]
        points = np.array(joints, float).reshape(len(records), len(MPII), 3)
        placed = points[..., :2].max(-1) > 0
        visibility = np.where(placed & (points[..., 2] == 0), Visibility.OCCLUDED, Visibility.VISIBLE)
        xy = np.where(placed[..., None], points[..., :2], np.nan)
        poses = checked_poses(MPII, frames, number_people(frames)[0], xy, visibility=visibility)
        return LabelFile(poses, dict(zip(frames, pictures, strict=True)), is_tracked=False)
