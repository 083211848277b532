"""The default method on clips of any length: about a minute is fitted at a time, with context on both sides."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.lengths import Build
from poseviewer.estimation.auto.motion import Motion, estimate_motion
from poseviewer.estimation.auto.track import Track
from poseviewer.estimation.conditions import Conditions
from poseviewer.labels.matching import pairs_in_frames
from poseviewer.labels.poses import Poses
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.workflows.solving import Solved

_FRAMES, _CONTEXT_SECONDS = 2000, 5.0


class Chapter(NamedTuple):
    fitted: range  # frames
    kept: range


def chapters_of(frames: np.ndarray, seconds: np.ndarray) -> list[Chapter]:
    """For frames that rise, and their times."""

    def between(some: np.ndarray) -> range:
        return range(int(some[0]), int(some[-1]) + 1)

    pieces = Clock(seconds).pieces(_FRAMES, _CONTEXT_SECONDS)
    return [Chapter(between(frames[rows]), between(frames[rows][kept])) for rows, kept in pieces]


class Cast:
    """What the chapters so far have told of each person, which the later ones keep to."""

    def __init__(self, skeleton: Skeleton, conditions: Conditions, renumber: bool = False) -> None:
        self._skeleton, self._conditions = skeleton, conditions
        self._builds: dict[int, Build] = {}
        self._numbers: dict[int, int] | None = {} if renumber else None
        self._overhang = Solved.joined(skeleton, [])
        self.believed: set[int] = set()

    def fit(
        self, tracks: Sequence[Track], doubted: Container[int] = (), final: bool = True, progress: Progress = SILENT
    ) -> Solved:
        """Everyone's motion, without those of the `doubted` who are no person. Only a `final` fit is remembered."""
        alone = len(tracks) == 1
        watch = progress if alone else Progress(lambda *_: progress.check())

        def solve(track: Track) -> Motion:
            return estimate_motion(track, self._conditions, watch, build=self._builds.get(track.person))

        progress.update(0, "Fitting the motion")
        # One person's fit spreads itself over the cores.
        motions = list(map(solve, tracks) if alone else progress.track(parallel_stream(solve, tracks), len(tracks)))
        parts = []
        for track, motion in zip(tracks, motions, strict=True):
            if motion.plausible or track.person not in doubted:
                parts.append(Solved(*motion[:3]).numbered(self._number_of(track.person)))
                if final:
                    self.believed.add(track.person)
                if final and motion.build:
                    self._builds[track.person] = motion.build
        return Solved.joined(self._skeleton, parts)

    def cut(self, solved: Solved, chapter: Chapter) -> Solved:
        """The part of a chapter's fit that is kept. It fades in from the one before, so that there is no seam."""
        kept, overhang = chapter.kept, self._overhang
        own = solved.between(kept.start, kept.stop)
        self._overhang = solved.between(kept.stop, (kept.stop + chapter.fitted.stop) // 2)
        body = own.body and overhang.body and _faded(overhang.body, own.body)
        return Solved(_faded(overhang.poses, own.poses), body or own.body, own.up)

    def _number_of(self, person: int) -> int:
        """Dropped tracks leave no holes among the numbers."""
        return person if self._numbers is None else self._numbers.setdefault(person, len(self._numbers))


def _faded(earlier: Poses, later: Poses) -> Poses:
    if not len(earlier):
        return later
    old, new = pairs_in_frames(earlier.frame, later.frame)
    same = earlier.person[old] == later.person[new]
    old, new = old[same], new[same]
    shares = np.interp(later.frame[new], (earlier.frame[0] - 1, earlier.frame[-1] + 1), (1, 0))[:, None, None]
    xy, xyz = later.xy.copy(), later.xyz.copy()
    for points, before in ((xy, earlier.xy), (xyz, earlier.xyz)):
        points[new] += shares * np.nan_to_num(before[old] - points[new])
    return replace(later, xy=xy, xyz=xyz)
