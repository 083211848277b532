"""How good votes are, given the truth: the measures alpha, beta and gamma. Distances are shares of the height h."""

from collections.abc import Sequence

import numpy as np

from poseviewer.support.kernels import kernel
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Votes

CORRECT = 0.1  # a vote this near the truth is right
DISTANCES = np.arange(101) / 100
# Points that stand for a standard Gaussian: rings of equal mass, wound by the golden angle.
_RADII = np.sqrt(-2 * np.log(1 - (np.arange(16) + 0.5) / 16))
_NORMAL_POINTS = _RADII * np.exp(2.399963j * np.arange(16))


def as_points(votes: Votes) -> Votes:
    """Gaussians as evenly spread points, each turned differently so that the pattern averages out."""
    if votes.covariance is None:
        return votes
    xx, xy, yy = votes.covariance.T[..., None]
    z = _NORMAL_POINTS * np.exp(1j * np.arange(len(votes)))[:, None]
    across = np.sqrt(np.maximum(xx, 1e-12))
    down = np.sqrt(np.maximum(yy - (xy / across) ** 2, 0))
    points = votes.xy[:, None] + np.stack([across * z.real, xy / across * z.real + down * z.imag], -1)
    # Unlike np.repeat, this lets go of the GIL.
    columns = votes.landmark, votes.weight, votes.feature
    landmark, weight, feature = (np.broadcast_to(column[:, None], z.shape).ravel() for column in columns)
    return Votes(landmark, points.reshape(-1, 2).astype(np.float32), weight / len(_RADII), feature)


def measure_votes(votes: Votes, truth: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
    """Alpha (L, 101), the share of vote mass within each of `DISTANCES`, and beta (L,), the mean distance.

    Both are NaN for a landmark that has no truth (L, 2) or no votes.
    """
    points = as_points(votes)
    rings, total = _ring_mass(points.landmark, points.xy, points.weight, truth.astype(np.float64), float(height))
    mass = rings.sum(1)
    mass[mass == 0] = np.nan
    return rings.cumsum(1)[:, :-1] / mass[:, None], total / mass


def alpha_beta(votes: Votes, truth: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
    """The two numbers (L,) of the thesis's tables."""
    alpha, beta = measure_votes(votes, truth, height)
    return alpha[:, round(CORRECT * 100)], beta


def blend(measures: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    """Several feature types' measures, each counting as much as its maps do in the sum, where it has any."""
    known = np.tensordot(weights, np.isfinite(measures), 1)
    return np.tensordot(weights, np.nan_to_num(measures), 1) / np.where(known > 0, known, np.nan)


def map_as_votes(maps: VoteMaps) -> Votes:
    """One vote for each cell, so that a source without individual votes can be measured too."""
    landmark, row, column = np.nonzero(maps.density)
    xy = maps.to_pixels(np.stack([column, row], -1)).astype(np.float32)
    return Votes(landmark.astype(np.int32), xy, maps.density[landmark, row, column], np.zeros(len(xy), np.int32))


def gamma(maps: VoteMaps, truth: np.ndarray, height: float) -> np.ndarray:
    """(L, 101): the mean vote density, per h squared, at each of `DISTANCES`; NaN where the grid has no cell."""
    count, rows, columns = maps.density.shape
    known = np.flatnonzero(np.isfinite(truth).all(1) & maps.has_evidence)
    x, y = (maps.origin[axis] + maps.cell[axis] * np.arange(n) for axis, n in enumerate((columns, rows)))
    distance = np.hypot(x - truth[known, 0, None, None], y[:, None] - truth[known, 1, None, None]) / height
    bins = len(DISTANCES) + 1
    ring = (np.minimum(np.rint(100 * distance), bins - 1).astype(int) + bins * known[:, None, None]).ravel()
    sums, cells = (np.bincount(ring, weights, count * bins) for weights in (maps.density[known].ravel(), None))
    mean = np.divide(sums, cells, out=np.full(len(sums), np.nan), where=cells > 0)
    return mean.reshape(count, bins)[:, :-1] * height**2 / (maps.cell[0] * maps.cell[1])


@kernel
def _ring_mass(
    landmark: np.ndarray, xy: np.ndarray, weight: np.ndarray, truth: np.ndarray, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (L, 102) by distance in hundredths of h, rounded up and capped, and the weighted distance (L,)."""
    rings, total = np.zeros((len(truth), 102)), np.zeros(len(truth))
    for vote in range(len(weight)):
        own = landmark[vote]
        distance = np.sqrt((xy[vote, 0] - truth[own, 0]) ** 2 + (xy[vote, 1] - truth[own, 1]) ** 2) / height
        if distance >= 0:
            rings[own, int(np.ceil(min(100 * distance, 101.0)))] += weight[vote]
            total[own] += weight[vote] * distance
    return rings, total
