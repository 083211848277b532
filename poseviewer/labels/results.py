"""The one way in for tracked and estimated points, which never undoes a person's decision.

- Manual, accepted and deleted points, outside marks and points marked done stay as they are.
- Where people or sides were swapped, merged or split, the poses of that moment were pinned, and new results are
  arranged to agree with the pins.
- Tracks are given to the people that the video already has, and those of deleted people are dropped.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.matching import count_matches, distances, match_rows, nearest_pairs, pairs_in_frames
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import IDENTITY_PINS, LABELS, SIDE_PINS, TRUTH, Project, commit_ranges
from poseviewer.labels.rows import NO_POINT, Rows, confirmed, decided, exists, placed
from poseviewer.labels.store import Step

# The note that lists the landmarks of a pose that were reviewed.
DONE = "done"

_DROPPED = -1
# What a person said outweighs any number of earlier results.
_DECISION_WEIGHT = 10**12
_UNPINNED_WEIGHT = 10**5
# A track that starts where there are no results is compared with those this many frames away at most.
_REACH_FRAMES = 15


def store_results(project: Project, video: int, layer: str, poses: Poses, **options: Any) -> None:
    """Store one run's results as one step. The options are those of `ResultWriter` and its `store`."""
    scope = {name: options.pop(name) for name in ("frames", "people", "landmarks", "info") if name in options}
    ResultWriter(project, video, layer, **options).store(poses, **scope)


class ResultWriter:
    """Stores the stretches of one run as one step, giving each track to the same person throughout.

    Propagation goes to `LABELS` and estimates to a layer named after their method. `identified` says that the poses
    are numbered as the project's people, as they are when they come from its labels; it is the default for `LABELS`.
    """

    def __init__(
        self, project: Project, video: int, layer: str, *, identified: bool | None = None, step: Step | None = None
    ) -> None:
        if layer == TRUTH:
            raise ValueError("results are never truth")
        self.project, self.video, self.layer = project, video, layer
        self.identified = layer == LABELS if identified is None else identified
        entered = project.store.entered
        self.step = step or (entered[0] if entered else project.step("Propagate" if layer == LABELS else "Estimate"))
        self.person_of_track: dict[int, int] = {}
        self._vouched: set[int] = set()
        # Tracks that have so far been seen only in swapped stretches, where they may show the other person.
        self._provisional: set[int] = set()

    def store(
        self,
        poses: Poses,
        *,
        frames: range | None = None,
        people: Sequence[int] | None = None,
        landmarks: Sequence[int] | None = None,
        info: dict[str, Any] | None = None,
    ) -> None:
        """Replace the earlier results for these poses. `info` is kept with the layer.

        With `frames`, earlier results there that the run did not repeat are removed. `people` and `landmarks` limit
        what is touched.
        """
        project, video = self.project, self.video
        project.check_fits(video, poses)
        skeleton = project.skeleton if self.layer == LABELS else poses.skeleton
        covered = poses.frame if frames is None else np.append(poses.frame, np.arange(frames.start, frames.stop))
        with self.step:
            if self.layer != LABELS:
                project.prepare_layer(video, self.layer, skeleton, info)
                project.choose_method(video, self.layer)
            if not self.identified and (
                undecided := {*poses.people} - (self.person_of_track.keys() - self._provisional)
            ):
                self._identify(self._rows(poses, skeleton).mapped(skeleton, project.skeleton), undecided)
            for start, stop in commit_ranges(covered):
                rows = self._rows(poses.between(start, stop), skeleton)
                with project.store.edit("", automatic=True):
                    if video not in project.videos or project.skeleton_of(video, self.layer) != skeleton:
                        return
                    new = self._follow_pins(rows, skeleton, start, stop)
                    self._replace(new, start, stop, frames, people, landmarks)
        project.store.trim_history()

    def _rows(self, poses: Poses, skeleton: Skeleton) -> Rows:
        rows = Rows.from_poses(poses).mapped(poses.skeleton, skeleton)
        if self.layer == LABELS:
            # Keyframes that come back with a propagation may have been moved or undone since it began.
            rows.points[~np.isin(rows.points["origin"], (Origin.TRACKED, Origin.ESTIMATED))] = NO_POINT
        return rows

    def _replace(
        self,
        new: Rows,
        start: int,
        stop: int,
        frames: range | None,
        people: Sequence[int] | None,
        landmarks: Sequence[int] | None,
    ) -> None:
        old = self.project.rows(self.video, self.layer, start, stop)
        merged = old.on(old, new)
        incoming = new.on(merged).points
        # An estimate replaces whole poses, and tracking single points.
        stale = exists(incoming) if self.layer == LABELS else np.isin(merged.keys, new.keys)[:, None]
        if frames is not None:
            chosen = True if people is None else np.isin(merged.person, people)
            covered = ((merged.frame >= frames.start) & (merged.frame < frames.stop) & chosen)[:, None]
            # A run that made the same mistake again has nothing for a swapped pose, which must not cost the pose.
            identities, sides = (
                exists(self.project.rows(self.video, pins, start, stop).on(merged).points)
                for pins in (IDENTITY_PINS, SIDE_PINS)
            )
            stale |= covered & ~identities.any(1, keepdims=True) & ~(sides if self.layer == LABELS else np.False_)
        free = np.zeros(merged.points.shape, bool)
        free[:, slice(None) if landmarks is None else list(landmarks)] = True
        free &= stale
        if self.layer == LABELS:
            # A copied point is only a starting guess, but it is better than none.
            free &= ~decided(merged.points) & ((merged.points["origin"] != Origin.COPIED) | placed(incoming))
            for (frame, person), names in self.project.notes(self.video, DONE, start, stop).items():
                done = np.isin(self.project.skeleton.landmarks, names)
                free[(merged.frame == frame) & (merged.person == person)] &= ~done
        np.copyto(merged.points, incoming, where=free)
        self.project.put_rows(self.video, self.layer, merged)

    def _follow_pins(self, rows: Rows, skeleton: Skeleton, start: int, stop: int) -> Rows:
        project, video = self.project, self.video
        people = np.array([self._heir(self.person_of_track.get(t, t)) for t in rows.person.tolist()], np.int64)
        pins = project.rows(video, IDENTITY_PINS, start, stop)
        if not self.identified:
            pins = self._confirmed_labels(start, stop).over(pins)
        pinned = np.zeros(len(rows), bool)
        for row, pin in match_rows(rows.mapped(skeleton, project.skeleton), pins):
            person = self._heir(int(pins.person[pin]))
            if person == _DROPPED and (self.identified or rows.person[row] in self._vouched):
                continue
            # Whoever had this person's place in the frame takes the place that is now free.
            people[(rows.frame == rows.frame[row]) & (people == person) & ~pinned & (person >= 0)] = people[row]
            people[row], pinned[row] = person, True
        # Two tracks of people who were merged can meet in a frame. A pinned one wins.
        order = np.argsort(~pinned, kind="stable")
        first = np.unique(np.stack([rows.frame, people], 1)[order], axis=0, return_index=True)[1]
        people[np.delete(order, first)] = _DROPPED
        rows = rows.with_people(people)

        if len(sides := project.rows(video, SIDE_PINS, start, stop)):
            pinned_xy = sides.mapped(project.skeleton, skeleton).on(rows).points["xy"]
            for pair in np.array(skeleton.pairs):
                xy, pin_xy = rows.points["xy"][:, pair], pinned_xy[:, pair]
                kept, swapped = (distances(way, pin_xy) for way in (xy, xy[:, ::-1]))
                wrong = np.flatnonzero((swapped < kept) & np.isfinite(kept))
                rows.points[np.ix_(wrong, pair)] = rows.points[np.ix_(wrong, pair[::-1])]
        return rows

    def _heir(self, person: int) -> int:
        """Who stands for this person now: the one that they were merged into, or nobody if they were deleted."""
        stored = self.project.store.settings(self.video, "people")
        while "merged_into" in stored.get(person, {}):
            person = stored[person]["merged_into"]
        return _DROPPED if stored.get(person, {}).get("deleted") else person

    def _confirmed_labels(self, start: int, stop: int) -> Rows:
        labels = self.project.rows(self.video, LABELS, start, stop)
        labels.points[~confirmed(labels.points)] = NO_POINT
        return labels

    def _identify(self, rows: Rows, undecided: set[int]) -> None:
        """Give each new track to a person: by position, else by number, else to someone without poses, else anew."""
        frames = {track: set(rows.frame[rows.person == track].tolist()) for track in np.unique(rows.person).tolist()}
        project, video = self.project, self.video
        votes, present, pinned_frames = self._votes(rows)
        for track in undecided:
            if track in self.person_of_track:
                votes[track, self.person_of_track.pop(track)] += 1
        self._provisional = self._provisional - undecided | {t for t in undecided if frames[t] <= pinned_frames}
        busy = {person: set(frames[track]) for track, person in self.person_of_track.items() if track in frames}
        for (track, person), count in votes.most_common():
            if track not in self.person_of_track and frames[track].isdisjoint(busy.get(person, ())):
                self.person_of_track[track] = person
                busy.setdefault(person, set()).update(frames[track])
                if count >= _DECISION_WEIGHT:
                    self._vouched.add(track)
        stored = project.store.settings(video, "people")
        for track in sorted(set(frames) - set(self.person_of_track)):
            taken = {*self.person_of_track.values(), *present}
            spare = [p.id for p in project.people(video) if p.id not in taken]
            unused = (person for person in spare if not self._has_poses(person))
            fresh = 1 + max([*stored, *taken], default=-1)
            self.person_of_track[track] = track if track in spare else next(unused, fresh)

    def _votes(self, rows: Rows) -> tuple[Counter[tuple[int, int]], set[int], set[int]]:
        """How strongly each track is each person, who is known to be in these frames, and which are pinned."""
        project, video = self.project, self.video
        start, stop = int(rows.frame[0]), int(rows.frame[-1]) + 1
        pins = project.rows(video, IDENTITY_PINS, start, stop)
        earlier = project.rows(video, LABELS, max(start - _REACH_FRAMES, 0), stop + _REACH_FRAMES)
        for method in project.methods(video):
            results = project.rows(video, method, max(start - _REACH_FRAMES, 0), stop + _REACH_FRAMES)
            earlier = earlier.over(results.mapped(project.skeleton_of(video, method), project.skeleton))
        living = [person.id for person in project.people(video)]
        # Inside a swapped stretch a track shows the other person, so those frames count for little.
        pinned_frames = pins.frame[np.isin(pins.person, living)]
        unpinned = rows[~np.isin(rows.frame, pinned_frames)]
        boxes = project.boxes(video, start, stop)
        votes: Counter[tuple[int, int]] = Counter()
        for matches, weight in (
            (count_matches(unpinned, self._confirmed_labels(start, stop)), _DECISION_WEIGHT),
            (_count_box_matches(unpinned, boxes), _DECISION_WEIGHT),
            (count_matches(unpinned, earlier.over(pins)), _UNPINNED_WEIGHT),
            (count_matches(rows, earlier.over(pins)), 1),
            (count_matches(rows, _carried(earlier.between(0, start), start, last=True)), 1),
            (count_matches(rows, _carried(earlier.between(stop, stop + _REACH_FRAMES), stop - 1, last=False)), 1),
        ):
            votes.update({pair: count * weight for pair, count in matches.items()})
        present = earlier.person[np.isin(earlier.frame, rows.frame) & placed(earlier.points).any(1)]
        boxed = {person for frame in boxes.values() for person in frame}
        return votes, {*present.tolist(), *boxed}, set(pinned_frames.tolist())

    def _has_poses(self, person: int) -> bool:
        return any(
            self.project.store.database.query(
                "SELECT 1 FROM entries WHERE video = ? AND sheet = ? AND person = ? LIMIT 1",
                self.video, f"poses/{layer}", person,
            )
            for layer in (LABELS, *self.project.methods(self.video))
        )  # fmt: skip


def _carried(rows: Rows, frame: int, *, last: bool) -> Rows:
    """Each person's last or first pose, as if it were in `frame`."""
    rows = rows[::-1] if last else rows
    rows = rows[np.unique(rows.person, return_index=True)[1]]
    return Rows(np.full(len(rows), frame), rows.person, rows.points)


def _count_box_matches(rows: Rows, boxes: dict[int, dict[int, Any]]) -> Counter[tuple[int, int]]:
    table = np.array([(frame, person, *box) for frame in boxes for person, box in boxes[frame].items()]).reshape(-1, 6)
    i, j = pairs_in_frames(rows.frame, table[:, 0])
    xy = rows.points["xy"][i]
    centres = (np.fmin.reduce(xy, 1) + np.fmax.reduce(xy, 1)) / 2
    apart = np.linalg.norm(centres - table[j, 2:4] - table[j, 4:] / 2, axis=-1) / np.maximum(table[j, 4:].max(1), 1)
    return Counter((int(rows.person[a]), int(table[b, 1])) for a, b in nearest_pairs(i, j, apart))
