"""A person's height in pixels by voting in one dimension, for when they bend or are partly hidden."""

import numpy as np

from poseviewer.voting.observations import Observations
from poseviewer.voting.strategies import ORIG
from poseviewer.voting.votes import Matches

# Votes are ratios, so the space is the height's logarithm, and one bandwidth suits people of every size.
BANDWIDTH = 0.1
_BINS_PER_BANDWIDTH = 8


def height_votes(observations: Observations, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
    """Heights (V,) and weights (V,): each feature scales the heights that its word saw by its own size."""
    pair, row = observations.pair_up(matches, ORIG)
    in_radii = observations.heights[observations.example[row]] / observations.radius[row]
    weight = matches.probability / np.maximum(np.diff(observations.start)[matches.word], 1)
    return matches.features.radius[matches.feature[pair]] * in_radii, weight[pair]


def vote_for_height(observations: Observations, matches: Matches) -> float:
    heights, weight = height_votes(observations, matches)
    return float(np.exp(highest_mode(np.log(heights), weight, BANDWIDTH))) if len(heights) else np.nan


def highest_mode(values: np.ndarray, weight: np.ndarray, bandwidth: float) -> float:
    """Mean shift with a Gaussian kernel, on binned values, from the densest bin."""
    step = bandwidth / _BINS_PER_BANDWIDTH
    mass = np.bincount(np.rint((values - values.min()) / step).astype(int), weight)
    centres = values.min() + step * np.arange(len(mass))

    def pull(at: np.ndarray) -> np.ndarray:
        return mass * np.exp(-0.5 * ((centres - at[..., None]) / bandwidth) ** 2)

    mode = centres[pull(centres).sum(1).argmax()]
    for _ in range(20):
        mode = np.average(centres, weights=pull(np.asarray(mode)))
    return float(mode)
