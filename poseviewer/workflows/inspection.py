"""Why a source puts a landmark where it does: one person's features, words, votes and maps, ready to be drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.measures import person_size
from poseviewer.features.keypoints import Features
from poseviewer.features.surf import Surf
from poseviewer.voting.codebook import Crop
from poseviewer.voting.ism import Ism
from poseviewer.voting.model import Model, best_strategy, join_maps
from poseviewer.voting.source import VoteSource
from poseviewer.voting.strategies import ORIG, STRATEGIES, Covariance, Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.vote_measures import alpha_beta, blend, map_as_votes
from poseviewer.voting.votes import Matches, Votes
from poseviewer.voting.word_patches import cut_patch

KIND_TITLES = {"surf": "SURF", "sift": "SIFT", "dense": "Dense"}
PATCH_SIDE = 48
_MOST_PEAKS = 3
_LEAST_PEAK = 0.25  # of the highest
_MOST_VOTERS = 40
_MOST_CACHED = 16


@dataclass(frozen=True)
class Question:
    """Whose votes, and how they are cast. A network ignores all of it."""

    kind: str | None = None  # a feature type; None is the sum of all
    strategy: str | None = None  # None is each type's best
    threshold: float = 1.0  # times the detector's own: weaker keypoints do not vote
    bandwidth: float = 1.0  # times the strategy's own
    tolerance: float = ORIG.tolerance
    covariance: Covariance = "full"

    def strategy_for(self, kind: str) -> Strategy:
        base = STRATEGIES[self.strategy] if self.strategy else best_strategy(kind)
        return replace(
            base, bandwidth=base.bandwidth * self.bandwidth, tolerance=self.tolerance, covariance=self.covariance
        )


def trained_model(source: VoteSource | None) -> Model | None:
    """The part of a source that has features and votes: itself, or the model that works beside a network."""
    return source if isinstance(source, Model) else getattr(source, "model", None)


class Voter(NamedTuple):
    kind: str
    feature: int
    share: float  # of the density at the place that was asked about


class Study(NamedTuple):
    """One feature under the magnifying glass."""

    kind: str
    feature: int
    word: int  # its likeliest
    probability: float
    patches: np.ndarray  # (P, side, side, 3): the word in training
    votes: dict[Question, Votes]  # for all landmarks


@dataclass(frozen=True, eq=False)
class Tally:
    """The answer to a question, for one landmark."""

    question: Question
    landmark: int
    maps: VoteMaps
    shares: dict[str, float] = field(default_factory=dict)  # each feature type's part in the maps
    votes: dict[str, Votes] = field(default_factory=dict)  # for this landmark alone
    measures: np.ndarray | None = None  # (2, L): alpha and beta of every landmark, where there is truth

    @cached_property
    def peaks(self) -> np.ndarray:
        """The map's clear peaks (P, 2), highest first."""
        density = self.maps.density[self.landmark]
        tops = (density == cv2.dilate(density, np.ones((5, 5), np.uint8))) & (density > _LEAST_PEAK * density.max())
        cells = np.argwhere(tops)[np.argsort(-density[tops], kind="stable")[:_MOST_PEAKS], ::-1]
        peaks = self.maps.to_pixels(cells)
        peaks[:1] = replace(self.maps, density=density[None]).peaks()[: len(peaks)]
        return peaks

    def counted_votes(self) -> dict[str, Votes]:
        return {kind: votes for kind, votes in self.votes.items() if self.shares[kind] > 0 and len(votes)}

    def voters(self, place: np.ndarray, box: Box) -> list[Voter]:
        """The features that give nine tenths of the density at a pixel, strongest first."""
        parts = []
        for kind, votes in self.counted_votes().items():
            blur = (self.question.strategy_for(kind).bandwidth * box.longest_side) ** 2
            xx, xy, yy = (0, 0, 0) if votes.covariance is None else votes.covariance.T.astype(float)
            (dx, dy), determinant = (votes.xy - place).T, (xx + blur) * (yy + blur) - xy**2
            squares = ((yy + blur) * dx**2 - 2 * xy * dx * dy + (xx + blur) * dy**2) / determinant
            density = (
                votes.weight * np.exp(-squares / 2) / np.sqrt(determinant) * self.shares[kind] / votes.weight.sum()
            )
            parts += [
                Voter(kind, row, part) for row, part in enumerate(np.bincount(votes.feature, density)) if part > 0
            ]
        parts.sort(key=lambda voter: -voter.share)
        running = np.cumsum([0, *(voter.share for voter in parts)])
        needed = min(int(np.searchsorted(running, 0.9 * running[-1])), _MOST_VOTERS)
        return [voter._replace(share=float(voter.share / running[-1])) for voter in parts[:needed]]


class Inspection:
    """One person in one picture. What does not depend on the question is worked out once.

    `truth` (L, 2) is in the source's skeleton. It is only measured against, and is never evidence.
    """

    def __init__(self, source: VoteSource, image: np.ndarray, box: Box, truth: np.ndarray | None = None) -> None:
        self.source, self.image, self.box = source, image, box
        self.height = np.nan if truth is None else float(person_size(truth, source.skeleton))
        self.truth = truth if self.height > 0 else None
        model = trained_model(source)
        self.shape_models, self.weights = (model.shape_models, model.weights) if model else ({}, {})
        self.matches: dict[str, Matches] = {}
        self.features: dict[str, Features] = {}  # for drawing: with their directions, even if described upright
        self._ballots: dict[object, tuple[dict[int, Votes], np.ndarray | None]] = {}

    def tallies(self, question: Question, landmarks: Sequence[int], with_votes: bool = True) -> list[Tally]:
        """Without votes there are no measures either, which is several times as quick."""
        as_a_whole = question.kind is None and question.strategy is None and not isinstance(self.source, Model)
        if as_a_whole or not self.shape_models:
            measures = self._measure(map_as_votes(self._source_maps)) if with_votes else None
            return [Tally(question, landmark, self._source_maps, measures=measures) for landmark in landmarks]
        shares = {question.kind: 1.0} if question.kind else self.weights
        strong = {kind: self._strong_matches(kind, question.threshold) for kind in shares}
        counted = [kind for kind in shares if shares[kind] > 0]
        maps = {kind: self.shape_models[kind].vote_maps(strong[kind], question.strategy_for(kind)) for kind in counted}
        ballots = {kind: self._ballot(kind, question, tuple(landmarks)) for kind in counted if with_votes}
        measured = [own for _, own in ballots.values() if own is not None]
        measures = blend(measured, [shares[kind] for kind in ballots]) if measured else None
        joined = join_maps(maps, shares)
        return [
            Tally(question, each, joined, shares, {kind: votes[each] for kind, (votes, _) in ballots.items()}, measures)
            for each in landmarks
        ]

    def study(self, kind: str, feature: int, questions: Iterable[Question]) -> Study:
        matches, model = self._matches(kind), self.shape_models[kind]
        own = matches.of_features(np.arange(len(matches.features)) == feature)
        votes = {q: model.cast(own, q.strategy_for(kind)) for q in set(questions) if q.kind in (None, kind)}
        word = int(own.word[0])
        return Study(kind, feature, word, float(own.probability[0]), model.patches(word), votes)

    def patch(self, kind: str, feature: int) -> np.ndarray:
        """What the feature's descriptor saw in this picture."""
        seen = self.matches[kind].features
        return cut_patch(self.image, seen.xy[feature], seen.radius[feature], seen.angle[feature], PATCH_SIDE)

    def strong(self, kind: str, threshold: float) -> np.ndarray:
        """Which features pass the threshold. Dense ones all do."""
        model, response = self.shape_models[kind], self._matches(kind).features.response
        if not isinstance(model, Ism) or threshold <= 1:
            return np.ones(len(response), bool)
        return response >= threshold * model.codebook.detector.least_response

    @cached_property
    def voted_height(self) -> float:
        """In pixels; NaN without keypoints."""
        heights = (m.person_height(self._matches(k)) for k, m in self.shape_models.items() if isinstance(m, Ism))
        return next(heights, np.nan)

    @cached_property
    def _source_maps(self) -> VoteMaps:
        return self.source.observe(self.image, self.box).maps

    def _matches(self, kind: str) -> Matches:
        if kind not in self.matches:
            model = self.shape_models[kind]
            matches = model.match(self.image, self.box)
            self.features[kind] = matches.features
            if isinstance(model, Ism) and isinstance(surf := model.codebook.detector, Surf) and surf.upright:
                turned = Crop.of(self.image, self.box).features(replace(surf, upright=False))
                self.features[kind] = replace(matches.features, angle=turned.angle)
            self.matches[kind] = matches
        return self.matches[kind]

    def _strong_matches(self, kind: str, threshold: float) -> Matches:
        return self._matches(kind).of_features(self.strong(kind, threshold))

    def _ballot(
        self, kind: str, question: Question, landmarks: tuple[int, ...]
    ) -> tuple[dict[int, Votes], np.ndarray | None]:
        """The votes for these landmarks, and the measures of all. The bandwidth changes neither."""
        strategy = replace(question.strategy_for(kind), bandwidth=0)
        key = kind, strategy, question.threshold, landmarks
        if key not in self._ballots:
            if len(self._ballots) >= _MOST_CACHED:
                self._ballots.clear()
            votes = self.shape_models[kind].cast(self._strong_matches(kind, question.threshold), strategy)
            own = {landmark: votes[np.flatnonzero(votes.landmark == landmark)] for landmark in landmarks}
            self._ballots[key] = own, self._measure(votes)
        return self._ballots[key]

    def _measure(self, votes: Votes) -> np.ndarray | None:
        return None if self.truth is None else np.array(alpha_beta(votes, self.truth, self.height))
