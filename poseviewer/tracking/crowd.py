"""The people who are being followed, and keeping them apart from one frame to the next.

A vote source asked about a box answers with whoever is there, so two tracks that cross would both end up on the person
in front. Each answer therefore goes to the track whose colours and path it fits best, and a track left without one
coasts along its path until its person shows again.
"""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.support.parallel import parallel_map, parallel_stream
from poseviewer.tracking.appearance import carry, colours_of, likeness, stirred
from poseviewer.voting.source import Observation, VoteSource, covered, same_person, settle

KEEP = 0.25  # the certainty below which a person is lost
_COAST = 20  # frames for which a lost person is looked for along their path
_REMEMBER = 300  # frames for which they can be recognised
_ALIKE = 0.5  # the likeness that it takes to be recognised after being lost
_BRIEFLY = 10  # frames
_MOST_REMEMBERED = 50
_SURELY_SOMEONE = 0.77
_WORST_COST = 1.0
_AT_EASE = 0.85  # the certainty from which a search or a fresher box is unlikely to see a person any better
_SLOW = 0.015  # of a person's size, each frame


class Look(NamedTuple):
    box: Box  # that was observed
    observation: Observation
    tight: Box  # around what was seen in it
    colours: np.ndarray


def look_at(
    source: VoteSource, image: np.ndarray, box: Box, rounds: int = 2, pose: np.ndarray | None = None
) -> Look | None:
    return look_of(source, image, *settle(source, image, box, rounds, pose))


def look_of(source: VoteSource, image: np.ndarray, box: Box, observation: Observation) -> Look | None:
    """None if there is nothing to see, or the landmarks have left the picture or shrunk to a spot."""
    tight = Box.around(observation.xy)
    if tight is None or tight.longest_side < 8 or not tight.padded(1).overlap(Box(0, 0, *image.shape[1::-1])):
        return None
    return Look(box, observation, tight, colours_of(image, observation.xy, source.skeleton))


@dataclass(eq=False)
class Track:
    person: int
    last: Look
    colours: np.ndarray
    least: float = KEEP
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels a frame, smoothed
    missed: int = 0  # frames since the last look
    seen: int = 1
    certainties: float = 0.0  # the sum over all looks but the last
    traced: int = 0  # earlier frames that it was traced back through
    stirred: int = 0  # frames in which it was seen to move

    def believed(self, fewest: int) -> bool:
        """What is only fairly like a person, and has never moved, is furniture."""
        certainty = (self.certainties + self.last.observation.certainty) / self.seen
        return self.seen + self.traced >= fewest and (certainty >= _SURELY_SOMEONE or self.stirred >= fewest)

    def steady(self) -> bool:
        """Whether the person is seen well and moves slowly."""
        speed = np.linalg.norm(self.velocity) / self.last.tight.longest_side
        return bool(self.seen > 4 and speed < _SLOW and self.last.observation.certainty >= _AT_EASE)

    def expected(self, ahead: int = 1) -> Box:
        """The last box, moved on along the path to the coming frame, or one further `ahead`."""
        dx, dy = (self.velocity * min(self.missed + ahead, _COAST)).tolist()
        return self.last.tight._replace(x=self.last.tight.x + dx, y=self.last.tight.y + dy)

    def cost(self, look: Look) -> float:
        """How badly the look fits; infinite if it cannot be this person."""
        expected, alike = self.expected(), likeness(self.colours, look.colours)
        size = max(expected.longest_side, look.tight.longest_side)
        # Someone who was lost may as well have stopped as gone on.
        away = min(
            float(np.linalg.norm(look.tight.centre - box.centre)) + extra
            for box, extra in ((expected, 0), (self.last.tight, 0.1 * size))
        )
        strayed = away / size / (0.5 + 0.06 * self.missed)
        grown = abs(np.log(np.hypot(*look.tight[2:]) / np.hypot(*expected[2:]))) / (0.8 + 0.02 * self.missed)
        if (
            max(strayed, grown) > 1
            or look.observation.certainty < self.least
            or alike < _ALIKE - 0.2 * (not self.missed)
        ):
            return np.inf
        return 2 * (1 - alike) + 0.5 * strayed + 0.5 * grown + 0.1 * bool(self.missed)

    def take(self, look: Look, alone: bool) -> None:
        """Colours are learned only from a person who is clear of the others."""
        step = (look.tight.centre - self.last.tight.centre) / (self.missed + 1)
        self.velocity = self.velocity + max(0.3 if alone else 0.08, 1 / self.seen) * (step - self.velocity)
        if alone:
            self.colours = self.colours + max(0.08, 1 / (self.seen + 1)) * (look.colours - self.colours)
        self.certainties += self.last.observation.certainty
        self.last, self.missed, self.seen = look, 0, self.seen + 1


def _seek(source: VoteSource, track: Track, before: np.ndarray | None, images: Sequence[np.ndarray]) -> Look | None:
    """Look for the track's person in the last of the images, which follow on the one `before`."""
    last = track.last
    pose = last.observation.xy if getattr(source, "settles_itself", False) else last.observation.likely_xy
    if track.missed or before is None:
        pose = pose + track.expected(len(images)).centre - last.tight.centre
    else:
        for earlier, later in pairwise([before, *images]):
            pose = carry(earlier, later, pose, Box.around(pose) or last.tight, track.velocity)
    box = Box.around(pose) or last.tight
    # Estimates fall a little short of the extremes, which would add up from frame to frame.
    return look_at(source, images[-1], box.padded(0.015 * box.longest_side), pose=pose)


def _begun(tasks: list[Callable[[], Look | None]]) -> Iterator[Look | None]:
    """The tasks' results. Other threads start on them at once: asking for an empty first task sets the stream going."""
    results = parallel_stream(lambda task: task(), [lambda: None, *tasks], ahead=len(tasks) + 1)
    next(results)
    return results


class Crowd:
    """Takes frames one after the other, forwards or backwards in time."""

    def __init__(self, source: VoteSource) -> None:
        self._source = source
        self._image: np.ndarray | None = None
        self.tracks: dict[int, Track] = {}
        # For each coming frame, the people who are already being looked for, and what will be seen of them.
        self._coming: deque[tuple[list[int], Iterator[Look | None]]] = deque()

    @property
    def visible(self) -> dict[int, Look]:
        return {person: track.last for person, track in self.tracks.items() if not track.missed and person >= 0}

    def add(self, person: int, look: Look, least: float = KEEP) -> None:
        self.tracks[person] = Track(person, look, look.colours, least)

    def mind(self, newcomers: Iterable[Look]) -> None:
        """Follow people whom nobody asked for, under negative numbers, only so that no track strays onto them."""
        if not any(track.missed for person, track in self.tracks.items() if person >= 0):
            for look in newcomers:
                self.add(min([0, *self.tracks]) - 1, look)

    def note_who_stirred(self, earlier: np.ndarray, image: np.ndarray) -> None:
        """Near someone else, the change may be theirs."""
        looks = self.visible
        for person, look in looks.items():
            surer = (other for other in looks.values() if other.observation.certainty > look.observation.certainty)
            if not any(_near(look, other) for other in surer):
                self.tracks[person].stirred += stirred(earlier, image, look.observation.xy)

    def look_ahead(self, images: Sequence[np.ndarray], known: Sequence[Container[int]]) -> None:
        """Start looking in the images of the next steps all at once, so that one person can keep several cores busy.

        Beyond the first image, this is only for people who are in sight and clear of others, and, if the source
        depends on a good box, steady. The rest need each step's outcome before the next. Nobody is sought where they
        are `known`.
        """
        sought = [replace(track) for track in self.tracks.values() if track.missed < _COAST]
        forgiving = getattr(self._source, "settles_itself", False)
        clear = [
            track
            for track in sought
            if not track.missed
            and (forgiving or track.steady())
            and not any(_near(track.last, other.last) for other in sought if other is not track)
        ]
        due = [
            [track for track in (clear if n else sought) if track.person not in skip] for n, skip in enumerate(known)
        ]
        looks = _begun(
            [
                partial(_seek, self._source, track, self._image, images[:ahead])
                for ahead, tracks in enumerate(due, 1)
                for track in tracks
            ]
        )
        self._coming = deque(([track.person for track in tracks], islice(looks, len(tracks))) for tracks in due)

    def step(self, image: np.ndarray, found: Sequence[Look] = (), known: dict[int, Look] | None = None) -> list[Look]:
        """Move on to this image, in which a detector `found` some people and others are `known` for certain.

        Returns those of the found who are nobody's.
        """
        known = known or {}
        before, self._image = self._image, image
        free = [track for person, track in self.tracks.items() if person not in known]
        early, coming = self._coming.popleft() if self._coming else ([], iter(()))
        late = [track for track in free if track.missed < _COAST and track.person not in early]
        followed = [*parallel_map(lambda track: _seek(self._source, track, before, [image]), late), *coming]
        looks = _distinct([*filter(None, followed), *found], known.values())
        given = {free[track].person: looks[look] for track, look in _assign(free, looks)} | known
        for person, look in known.items():
            if person not in self.tracks:
                # Whom the user points out is followed even by a source that is unsure of them.
                self.add(person, look, min(KEEP, 0.6 * look.observation.certainty))
        for person, track in list(self.tracks.items()):
            if person not in given:
                track.missed += 1
            elif (look := given[person]) is not track.last:
                track.take(look, not any(_touch(look, other) for other in given.values() if other is not look))
        # Where a newcomer overlaps someone, they are more often a second look at that person. They can wait.
        newcomers: list[Look] = []
        for look in looks:
            if any(look is other for other in found) and not any(
                covered(look.tight, other.tight) > 0.5 for other in [*given.values(), *newcomers]
            ):
                newcomers.append(look)
        return newcomers

    def lost_as(self, first: Look, ago: int) -> int | None:
        """Who vanished just before a newcomer's `first` look, so many frames `ago`, and just there.

        Someone who leaps or falls is far from their path by the time that a search finds them again.
        """

        def continues(track: Track) -> bool:
            gap, last = track.missed - ago, track.last.tight
            away = np.linalg.norm(first.tight.centre - last.centre) / max(last.longest_side, first.tight.longest_side)
            return 0 < gap <= _BRIEFLY and away < 0.4 + 0.08 * gap and likeness(track.colours, first.colours) > _ALIKE

        lost = [track.person for track in self.tracks.values() if track.seen > _BRIEFLY and continues(track)]
        return lost[0] if len(lost) == 1 else None

    def ground_of(self, frames: int) -> list[Box] | None:
        """Boxes that should hold everyone for so many frames more. None unless all are being followed with ease."""
        tracks = [track for track in self.tracks.values() if track.missed < _COAST]
        if not tracks or any(
            track.missed or track.seen <= frames or track.last.observation.certainty < _AT_EASE for track in tracks
        ):
            return None
        boxes = (box for track in tracks for box in (track.last.tight, track.expected(frames)))
        return [box.padded(0.35 * box.longest_side) for box in boxes]

    def forget_the_long_gone(self, keep: Container[int]) -> None:
        lost = [track for track in self.tracks.values() if track.missed and track.person not in keep]
        for rank, track in enumerate(sorted(lost, key=lambda track: track.missed)):
            if track.missed > (_REMEMBER if track.person >= 0 else _COAST) or rank >= _MOST_REMEMBERED:
                del self.tracks[track.person]


def _touch(first: Look, second: Look) -> bool:
    return first.tight.overlap(second.tight) > 0.05


def _near(first: Look, second: Look) -> bool:
    a, b = (look.tight.padded(0.25 * look.tight.longest_side) for look in (first, second))
    return a.overlap(b) > 0


def _distinct(looks: list[Look], taken: Iterable[Look]) -> list[Look]:
    """The surest look at each body that is not already taken."""
    kept = list(taken)
    first = len(kept)
    for look in sorted(looks, key=lambda look: -look.observation.certainty):
        if not any(same_person(look.observation.xy, other.observation.xy) for other in kept):
            kept.append(look)
    return kept[first:]


def _assign(tracks: Sequence[Track], looks: Sequence[Look]) -> list[tuple[int, int]]:
    """Pairs of track and look. A track is left without sooner than push another onto a look that suits it badly."""
    costs = np.array([[track.cost(look) - 0.5 * look.observation.certainty for look in looks] for track in tracks])
    if not costs.size:
        return []
    gains = np.where(np.isfinite(costs), np.maximum(_WORST_COST - costs, 1e-3), 0)
    if min(costs.shape) == 1:
        pairs = [divmod(int(gains.argmax()), len(looks))]
    else:
        from scipy.optimize import linear_sum_assignment

        pairs = list(zip(*linear_sum_assignment(gains, maximize=True), strict=True))
    return [(track, look) for track, look in pairs if gains[track, look] > 0]
