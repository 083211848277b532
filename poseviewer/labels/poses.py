"""The table of poses that every package passes around."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.skeleton import Skeleton
from poseviewer.media import DEFAULT_FPS


class Visibility(IntEnum):
    """An estimated point that is `OCCLUDED` was bridged from other frames, not seen."""

    VISIBLE = 0
    OCCLUDED = 1
    OUTSIDE = 2


class Origin(IntEnum):
    """Who decided where a point is. `NONE` is a slot with no point in it."""

    NONE = 0
    MANUAL = 1
    ACCEPTED = 2
    COPIED = 3
    TRACKED = 4
    ESTIMATED = 5


CONFIRMED = (Origin.MANUAL, Origin.ACCEPTED)
_POINTS_PER_PIECE = 2**16


@dataclass(frozen=True, eq=False)
class Poses:
    """One row for each person in each frame, sorted by frame and then person. NaN means missing.

    A point exists where its origin is not `NONE`. It may still have no position: an `OUTSIDE` mark has none, and
    motion capture has only `xyz`.
    """

    skeleton: Skeleton
    frame: np.ndarray  # (N,) int64
    person: np.ndarray  # (N,) int64
    time: np.ndarray  # (N,) seconds
    xy: np.ndarray  # (N, L, 2) pixels
    xyz: np.ndarray  # (N, L, 3) millimetres
    confidence: np.ndarray  # (N, L) from 0 to 1
    visibility: np.ndarray  # (N, L) uint8, Visibility
    origin: np.ndarray  # (N, L) uint8, Origin

    @classmethod
    def create(
        cls,
        skeleton: Skeleton,
        frame: ArrayLike,
        person: ArrayLike = 0,
        *,
        xy: ArrayLike = np.nan,
        xyz: ArrayLike = np.nan,
        time: ArrayLike = np.nan,
        confidence: ArrayLike = np.nan,
        visibility: ArrayLike = Visibility.VISIBLE,
        origin: ArrayLike = Origin.MANUAL,
        copy: bool = True,
    ) -> "Poses":
        """Sort the rows. Single values are repeated, and slots that hold nothing get `Origin.NONE`.

        Without `copy`, the table may take the arrays for its own.
        """
        rows = (np.size(frame),)
        points = (*rows, len(skeleton))

        def column(values: ArrayLike, shape: tuple[int, ...], dtype: type) -> np.ndarray:
            array: np.ndarray = np.asarray(values, dtype)
            if copy or array.shape != shape:
                return np.broadcast_to(array, shape).copy()
            return np.require(array, requirements=["C", "W"])

        unsorted = cls(
            skeleton,
            column(frame, rows, np.int64),
            column(person, rows, np.int64),
            column(time, rows, np.float64),
            column(xy, (*points, 2), np.float64),
            column(xyz, (*points, 3), np.float64),
            column(confidence, points, np.float64),
            column(visibility, points, np.uint8),
            column(origin, points, np.uint8),
        )
        poses = unsorted.in_order()
        placed = np.isfinite(poses.xy[..., 0]) | np.isfinite(poses.xyz[..., 0])
        poses.origin[~placed & (poses.visibility == Visibility.VISIBLE.value)] = Origin.NONE
        return poses

    @classmethod
    def empty(cls, skeleton: Skeleton) -> "Poses":
        return cls.create(skeleton, [])

    @classmethod
    def concatenate(cls, skeleton: Skeleton, parts: Sequence["Poses"]) -> "Poses":
        """Join tables that share no (frame, person)."""
        parts = [cls.empty(skeleton), *parts]
        return cls(skeleton, *(np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS)).in_order()

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | np.ndarray) -> "Poses":
        """The rows of a slice, a mask or ascending indices."""
        return replace(self, **{name: getattr(self, name)[rows] for name in COLUMNS})

    @property
    def exists(self) -> np.ndarray:
        """(N, L): which slots hold a point."""
        return self.origin != Origin.NONE.value

    @property
    def confirmed(self) -> np.ndarray:
        """(N, L): which points a person has placed or accepted."""
        return (self.origin == Origin.MANUAL.value) | (self.origin == Origin.ACCEPTED.value)

    @property
    def people(self) -> list[int]:
        return np.unique(self.person).tolist()

    def of_person(self, person: int) -> "Poses":
        return self[self.person == person]

    def between(self, start: int, stop: int) -> "Poses":
        """The rows of frames from `start` up to, but without, `stop`."""
        return self[slice(*np.searchsorted(self.frame, (start, stop)))]

    def at(self, frame: int) -> "Poses":
        return self.between(frame, frame + 1)

    def pieces(self) -> Iterator["Poses"]:
        """Views of a few thousand rows, in whole frames, so that work on a long video takes little memory."""
        return (self[rows] for rows in whole_frames(self.frame, max(_POINTS_PER_PIECE // len(self.skeleton), 1)))

    def seconds(self, fps: float | None = None) -> np.ndarray:
        """Each row's time: from the true rate if one is given, else as stored, else at the default rate."""
        if fps is None and np.isfinite(self.time).all():
            return self.time
        return self.frame / (fps or DEFAULT_FPS)

    def in_order(self) -> "Poses":
        """Sorted again after frames or people were given other numbers. Rows that are in order are not copied."""
        frames = np.diff(self.frame)
        if ((frames > 0) | ((frames == 0) & (np.diff(self.person) > 0))).all():
            return self
        poses = self[np.lexsort((self.person, self.frame))]
        if ((np.diff(poses.frame) == 0) & (np.diff(poses.person) == 0)).any():
            raise ValueError("a person appears twice in one frame")
        return poses


def whole_frames(frame: np.ndarray, rows: int) -> Iterator[slice]:
    """Cut ascending frame numbers into runs of about so many rows, without parting a frame."""
    start = 0
    while start < len(frame):
        stop = int(np.searchsorted(frame, frame[min(start + rows, len(frame)) - 1], "right"))
        yield slice(start, stop)
        start = stop


COLUMNS = [field.name for field in fields(Poses) if field.name != "skeleton"]
