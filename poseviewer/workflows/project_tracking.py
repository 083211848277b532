"""Propagation in a project: from its labels into its labels."""

from collections.abc import Collection
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.results import ResultWriter
from poseviewer.labels.rows import confirmed, placed
from poseviewer.labels.store import END
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress

if TYPE_CHECKING:
    from poseviewer.tracking.propagation import Propagator

# Results are stored after about this many frames, so that they appear as the work goes and survive a cancel.
_FRAMES_PER_PART = 200
_FIRST_REACH = 256


def propagate_in_project(
    project: Project,
    video: int,
    propagator: "Propagator",
    person: int,
    direction: str = "both",
    landmarks: Collection[int] | None = None,
    frames: range | None = None,
    progress: Progress = SILENT,
) -> int:
    """Track one person as one step. Returns the number of frames that got points."""
    frames = frames or range(project.videos[video].frames)
    rows = project.rows(video).of_person(person)
    keys = confirmed(rows.points) & placed(rows.points)
    chosen = [index for index in np.flatnonzero(keys.any(0)).tolist() if landmarks is None or index in landmarks]
    if not chosen:
        raise InputError("there is nothing to start from: place the points in one frame, or confirm them with Enter")
    labels = rows[np.flatnonzero(confirmed(rows.points).any(1))]
    poses = labels.to_poses(project.skeleton, project.videos.times(video, labels.frame))

    cuts = [frames.start]
    for frame in rows.frame[keys[:, chosen].all(1)].tolist():
        if cuts[-1] + _FRAMES_PER_PART <= frame < frames.stop:
            cuts.append(frame)
    writer, filled = ResultWriter(project, video, LABELS), 0
    for start, stop in pairwise([*cuts, frames.stop]):
        share = progress.part((start - frames.start) / len(frames), (stop - frames.start) / len(frames))
        tracked = propagator.propagate(poses, direction, [person], chosen, range(start, stop), share)
        # Only a run in both directions says of every frame whether the point could be found there.
        renewed = range(start, stop) if direction == "both" else None
        writer.store(tracked, frames=renewed, people=[person], landmarks=chosen)
        filled += len(tracked)
    return filled


def labelled_people(project: Project, video: int) -> list[int]:
    rows = project.rows(video)
    return np.unique(rows.person[(confirmed(rows.points) & placed(rows.points)).any(1)]).tolist()


def up_to_next_key(
    project: Project, video: int, person: int, frame: int, direction: str, landmarks: Collection[int] | None
) -> range:
    """From `frame`, "forward" or "backward", as far as the next frame in which all these landmarks are labelled."""
    rows = project.rows(video).of_person(person)
    keys = confirmed(rows.points)
    keys = keys[:, [j for j in np.flatnonzero(keys.any(0)).tolist() if landmarks is None or j in landmarks]]
    labelled = rows.frame[keys.all(1)]
    if direction == "forward":
        return range(frame, labelled[labelled > frame].min(initial=project.videos[video].frames))
    return range(labelled[labelled < frame].max(initial=-1) + 1, frame + 1)


def tracked_beside(project: Project, video: int, person: int, frame: int, landmarks: Collection[int]) -> list[int]:
    """The landmarks that were tracked somewhere between the keys on either side, so a change here concerns them."""
    labels = _labels_around(project, video, person, frame, list(landmarks))

    def is_tracked(origin: np.ndarray, is_key: np.ndarray) -> bool:
        keys = labels.frame[is_key]
        before, after = keys[keys < frame].max(initial=-1), keys[keys > frame].min(initial=END)
        return bool(((origin == Origin.TRACKED) & (labels.frame > before) & (labels.frame < after)).any())

    is_key = labels.confirmed
    return [landmark for landmark in landmarks if is_tracked(labels.origin[:, landmark], is_key[:, landmark])]


def solve_correction(
    project: Project,
    video: int,
    propagator: "Propagator",
    person: int,
    frame: int,
    landmarks: Collection[int],
    progress: Progress = SILENT,
) -> None:
    """Track these landmarks again between the keys on either side of a corrected frame."""
    labels = _labels_around(project, video, person, frame, list(landmarks))
    tracked, spans = propagator.correct(labels, person, frame, landmarks, progress)
    writer = ResultWriter(project, video, LABELS)
    for span in dict.fromkeys(spans.values()):
        same = [landmark for landmark in spans if spans[landmark] == span]
        writer.store(tracked.between(span.start, span.stop), frames=span, people=[person], landmarks=same)


def _labels_around(project: Project, video: int, person: int, frame: int, landmarks: list[int]) -> Poses:
    """Enough frames to hold the landmarks' keys on both sides, so that a long video costs no more than a short one."""
    count, reach = project.videos[video].frames, [_FIRST_REACH, _FIRST_REACH]
    while True:
        start, stop = max(frame - reach[0], 0), min(frame + reach[1], count)
        rows = project.rows(video, LABELS, start, stop).of_person(person)
        keys = confirmed(rows.points)[:, landmarks]
        enough = [
            start == 0 or keys[rows.frame < frame].any(0).all(),
            stop == count or keys[rows.frame > frame].any(0).all(),
        ]
        if all(enough):
            return rows.to_poses(project.skeleton, project.videos.times(video, rows.frame))
        reach = [frames if done else 4 * frames for frames, done in zip(reach, enough, strict=True)]
