"""What kind of point each person has in each frame: small enough to hold for a whole video."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from poseviewer.labels.poses import Origin
from poseviewer.labels.project import Project
from poseviewer.labels.rows import DELETED, confirmed
from poseviewer.support.progress import SILENT, Progress

DOUBTFUL_BELOW = 0.5
_FRAMES_PER_READ = 2048


class Mark(IntEnum):
    """Where several share a pixel of the timeline, the highest is drawn."""

    NONE = 0
    DELETED = 1
    ESTIMATED = 2
    TRACKED = 3
    COPIED = 4
    ACCEPTED = 5
    DOUBTFUL = 6
    MANUAL = 7


_MARK_OF_ORIGIN = np.zeros(256, np.uint8)
_MARK_OF_ORIGIN[[*Origin, DELETED]] = [*(Mark[origin.name] for origin in Origin), Mark.DELETED]


@dataclass(frozen=True, eq=False)
class Lane:
    frames: np.ndarray  # (N,) ascending
    marks: np.ndarray  # (N, L) uint8, Mark


@dataclass(frozen=True, eq=False)
class Overview:
    lanes: dict[int, Lane] = field(default_factory=dict)

    def updated(self, project: Project, video: int, start: int, stop: int, progress: Progress = SILENT) -> "Overview":
        """With these frames read again."""
        parts = {
            person: [Lane(lane.frames[lane.frames < start], lane.marks[lane.frames < start])]
            for person, lane in self.lanes.items()
        }
        for first in range(start, stop, _FRAMES_PER_READ):
            progress.check()
            rows = project.shown_rows(video, first, min(first + _FRAMES_PER_READ, stop))
            marks = _MARK_OF_ORIGIN[rows.points["origin"]]
            marks[(rows.points["confidence"] < DOUBTFUL_BELOW) & ~confirmed(rows.points)] = Mark.DOUBTFUL
            for person in np.unique(rows.person).tolist():
                own = rows.person == person
                parts.setdefault(person, []).append(Lane(rows.frame[own], marks[own]))
        for person, lane in self.lanes.items():
            parts[person].append(Lane(lane.frames[lane.frames >= stop], lane.marks[lane.frames >= stop]))
        return Overview(
            {
                person: Lane(np.concatenate([p.frames for p in own]), np.concatenate([p.marks for p in own]))
                for person, own in parts.items()
            }
        )

    def next_labelled(self, frame: int, direction: int, person: int | None = None) -> int | None:
        """The nearest frame after (1) or before (-1) this one that has a manual point."""
        lanes = [lane for who, lane in self.lanes.items() if person in (None, who)]
        frames = np.concatenate([[], *(lane.frames[(lane.marks == Mark.MANUAL).any(1)] for lane in lanes)])
        ahead = (frames - frame) * direction
        return frame + direction * int(ahead[ahead > 0].min()) if (ahead > 0).any() else None
