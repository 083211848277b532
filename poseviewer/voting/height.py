"""A person's height in pixels by voting in one dimension, for when they bend or are partly hidden."""

import numpy as np

from poseviewer.voting.observations import Observations
from poseviewer.voting.strategies import ORIG
from poseviewer.voting.votes import Matches

# Votes are ratios, so the space is the height's logarithm, and one bandwidth suits people of every size.
BANDWIDTH = 0.1
_BINS_PER_BANDWIDTH = 8
_RAREST = 0.02


class HeightVoter:
    """Each feature scales the heights that its word saw in training by its own size."""

    def __init__(self, observations: Observations) -> None:
        self._observations = observations
        self._in_radii = observations.heights[observations.example] / observations.radius
        # Most features are small, whatever they show, so plain votes would mostly repeat the size at which the
        # person was looked at. Rare sizes count for more, which leaves what the words have to say.
        bins, _, density = _density(np.log(self._in_radii), None, BANDWIDTH)
        weight = 1 / (density[bins] / density.max() + _RAREST)
        word = np.repeat(np.arange(len(observations.start) - 1), np.diff(observations.start))
        self._weight = weight / np.bincount(word, weight)[word]

    def votes(self, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
        """Heights (V,) and their weights (V,)."""
        pair, row = self._observations.pair_up(matches, ORIG)
        heights = matches.features.radius[matches.feature[pair]] * self._in_radii[row]
        return heights, matches.probability[pair] * self._weight[row]

    def height(self, matches: Matches) -> float:
        heights, weight = self.votes(matches)
        return float(np.exp(highest_mode(np.log(heights), weight, BANDWIDTH))) if len(heights) else np.nan


def highest_mode(values: np.ndarray, weight: np.ndarray, bandwidth: float) -> float:
    """Mean shift with a Gaussian kernel, on binned values, from the densest bin."""
    bins, centres, density = _density(values, weight, bandwidth)
    mass, mode = np.bincount(bins, weight), centres[density.argmax()]
    for _ in range(20):
        mode = np.average(centres, weights=mass * np.exp(-0.5 * ((centres - mode) / bandwidth) ** 2))
    return float(mode)


def _density(values: np.ndarray, weight: np.ndarray | None, bandwidth: float) -> tuple[np.ndarray, ...]:
    """Each value's bin, the bins' centres, and the kernel density at those."""
    step = bandwidth / _BINS_PER_BANDWIDTH
    bins = np.rint((values - values.min()) / step).astype(int)
    centres = values.min() + step * np.arange(bins.max() + 1)
    return bins, centres, np.exp(-0.5 * ((centres[:, None] - centres) / bandwidth) ** 2) @ np.bincount(bins, weight)
