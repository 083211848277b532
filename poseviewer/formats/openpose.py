"""OpenPose's JSON: one file for each frame."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from poseviewer.body.known_skeletons import OPENPOSE_MPI, skeleton_of_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats import details
from poseviewer.formats.folders import files_of, new_folder
from poseviewer.formats.label_file import LabelFile, Picture, checked_poses, number_people, number_pictures
from poseviewer.formats.limits import check_points
from poseviewer.formats.text import read_json, reading
from poseviewer.labels.poses import Origin
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_FRAME_FILE = re.compile(r"(.*?)[_.-]?(\d+)(_keypoints)?")
_NUMBER_WIDTH = 12


def load_openpose(path: StrPath, document: Any = None) -> LabelFile:
    """A file or a folder. Only the body is read, not the face or the hands."""
    records: list[dict[str, Any]] = []
    pictures: list[Picture] = []
    owners = []
    skeleton = None
    for file in files_of(path, ".json"):
        content = document or read_json(file)
        with reading(file, "OpenPose JSON"):
            if details.KEY in content and skeleton is None:
                skeleton = Skeleton.from_json(content[details.KEY]["skeleton"])
            for person in content["people"]:
                values = person.get("pose_keypoints_2d", person.get("pose_keypoints")) or []
                if any(values) or details.KEY in person:
                    if len(values) % 3 or (records and len(values) != len(records[0]["values"])):
                        raise InputError("its people do not all have the same number of points")
                    records.append(person | {"values": values})
                    owners.append(len(pictures))
            pictures.append(_picture(file.stem))
    with reading(path, "OpenPose JSON"):
        size = len(records[0]["values"]) // 3 if records else 25
        check_points(len(records), size)
        skeleton = skeleton or (OPENPOSE_MPI if size == len(OPENPOSE_MPI) else skeleton_of_size(size))
        numbers = number_pictures(pictures)
        frames = [numbers[owner] for owner in owners]
        points = np.array([record["values"] for record in records], float).reshape(len(records), len(skeleton), 3)
        xy = np.where(points.any(-1, keepdims=True), points[..., :2], np.nan)
        tracks = [np.ravel(record.get("person_id", -1)).tolist()[0] for record in records]
        people, is_tracked = number_people(frames, [None if track == -1 else track for track in tracks])
        columns = details.read_details(records, xy, confidence=points[..., 2], origin=Origin.ESTIMATED)
        poses = checked_poses(skeleton, frames, people, xy, **columns)
        loaded = LabelFile(poses, dict(zip(numbers, pictures, strict=True)), is_tracked=is_tracked)
        return replace(loaded, video=next(iter(loaded.videos), ""))


def _picture(stem: str) -> Picture:
    """A video's frames end in twelve digits. Other numbers count frames too, unless the file is an image's."""
    frame = _FRAME_FILE.fullmatch(stem[-200:])
    if frame and int(frame[2]) < 10**9 and (len(frame[2]) == _NUMBER_WIDTH or not frame[3]):
        return Picture(video=frame[1], number=int(frame[2]))
    return Picture.named(stem.removesuffix("_keypoints"))


def save_openpose(path: StrPath, file: LabelFile) -> None:
    """A folder. Programs that read it count the files, so a video's frames without people get one too."""
    poses = file.poses
    placed = np.isfinite(poses.xy[..., :1])
    points = np.where(placed, np.concatenate([poses.xy, np.nan_to_num(poses.confidence, nan=1)[..., None]], -1), 0)
    values = points.round(4).reshape(len(poses), 3 * len(poses.skeleton)).tolist()
    people: dict[int, list[dict[str, Any]]] = {}
    rows = zip(
        poses.frame.tolist(),
        poses.person.tolist(),
        values,
        details.write_details(poses, details.known_columns(poses)),
        strict=True,
    )
    for frame, person, numbers, more in rows:
        people.setdefault(frame, []).append({"person_id": [person], "pose_keypoints_2d": numbers, details.KEY: more})
    frames = file.frames
    by_name = len(file.videos) > 1 or any(picture.number is None for picture in file.pictures.values())
    # Unless the frames are so far apart that they cannot be a video's.
    if not by_name and frames and frames[-1] < 1000 * len(frames) + 1000:
        frames = list(range(frames[-1] + 1))
    about = {"skeleton": poses.skeleton.to_json()}
    with new_folder(path) as folder:
        for frame in frames:
            stem = file.picture(frame).stem if by_name else f"{Path(file.video).stem or 'video'}_{frame:012d}"
            target = folder / f"{stem}_keypoints.json"
            if by_name and target.exists():
                raise InputError(f"two pictures are named {stem}, and this format names its files after them", path)
            content = {"version": 1.3, "people": people.get(frame, []), details.KEY: about}
            target.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
