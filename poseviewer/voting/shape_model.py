"""What every feature type provides: a trainer, and the shape model that it makes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from poseviewer.body.box import Box
from poseviewer.support.archive import Tree
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches, Votes

Sample = TypeVar("Sample")


class Example(NamedTuple):
    """One labelled person."""

    image: np.ndarray  # the whole frame, RGB uint8
    xy: np.ndarray  # (L, 2) pixels; NaN where a landmark is missing
    box: Box


class ShapeModel(Protocol):
    """Where the landmarks lie relative to the words of one feature type. Safe to use from several threads."""

    def match(self, image: np.ndarray, box: Box) -> Matches:
        """Find the person's features and their words. No strategy changes this, so one call serves them all."""
        ...

    def cast(self, matches: Matches, strategy: Strategy) -> Votes:
        """The individual votes, for looking at and for measuring."""
        ...

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        """The same votes as densities on the box's grid (`votes.maps_over`), each adding up to 1 or less."""
        ...

    def patches(self, word: int) -> np.ndarray:
        """A few training patches (P, side, side, 3) uint8 that show what the word looks like. P may be 0."""
        ...

    def to_tree(self) -> Tree: ...

    @classmethod
    def from_tree(cls, tree: Tree) -> Self: ...


class Trainer(Protocol[Sample]):
    """Training in two steps, so that frames can stream past and only small samples are kept."""

    def prepare(self, example: Example) -> Sample:
        """Take what is needed from one frame. Called from several threads."""
        ...

    def fit(self, samples: Sequence[Sample], progress: Progress = SILENT) -> ShapeModel:
        """Samples come in the order of their clips and frames, so neighbours may be near copies."""
        ...
