"""GMM-VOT: a few Gaussians stand for all of a word's observation vectors to one landmark."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

import numpy as np

from poseviewer.support.kernels import kernel
from poseviewer.support.parallel import parallel_map
from poseviewer.voting.gaussians import climb, decay
from poseviewer.voting.observations import Observations
from poseviewer.voting.strategies import Covariance, Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches, Votes

BANDWIDTH = 0.2  # of mean shift, as a share of the box's longest side
MOST_POINTS = 128  # of a word's observations are fitted
MOST_COMPONENTS = 6
_EM_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Mixtures:
    """G Gaussians, sorted by word. Lengths are in radii of the feature that casts them."""

    start: np.ndarray  # (W + 1,): word w owns the rows from start[w] to start[w + 1]
    landmark: np.ndarray  # (G,) int32
    components: np.ndarray  # (G, 6) float32: weight, mean x and y, covariance xx, xy and yy
    landmarks: int

    @classmethod
    def fit(cls, observations: Observations, covariance: Covariance = "full") -> "Mixtures":
        def vectors(word: int) -> tuple[np.ndarray, float]:
            rows = observations.rows(word)
            radii = observations.radius[rows]
            return observations.offsets(rows), BANDWIDTH / float(np.median(radii)) if len(radii) else 1

        return cls.from_offsets(len(observations.start) - 1, vectors, covariance)

    @classmethod
    def from_offsets(
        cls, words: int, vectors: Callable[[int], tuple[np.ndarray, float]], covariance: Covariance = "full"
    ) -> "Mixtures":
        """`vectors(word)` gives its offsets (K, L, 2), NaN where missing, and mean shift's bandwidth for them."""
        form = get_args(Covariance).index(covariance)

        def fit(word: int) -> tuple[np.ndarray, np.ndarray]:
            offsets, bandwidth = vectors(word)
            chosen = np.linspace(0, len(offsets) - 1, min(len(offsets), MOST_POINTS)).astype(int)
            return _fit_word(np.ascontiguousarray(offsets[chosen], np.float32), float(bandwidth), form)

        landmark, components = zip(*parallel_map(fit, range(words)), strict=True)
        start = np.cumsum([0, *map(len, landmark)])
        return cls(start, np.concatenate(landmark), np.concatenate(components), vectors(0)[0].shape[1])

    def cast(self, matches: Matches, strategy: Strategy | None = None) -> Votes:
        count = int(np.diff(self.start)[matches.word].sum())
        votes, covariance = Votes.empty(count), np.empty((count, 3), np.float32)
        arrays = votes.landmark, votes.xy, votes.weight, votes.feature, covariance
        _cast(self.start, self.landmark, self.components, matches.as_arrays(), arrays)
        return Votes(*arrays)

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        return self.cast(matches).to_maps(matches.box, self.landmarks, strategy.bandwidth)


def climb_to_peaks(votes: Votes, landmarks: int, blur: float, seeds: np.ndarray) -> np.ndarray:
    """Climb from seeds (L, 2) to each landmark's peak (L, 2) in Gaussian votes that are widened by `blur` pixels.

    The peaks of the votes' maps make better seeds than any number of draws from the Gaussians.
    """
    assert votes.covariance is not None
    peaks = np.full((landmarks, 2), np.nan)
    for landmark in np.flatnonzero(np.isfinite(seeds[:, 0])):
        rows = np.flatnonzero(votes.landmark == landmark)
        peaks[landmark] = climb(seeds[landmark], votes.xy[rows], votes.covariance[rows], votes.weight[rows], blur)
    return peaks


@kernel
def _cast(
    start: np.ndarray,
    landmark: np.ndarray,
    components: np.ndarray,
    matches: tuple[np.ndarray, ...],
    votes: tuple[np.ndarray, ...],
) -> None:
    feature_of, word_of, probability, feature_xy, feature_radius = matches
    vote_landmark, vote_xy, vote_weight, vote_feature, vote_covariance = votes
    vote = 0
    for match in range(len(word_of)):
        feature = feature_of[match]
        radius = feature_radius[feature]
        for row in range(start[word_of[match]], start[word_of[match] + 1]):
            vote_landmark[vote], vote_feature[vote] = landmark[row], feature
            vote_weight[vote] = probability[match] * components[row, 0]
            for axis in range(2):
                vote_xy[vote, axis] = feature_xy[feature, axis] + radius * components[row, 1 + axis]
            for entry in range(3):
                vote_covariance[vote, entry] = radius * radius * components[row, 3 + entry]
            vote += 1


@kernel
def _fit_word(offsets: np.ndarray, bandwidth: float, form: int) -> tuple[np.ndarray, np.ndarray]:
    """One mixture for each landmark of offsets (K, L, 2): the components' landmarks (G,) and values (G, 6)."""
    room = offsets.shape[1] * MOST_COMPONENTS
    landmarks, components, count = np.empty(room, np.int32), np.empty((room, 6), np.float32), 0
    x, y = np.empty(len(offsets), np.float32), np.empty(len(offsets), np.float32)
    for landmark in range(offsets.shape[1]):
        points = 0
        for k in range(len(offsets)):
            x[points], y[points] = offsets[k, landmark, 0], offsets[k, landmark, 1]
            points += not math.isnan(x[points])
        if points:
            found = _find_modes(x[:points], y[:points], bandwidth, components[count : count + MOST_COMPONENTS - 1])
            found = _maximise_expectation(x[:points], y[:points], bandwidth, form, components[count:], found)
            for _ in range(found):
                landmarks[count] = landmark
                count += 1
    return landmarks[:count], components[:count]


@kernel
def _find_modes(x: np.ndarray, y: np.ndarray, bandwidth: float, components: np.ndarray) -> int:
    """Mean shift with a flat kernel. Puts the best supported modes in components[:, 1:3] and returns their number.

    A mode of one or two lone points has no covariance, and counts only if there is no other.
    """
    reach = np.float32(bandwidth * bandwidth)
    support, mode_x, mode_y = np.zeros((3, len(x)), np.float32)
    covered = np.zeros(len(x), np.bool_)
    for seed in range(len(x)):
        if covered[seed]:
            continue
        at_x, at_y, near = x[seed], y[seed], np.float32(0)
        for _ in range(20):
            sum_x = sum_y = near = np.float32(0)
            for k in range(len(x)):
                squared = (x[k] - at_x) * (x[k] - at_x) + (y[k] - at_y) * (y[k] - at_y)
                inside = np.float32(squared <= reach)
                covered[k] |= squared + squared <= reach
                sum_x, sum_y, near = sum_x + inside * x[k], sum_y + inside * y[k], near + inside
            moved = abs(sum_x / near - at_x) + abs(sum_y / near - at_y)
            at_x, at_y = sum_x / near, sum_y / near
            if not moved > 0.02 * bandwidth:
                break
        support[seed], mode_x[seed], mode_y[seed] = near, at_x, at_y
    found = 0
    while found < len(components):
        best = support.argmax()
        if found and support[best] < max(3, 0.05 * len(x)):
            break
        components[found, 1], components[found, 2] = mode_x[best], mode_y[best]
        found += 1
        for k in range(len(x)):
            if (mode_x[k] - mode_x[best]) ** 2 + (mode_y[k] - mode_y[best]) ** 2 <= reach:
                support[k] = 0
    return found


@kernel
def _maximise_expectation(
    x: np.ndarray, y: np.ndarray, bandwidth: float, form: int, room: np.ndarray, modes: int
) -> int:
    """Fit components to the first rows of room (G, 6), which hold the modes, and return their number.

    `form` is 0 spherical, 1 diagonal or 2 full. One more, wide component takes the stray points, which would
    otherwise flatten the peaks.
    """
    floor = (0.03 * bandwidth) ** 2
    components = room[: modes + (len(x) >= 8)]
    for g, c in enumerate(components):
        variance = bandwidth**2 * (4 if g == modes else 0.15)
        c[0], c[3], c[4], c[5] = 1, variance, 0, variance
        if g == modes:
            c[1], c[2] = x.mean(), y.mean()
    belongs, total = np.empty((len(components), len(x)), np.float32), np.empty(len(x), np.float32)
    for _ in range(_EM_ROUNDS if len(components) > 1 else 1):
        total.fill(0)
        for g, c in enumerate(components):
            determinant = c[3] * c[5] - c[4] * c[4]
            height, half = c[0] / np.sqrt(determinant), np.float32(0.5) / determinant
            mean_x, mean_y, a, b, d = c[1], c[2], half * c[5], (half + half) * c[4], half * c[3]
            for k in range(len(x)):
                dx, dy = x[k] - mean_x, y[k] - mean_y
                belongs[g, k] = height * decay(a * dx * dx - b * dx * dy + d * dy * dy) + np.float32(1e-25)
                total[k] += belongs[g, k]
        for g, c in enumerate(components):
            mean_x, mean_y = c[1], c[2]
            n = sx = sy = xx = xy = yy = np.float32(0)
            for k in range(len(x)):
                share, dx, dy = belongs[g, k] / total[k], x[k] - mean_x, y[k] - mean_y
                n, sx, sy = n + share, sx + share * dx, sy + share * dy
                xx, xy, yy = xx + share * dx * dx, xy + share * dx * dy, yy + share * dy * dy
            sx, sy = sx / n, sy / n
            c[0], c[1], c[2] = n / len(x), mean_x + sx, mean_y + sy
            c[3], c[4], c[5] = xx / n - sx * sx + floor, (xy / n - sx * sy) * (form == 2), yy / n - sy * sy + floor
            if form == 0:
                c[3] = c[5] = (c[3] + c[5]) / 2
    return len(components)
