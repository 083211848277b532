"""What each frame tells the filter: the person's outline, and which way their box is travelling."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import DEFAULT_HEIGHT_MM
from poseviewer.estimation.silhouette.model import TRAVEL_BINS, SilhouetteModel
from poseviewer.estimation.silhouette.outline import Outline, find_outlines

# A silhouette whose log likelihood is this far below a typical one's is not a pose that the model knows.
POOREST_FIT = -55.0
# After this long without the person, the next one seen starts a new track.
LOST_SECONDS = 0.35

_TRAVEL_SECONDS = 0.6
_LOYALTY = 60.0
_ANGLES = np.arange(TRAVEL_BINS) * 2 * np.pi / TRAVEL_BINS
_TURNS = (np.arange(TRAVEL_BINS) - np.arange(TRAVEL_BINS)[:, None]) % TRAVEL_BINS


@dataclass(frozen=True, eq=False)
class Evidence:
    frame: int
    time: float
    mask: np.ndarray
    outline: Outline | None = None
    fit: float = -np.inf  # of the likeliest thing in view, even if that is too poor to be the person
    track: int = -1
    crowded: bool = False  # something else in view also looks like a person
    box_rate: np.ndarray = field(default_factory=lambda: np.zeros(3))
    # The log likelihood of each view angle, given only the way that the box moves.
    facing: np.ndarray = field(default_factory=lambda: np.zeros(TRAVEL_BINS))


def _follows(outline: Outline, time: float, last: Evidence | None) -> bool:
    if last is None or last.outline is None or time - last.time > LOST_SECONDS:
        return False
    step = outline.box - last.outline.box
    return bool(np.hypot(*step[:2]) < np.exp(outline.box[2]) * (0.35 + 4 * (time - last.time)) and abs(step[2]) < 0.5)


def pick_person(
    masks: Iterable[tuple[int, float, np.ndarray]], camera: Camera, model: SilhouetteModel
) -> Iterator[Evidence]:
    """In each (frame, time, mask), the outline most like a person, with a bias for the one already followed."""
    last, track = None, -1
    for frame, time, mask in masks:
        outlines = list(find_outlines(mask, camera))
        if not outlines:
            yield Evidence(frame, time, mask)
            continue
        fits = model.fit(np.concatenate([outline.grids(outline.box[None]) for outline in outlines]))
        fits = np.where([outline.solid for outline in outlines], fits, POOREST_FIT)
        follows = np.array([_follows(outline, time, last) for outline in outlines])
        sizes = np.array([outline.box[2] for outline in outlines])
        best = (np.where(fits > POOREST_FIT, fits, -1e6) + _LOYALTY * (follows + sizes)).argmax()
        if fits[best] <= POOREST_FIT:
            yield Evidence(frame, time, mask, fit=fits.max())
            continue
        track += not follows[best]
        yield (
            last := Evidence(
                frame, time, mask, outlines[best], fits[best], track, int(np.sum(fits > POOREST_FIT / 2)) > 1
            )
        )


def with_travel(stream: Iterable[Evidence], model: SilhouetteModel) -> Iterator[Evidence]:
    """Add each box's movement, which takes a look a little way ahead."""
    behind: deque[Evidence] = deque()
    ahead: deque[Evidence] = deque()

    def finish() -> Evidence:
        behind.append(now := ahead.popleft())
        while now.time - behind[0].time > _TRAVEL_SECONDS:
            behind.popleft()
        around = [
            (other.time, *other.outline.box)
            for other in (*behind, *ahead)
            if other.outline and other.track == now.track
        ]
        return _travelling(now, np.array(around), model) if now.outline and len(around) > 2 else now

    for evidence in stream:
        while ahead and evidence.time - ahead[0].time > _TRAVEL_SECONDS:
            yield finish()
        ahead.append(evidence)
    while ahead:
        yield finish()


def _travelling(now: Evidence, around: np.ndarray, model: SilhouetteModel) -> Evidence:
    """A silhouette looks much the same coming and going, but people mostly move the way they face."""
    times, boxes = around[:, 0] - now.time, around[:, 1:]
    weights = np.exp(-2 * (times / _TRAVEL_SECONDS) ** 2)
    weights /= weights.sum()
    times = times - weights @ times
    span = np.sqrt(weights @ times**2) + 1e-6
    rate = (weights * times) @ boxes / span**2
    distance = DEFAULT_HEIGHT_MM * np.exp(-weights @ boxes[:, 2])
    # To the right and towards the camera. The second comes from the change of size, so it is far less sure.
    noise = np.array([25, 0.012 * distance]) / span
    velocity = distance * rate[[0, 2]] / noise
    directions = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)]) / noise
    along = np.maximum(directions @ velocity, 0) ** 2 / (directions**2).sum(1)
    likelihood = model.travel[_TURNS] @ np.exp((along - along.max()) / 2)
    return replace(now, box_rate=rate, facing=np.log(likelihood / likelihood.max() + 1e-3))
