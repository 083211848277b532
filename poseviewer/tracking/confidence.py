"""How sure a tracked point is: the chance that it lies within 0.05 of the person's height of the truth."""

import numpy as np

from poseviewer.tracking.solving import Solution
from poseviewer.tracking.stretches import Stretch

LOST_BELOW = 0.35

# A logistic regression on `signs_of_error`, fitted to the rendered samples. See benchmarks/calibration.py.
_BIAS = -16.27
_WEIGHTS = np.array([-1.4, -0.57, -0.31, -2.39, -0.1, -0.11])


def signs_of_error(stretch: Stretch, solution: Solution) -> np.ndarray:
    """(T, L, 6) logarithms of distances, as shares of the person's height, that grow with the error."""
    paths, size = solution.paths, stretch.size
    landmarks = paths.shape[1]
    reached = np.array([np.isfinite(chain.path[..., 0]) for chain in solution.chains])

    def from_both_sides(variances: list[np.ndarray]) -> np.ndarray:
        """Independent estimates combine as resistors in parallel do."""
        return 1 / (np.where(reached, 1 / (np.array(variances) + 1e-8), 0).sum(0) + 1e-3)

    def gathered(per_step: np.ndarray) -> np.ndarray:
        """The sum of (T - 1, L) over the steps from each side's key."""
        running = np.concatenate([np.zeros((1, landmarks)), np.cumsum(np.nan_to_num(per_step), axis=0)])
        pinned = np.isfinite(stretch.pins[..., 0])
        before = np.maximum.accumulate(np.where(pinned, running, 0))
        after = np.minimum.accumulate(np.where(pinned, running, running[-1])[::-1])[::-1]
        return from_both_sides([running - before, after - running])

    apart = [((chain.path - paths) ** 2).sum(-1) / size**2 for chain in solution.chains]
    moves = np.diff(paths, axis=0) / size
    forward, backward = (reading.moves[:, :landmarks] / size for reading in solution.readings)
    unexplained = ((moves - forward) ** 2 + (moves - backward) ** 2).sum(-1)
    drift = from_both_sides([chain.drift for chain in solution.chains])
    nearest_sighting = np.fmin.reduce([sighting.variance for sighting in solution.sightings])
    variances = [
        drift,
        gathered(unexplained),
        gathered((moves**2).sum(-1) / stretch.pace[:, None]),
        np.nan_to_num(nearest_sighting, nan=0.05**2),
        np.where(reached.all(0), from_both_sides(apart), 0.1 * drift),
        gathered(np.tile(1e-4 * stretch.pace[:, None], landmarks)),
    ]
    return np.log(np.stack(variances, axis=-1) + 0.003**2) / 2


def chance_of(signs: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-(signs @ _WEIGHTS + _BIAS)))


def confidences(stretch: Stretch, solution: Solution) -> np.ndarray:
    """(T, L); NaN where there is no path, and from where a track with only one key is lost."""
    chance = chance_of(signs_of_error(stretch, solution))
    pinned = np.isfinite(stretch.pins[..., 0])
    frames = np.arange(len(stretch))[:, None]
    lost = np.isnan(solution.paths[..., 0])
    for way, one_sided in ((1, stretch.forward & ~stretch.backward), (-1, stretch.backward & ~stretch.forward)):
        marks = (pinned, one_sided & ~pinned & (chance < LOST_BELOW))
        last_key, last_doubt = (np.maximum.accumulate(np.where(mark[::way], frames, -1))[::way] for mark in marks)
        lost |= one_sided & (last_doubt > last_key)
    return np.where(lost, np.nan, chance)
