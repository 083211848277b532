"""Observing people frame after frame: in given boxes, from seeds, or wherever they are found."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.labels.boxes import Boxes
from poseviewer.media.source import Media
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.source import Observation, VoteSource
from poseviewer.voting.strategies import Strategy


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
    """Yield every person in every frame, ordered by frame and then person."""
    span = range(len(media)) if frames is None else frames

    def look(item: tuple[int, np.ndarray]) -> list[Sighting]:
        frame, image = item
        if boxes is not None:
            people = boxes.get(frame, {})
        else:
            people = (seeds or {}).get(frame) or dict(enumerate(found.box for found in source.find_people(image)))
        return [Sighting(frame, p, box, source.observe(image, box, strategy)) for p, box in sorted(people.items())]

    images = enumerate(media.frames(span.start, span.stop), span.start)
    for sightings in progress.track(parallel_stream(look, images), len(span), "Finding landmarks"):
        yield from sightings
