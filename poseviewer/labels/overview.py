"""What kind of point each person has in each frame: small enough to hold for a whole video."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from poseviewer.labels.poses import Origin
from poseviewer.labels.project import Project
from poseviewer.labels.rows import DELETED, confirmed
from poseviewer.support.progress import SILENT, Progress

DOUBTFUL_BELOW = 0.6
_FRAMES_PER_READ = 2048


class Mark(IntEnum):
    """Where several share a pixel of the timeline, the highest is drawn."""

    NONE = 0
    DELETED = 1
    ESTIMATED = 2
    TRACKED = 3
    COPIED = 4
    ACCEPTED = 5
    MANUAL = 6


_MARK_OF_ORIGIN = np.zeros(256, np.uint8)
_MARK_OF_ORIGIN[[*Origin, DELETED]] = [*(Mark[origin.name] for origin in Origin), Mark.DELETED]


def never_seen(unseen: np.ndarray, estimated: np.ndarray) -> np.ndarray:
    """(L,) from masks (N, L): the landmarks that were only ever inferred, as is a head that a model was not taught.

    They are no reason to look at one frame sooner than another.
    """
    return (unseen | ~estimated).all(0) & (unseen & estimated).any(0) & (estimated & ~unseen).any()


@dataclass(frozen=True, eq=False)
class Lane:
    frames: np.ndarray  # (N,) ascending
    marks: np.ndarray  # (N, L) uint8, Mark
    doubts: np.ndarray  # (N, L) uint8: 1 for a doubtful point, and 2 for one without any evidence

    def __getitem__(self, rows: np.ndarray) -> "Lane":
        return Lane(self.frames[rows], self.marks[rows], self.doubts[rows])

    @classmethod
    def joined(cls, parts: list["Lane"]) -> "Lane":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("frames", "marks", "doubts")))

    @cached_property
    def whole(self) -> "Lane":
        """The pose as one landmark."""
        doubts = self.doubts * ~never_seen(self.doubts == 2, self.marks == Mark.ESTIMATED)
        return Lane(self.frames, self.marks.max(1, keepdims=True), doubts.max(1, keepdims=True))

    def binned(self, column: int, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A landmark's highest mark, and whether it is doubtful, in each of a run of adjoining or equal ranges."""
        first, last = np.searchsorted(self.frames, starts), np.searchsorted(self.frames, stops)
        marks, doubts = (
            np.maximum.reduceat(np.append(values[: last[-1], column], 0), first) * (last > first)
            for values in (self.marks, self.doubts)
        )
        return marks, doubts.astype(bool)


@dataclass(frozen=True, eq=False)
class Overview:
    lanes: dict[int, Lane] = field(default_factory=dict)

    def updated(self, project: Project, video: int, start: int, stop: int, progress: Progress = SILENT) -> "Overview":
        """With these frames read again."""
        parts = {person: [lane[lane.frames < start]] for person, lane in self.lanes.items()}
        for first in range(start, stop, _FRAMES_PER_READ):
            progress.check()
            rows = project.shown_rows(video, first, min(first + _FRAMES_PER_READ, stop))
            confidence = rows.points["confidence"]
            doubts = np.add(confidence < DOUBTFUL_BELOW, confidence == 0, dtype=np.uint8) * ~confirmed(rows.points)
            everyone = Lane(rows.frame, _MARK_OF_ORIGIN[rows.points["origin"]], doubts)
            for person in np.unique(rows.person).tolist():
                parts.setdefault(person, []).append(everyone[rows.person == person])
        for person, lane in self.lanes.items():
            parts[person].append(lane[lane.frames >= stop])
        return Overview({person: Lane.joined(own) for person, own in parts.items()})

    def next_labelled(self, frame: int, direction: int, person: int | None = None) -> int | None:
        """The nearest frame after (1) or before (-1) this one that has a manual point."""
        lanes = [lane for who, lane in self.lanes.items() if person in (None, who)]
        frames = np.concatenate([[], *(lane.frames[lane.whole.marks[:, 0] == Mark.MANUAL] for lane in lanes)])
        ahead = (frames - frame) * direction
        return frame + direction * int(ahead[ahead > 0].min()) if (ahead > 0).any() else None
