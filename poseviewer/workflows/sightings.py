"""A run's sightings, boiled down to what the methods need and joined with the user's labels."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.estimation.auto.track import Track, rival_peaks
from poseviewer.labels.boxes import Boxes, boxes_around
from poseviewer.labels.poses import Origin, Poses
from poseviewer.tracking.following import Sighting

# Labels belong to a found person if they lie this near on the whole, as a share of the box's longest side.
_SAME_PERSON = 0.25


def confirmed_xy(labels: Poses) -> np.ndarray:
    return np.where(labels.confirmed[..., None], labels.xy, np.nan)


def seeds_from(labels: Poses) -> Boxes:
    """The boxes of the poses that are labelled fully enough to show the person's extent."""
    xy = confirmed_xy(labels)
    return boxes_around(replace(labels, xy=xy)[np.isfinite(xy[..., 0]).mean(1) >= 0.7])


class Seen(NamedTuple):
    frame: int
    xy: np.ndarray  # (L, 2) float32
    confidence: np.ndarray  # (L,) float32
    rivals: np.ndarray | None  # as in `Track`
    xyz: np.ndarray  # (L, 3) float32, the source's own guess or NaN


class Sightings:
    """Two kilobytes are kept of each. Unless people are `identified`, labels go to whoever they lie on."""

    def __init__(self, skeleton: Skeleton, times: np.ndarray, labels: Poses, identified: bool, stills: bool) -> None:
        self.skeleton, self.times, self.labels = skeleton, times, labels
        self.identified, self.stills = identified, stills
        self.certainties = array("f")
        self._seen: dict[int, list[Seen]] = defaultdict(list)
        # The row of `labels` -> how far it is from the nearest person, and who that is.
        self._owners: dict[int, tuple[float, int]] = {}

    def labels_of(self, sighting: Sighting) -> Poses:
        """The labelled pose that belongs to this sighting, or no row."""
        rows = np.arange(*np.searchsorted(self.labels.frame, (sighting.frame, sighting.frame + 1)))
        if self.identified:
            return self.labels[rows[self.labels.person[rows] == sighting.person]]
        return self.labels[np.array([row for row, _ in self._near(sighting)], int)]

    def _near(self, sighting: Sighting) -> list[tuple[int, float]]:
        first, last = np.searchsorted(self.labels.frame, (sighting.frame, sighting.frame + 1))
        if first == last:
            return []
        xy = self.labels.xy[first:last]
        # A lone corrected point may be far from its landmark, but it is still on the person.
        apart = np.linalg.norm(xy[:, :, None] - sighting.observation.xy, axis=-1)
        apart = (np.fmin(apart.diagonal(0, 1, 2), 4 * np.fmin.reduce(apart, 2))) / sighting.box.longest_side
        counts = np.isfinite(apart).sum(1)
        means = np.where(counts > 0, np.nansum(apart, 1) / np.maximum(counts, 1), np.inf)
        return [(int(first + means.argmin()), float(means.min()))] if means.min() < _SAME_PERSON else []

    def add(self, sighting: Sighting, with_rivals: bool = True) -> None:
        look = sighting.observation
        rivals = rival_peaks(look.maps, look.xy) if with_rivals else None
        xyz = np.full((len(look.xy), 3), np.nan) if look.xyz is None or not with_rivals else look.xyz
        self._seen[sighting.person].append(
            Seen(
                sighting.frame,
                look.xy.astype(np.float32),
                look.confidence.astype(np.float32),
                rivals,
                xyz.astype(np.float32),
            )
        )
        self.certainties.append(look.certainty)
        for row, apart in [] if self.identified else self._near(sighting):
            self._owners[row] = min(self._owners.get(row, (np.inf, 0)), (apart, sighting.person))

    def tracks(self, start: int, stop: int) -> list[Track]:
        """Each person's evidence in these frames."""
        labels = self._numbered_labels().between(start, stop)
        tracks = []
        for person in sorted({*self._seen, *labels.people}):
            own = labels.of_person(person)
            seen = self._between(person, start, stop)
            if not seen and not len(own):
                continue
            frames = np.array([one.frame for one in seen], int)
            poses = Poses.create(
                self.skeleton,
                frames,
                person,
                xy=np.reshape([one.xy for one in seen], (-1, len(self.skeleton), 2)),
                confidence=np.reshape([one.confidence for one in seen], (-1, len(self.skeleton))),
                xyz=np.reshape([one.xyz for one in seen], (-1, len(self.skeleton), 3)),
                time=self.times[frames],
                origin=Origin.ESTIMATED,
            )
            rivals = [one.rivals for one in seen if one.rivals is not None]
            tracks.append(Track(poses, np.array(rivals) if rivals else None).with_labels(own, self.stills))
        return tracks

    def forget_before(self, frame: int) -> None:
        later = {person: self._between(person, frame, len(self.times)) for person in self._seen}
        self._seen = defaultdict(list, {person: seen for person, seen in later.items() if seen})

    def _between(self, person: int, start: int, stop: int) -> list[Seen]:
        seen = self._seen.get(person, [])
        return seen[slice(*(bisect_left(seen, frame, key=lambda one: one.frame) for frame in (start, stop)))]

    def _numbered_labels(self) -> Poses:
        if self.identified:
            return self.labels
        rows = np.array(sorted(self._owners), int)
        owned = replace(self.labels[rows], person=np.array([self._owners[row][1] for row in rows], int))
        return Poses.concatenate(self.skeleton, [owned])

    @property
    def vouched_for(self) -> set[int]:
        """The people whom the user has pointed out."""
        return {*self._seen, *self.labels.people} if self.identified else {who for _, who in self._owners.values()}
