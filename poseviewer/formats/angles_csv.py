"""Joint angles over time, as a table for a spreadsheet."""

import numpy as np

from poseviewer.body.flexion import FLEXION_NAMES, flexion_2d_over_time, flexion_3d
from poseviewer.body.skeleton import BODY
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.table import Names
from poseviewer.formats.table_writing import Column, Decimals, header_line, write_table
from poseviewer.labels.poses import Visibility
from poseviewer.labels.remap import to_body
from poseviewer.support.files import StrPath

_LANDMARKS = {
    "knee": ("{}_hip", "{}_knee", "{}_foot"),
    "elbow": ("{}_shoulder", "{}_elbow", "{}_hand"),
    "hip": ("upper_spine", "lower_spine", "{}_hip", "{}_knee"),
    "shoulder": ("upper_spine", "lower_spine", "{}_shoulder", "{}_elbow"),
}


def save_angles(path: StrPath, file: LabelFile) -> None:
    """An angle is as sure as the least sure of its landmarks, and bridged if any of them was not seen."""
    poses = to_body(file.poses)
    poses = poses[np.flatnonzero(poses.exists.any(1))]
    in_space, in_picture = flexion_3d(poses.xyz), np.empty((len(poses), len(FLEXION_NAMES)))
    for person in poses.people:
        rows = poses.person == person
        in_picture[rows] = flexion_2d_over_time(poses.xy[rows], file.pixel_aspect)
    confidence = np.where(poses.confirmed, 1, poses.confidence)
    placed = np.isfinite(poses.xy[..., 0])
    unseen = (poses.visibility != Visibility.VISIBLE) | (~placed & placed.any())
    titles = ["frame", "time", "person"]
    columns: list[Column] = [Decimals(poses.frame), Decimals(poses.seconds(), 6), Decimals(poses.person)]
    for angle, name in enumerate(FLEXION_NAMES):
        side, joint = name.split("_")
        used = [BODY.index(landmark.format(side)) for landmark in _LANDMARKS[joint]]
        known = np.isfinite(in_space[:, angle]) | np.isfinite(in_picture[:, angle])
        titles += [f"{name}_{part}" for part in ("3d", "2d", "confidence", "state")]
        columns += [
            Decimals(np.stack([in_space[:, angle], in_picture[:, angle]], 1), 2),
            Decimals(np.where(known, confidence[:, used].min(1), np.nan), 3),
            Names(["", "seen", "bridged"], known * (1 + unseen[:, used].any(1))),
        ]
    write_table(path, header_line(titles), columns)
