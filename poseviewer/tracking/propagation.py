"""Fill the frames between and beyond a user's labels."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.labels.poses import Origin, Poses
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress
from poseviewer.tracking.confidence import confidences
from poseviewer.tracking.detections import Detections
from poseviewer.tracking.flow import CACHE_BYTES, FLOW_UNITS, Flow
from poseviewer.tracking.solving import solve
from poseviewer.tracking.stretches import DIRECTIONS, Keys, Segment, grouped
from poseviewer.voting.source import VoteSource

_ARROW_PICTURE = 320  # the longer side at which flow is computed for drawing
_ARROWS_ALONG = 32


class Correction(NamedTuple):
    poses: Poses
    spans: dict[int, range]  # for each landmark, the frames whose tracked points `poses` replaces


class Propagator:
    """Tracks in one video, and keeps its flow so that corrections are quick. Any thread may use it.

    Keys are the manual and accepted points. An outside mark ends a track, and an occluded key lends its position but
    not its looks. `source`, a trained model or the network, adds its detections as evidence.
    """

    def __init__(
        self, media: Media, flow: str = "dis", source: VoteSource | None = None, cache_bytes: int = CACHE_BYTES
    ) -> None:
        self.media, self.source = media, source
        self.flow = Flow(media, flow, cache_bytes)
        self._detections = Detections(source, self.flow) if source else None

    def propagate(
        self,
        labels: Poses,
        direction: str = "both",
        people: Collection[int] | None = None,
        landmarks: Collection[int] | None = None,
        frames: range | None = None,
        progress: Progress = SILENT,
    ) -> Poses:
        """The new points alone.

        "between" fills the frames between two keys from both ends, and "both" also tracks outwards from the first
        and last. "forward" and "backward" track one way from each key. A track with one key stops where it is lost.
        """
        self._check(labels, direction)
        frames = range(len(self.media)) if frames is None else frames
        work = []
        for person in labels.people if people is None else people:
            keys = Keys(labels.of_person(person), self.media)
            segments = [s for s in keys.segments(direction, frames) if landmarks is None or s.landmark in landmarks]
            work += [(person, keys, group) for group in grouped(segments)]
        # In the order of the video, so that people share the decoded frames.
        work.sort(key=lambda item: item[2][0].first)
        done = np.cumsum([0, *(max(s.last for s in group) - group[0].first for *_, group in work)])
        progress.update(0, "Tracking")
        parts = [
            self._solve(*item, direction, progress.part(start / done[-1], stop / done[-1]))
            for item, start, stop in zip(work, done, done[1:], strict=False)
        ]
        return overlay(Poses.empty(labels.skeleton), *parts).between(frames.start, frames.stop)

    def correct(
        self,
        labels: Poses,
        person: int,
        frame: int,
        landmarks: Collection[int] | None = None,
        progress: Progress = SILENT,
        direction: str = "both",
    ) -> Correction:
        """Solve again the stretches beside a frame whose keys changed: for these landmarks, or all that it has."""
        self._check(labels, direction)
        keys = Keys(labels.of_person(person), self.media)
        if landmarks is None:
            landmarks = np.flatnonzero(keys.decided[keys.frames == frame].any(0)).tolist() or range(len(keys.skeleton))
        spans = {landmark: keys.around(landmark, frame) for landmark in landmarks}
        segments = sorted(s for j, span in spans.items() for s in keys.segments_of(j, direction, span))
        tracked = self._solve(person, keys, segments, direction, progress) if segments else Poses.empty(keys.skeleton)
        return Correction(tracked, spans)

    def arrows(self, frame: int, box: Box | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Points (N, 2) on a grid over the box or the frame, and how far each moves to the next frame, in pixels."""
        if not 0 <= frame < len(self.media) - 1:
            return np.empty((0, 2)), np.empty((0, 2))
        box = box or Box(0, 0, *self.media.size(frame))
        window = np.array([box[:2], np.add(box[:2], box[2:])]) * self.flow.stretch
        step = self.flow.compute(frame, window, _ARROW_PICTURE / max(np.ptp(window, axis=0).max(), 1))
        gap = _ARROW_PICTURE // _ARROWS_ALONG
        rows, columns = np.mgrid[gap // 2 : step.there.shape[0] : gap, gap // 2 : step.there.shape[1] : gap]
        starts = np.stack([columns, rows], axis=-1).reshape(-1, 2) / step.source.scale + step.source.origin
        moves = step.there[rows, columns].reshape(-1, 2) / FLOW_UNITS / step.source.scale
        return starts / self.flow.stretch, moves / self.flow.stretch

    def _check(self, labels: Poses, direction: str) -> None:
        if direction not in DIRECTIONS:
            raise InputError(f"there is no direction {direction!r}; use one of {', '.join(DIRECTIONS)}")
        if len(labels) and not 0 <= labels.frame[0] <= labels.frame[-1] < len(self.media):
            stray = labels.frame[0] if labels.frame[0] < 0 else labels.frame[-1]
            raise InputError(
                f"it has frames 0 to {len(self.media) - 1}, but frame {stray} is labelled", self.media.path
            )

    def _solve(self, person: int, keys: Keys, segments: Sequence[Segment], direction: str, progress: Progress) -> Poses:
        stretch = keys.stretch(segments, direction)
        detect = partial(self._detections.along, stretch, progress) if self._detections else None
        solution = solve(stretch, self.flow, progress, detect)
        confidence = np.where(stretch.wanted, confidences(stretch, solution), np.nan)
        xy = np.where(np.isfinite(confidence)[..., None], solution.paths / self.flow.stretch, np.nan)
        frames = stretch.start + np.arange(len(stretch))
        time = self.media.timestamps[frames]
        poses = Poses.create(
            keys.skeleton, frames, person, xy=xy, time=time, confidence=confidence, origin=Origin.TRACKED
        )
        return poses[np.flatnonzero(poses.exists.any(1))]


def overlay(bottom: Poses, *layers: Poses) -> Poses:
    """One table in which each layer's points cover those of the layers before it."""
    tables = (bottom, *layers)
    ids = np.concatenate([np.stack([table.frame, table.person], axis=-1) for table in tables])
    unique, inverse = np.unique(ids, axis=0, return_inverse=True)
    merged = Poses.create(bottom.skeleton, unique[:, 0], unique[:, 1])
    for table, rows in zip(tables, np.split(inverse, np.cumsum([len(table) for table in tables])), strict=False):
        merged.time[rows] = np.where(np.isfinite(table.time), table.time, merged.time[rows])
        row, landmark = np.nonzero(table.exists)
        for name in ("xy", "xyz", "confidence", "visibility", "origin"):
            getattr(merged, name)[rows[row], landmark] = getattr(table, name)[row, landmark]
    return merged
