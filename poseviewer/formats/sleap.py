"""SLEAP's .slp files, through sleap-io, and its analysis CSV."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.body.naming import plain_name
from poseviewer.formats.isolated import Answer, read_isolated
from poseviewer.formats.label_file import (
    LabelFile,
    Picture,
    checked_poses,
    left_out,
    number_people,
    number_pictures,
    picture_size,
)
from poseviewer.formats.limits import check_points
from poseviewer.formats.table import Table
from poseviewer.formats.text import reading
from poseviewer.labels.poses import Origin
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output

# What SLEAP itself stores about a video file.
_MOVIE = {"grayscale": False, "bgr": True, "dataset": "", "input_format": ""}


def check_sleap_io(path: StrPath) -> None:
    if not find_spec("sleap_io"):
        raise InputError("SLEAP files need sleap-io: pip install 'poseviewer[sleap]'", path)


def load_sleap(path: StrPath) -> LabelFile:
    """As in SLEAP, a prediction gives way to the instance that a user made of it, and a hidden node is absent."""
    check_sleap_io(path)
    found = read_isolated(read_with_sleap_io, Path(path), "sleap-io")
    with reading(path, "a SLEAP file"):
        pictures = [
            Picture(name, picture_size(*size), video, number) for name, size, video, number in found["pictures"]
        ]
        numbers = number_pictures(pictures)
        frames = [numbers[picture] for picture in found["picture"].tolist()]
        skeleton = skeleton_from_file("SLEAP", found["landmarks"], found["limbs"])
        sided = {frozenset(pair) for pair in skeleton.pairs}
        if found["pairs"] and {*map(frozenset, found["pairs"])} != sided:
            # A symmetry does not say which end is the left.
            ends = (
                sorted(pair, key=lambda i: ("left" not in plain_name(skeleton.landmarks[i]), i))
                for pair in found["pairs"]
            )
            skeleton = replace(skeleton, pairs=tuple((left, right) for left, right in ends))
        people, tracked = _people(frames, found["track"].tolist(), len(found["tracks"]))
        points, origin = found["points"], np.where(found["predicted"], Origin.ESTIMATED, Origin.MANUAL)[:, None]
        poses = checked_poses(skeleton, frames, people, points[..., :2], confidence=points[..., 2], origin=origin)
        names = {person: name for person, name in enumerate(found["tracks"]) if name and tracked}
        file = LabelFile(poses, dict(zip(numbers, pictures, strict=True)), names, is_tracked=tracked)
        return replace(file, video=next(iter(file.videos), "")).noting(
            left_out(found["superseded"], "prediction", "that a user has corrected; the corrections are kept"),
            left_out(found["foreign"], "instance", "of other skeletons"),
        )


def _people(frames: list[int], tracks: list[int], track_count: int) -> tuple[list[int], bool]:
    """Tracks are people, and instances without one come after them. Also whether there were any tracks."""
    people, taken = [], set()
    for frame, track in zip(frames, tracks, strict=True):
        person = track if track >= 0 and (frame, track) not in taken else track_count
        while person >= track_count and (frame, person) in taken:
            person += 1
        taken.add((frame, person))
        people.append(person)
    return (people, True) if max(tracks, default=0) >= 0 else number_people(frames)


def read_with_sleap_io(path: str) -> Answer:
    import sleap_io

    labels = sleap_io.load_slp(path, open_videos=False)
    every = [instance for frame in labels for instance in frame.instances]
    skeleton = max(labels.skeletons, key=lambda s: sum(instance.skeleton is s for instance in every))
    check_points(len(every), len(skeleton))
    tracks = {id(track): number for number, track in enumerate(labels.tracks)}
    pictures: list[tuple[str, list[int], str, int]] = []
    rows, points, superseded = [], [], 0
    for frame in labels:
        by_user = frame.user_instances
        corrected = {id(i.from_predicted) for i in by_user} | {id(i.track) for i in by_user if i.track is not None}
        for instance in frame.instances:
            predicted = isinstance(instance, sleap_io.PredictedInstance)
            if predicted and corrected & {id(instance), id(instance.track)}:
                superseded += 1
            elif instance.skeleton is skeleton:
                rows.append((len(pictures), tracks.get(id(instance.track), -1), predicted))
                scores = instance.points["score"] if predicted else np.full(len(skeleton), np.nan)
                points.append(np.column_stack([instance.numpy(), scores]))
        pictures.append(_picture_facts(frame.video, int(frame.frame_idx)))
    picture, track, was_predicted = np.array(rows, np.int64).reshape(-1, 3).T
    return {
        "landmarks": skeleton.node_names,
        "limbs": skeleton.edge_inds,
        "pairs": skeleton.symmetry_inds,
        "tracks": [track.name for track in labels.tracks],
        "pictures": pictures,
        "picture": picture,
        "track": track,
        "predicted": was_predicted,
        "points": np.array(points, float).reshape(len(rows), len(skeleton), 3),
        "superseded": superseded,
        "foreign": len(every) - superseded - len(rows),
    }


def _picture_facts(video: Any, frame: int) -> tuple[str, list[int], str, int]:
    """A video may be a list of images, or frames that were packed into the file from another."""
    size = [int(side) for side in (video.backend_metadata.get("shape") or (0, 0, 0))[2:0:-1]]
    name = (video.source_video or video).filename
    if isinstance(name, list):
        return name[frame].replace("\\", "/"), [0, 0], "", frame
    return "", size, name, frame


def save_sleap(path: StrPath, file: LabelFile) -> None:
    """A pose of labels alone is a user's instance, and any other a prediction."""
    check_sleap_io(path)
    import sleap_io

    poses, own = file.poses, file.poses.skeleton
    skeleton = sleap_io.Skeleton(list(own.landmarks), list(own.limbs), list(own.pairs), name=own.name)
    tracks = {person: sleap_io.Track(file.people.get(person, f"track_{person}")) for person in poses.people}
    pictures = {frame: file.picture(frame) for frame in file.frames}
    videos = {}
    if any(picture.name for picture in file.pictures.values()) and not file.video:
        names = [picture.name for picture in pictures.values()]
        videos[""] = sleap_io.Video(
            names, backend_metadata={"filename": names[0], "filenames": names}, open_backend=False
        )
        pictures = {frame: Picture(number=number) for number, frame in enumerate(pictures)}
    frames = {}
    for frame, picture in pictures.items():
        if picture.video not in videos:
            name = picture.video or file.video or "video.mp4"
            videos[picture.video] = sleap_io.Video(
                name, backend_metadata={"filename": name, **_MOVIE}, open_backend=False
            )
        frames[frame] = sleap_io.LabeledFrame(
            videos[picture.video], frame if picture.number is None else picture.number
        )
    automatic = (poses.exists & ~poses.confirmed).any(1)
    scores = np.where(np.isnan(poses.xy[..., 0]), 0, np.nan_to_num(poses.confidence, nan=1))
    for row, (frame, person) in enumerate(zip(poses.frame.tolist(), poses.person.tolist(), strict=True)):
        if automatic[row]:
            score = float(scores[row].mean())
            instance = sleap_io.PredictedInstance.from_numpy(
                poses.xy[row], skeleton, scores[row], score, tracks[person]
            )
        else:
            instance = sleap_io.Instance.from_numpy(poses.xy[row], skeleton, tracks[person])
        frames[frame].instances.append(instance)
    labels = sleap_io.Labels(list(frames.values()), list(videos.values()), [skeleton], list(tracks.values()))
    with atomic_output(path) as draft:
        sleap_io.save_slp(labels, str(draft), verbose=False)


def load_sleap_csv(path: StrPath) -> LabelFile:
    """A row with a score is a prediction."""
    table = Table.with_columns(path, ("track", "frame_idx"))
    with reading(path, "a SLEAP analysis CSV"):
        place = table.columns(("track", "frame_idx", "instance_score"))
        titles = {title.lower(): column for column, title in enumerate(table.header)}
        landmarks = [title[:-2] for title in table.header if title.lower().endswith(".x")]
        check_points(1, len(landmarks))
        columns = [[titles.get(f"{name.lower()}.{part}", -1) for part in ("x", "y", "score")] for name in landmarks]
        wanted = [place["frame_idx"], place.get("instance_score", -1), *(c for three in columns for c in three)]
        rows = table.read([column for column in wanted if column >= 0], [place["track"]])
        numbers = rows.numbers | {-1: np.full(len(rows.line), np.nan)}
        points = np.array([[numbers[column] for column in three] for three in columns]).transpose(2, 0, 1)
        frames = rows.indices(place["frame_idx"], "frame_idx").tolist()
        values, codes = rows.names[place["track"]]
        if len(codes) and values[codes[-1]].lower() in ("total", "sum"):
            raise InputError(f"line {rows.line[-1]} looks like a row of totals; delete it")
        names = [name for name in values if name]
        tracks = np.array([names.index(name) if name else -1 for name in values], int)[codes]
        people, tracked = _people(frames, tracks.tolist(), len(names))
        predicted = np.isfinite(numbers[place.get("instance_score", -1)]) | np.isfinite(points[..., 2]).any(1)
        origin = np.where(predicted, Origin.ESTIMATED, Origin.MANUAL)[:, None]
        skeleton = skeleton_from_file("SLEAP", landmarks)
        poses = checked_poses(skeleton, frames, people, points[..., :2], confidence=points[..., 2], origin=origin)
        return LabelFile(poses, people=dict(enumerate(names)), is_tracked=tracked)
