"""COCO keypoints: annotation files, and the lists of results that detectors such as AlphaPose write."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file, skeleton_of_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats import details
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
from poseviewer.formats.text import read_json, reading, write_text
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

Record = dict[str, Any]
_AT_ONCE = 48
_compact = partial(json.dumps, separators=(",", ":"), check_circular=False)


def load_coco(path: StrPath, document: Any = None) -> LabelFile:
    document = read_json(path) if document is None else document
    with reading(path, "COCO keypoints"):
        is_results = isinstance(document, list)
        listed = document if is_results else document["annotations"]
        records = [record for record in listed if any(record.get("keypoints") or ()) or details.KEY in record]
        categories = {} if is_results else {category["id"]: category for category in document.get("categories", ())}
        images = {record["image_id"]: _result_picture(record["image_id"]) for record in records} if is_results else {}
        images = images if is_results else {image["id"]: _picture(image) for image in document["images"]}
        if unknown := [record["image_id"] for record in records if record["image_id"] not in images]:
            raise InputError(f"an annotation is for image {unknown[0]}, which the file does not list")
        frame_of = dict(zip(images, number_pictures(list(images.values())), strict=True))
        frames = [frame_of[record["image_id"]] for record in records]
        skeleton, points = _points(records, categories)

        flag = points[..., 2]
        scored = np.array([is_results or "score" in record for record in records], bool)[:, None]
        flags_are_scores = is_results or (flag != np.round(flag)).any()
        xy = np.where(flag[..., None] > 0, points[..., :2], np.nan)
        # PoseTrack and others write 1 for every labelled point.
        occluded = (flag == 1) & (not flags_are_scores and (flag == 2).any())
        # COCO's own results write 1 or 2 in place of a score.
        has_scores = flags_are_scores and not np.isin(flag, (0, 1, 2)).all()
        columns = details.read_details(
            records,
            xy,
            confidence=flag if has_scores else np.nan,
            visibility=np.where(occluded, Visibility.OCCLUDED, Visibility.VISIBLE),
            origin=np.where(scored | flags_are_scores, Origin.ESTIMATED, Origin.MANUAL),
        )
        people, is_tracked = number_people(frames, [_track(record) for record in records])
        names = {person: str(r["person_name"]) for person, r in zip(people, records, strict=True) if "person_name" in r}
        file = LabelFile(
            checked_poses(skeleton, frames, people, xy, **columns),
            {frame_of[key]: picture for key, picture in images.items()},
            names,
            is_tracked=is_tracked,
            image_ids={frame: key for key, frame in frame_of.items()},
        )
        nameless = is_results and not any(picture.name for picture in images.values())
        return file.noting(
            left_out(len(listed) - len(records), "annotation", "without keypoints"),
            "The file names no pictures; each image_id was taken as a frame number, counted from 0." * nameless,
        )


def _track(record: Record) -> object:
    """Under the names that PoseTrack, CVAT and AlphaPose use. AlphaPose writes 0 where it has not tracked."""
    if "track_id" in record:
        return record["track_id"]
    idx = np.ravel(record.get("idx", 0)).tolist()
    return (record.get("attributes") or {}).get("track_id", idx[0] if any(idx) else None)


def _picture(image: Record) -> Picture:
    name, size = str(image.get("file_name") or image["id"]), picture_size(image.get("width"), image.get("height"))
    if "frame_index" in image:
        return Picture(name, size, str(image.get("video", "")), int(image["frame_index"]))
    return Picture.named(name, size)


def _result_picture(image: int | str) -> Picture:
    """AlphaPose names a video's frames 0.jpg, 1.jpg and so on."""
    if isinstance(image, int):
        return Picture(number=image)
    frame = re.fullmatch(r"(0|[1-9]\d{0,8})\.jpg", image)
    return Picture(image, number=int(frame[1])) if frame else Picture.named(image)


def _points(records: list[Record], categories: dict[Any, Record]) -> tuple[Skeleton, np.ndarray]:
    """(N, L, 3). Categories with different landmarks make one skeleton between them."""
    kinds = Counter((record.get("category_id"), len(record["keypoints"]) // 3) for record in records)
    kinds = kinds or Counter((key, len(c["keypoints"])) for key, c in categories.items() if c.get("keypoints"))
    if not kinds:
        raise InputError("it holds no keypoints")
    check_points(len(records), max(size for _, size in kinds))
    named = {(key, size): _skeleton(categories[key]) for key, size in kinds if categories.get(key, {}).get("keypoints")}
    skeletons = {}
    for key, size in kinds:
        own = named.get((key, size)) or next((s for s in named.values() if len(s) == size), skeleton_of_size(size))
        if len(own) != size:
            raise InputError(f"an annotation has {size} keypoints, and its category names {len(own)}")
        skeletons[key, size] = own
    if len({*skeletons.values()}) == 1:
        return own, np.array([record["keypoints"] for record in records], float).reshape(len(records), len(own), 3)
    names = list(dict.fromkeys(name for skeleton in skeletons.values() for name in skeleton.landmarks))
    check_points(len(records), len(names))
    places = {kind: [names.index(name) for name in skeleton.landmarks] for kind, skeleton in skeletons.items()}
    points = np.zeros((len(records), len(names), 3))
    for row, record in zip(points, records, strict=True):
        row[places[record.get("category_id"), len(record["keypoints"]) // 3]] = np.reshape(record["keypoints"], (-1, 3))
    limbs = [(places[kind][a], places[kind][b]) for kind, skeleton in skeletons.items() for a, b in skeleton.limbs]
    return skeleton_from_file("Imported", names, limbs), points


def _skeleton(category: Record) -> Skeleton:
    names = [str(name) for name in category["keypoints"]]
    limbs = np.array(category.get("skeleton") or [], int).reshape(-1, 2)
    # Limbs count from 1, but some tools count from 0.
    limbs -= limbs.min(initial=1) > 0
    limbs = limbs[((limbs >= 0) & (limbs < len(names))).all(1)]
    skeleton = skeleton_from_file(str(category.get("name", "Imported")), names, limbs.tolist())
    if own := category.get(details.KEY):
        pairs = tuple((int(left), int(right)) for left, right in own["pairs"])
        return replace(skeleton, name=str(own["name"]), limbs=tuple(map(tuple, limbs.tolist())), pairs=pairs)
    return skeleton


def save_coco(path: StrPath, file: LabelFile) -> None:
    """It is written a few records at a time, which bounds the memory and lets other threads run."""
    poses, skeleton, frames = file.poses, file.poses.skeleton, file.frames
    category = {
        "id": 1,
        "name": "person",
        "supercategory": "person",
        "keypoints": skeleton.landmarks,
        "skeleton": [(a + 1, b + 1) for a, b in skeleton.limbs],
        details.KEY: {"name": skeleton.name, "pairs": skeleton.pairs},
    }
    images = ([_image(f, file.picture(f)) for f in frames[i : i + _AT_ONCE]] for i in range(0, len(frames), _AT_ONCE))
    kept = details.known_columns(poses)
    annotations = (
        _annotations(poses[i : i + _AT_ONCE], i + 1, kept, file.people) for i in range(0, len(poses), _AT_ONCE)
    )
    start = f'{{"info":{{}},"licenses":[],"categories":{_compact([category])},"images":['
    write_text(path, chain([start], _items(images), ['],"annotations":['], _items(annotations), ["]}"]))


def _items(batches: Iterable[list[Record]]) -> Iterator[str]:
    """The inside of one JSON list."""
    return ("," * bool(number) + _compact(batch)[1:-1] for number, batch in enumerate(batches))


def _annotations(poses: Poses, first_id: int, kept: Sequence[str], names: Mapping[int, str]) -> list[Record]:
    """Boxes are the extent of the points. A pose with any automatic point has a score."""
    placed = np.isfinite(poses.xy[..., 0])
    flags = placed * np.where(poses.visibility == Visibility.VISIBLE, 2, 1)
    keypoints = np.empty((*placed.shape, 3), object)
    keypoints[..., :2], keypoints[..., 2] = np.nan_to_num(poses.xy).round(3), flags
    low = np.nan_to_num(np.fmin.reduce(poses.xy, 1))
    extent = np.nan_to_num(np.fmax.reduce(poses.xy, 1)) - low
    columns = {
        "id": range(first_id, first_id + len(poses)),
        "image_id": (poses.frame + 1).tolist(),
        "track_id": poses.person.tolist(),
        "keypoints": keypoints.reshape(len(poses), -1).tolist(),
        "num_keypoints": placed.sum(1).tolist(),
        "bbox": np.concatenate([low, extent], 1).round(2).tolist(),
        "area": extent.prod(1).round(1).tolist(),
        details.KEY: details.write_details(poses, kept),
    }
    annotations = [
        dict(zip(columns, row, strict=True), category_id=1, iscrowd=0) for row in zip(*columns.values(), strict=True)
    ]
    scores = (np.nan_to_num(poses.confidence, nan=1) * placed).sum(1) / np.maximum(placed.sum(1), 1)
    for row in np.flatnonzero((poses.exists & ~poses.confirmed).any(1)):
        annotations[row]["score"] = round(float(scores[row]), 4)
    for annotation in annotations if names else ():
        if name := names.get(annotation["track_id"]):
            annotation["person_name"] = name
    return annotations


def _image(frame: int, picture: Picture) -> Record:
    image: Record = {"id": frame + 1, "file_name": picture.name}
    if picture.size:
        image["width"], image["height"] = picture.size
    if picture.number is not None:
        image["video"], image["frame_index"] = picture.video, picture.number
    return image
