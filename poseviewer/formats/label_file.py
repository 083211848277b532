"""Poses with what a label file says about them: its pictures, its people, and whether they are labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.limits import MAX_COORDINATE, MAX_INDEX, check_points
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.errors import InputError
from poseviewer.support.wording import counted

Size = tuple[int, int]
Kind = Literal["labels", "predictions"]

# How DeepLabCut, CVAT and we name a video's frames. Other numbers in names may count from 1, or count nothing.
_FRAME_NAME = re.compile(
    r"(?:.*labeled-data/(?P<folder>[^/]+)/img|(?P<stem>.*?)_?frame_(?=\d{6}))(?P<index>\d{1,9})(\.\w+)?",
    re.IGNORECASE,
)


class Picture(NamedTuple):
    """An image file, a frame of a video, or both."""

    name: str = ""
    size: Size | None = None
    video: str = ""
    number: int | None = None  # the frame, where the file tells

    @classmethod
    def named(cls, name: str, size: Size | None = None) -> "Picture":
        name = name.replace("\\", "/")
        if frame := _FRAME_NAME.fullmatch(name[-500:]):
            return cls(name, size, frame["folder"] or frame["stem"].rpartition("/")[2], int(frame["index"]))
        return cls(name, size)

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.file_name.rpartition(".")[0] or self.file_name


@dataclass(frozen=True, eq=False)
class LabelFile:
    """Frames are those of the video if the file is about one. Otherwise they count its pictures in natural order."""

    poses: Poses
    pictures: Mapping[int, Picture] = field(default_factory=dict)  # by frame; may be empty
    people: Mapping[int, str] = field(default_factory=dict)  # their names
    size: Size | None = None  # of the pictures that do not give their own
    video: str = ""
    knows_kind: bool = True  # whether the file says who placed its points
    is_tracked: bool = True  # whether a person's number means the same in every frame
    ground: Ground | None = None
    pixel_aspect: float = 1.0
    image_ids: Mapping[int, object] = field(default_factory=dict)  # by frame; COCO's results know pictures by these
    notes: tuple[str, ...] = ()  # what was assumed or left out

    @property
    def videos(self) -> list[str]:
        return list(dict.fromkeys(picture.video for picture in self.pictures.values() if picture.number is not None))

    @property
    def frames(self) -> list[int]:
        """Those with a pose or a picture."""
        return sorted({*self.poses.frame.tolist(), *self.pictures})

    def picture(self, frame: int) -> Picture:
        """With a name and, if it is known, a size."""
        known = self.pictures.get(frame) or Picture(video=self.video, number=frame)
        stem = re.split(r"[/\\]", known.video)[-1].rsplit(".", 1)[0]
        name = known.name or f"{stem}{'_' * bool(stem)}frame_{known.number or 0:06d}.png"
        return known._replace(name=name, size=known.size or self.size)

    def noting(self, *notes: str) -> "LabelFile":
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    def as_kind(self, kind: Kind) -> "LabelFile":
        """Labels are protected and trained on; predictions are neither."""
        poses = self.poses
        origin = np.full_like(poses.origin, Origin.ESTIMATED)
        if kind == "labels":
            automatic = (poses.origin != Origin.MANUAL) & self.knows_kind
            origin = np.where(automatic, Origin.ACCEPTED, Origin.MANUAL).astype(np.uint8)
        return replace(self, poses=replace(poses, origin=origin * poses.exists), knows_kind=True)

    def linked(self) -> "LabelFile":
        """With people followed by position, if the frames are one video's and the file does not say who is who."""
        if self.is_tracked or len(self.videos) > 1 or any(p.number is None for p in self.pictures.values()):
            return self
        from poseviewer.labels.linking import link_people

        linked = replace(self, poses=link_people(self.poses), is_tracked=True)
        several = len(linked.poses.people) > 1 and len({*self.poses.frame.tolist()}) > 1
        return linked.noting("The file does not say who is who; people were followed by their positions." * several)

    def renumbered(self, frames: Mapping[int, int]) -> "LabelFile":
        """With these frames under new numbers, and without the others."""
        poses = self.poses
        new = np.array([frames.get(frame, -1) for frame in poses.frame.tolist()], np.int64)
        pictures = {frames[frame]: picture for frame, picture in self.pictures.items() if frame in frames}
        image_ids = {frames[frame]: image for frame, image in self.image_ids.items() if frame in frames}
        poses = Poses.concatenate(poses.skeleton, [replace(poses, frame=new)[new >= 0]])
        return replace(self, poses=poses, pictures=pictures, image_ids=image_ids)


def has_only_3d(poses: Poses) -> bool:
    return bool(np.isnan(poses.xy).all() and np.isfinite(poses.xyz).any())


def left_out(count: int, thing: str, why: str) -> str:
    return f"Left out {counted(count, thing)} {why}." if count else ""


def number_pictures(pictures: Sequence[Picture]) -> list[int]:
    """Each picture's frame. The same picture may be listed more than once."""
    different = list(dict.fromkeys(pictures))
    numbers = [picture.number for picture in different if picture.number is not None]
    if len({*numbers}) == len(different) and len({picture.video for picture in different}) <= 1:
        frames = dict(zip(different, numbers, strict=True))
    else:
        from poseviewer.media.images import natural_key

        different.sort(key=lambda p: (natural_key(p.video), p.number or 0, natural_key(p.name.rsplit(".", 1)[0])))
        frames = {picture: frame for frame, picture in enumerate(different)}
    return [frames[picture] for picture in pictures]


def number_people(frames: Sequence[int], tracks: Sequence[object] = ()) -> tuple[list[int], bool]:
    """Each pose's person, and whether the `tracks` told who is who. If not, people count from 0 in each frame.

    Tracks that are small whole numbers keep them. Others, such as names, are numbered as they appear.
    """
    names = [str(track) for track in tracks if track is not None]
    if len(names) == len(frames) == len({*zip(frames, names, strict=False)}):
        if all(re.fullmatch(r"\d{1,7}(\.0)?", name) for name in names):
            return [int(float(name)) for name in names], True
        order = {name: number for number, name in enumerate(dict.fromkeys(names))}
        return [order[name] for name in names], True
    seen: Counter[int] = Counter()
    places = []
    for frame in frames:
        places.append(seen[frame])
        seen[frame] += 1
    return places, False


def checked_poses(
    skeleton: Skeleton,
    frame: ArrayLike,
    person: ArrayLike,
    xy: np.ndarray,
    *,
    confidence: ArrayLike = np.nan,
    visibility: ArrayLike = Visibility.VISIBLE,
    **columns: ArrayLike,
) -> Poses:
    """Poses from another program's numbers. Scores are brought within 0 to 1, and empty poses are left out."""
    frames = np.asarray(frame, np.int64)
    check_points(len(frames), len(skeleton))
    xy = xy.reshape(len(frames), len(skeleton), 2)
    if (np.abs(xy) > MAX_COORDINATE).any() or ((frames < 0) | (frames > MAX_INDEX)).any():
        raise InputError("it holds a position or a frame number that is impossible")
    absent = np.isnan(xy[..., 0] + xy[..., 1])
    poses = Poses.create(
        skeleton,
        frames,
        person,
        xy=np.where(absent[..., None], np.nan, xy),
        confidence=np.where(absent, np.nan, np.clip(confidence, 0, 1)),
        visibility=visibility,
        copy=True,
        **columns,
    )
    filled = poses.exists.any(1)
    return poses if filled.all() else poses[np.flatnonzero(filled)]


def picture_size(width: float | str | None, height: float | str | None) -> Size | None:
    size = int(float(width or 0)), int(float(height or 0))
    return size if min(size) > 0 else None
