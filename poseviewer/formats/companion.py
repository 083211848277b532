"""A landmark CSV beside a file whose format has no place for all that the points carry.

It names the checksum of that file, and counts only while the file is as we wrote it.
"""

import hashlib
from dataclasses import replace
from pathlib import Path

from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.labels.poses import Poses

ENDING = ".poseviewer.csv"


def companion_of(path: Path) -> Path:
    return path / f"all{ENDING}" if path.is_dir() else Path(f"{path}{ENDING}")


def _title(path: Path) -> str:
    digest = hashlib.sha256()
    files = sorted(path.rglob("*.txt")) + sorted(path.glob("*.yaml")) if path.is_dir() else [path]
    for file in files:
        digest.update(file.name.encode(errors="replace") * path.is_dir() + file.read_bytes())
    return f"The points in full of the file with the checksum {digest.hexdigest()[:32]}\n"


def save_companion(path: Path, poses: Poses) -> Path:
    save_landmark_csv(companion_of(path), poses, title=_title(path))
    return companion_of(path)


def with_companion(path: Path, file: LabelFile) -> LabelFile:
    companion = companion_of(path)
    if not companion.is_file():
        return file
    with companion.open("rb") as opened:
        if opened.readline(200).strip() != _title(path).encode().strip():
            return file.noting(f"The file has changed since {companion.name} was written, so that was not used.")
    poses = load_landmark_csv(companion)
    frames, theirs = sorted({*poses.frame.tolist()}), sorted(file.pictures)
    pictures = file.pictures
    # Pictures that are known only by name were counted anew.
    if len(frames) == len(theirs):
        pictures = {frame: file.pictures[other] for frame, other in zip(frames, theirs, strict=True)}
    elif not {*frames} <= {*theirs} and theirs:
        return file
    people = dict(zip(poses.people, (file.people[p] for p in sorted(file.people)), strict=False))
    people = people if len(poses.people) == len(file.people) else {}
    return replace(file, poses=poses, pictures=pictures, people=people, knows_kind=True, is_tracked=True)
