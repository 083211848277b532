"""CVAT's XML 1.1, for images and for video (tracks)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from xml.etree.ElementTree import Element

import numpy as np

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.body.skeleton import Skeleton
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
from poseviewer.formats.text import read_xml, reading
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_ORIGINS = {origin.name.lower(): origin for origin in Origin}
_OTHER_SHAPES = ("box", "polygon", "polyline", "ellipse", "cuboid", "mask")


@dataclass
class _Pose:
    picture: Picture
    track: int | None
    attributes: dict[str, str] = field(default_factory=dict)
    source: str = ""
    points: dict[str, tuple[Element, str]] = field(default_factory=dict)  # the element, and its "x,y"


def load_cvat(path: StrPath) -> LabelFile:
    """Skeletons are read. In a file that has none, shapes of points are."""
    root = read_xml(path)
    with reading(path, "CVAT XML"):
        if root.tag != "annotations":
            raise InputError(f"this is not CVAT XML: its root is <{root.tag}>, not <annotations>")
        has_skeletons = root.find("*/skeleton") is not None
        images = {image: _picture(image) for image in root.iterfind("image")}
        found = list(_skeletons(root, images) if has_skeletons else _loose_points(root, images))
        # A track ends with a pose whose points are all outside.
        poses = [
            p for p in found if "person" in p.attributes or any(e.get("outside") != "1" for e, _ in p.points.values())
        ]
        skeleton = _skeleton(root, [name for pose in poses for name in pose.points], has_skeletons)
        check_points(len(poses), len(skeleton))
        pictures = [*(pose.picture for pose in poses), *images.values()]
        numbers = number_pictures(pictures)
        frames = numbers[: len(poses)]
        tracks = {track: person for person, track in enumerate(sorted({pose.track or 0 for pose in poses}))}
        wanted = [
            int(p.attributes["person"]) if "person" in p.attributes else None if p.track is None else tracks[p.track]
            for p in poses
        ]
        people, is_tracked = number_people(frames, wanted)
        values = _values(poses, skeleton)
        file = LabelFile(
            checked_poses(
                skeleton, frames, people, values[..., :2], confidence=values[..., 2], visibility=values[..., 3],
                origin=values[..., 4],
            ),
            dict(zip(numbers, pictures, strict=True)),
            {person: p.attributes["name"] for person, p in zip(people, poses, strict=True) if p.attributes.get("name")},
            picture_size(root.findtext("meta//original_size/width"), root.findtext("meta//original_size/height")),
            root.findtext("meta//source") or "",
            is_tracked=is_tracked,
        )  # fmt: skip
        others = sum(len(root.findall(f"*/{tag}")) for tag in _OTHER_SHAPES + ("points",) * has_skeletons)
        return file.noting(left_out(others, "shape", "of other kinds, such as boxes"))


def _picture(image: Element) -> Picture:
    size = picture_size(image.get("width"), image.get("height"))
    return Picture(image.get("name", "").replace("\\", "/"), size, image.get("task_id", ""), int(image.attrib["id"]))


def _attributes(element: Element) -> dict[str, str]:
    return {child.get("name", ""): child.text or "" for child in element.findall("attribute")}


def _skeletons(root: Element, images: dict[Element, Picture]) -> Iterator[_Pose]:
    for parent in (*images, *root.iterfind("track")):
        in_track: dict[str, _Pose] = {}
        for shape in parent.iterfind("skeleton"):
            if parent in images:
                pose = _Pose(images[parent], None)
            else:
                pose = in_track[shape.attrib["frame"]] = _Pose(_frame(parent, shape), int(parent.attrib["id"]))
            pose.attributes, pose.source = _attributes(shape), shape.get("source") or parent.get("source", "")
            pose.points = {point.attrib["label"]: (point, point.attrib["points"]) for point in shape.findall("points")}
            if parent in images:
                yield pose
        # Older versions give each landmark a track of its own inside the skeleton's.
        for track in parent.iterfind("track"):
            for point in track.iterfind("points"):
                in_track[point.attrib["frame"]].points[track.attrib["label"]] = point, point.attrib["points"]
        yield from in_track.values()


def _frame(track: Element, shape: Element) -> Picture:
    return Picture(video=track.get("task_id", ""), number=int(shape.attrib["frame"]))


def _loose_points(root: Element, images: dict[Element, Picture]) -> Iterator[_Pose]:
    """A shape of several points is a pose. Single points make one by their group, and are named by their labels."""
    groups: dict[tuple[Picture, str], list[_Pose]] = {}
    for parent in (*images, *root.iterfind("track")):
        for shape in parent.iterfind("points"):
            picture = images.get(parent) or _frame(parent, shape)
            places, source = shape.attrib["points"].split(";"), shape.get("source") or parent.get("source", "")
            if len(places) > 1:
                points = {f"point_{number}": (shape, place) for number, place in enumerate(places)}
                yield _Pose(picture, None if parent in images else int(parent.attrib["id"]), {}, source, points)
                continue
            label = shape.get("label") or parent.attrib["label"]
            poses = groups.setdefault((picture, shape.get("group_id") or parent.get("group_id", "")), [])
            if not poses or label in poses[-1].points:
                poses.append(_Pose(picture, None, source=source))
            poses[-1].points[label] = shape, places[0]
    yield from (pose for poses in groups.values() for pose in poses)


def _skeleton(root: Element, used: list[str], declared_too: bool) -> Skeleton:
    labels = root.findall("meta//label")
    parents = {shape.get("label") for shape in root.iterfind("*/skeleton")} | {
        t.get("label") for t in root.iterfind("track")
    }
    declared = [label.findtext("name", "") for label in labels if label.findtext("parent", "") in parents - {""}]
    everything = [label.findtext("name", "") for label in labels if label.findtext("parent")]
    names = list(dict.fromkeys([*declared * declared_too, *used])) or everything
    if not names:
        raise InputError("it holds no skeletons or points")
    check_points(1, len(names))
    limbs: list[list[int]] = []
    pairs: list[list[int]] = []
    for label in labels:
        tags = [dict(re.findall(r'([\w-]{1,40})="([^"]*)"', tag)) for tag in label.findtext("svg", "").split("<")]
        named = (
            (tag["data-node-id"], unescape(tag.get("data-label-name", ""))) for tag in tags if "data-node-id" in tag
        )
        nodes = {node: names.index(name) for node, name in named if name in names}
        for links, ends in ((limbs, ("data-node-from", "data-node-to")), (pairs, ("data-node-id", "data-right-twin"))):
            links += [[nodes[tag[end]] for end in ends] for tag in tags if all(tag.get(end) in nodes for end in ends)]
    skeleton = skeleton_from_file("CVAT", names, limbs)
    own_pairs = tuple((left, right) for left, right in pairs)
    if pairs and {*own_pairs} != {*skeleton.pairs}:
        return Skeleton(skeleton.name, skeleton.landmarks, skeleton.limbs, own_pairs)
    return skeleton


def _values(poses: list[_Pose], skeleton: Skeleton) -> np.ndarray:
    """(N, L, 5): x, y, confidence, visibility and origin."""
    place = {name: index for index, name in enumerate(skeleton.landmarks)}
    blank = (np.nan, np.nan, np.nan, Visibility.VISIBLE, Origin.NONE)
    values: list[tuple[float, ...]] = [blank] * (len(poses) * len(skeleton))
    for row, pose in enumerate(poses):
        for name, (point, position) in pose.points.items():
            attributes = _attributes(point) if len(point) else {}
            # CVAT draws straight lines between keyframes.
            origin = Origin.TRACKED if point.get("keyframe") == "0" else Origin.MANUAL
            origin = Origin.ESTIMATED if point.get("source", pose.source) == "auto" else origin
            origin = _ORIGINS.get(attributes.get("origin", "").strip().lower(), origin)
            x, y = map(float, position.split(","))
            visibility = Visibility.OCCLUDED if point.get("occluded") == "1" else Visibility.VISIBLE
            if point.get("outside") == "1":
                x, y, visibility = np.nan, np.nan, Visibility.OUTSIDE if origin else Visibility.VISIBLE
            confidence = float(attributes.get("confidence") or "nan")
            values[row * len(skeleton) + place[name]] = x, y, confidence, visibility, origin
    return np.array(values, float).reshape(len(poses), len(skeleton), 5)
