"""Cut a person's labels into stretches of video that can be solved apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poseviewer.body.measures import body_height, person_size
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.media.source import Media

DIRECTIONS = ("both", "between", "forward", "backward")
# No track runs further than this from its key, which bounds the memory and time of one stretch.
MAX_REACH = 600

_LONGEST_GROUP = 240
_CONTEXT = 40  # frames by which a stretch grows to take in the keys of the other landmarks
_REFERENCE_RATE = 25.0
# As shares of the picture's height: a person's height where the labels do not tell, and the least where they hint.
_USUAL_SIZE, _LEAST_SIZE = 0.4, 0.15
_SMALLEST_PERSON = 24.0


class Segment(NamedTuple):
    """The frames from `first` to `last` of one landmark, tracked from the key at one end or at both."""

    first: int
    last: int
    landmark: int
    forward: bool
    backward: bool


@dataclass(frozen=True, eq=False)
class Stretch:
    """One person over T frames. Positions are in square pixels, and masks are (T, L)."""

    skeleton: Skeleton
    start: int
    pins: np.ndarray  # (T, L, 2) the keys, NaN elsewhere
    occluded: np.ndarray  # the key is not to be seen
    forward: np.ndarray  # a key before this frame leads here
    backward: np.ndarray  # a key after it does
    wanted: np.ndarray  # the rest are solved only for the support that they give
    pace: np.ndarray  # (T - 1,) each step's duration in 25ths of a second
    size: float
    lengths: np.ndarray  # (T, links) of the limbs and then the left/right pairs, between those at the keys
    length_range: np.ndarray  # (2, T, links) the shorter and the longer of them

    def __len__(self) -> int:
        return len(self.pins)

    @cached_property
    def limbs(self) -> np.ndarray:
        return np.array(self.skeleton.limbs, np.int64).reshape(-1, 2)

    @cached_property
    def stubs(self) -> np.ndarray:
        return np.concatenate([self.limbs, self.limbs[:, ::-1]])

    @cached_property
    def probes(self) -> np.ndarray:
        """(N, 2): flow is read halfway between these landmarks, so at each landmark and in the middle of each limb."""
        return np.concatenate([np.arange(len(self.skeleton)).repeat(2).reshape(-1, 2), self.limbs])

    def at_probes(self, xy: np.ndarray) -> np.ndarray:
        return (xy[..., self.probes[:, 0], :] + xy[..., self.probes[:, 1], :]) / 2


class Keys:
    """What a user has decided about one person: positions, and marks without one."""

    def __init__(self, labels: Poses, media: Media) -> None:
        decided = labels.confirmed
        rows = decided.any(1)
        self._media = media
        self.skeleton, self.frames, self.decided = labels.skeleton, labels.frame[rows], decided[rows]
        self._outside = self.decided & (labels.visibility[rows] == Visibility.OUTSIDE)
        self._occluded = labels.visibility[rows] == Visibility.OCCLUDED
        self._xy = np.where((self.decided & ~self._outside)[..., None], labels.xy[rows], np.nan)
        self._xy = self._xy * (media.pixel_aspect, 1)
        self._placed = np.isfinite(self._xy.sum(-1))

    def around(self, landmark: int, frame: int) -> range:
        """The frames between the landmark's keys on either side of `frame`."""
        frames = self.frames[self._placed[:, landmark] | self._outside[:, landmark]]
        return range(frames[frames < frame].max(initial=-1) + 1, frames[frames > frame].min(initial=len(self._media)))

    def segments(self, direction: str, frames: range) -> list[Segment]:
        """All that hold some of the frames."""
        return sorted(s for j in range(len(self.skeleton)) for s in self.segments_of(j, direction, frames))

    def segments_of(self, landmark: int, direction: str, frames: range) -> Iterator[Segment]:
        rows = np.flatnonzero(self._placed[:, landmark] | self._outside[:, landmark])
        # The ends of the video stop a track as an outside mark does.
        at = np.concatenate([[-1], self.frames[rows], [len(self._media)]])
        placed = np.concatenate([[False], self._placed[rows, landmark], [False]])
        for gap in np.flatnonzero((np.diff(at) > 1) & (at[1:] > frames.start) & (at[:-1] < frames.stop - 1)):
            before, after = at[gap : gap + 2].tolist()
            forward, backward = placed[gap] and direction != "backward", placed[gap + 1] and direction != "forward"
            if forward and backward and after - before <= MAX_REACH:
                yield Segment(before, after, landmark, True, True)
            elif direction != "between" or (forward and backward):
                middle = (before + after) // 2
                last = min(middle if backward else after - 1, before + MAX_REACH, frames.stop - 1)
                first = max(middle + 1 if forward else before + 1, after - MAX_REACH, frames.start)
                if forward and last >= frames.start:
                    yield Segment(before, last, landmark, True, False)
                if backward and first < frames.stop:
                    yield Segment(first, after, landmark, False, True)

    def stretch(self, wanted: Sequence[Segment], direction: str) -> Stretch:
        """The segments, and those of other landmarks that lie beside them."""
        first, last = min(s.first for s in wanted), max(s.last for s in wanted)
        inner = range(first + all(s.forward for s in wanted), last + 1 - all(s.backward for s in wanted))
        nearby = (
            s for s in self.segments(direction, inner) if first - _CONTEXT <= s.first <= s.last <= last + _CONTEXT
        )
        segments = [*wanted, *nearby]
        first, last = min(s.first for s in segments), max(s.last for s in segments)
        frames = np.arange(first, last + 1)
        shape = (len(frames), len(self.skeleton))
        pins = np.full((*shape, 2), np.nan)
        occluded, forward, backward, is_wanted = np.zeros((4, *shape), bool)
        for number, segment in enumerate(segments):
            a, b, j = segment.first - first, segment.last - first, segment.landmark
            forward[a + 1 : b + 1, j] |= segment.forward
            backward[a:b, j] |= segment.backward
            is_wanted[a : b + 1, j] |= number < len(wanted)
            for end in [a] * segment.forward + [b] * segment.backward:
                row = np.searchsorted(self.frames, first + end)
                pins[end, j], occluded[end, j] = self._xy[row, j], self._occluded[row, j]
        rows = slice(*np.searchsorted(self.frames, (first, last + 1)))
        is_wanted[self.frames[rows] - first] &= ~self.decided[rows]
        pace = (np.diff(self._media.timestamps[frames]) * _REFERENCE_RATE).clip(0.1, 3)
        rough = self._interpolated(frames)
        masks = occluded, forward, backward, is_wanted
        return Stretch(
            self.skeleton, first, pins, *masks, pace, self._size(rough, first), *self._lengths(frames, rough)
        )

    def _interpolated(self, frames: np.ndarray) -> np.ndarray:
        rough = np.full((len(frames), len(self.skeleton), 2), np.nan)
        for landmark in np.flatnonzero(self._placed.any(0)):
            rows = self._placed[:, landmark]
            for axis in range(2):
                rough[:, landmark, axis] = np.interp(frames, self.frames[rows], self._xy[rows, landmark, axis])
        return rough

    def _size(self, rough: np.ndarray, frame: int) -> float:
        ends, picture = rough[[0, -1]], self._media.size(frame)[1]
        size = float(person_size(ends, self.skeleton).mean())
        if self.skeleton.landmarks != BODY.landmarks or np.isnan(body_height(ends)).any():
            size = max(size, picture * (_LEAST_SIZE if self._placed.any(0).sum() > 3 else _USUAL_SIZE))
        extent = float(np.max(np.nanmax(ends, axis=1) - np.nanmin(ends, axis=1)))
        return max(size, extent / 2, _SMALLEST_PERSON)

    def _lengths(self, frames: np.ndarray, rough: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        links = self.skeleton.limbs + self.skeleton.pairs
        lengths, bounds = np.empty((len(frames), len(links))), np.empty((2, len(frames), len(links)))
        for link, (a, b) in enumerate(links):
            rows = np.flatnonzero(self._placed[:, a] & self._placed[:, b])
            if len(rows):
                at, known = self.frames[rows], np.linalg.norm(self._xy[rows, a] - self._xy[rows, b], axis=-1)
                lengths[:, link] = np.interp(frames, at, known)
                sides = np.searchsorted(at, frames, "right") - 1, np.searchsorted(at, frames)
                bounds[:, :, link] = np.sort(known.take(sides, mode="clip"), axis=0)
            else:
                # The two ends were never labelled together, so their distance is only a hint.
                lengths[:, link] = np.linalg.norm(rough[:, a] - rough[:, b], axis=-1)
                bounds[:, :, link] = np.outer([0.3, 2.0], lengths[:, link])
        return lengths, bounds


def grouped(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Sorted segments in runs that overlap, cut short where landmarks labelled in turn would chain on for ever."""
    group: list[Segment] = []
    for segment in segments:
        if group and (segment.first >= max(s.last for s in group) or segment.first > group[0].first + _LONGEST_GROUP):
            yield group
            group = []
        group.append(segment)
    if group:
        yield group
