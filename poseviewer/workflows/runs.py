"""The two ways in which a stream of sightings becomes poses: through time, or frame by frame."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from poseviewer.body.mapping import map_points, maps_onto_body
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.conditions import Conditions
from poseviewer.estimation.other_skeletons import with_body
from poseviewer.estimation.per_frame import OnSearch, body_maps, completed, search, with_points
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.tracking.following import Sighting
from poseviewer.workflows.chapters import Cast, chapters_of
from poseviewer.workflows.sightings import Sightings, confirmed_xy
from poseviewer.workflows.solving import Finished, Solved, solve_frames, with_fitted_lens

# Frames that are handed on at once while the run goes on, and the seconds of context that they wait for.
_STRETCH, _CONTEXT = 48, 0.7
_MOST_CONTEXT_FRAMES = 120
# Whoever is found for fewer seconds than this, in a run several times as long, was not there.
_FLICKER = 0.2


class Run(ABC):
    """Takes sightings in frame order, and hands each finished stretch to `on_poses`."""

    def __init__(
        self, sightings: Sightings, conditions: Conditions, span: range, on_poses: Callable[[Poses], None] | None
    ) -> None:
        self.sightings, self.conditions, self.span, self.on_poses = sightings, conditions, span, on_poses
        self.reached = span.start  # every frame before this one has been seen whole
        self.handed = span.start
        self.finished = Finished(sightings.skeleton)

    @abstractmethod
    def take(self, stream: Iterator[Sighting]) -> None: ...

    @abstractmethod
    def hand_on(self, stop: int) -> None:
        """Finish the frames before `stop` that have not been handed on."""

    @abstractmethod
    def result(self, progress: Progress = SILENT) -> Solved:
        """Everything up to `reached`."""


class MotionRun(Run):
    """Stretches are fitted as they come, for whoever is watching. The result is fitted to whole chapters."""

    def __init__(
        self, sightings: Sightings, conditions: Conditions, span: range, on_poses: Callable[[Poses], None] | None
    ) -> None:
        super().__init__(sightings, conditions, span, on_poses)
        step = float(np.median(np.diff(sightings.times))) if len(sightings.times) > 1 else np.inf
        self._context = 0 if conditions.stills else min(int(_CONTEXT / step), _MOST_CONTEXT_FRAMES)
        self._cast = Cast(sightings.skeleton, conditions, renumber=not sightings.identified)
        self._chapters = deque(chapters_of(np.arange(span.start, span.stop), sightings.times[span.start : span.stop]))

    def take(self, stream: Iterator[Sighting]) -> None:
        for sighting in stream:
            self.reached = sighting.frame
            if self.reached >= self.handed + max(_STRETCH, 2 * self._context) + self._context:
                self.hand_on(self.reached - self._context)
            while len(self._chapters) > 1 and self.reached >= self._chapters[0].fitted.stop:
                self._close_chapter()
                still_wanted = self.handed - self._context if self.on_poses else self.reached
                self.sightings.forget_before(min(self._chapters[0].fitted.start, still_wanted))
            self.sightings.add(sighting)
        self.reached = self.span.stop

    def hand_on(self, stop: int) -> None:
        if self.on_poses and stop > self.handed:
            solved = self._solve(self.handed - self._context, self.reached, False).between(self.handed, stop)
            self.handed = stop
            self.on_poses(solved.poses)

    def result(self, progress: Progress = SILENT) -> Solved:
        while self._chapters and self._chapters[0].kept.start < self.reached:
            self._close_chapter(progress)
        return self.finished.whole()

    def _close_chapter(self, progress: Progress = SILENT) -> None:
        fitted = self._chapters[0].fitted
        solved = self._solve(fitted.start, min(fitted.stop, self.reached), True, progress)
        self.finished.add(self._cast.cut(solved, self._chapters.popleft()))

    def _solve(self, start: int, stop: int, final: bool, progress: Progress = SILENT) -> Solved:
        tracks = self.sightings.tracks(start, stop)
        doubted = {track.person for track in tracks} - self.sightings.vouched_for - self._cast.believed
        if self.conditions.stills:
            # Where each picture shows other people, a number is no track that could stay implausible.
            doubted = set()
        if self.sightings.times[stop - 1] - self.sightings.times[max(start, 0)] > 4 * _FLICKER:
            tracks = [track for track in tracks if track.person not in doubted or np.ptp(track.poses.time) >= _FLICKER]
        return self._cast.fit(tracks, doubted, final, progress)


class FrameRun(Run):
    """The swarm searches each sighting's own vote maps; the other methods lift its peaks."""

    def __init__(
        self,
        sightings: Sightings,
        conditions: Conditions,
        span: range,
        on_poses: Callable[[Poses], None] | None,
        method: str,
        on_search: OnSearch | None,
    ) -> None:
        super().__init__(sightings, conditions, span, on_poses)
        self._method, self._on_search = method, on_search
        self._searches = method == "pso" and maps_onto_body(sightings.skeleton)
        self._found: dict[tuple[int, int], np.ndarray] = {}
        # Labels are not carried to the frames around them here.
        sightings.stills = True

    def take(self, stream: Iterator[Sighting]) -> None:
        searched = parallel_stream(self._search, stream) if self._searches else ((one, None) for one in stream)
        for sighting, xyz in searched:
            self.reached = sighting.frame
            if self.reached >= self.handed + _STRETCH:
                self.hand_on(self.reached)
            self.sightings.add(sighting, with_rivals=False)
            if xyz is not None:
                self._found[sighting.frame, sighting.person] = xyz
        self.reached = self.span.stop

    def _search(self, sighting: Sighting) -> tuple[Sighting, np.ndarray | None]:
        skeleton, look = self.sightings.skeleton, sighting.observation
        maps, xy = look.maps, look.xy
        for labelled in confirmed_xy(self.sightings.labels_of(sighting)):
            maps, xy = with_points(maps, labelled), np.where(np.isfinite(labelled), labelled, xy)
        maps = body_maps(maps, skeleton, map_points(xy, skeleton))
        found = search(sighting.frame, sighting.person, maps, sighting.box, self.conditions, self._on_search)
        if found and skeleton.landmarks == BODY.landmarks:
            sighting = sighting._replace(observation=look._replace(xy=np.where(np.isnan(look.xy), np.nan, found.xy)))
        return sighting, found.xyz if found else None

    def hand_on(self, stop: int) -> None:
        if stop <= self.handed:
            return
        skeleton = self.sightings.skeleton
        poses = Poses.concatenate(skeleton, [track.poses for track in self.sightings.tracks(self.handed, stop)])
        if not self.finished:
            self.conditions = with_fitted_lens(self._method, poses, self.conditions)
        if self._searches:
            body = to_body(poses)
            for row, key in enumerate(zip(poses.frame.tolist(), poses.person.tolist(), strict=True)):
                body.xyz[row] = self._found.pop(key, np.nan)
            body = completed(body, self.conditions)
            solved = Solved(with_body(poses, body, self.conditions), body)
        else:
            solved = solve_frames(self._method, poses, self.conditions)
        self.finished.add(solved)
        self.sightings.forget_before(stop)
        self.handed = stop
        if self.on_poses:
            self.on_poses(solved.poses)

    def result(self, progress: Progress = SILENT) -> Solved:
        self.hand_on(self.reached)
        return self.finished.whole()
