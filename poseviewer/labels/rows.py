"""Poses as the project stores and edits them: one record for each point, so that a point moves as a whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.remap import to_skeleton
from poseviewer.labels.store import Entry

# An origin that never leaves the project: a person deleted this point, and nothing automatic may bring it back.
DELETED = 255

_FLAT = np.dtype([("xy", "<f8", 2), ("confidence", "<f8"), ("visibility", "u1"), ("origin", "u1")])
POINT = np.dtype([*_FLAT.descr, ("xyz", "<f8", 3)])
NO_POINT = np.array((np.nan, np.nan, Visibility.VISIBLE, Origin.NONE, np.nan), POINT)
DELETED_POINT = np.array((np.nan, np.nan, Visibility.VISIBLE, DELETED, np.nan), POINT)
_PERSON_BITS = 24
MAX_PEOPLE = 2**_PERSON_BITS


def no_points(*shape: int) -> np.ndarray:
    return np.frombuffer(bytearray(NO_POINT.tobytes()) * math.prod(shape), POINT).reshape(shape)


def exists(points: np.ndarray) -> np.ndarray:
    return (points["origin"] != Origin.NONE) & (points["origin"] != DELETED)


def placed(points: np.ndarray) -> np.ndarray:
    return np.isfinite(points["xy"][..., 0])


def confirmed(points: np.ndarray) -> np.ndarray:
    return (points["origin"] == Origin.MANUAL) | (points["origin"] == Origin.ACCEPTED)


def decided(points: np.ndarray) -> np.ndarray:
    """Which points a person placed, accepted, marked or deleted."""
    return confirmed(points) | (points["origin"] == DELETED)


@dataclass(frozen=True, eq=False)
class Rows:
    """One row for each (frame, person), in that order."""

    frame: np.ndarray  # (N,)
    person: np.ndarray  # (N,)
    points: np.ndarray  # (N, L) POINT

    @classmethod
    def blank(cls, frame: ArrayLike, person: ArrayLike, landmarks: int) -> "Rows":
        frames, people = np.broadcast_arrays(np.asarray(frame, np.int64).reshape(-1), np.asarray(person, np.int64))
        return cls(frames.copy(), people.copy(), no_points(len(frames), landmarks))

    @classmethod
    def from_poses(cls, poses: Poses) -> "Rows":
        rows = cls.blank(poses.frame, poses.person, len(poses.skeleton))
        for name in POINT.names or ():
            rows.points[name] = getattr(poses, name)
        rows.points[~poses.exists] = NO_POINT
        return rows

    @classmethod
    def decode(cls, entries: Sequence[Any], landmarks: int) -> "Rows":
        """Raises ValueError or TypeError for values that are not rows of so many landmarks."""
        if not entries:
            return cls(np.empty(0, np.int64), np.empty(0, np.int64), no_points(0, landmarks))
        frame, person, values = zip(*entries, strict=True)
        rows = cls(np.array(frame, np.int64), np.array(person, np.int64), no_points(len(values), landmarks))
        sizes = np.fromiter(map(len, values), int, len(values))
        raw = rows.points.view(np.uint8).reshape(len(values), landmarks, POINT.itemsize)
        for size in set(sizes.tolist()):
            if size not in (landmarks * _FLAT.itemsize, landmarks * POINT.itemsize):
                raise ValueError("a row has the wrong size")
            joined = np.frombuffer(b"".join([value for value in values if len(value) == size]), np.uint8)
            raw[sizes == size, :, : size // landmarks] = joined.reshape(-1, landmarks, size // landmarks)
        return rows

    def encode(self) -> list[Entry]:
        """Rows without 3D are stored without it, and rows without a point are removed."""
        raw = np.ascontiguousarray(self.points).view(np.uint8).reshape(*self.points.shape, POINT.itemsize)
        flat = np.ascontiguousarray(raw[..., : _FLAT.itemsize])
        used = (self.points["origin"] != Origin.NONE).any(1).tolist()
        deep = np.isfinite(self.points["xyz"][..., 0]).any(1).tolist()
        return [
            (frame, person, (raw if deep[row] else flat)[row].tobytes() if used[row] else None)
            for row, (frame, person) in enumerate(zip(self.frame.tolist(), self.person.tolist(), strict=True))
        ]

    def to_poses(self, skeleton: Skeleton, time: np.ndarray) -> Poses:
        there = exists(self.points)
        columns = {name: np.ascontiguousarray(self.points[name]) for name in POINT.names or ()}
        columns["origin"] = np.where(there, columns["origin"], np.uint8(Origin.NONE))
        poses = Poses(skeleton, self.frame, self.person, time, **columns)
        return poses if there.any(1).all() else poses[np.flatnonzero(there.any(1))]

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | np.ndarray) -> "Rows":
        return Rows(self.frame[rows], self.person[rows], self.points[rows])

    @property
    def keys(self) -> np.ndarray:
        return self.frame << _PERSON_BITS | self.person

    def between(self, start: int, stop: int) -> "Rows":
        return self[slice(*np.searchsorted(self.frame, (start, stop)))]

    def of_person(self, person: int) -> "Rows":
        return self[self.person == person]

    def with_people(self, person: np.ndarray) -> "Rows":
        """The same rows under other people, in order again. Rows given a negative person are left out."""
        rows = Rows(self.frame, person, self.points)[person >= 0]
        return rows[np.argsort(rows.keys)]

    def on(self, *others: "Rows") -> "Rows":
        """A copy with exactly the rows that the others have between them, blank where this has none."""
        keys = np.unique(np.concatenate([other.keys for other in others]))
        rows = Rows.blank(keys >> _PERSON_BITS, keys & (MAX_PEOPLE - 1), self.points.shape[1])
        _, mine, theirs = np.intersect1d(self.keys, keys, assume_unique=True, return_indices=True)
        rows.points[theirs] = self.points[mine]
        return rows

    def over(self, below: "Rows") -> "Rows":
        """These points where there are any, deletions included, and else those below. 3D shows through."""
        if not len(self) or not len(below):
            return self if len(self) else below
        top, rows = self.on(self, below).points, below.on(self, below)
        top["xyz"] = np.where(np.isnan(top["xyz"]) & exists(top)[..., None], rows.points["xyz"], top["xyz"])
        np.copyto(rows.points, top, where=top["origin"] != Origin.NONE)
        return rows

    def mapped(self, source: Skeleton, target: Skeleton) -> "Rows":
        """From one skeleton to another by meaning, so that a wrist is a hand. Deletions are not carried over."""
        if source.landmarks == target.landmarks:
            return self
        return Rows.from_poses(to_skeleton(self.to_poses(source, np.zeros(len(self))), target)).on(self)

    def renamed(self, source: Sequence[str], target: Sequence[str | None]) -> "Rows":
        """From one list of landmarks to another, by name."""
        if tuple(source) == tuple(target):
            return self
        rows = Rows.blank(self.frame, self.person, len(target))
        for index, name in enumerate(target):
            if name in source:
                rows.points[:, index] = self.points[:, source.index(name)]
        return rows
