"""Observing people frame after frame: in given boxes, from seeds, or wherever they are found."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.labels.boxes import Boxes
from poseviewer.media.source import Media
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.tracking.appearance import changed_outside
from poseviewer.tracking.crowd import Crowd, Look, look_at, look_of
from poseviewer.voting.source import Observation, VoteSource, same_person
from poseviewer.voting.strategies import Strategy

# The whole frame is searched this often. As many frames are held back, so that a newcomer can be traced to their entry.
SEARCH_EVERY = 12
_SEARCH_ANYWAY = 4 * SEARCH_EVERY  # however little has happened
_AT_ONCE = 2  # frames looked at side by side; fixed, since results must not depend on the number of threads
_STIRRING = 5  # frames over which movement is looked for
_FEWEST_SIGHTINGS = 3  # of someone who is to be believed


class Sighting(NamedTuple):
    frame: int
    person: int
    box: Box
    observation: Observation


def follow(
    media: Media,
    source: VoteSource,
    *,
    boxes: Boxes | None = None,
    seeds: Boxes | None = None,
    strategy: Strategy | None = None,
    stills: bool = False,
    frames: range | None = None,
    progress: Progress = SILENT,
) -> Iterator[Sighting]:
    """Yield every person in every frame, ordered by frame and then person. Memory does not grow with the video.

    With `boxes`, exactly those are observed. With `seeds`, their people are followed both ways in time from the
    frames given, under their own numbers. With neither, everyone is found and numbered in order of appearance.
    `stills` carries nothing between frames. Someone who is hidden has no sighting, and keeps their number.
    """
    span = range(len(media))[slice(None) if frames is None else slice(frames.start, frames.stop)]
    seeds = {frame: people for frame, people in (seeds or {}).items() if people and 0 <= frame < len(media)}
    if not span:
        return
    if boxes is not None or stills:
        stream = _each_alone(media, source, span, boxes, seeds, strategy, progress)
    else:
        stream = _one_after_another(media, source, span, seeds, strategy, progress)
    with closing(stream):
        for frame, people in stream:
            for person, (box, observation) in sorted(people.items()):
                yield Sighting(frame, person, box, observation)


_People = dict[int, tuple[Box, Observation]]


def _numbered(media: Media, span: range) -> Iterator[tuple[int, np.ndarray]]:
    return zip(span, media.frames(span.start, span.stop), strict=True)


def _each_alone(
    media: Media,
    source: VoteSource,
    span: range,
    boxes: Boxes | None,
    seeds: Boxes,
    strategy: Strategy | None,
    progress: Progress,
) -> Generator[tuple[int, _People], None, None]:
    def look(item: tuple[int, np.ndarray]) -> tuple[int, _People]:
        frame, image = item
        if boxes is not None:
            people = boxes.get(frame, {})
        else:
            people = seeds.get(frame) or dict(enumerate(found.box for found in source.find_people(image)))
        return frame, {person: (box, source.observe(image, box, strategy)) for person, box in people.items()}

    if boxes is not None:
        boxed = [frame for frame, people in boxes.items() if people and frame in span]
        span = range(min(boxed, default=0), max(boxed, default=-1) + 1)
    yield from progress.track(parallel_stream(look, _numbered(media, span)), len(span), "Finding landmarks")


class _Frame(NamedTuple):
    number: int
    image: np.ndarray
    looks: dict[int, Look]


class _Prepared(NamedTuple):
    number: int
    image: np.ndarray
    found: list[Look]
    known: dict[int, Look]


def _one_after_another(
    media: Media, source: VoteSource, span: range, seeds: Boxes, strategy: Strategy | None, progress: Progress
) -> Generator[tuple[int, _People], None, None]:
    # Each seeded person is taken up at their last seed before the span, or else traced back from their first.
    latest = {person: frame for frame in sorted(seeds) if frame <= span.start for person in seeds[frame]}
    first = {person: frame for frame in sorted(seeds, reverse=True) for person in seeds[frame] if person not in latest}
    back = range(max(first.values(), default=span.start - 1), span.start - 1, -1)
    onward = range(min(latest.values(), default=span.start), span.stop)
    share = len(back) / (len(back) + len(onward))
    traced = _trace_back(media, source, back, seeds, first, progress.part(0, share))
    numbers: dict[int, int] = {}
    for number, image, looks in _walk(media, source, onward, seeds, traced, progress.part(share, 1)):
        if number in span:
            people: _People = {}
            for person, look in sorted(looks.items()):
                seen = source.observe(image, look.box, strategy, look.observation.xy) if strategy else look.observation
                people[person if seeds else numbers.setdefault(person, len(numbers))] = look.box, seen
            yield number, people


def _looks_in(source: VoteSource, image: np.ndarray, boxes: dict[int, Box], rounds: int) -> dict[int, Look]:
    return {person: look for person, box in boxes.items() if (look := look_at(source, image, box, rounds))}


def _search(source: VoteSource, image: np.ndarray) -> list[Look]:
    people = source.find_people(image)
    looks = (look_of(source, image, box, seen or source.observe(image, box)) for box, _, seen in people)
    return [look for look in looks if look]


def _trace_back(
    media: Media, source: VoteSource, frames: range, seeds: Boxes, first: dict[int, int], progress: Progress
) -> Boxes:
    """The boxes of people in the frames before their `first` seed. Only boxes are kept, as they are small."""
    crowd = Crowd(source)
    traced: Boxes = {}
    for frame in progress.track(frames, len(frames), "Following people backwards"):
        image = media[frame]
        found = _search(source, image) if (frames.start - frame) % (SEARCH_EVERY // 2) == 0 else []
        crowd.mind(crowd.step(image, found, _looks_in(source, image, seeds.get(frame, {}), 3)))
        crowd.forget_the_long_gone(keep=first)
        traced[frame] = {person: look.box for person, look in crowd.visible.items() if frame < first.get(person, 0)}
    return traced


def _walk(
    media: Media, source: VoteSource, frames: range, seeds: Boxes, traced: Boxes, progress: Progress
) -> Iterator[_Frame]:
    """Decoding and searching run ahead on other threads, while this one follows people from frame to frame."""
    crowd, numbers = Crowd(source), count()
    held: deque[_Frame] = deque()
    believed: set[int] = set()
    everyone = {person for people in seeds.values() for person in people}

    # For a coming search: the picture at the one before, and where in it the people who were followed may move.
    calm: dict[int, tuple[np.ndarray, list[Box]]] = {}

    def prepare(item: tuple[int, np.ndarray]) -> _Prepared:
        frame, image = item
        known = _looks_in(source, image, traced.get(frame, {}), 1) | _looks_in(source, image, seeds.get(frame, {}), 3)
        due = (frame - frames.start) % SEARCH_EVERY == 0 or frame == frames[-1]
        if frame in calm:
            earlier, ground = calm.pop(frame)
            due = changed_outside(earlier, image, ground)
        return _Prepared(frame, image, _search(source, image) if due else [], known)

    def release() -> _Frame:
        frame = held.popleft()
        fewest = 0 if seeds else min(_FEWEST_SIGHTINGS, len(frames) - 1)
        doubted = {person for person, track in crowd.tracks.items() if not track.believed(fewest)} - believed
        believed.update(set(frame.looks) - doubted)
        return frame._replace(looks={person: look for person, look in frame.looks.items() if person not in doubted})

    def welcome(image: np.ndarray, look: Look) -> None:
        person = next(numbers)
        traced = _fill_in(source, image, person, look, held)
        if (lost := crowd.lost_as(held[-traced].looks[person] if traced else look, traced)) is not None:
            for frame in islice(reversed(held), traced):
                frame.looks[lost] = frame.looks.pop(person)
            person = lost
        crowd.add(person, look)
        crowd.tracks[person].traced = traced

    def advance(frame: int, image: np.ndarray, found: list[Look], known: dict[int, Look]) -> None:
        absent = {person for person, track in crowd.tracks.items() if track.missed}
        newcomers = crowd.step(image, found, known)
        if seeds:
            crowd.mind(newcomers)
        for person in absent & set(crowd.visible) - set(known):
            crowd.tracks[person].traced += _fill_in(source, image, person, crowd.tracks[person].last, held)
        for look in () if seeds else newcomers:
            welcome(image, look)
        if held and not seeds:
            crowd.note_who_stirred(held[-min(len(held), _STIRRING)].image, image)
        held.append(_Frame(frame, image, crowd.visible))
        crowd.forget_the_long_gone(keep=everyone)
        searched = frame + SEARCH_EVERY - frames.start
        if searched % SEARCH_EVERY == 0 and searched % _SEARCH_ANYWAY and (ground := crowd.ground_of(SEARCH_EVERY)):
            calm[frame + SEARCH_EVERY] = image, ground

    # No further ahead, or a frame would be prepared before the one SEARCH_EVERY earlier has had its say in `calm`.
    stream = parallel_stream(prepare, _numbered(media, frames), ahead=SEARCH_EVERY - 2 * _AT_ONCE + 1)
    prepared = iter(progress.track(stream, len(frames), "Following people"))
    # The first frame goes alone, so that each search falls on the frame that the next group starts from.
    group = list(islice(prepared, 1))
    while group:
        crowd.look_ahead([one.image for one in group], [one.known for one in group])
        # While the other threads look, this one hands frames on and decodes.
        while len(held) > SEARCH_EVERY:
            yield release()
        following = list(islice(prepared, _AT_ONCE))
        for one in group:
            advance(*one)
        group = following
    while held:
        yield release()


def _fill_in(source: VoteSource, image: np.ndarray, person: int, look: Look, held: deque[_Frame]) -> int:
    """Trace someone who has just appeared back through the held frames that lack them. Returns how many gained them."""
    crowd = Crowd(source)
    crowd.step(image)
    crowd.add(person, look)
    for filled, frame in enumerate(reversed(held)):
        if person in frame.looks:
            return filled
        crowd.step(frame.image)
        seen = crowd.visible.get(person)
        if not seen or any(same_person(seen.observation.xy, other.observation.xy) for other in frame.looks.values()):
            return filled
        frame.looks[person] = seen
    return len(held)
