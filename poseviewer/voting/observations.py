"""Observation vectors, their learned weights, and the one routine that casts them as votes.

An observation is a feature that was seen in training. Its vector to each landmark is not stored, since it is the
difference of two things that are: the feature's place and its frame's pose.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from poseviewer.body.box import Box
from poseviewer.support.archive import Tree
from poseviewer.support.kernels import kernel
from poseviewer.support.parallel import parallel_map
from poseviewer.voting.gaussians import decay
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches, Votes, count_votes

WEIGHT_SIGMA = 0.1  # of the person's height: how near a held-out landmark a vote must fall to gain weight
JUDGES = 48  # at most so many held-out features try each observation; more change little
_VOTES_AT_ONCE = 50_000  # so many stay in the processor's cache on their way to the maps


def in_box_units(xy: np.ndarray, box: Box) -> np.ndarray:
    """Pixels (..., 2) to offsets from the box's centre, as shares of its longest side."""
    return ((xy - box.centre) / box.longest_side).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Observations:
    """K observations in E poses of L landmarks, sorted by word. Lengths are in box units (`in_box_units`)."""

    start: np.ndarray  # (W + 1,) int32: word w owns the rows from start[w] to start[w + 1]
    example: np.ndarray  # (K,) int32, a row of `poses`
    place: np.ndarray  # (K, 2) float32
    radius: np.ndarray  # (K,) float32
    weight: np.ndarray  # (K, L) uint8: OW's weight, 255 for the word's best, and 0 only for a missing landmark
    poses: np.ndarray  # (E, L, 2) float32, NaN where a landmark is missing
    heights: np.ndarray  # (E,) float32

    @classmethod
    def collect(
        cls,
        words: int,
        word: np.ndarray,
        example: np.ndarray,
        place: np.ndarray,
        radius: np.ndarray,
        poses: np.ndarray,
        heights: np.ndarray,
        half: np.ndarray,
    ) -> "Observations":
        """Sort the observations by word and learn their weights. The mask `half` (E,) splits the poses in two.

        Each half's observations are judged on the other half, so every frame gives observations.
        """
        order = np.argsort(word, kind="stable")
        start = np.searchsorted(word[order], np.arange(words + 1)).astype(np.int32)
        # Rounded now as in the file, so that a model votes the same before and after it is saved.
        place, radius = (values[order].astype(np.float16).astype(np.float32) for values in (place, radius))
        weight = np.zeros((len(word), poses.shape[1]), np.uint8)
        found = cls(start, example[order].astype(np.int32), place, radius, weight, poses, heights)
        parallel_map(lambda w: found._learn_weights(found.rows(w), half), np.flatnonzero(np.diff(start)).tolist())
        return found

    @property
    def landmarks(self) -> int:
        return self.poses.shape[1]

    def rows(self, word: int) -> slice:
        return slice(self.start[word], self.start[word + 1])

    def offsets(self, rows: slice) -> np.ndarray:
        """The observation vectors (K, L, 2), in radii of their feature."""
        return (self.poses[self.example[rows]] - self.place[rows, None]) / self.radius[rows, None, None]

    def cast(self, matches: Matches, strategy: Strategy) -> Votes:
        """The votes of ORIG, RP, H, OW or COMBI, by the strategy's switches."""
        return self._cast(matches, strategy, *self.pair_up(matches, strategy))

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        def batches() -> Iterator[Votes]:
            pair, row = self.pair_up(matches, strategy)
            size = _VOTES_AT_ONCE // self.landmarks + 1
            for first in range(0, len(row), size):
                yield self._cast(matches, strategy, pair[first : first + size], row[first : first + size])

        return count_votes(batches(), matches.box, self.landmarks, strategy.bandwidth)

    def pair_up(self, matches: Matches, strategy: Strategy) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the matches, and beside each a row of an observation of its word that RP lets it use."""
        places = in_box_units(matches.features.xy, matches.box)[matches.feature]
        tolerance = strategy.tolerance if strategy.same_place else np.inf
        return _pair_up(self.start, self.place, matches.word, places, np.float32(tolerance))

    def to_tree(self) -> Tree:
        tree = {field.name: getattr(self, field.name) for field in fields(self)}
        return tree | {"place": self.place.astype(np.float16), "radius": self.radius.astype(np.float16)}

    @classmethod
    def from_tree(cls, tree: Tree) -> "Observations":
        kinds = dict.fromkeys(("start", "example"), np.int32) | {"weight": np.uint8}
        found = cls(*(np.ascontiguousarray(tree[f.name], kinds.get(f.name, np.float32)) for f in fields(cls)))
        # Kernels do not check their indices.
        count, examples = len(found.example), len(found.heights)
        shapes = found.place.shape, found.radius.shape, found.weight.shape, found.poses.shape
        if (
            shapes != ((count, 2), (count,), (count, found.landmarks), (examples, found.landmarks, 2))
            or (np.diff(found.start, prepend=0, append=count) < 0).any()
            or ((found.example < 0) | (found.example >= examples)).any()
        ):
            raise ValueError("the observations do not fit together")
        return found

    def _cast(self, matches: Matches, strategy: Strategy, pair: np.ndarray, row: np.ndarray) -> Votes:
        votes = Votes.empty(len(row) * self.landmarks)
        count = _cast(
            (self.example, self.place, self.radius, self.weight, self.poses),
            matches.as_arrays(),
            pair,
            row,
            self._totals[int(strategy.weighted)],
            strategy.nearby_only,
            strategy.weighted,
            (votes.landmark, votes.xy, votes.weight, votes.feature),
        )
        return votes[:count]

    @cached_property
    def _totals(self) -> np.ndarray:
        """(2, W, L): for each word and landmark, the number of observations and the sum of their weights."""
        return _add_up(self.start, self.weight)

    def _learn_weights(self, rows: slice, half: np.ndarray) -> None:
        offsets, example = self.offsets(rows), self.example[rows]
        # A judge's own vector is the right answer, and its height in radii says how exact a vote must be.
        sigma = WEIGHT_SIGMA * self.heights[example] / self.radius[rows]
        scores = np.full(offsets.shape[:2], np.nan, np.float32)
        for judged in (half[example], ~half[example]):
            judges = np.flatnonzero(~judged)
            judges = judges[:: -(-len(judges) // JUDGES) or 1]
            scores[judged] = _score(offsets[judged], offsets[judges], sigma[judges])
        # What nobody could judge counts as much as the word's best; a small floor keeps sums above zero.
        with np.errstate(invalid="ignore"):
            shares = np.nan_to_num(scores / np.fmax.reduce(scores), nan=1)
        self.weight[rows] = np.where(np.isnan(offsets[..., 0]), 0, np.maximum(np.rint(255 * shares), 1))


@kernel
def _score(offsets: np.ndarray, answers: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """(K, L): the mean Gaussian of the distance from offsets (K, L, 2) to answers (J, L, 2); NaN without any."""
    scores = np.empty(offsets.shape[:2], np.float32)
    x, y, total = np.empty((3, len(offsets)), np.float32)
    for landmark in range(offsets.shape[1]):
        for k in range(len(offsets)):
            x[k], y[k], total[k] = offsets[k, landmark, 0], offsets[k, landmark, 1], 0
        judges = 0
        for judge in range(len(answers)):
            true_x, true_y = answers[judge, landmark, 0], answers[judge, landmark, 1]
            if not math.isnan(true_x):
                judges += 1
                rate = np.float32(0.5 / sigma[judge] ** 2)
                for k in range(len(offsets)):
                    total[k] += decay(rate * ((x[k] - true_x) * (x[k] - true_x) + (y[k] - true_y) * (y[k] - true_y)))
        for k in range(len(offsets)):
            scores[k, landmark] = total[k] / judges if judges and not math.isnan(x[k]) else np.nan
    return scores


@kernel
def _add_up(start: np.ndarray, weight: np.ndarray) -> np.ndarray:
    totals = np.zeros((2, len(start) - 1, weight.shape[1]), np.float32)
    for word in range(len(start) - 1):
        for row in range(start[word], start[word + 1]):
            for landmark in range(weight.shape[1]):
                totals[0, word, landmark] += weight[row, landmark] > 0
                totals[1, word, landmark] += weight[row, landmark]
    return totals


@kernel
def _pair_up(
    start: np.ndarray, place: np.ndarray, word: np.ndarray, seen_at: np.ndarray, tolerance: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each match, of word (M,) seen at (M, 2), with its word's observations within the tolerance."""
    room = 1
    for match in range(len(word)):
        room += start[word[match] + 1] - start[word[match]]
    pairs, rows, count = np.empty(room, np.int32), np.empty(room, np.int32), 0
    for match in range(len(word)):
        for row in range(start[word[match]], start[word[match] + 1]):
            dx, dy = place[row, 0] - seen_at[match, 0], place[row, 1] - seen_at[match, 1]
            pairs[count], rows[count] = match, row
            count += dx * dx + dy * dy <= tolerance * tolerance
    return pairs[:count], rows[:count]


@kernel
def _cast(
    observations: tuple[np.ndarray, ...],
    matches: tuple[np.ndarray, ...],
    pairs: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
    nearby_only: bool,
    weighted: bool,
    votes: tuple[np.ndarray, ...],
) -> int:
    """Write the votes of each pair of a match and an observation, and return their number. `totals` is (W, L)."""
    example, place, radius, learned, poses = observations
    feature_of, word_of, probability, feature_xy, feature_radius = matches
    vote_landmark, vote_xy, vote_weight, vote_feature = votes
    count = 0
    for i in range(len(rows)):
        match, row = np.uint32(pairs[i]), np.uint32(rows[i])
        feature, word, pose = np.uint32(feature_of[match]), np.uint32(word_of[match]), np.uint32(example[row])
        x, y, scale = feature_xy[feature, 0], feature_xy[feature, 1], feature_radius[feature] / radius[row]
        reach = radius[row] * radius[row] if nearby_only else np.float32(np.inf)
        for landmark in range(poses.shape[1]):
            dx, dy = poses[pose, landmark, 0] - place[row, 0], poses[pose, landmark, 1] - place[row, 1]
            # A missing landmark is NaN, and fails this test too.
            if dx * dx + dy * dy <= reach:
                vote = np.uint64(count)
                share = np.float32(learned[row, landmark] if weighted else 1) / totals[word, landmark]
                vote_landmark[vote], vote_feature[vote] = landmark, feature
                vote_xy[vote, 0], vote_xy[vote, 1] = x + scale * dx, y + scale * dy
                vote_weight[vote] = share * probability[match]
                count += 1
    return count
