"""What anything that can see people provides: a trained model, or a network."""

from typing import NamedTuple, Protocol

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps

_SETTLED = 0.09
_SLACK = 0.03
_SAME_BODY = 0.055
_STRAGGLER = 0.5


class Observation(NamedTuple):
    """What one picture says about one person."""

    maps: VoteMaps
    xy: np.ndarray  # (L, 2) pixels; NaN for a landmark without evidence
    confidence: np.ndarray  # (L,) the chance of being within a tenth of the person's height; 0 without evidence
    xyz: np.ndarray | None = None  # (L, 3) mm about the lower spine, where the source has a guess of its own

    @property
    def certainty(self) -> float:
        """The mean confidence of the landmarks that were placed."""
        placed = np.isfinite(self.xy[:, 0])
        return float(self.confidence[placed].mean()) if placed.any() else 0.0

    @property
    def likely_xy(self) -> np.ndarray:
        """Without the points that are far less sure than the rest. They often lie on the next person."""
        return np.where(self.confidence[:, None] >= _STRAGGLER * self.certainty, self.xy, np.nan)


class Detection(NamedTuple):
    box: Box  # the tight extent of the landmarks
    score: float  # from 0 to 1
    observation: Observation | None = None  # if the person was observed on the way


class VoteSource(Protocol):
    """Images are RGB uint8. Both methods are safe to call from several threads."""

    @property
    def skeleton(self) -> Skeleton: ...

    def observe(
        self, image: np.ndarray, box: Box, strategy: Strategy | None = None, pose: np.ndarray | None = None
    ) -> Observation:
        """Look at the person in the box, which may be rough. Without a strategy, the source does its best.

        `pose` (L, 2) is where the landmarks are expected, for a source that can use it.
        """
        ...

    def find_people(self, image: np.ndarray) -> list[Detection]:
        """Everyone in the picture, surest first."""
        ...


def box_change(before: Box, after: Box) -> float:
    """How far the side that moved most has moved, as a share of the box's size."""
    sides = np.array([[box.x, box.y, box.x + box.width, box.y + box.height] for box in (before, after)])
    return float(abs(sides[1] - sides[0]).max() / before.longest_side)


def covered(first: Box, second: Box) -> float:
    """The share of the smaller box that lies in the other. Both are widened a little, as a person is by their flesh."""
    a, b = (box.padded(0.06 * box.longest_side) for box in (first, second))
    areas, overlap = (a.width * a.height, b.width * b.height), a.overlap(b)
    return overlap * sum(areas) / (1 + overlap) / min(areas) if overlap else 0.0


def settle(
    source: VoteSource, image: np.ndarray, box: Box, rounds: int = 3, pose: np.ndarray | None = None
) -> tuple[Box, Observation]:
    """Observe, and look again in the box of the landmarks that were found for as long as that is clearly another."""
    seen = source.observe(image, box, None, pose)
    for _ in range(0 if getattr(source, "settles_itself", False) else rounds - 1):
        tight = Box.around(seen.likely_xy)
        if tight is None or tight.longest_side < 0.3 * box.longest_side or box_change(box, tight) < _SETTLED:
            break
        again = source.observe(image, tight, None, seen.likely_xy)
        if again.certainty < seen.certainty - _SLACK:
            break
        box, seen = tight, again
    return box, seen


def same_person(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two poses (L, 2) lie on one body, whichever way round each has left and right."""
    a, b = (xy[np.isfinite(xy[:, 0])] for xy in (first, second))
    if not len(a) or not len(b):
        return False
    apart = np.linalg.norm(a[:, None] - b, axis=-1)
    size = max(np.hypot(*np.ptp(a, axis=0)), np.hypot(*np.ptp(b, axis=0)))
    return bool(min(np.median(apart.min(0)), np.median(apart.min(1))) < _SAME_BODY * size)
