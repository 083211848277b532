"""What anything that can see people provides: a trained model, or a network."""

from typing import NamedTuple, Protocol

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps


class Observation(NamedTuple):
    """What one picture says about one person."""

    maps: VoteMaps
    xy: np.ndarray  # (L, 2) pixels; NaN for a landmark without evidence
    confidence: (
        np.ndarray
    )  # (L,) the chance that the point is within a tenth of the person's height; 0 without evidence

    @property
    def certainty(self) -> float:
        """The mean confidence of the landmarks that were placed."""
        placed = np.isfinite(self.xy[:, 0])
        return float(self.confidence[placed].mean()) if placed.any() else 0.0


class Detection(NamedTuple):
    box: Box  # the tight extent of the landmarks
    score: float  # from 0 to 1


class VoteSource(Protocol):
    """Images are RGB uint8. Both methods are safe to call from several threads."""

    @property
    def skeleton(self) -> Skeleton: ...

    def observe(self, image: np.ndarray, box: Box, strategy: Strategy | None = None) -> Observation:
        """Look at the person in the box, which may be rough. Without a strategy, the source does its best."""
        ...

    def find_people(self, image: np.ndarray) -> list[Detection]:
        """Everyone in the picture, surest first."""
        ...
