"""Smoothing that has no lag, holds a still person still and lets fast motion through.

Points are in metres at the person. Paths are penalised for acceleration, by an amount that falls where they move fast.
"""

import numpy as np

from poseviewer.body.kinematics import dot
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.noise import Noise
from poseviewer.estimation.auto.solvers import solve_banded

# The acceleration to expect: at rest (m/s²), for each m/s of speed, and for each m/s² found in the last round.
_AT_REST, _PER_SPEED, _PER_ACCELERATION = 0.4, 4.5, 1.1
# In seconds: how long an acceleration lasts, and how far either way its size is judged.
_LASTS, _REACH = 0.1, 0.09
_BRIEF = 0.045
# The acceleration that the first round expects everywhere.
_AT_FIRST = 12.0


def stiffness(points: np.ndarray, clock: Clock) -> np.ndarray:
    """The weight (N, L) of each squared acceleration, judged from an earlier estimate of the points (N, L, D)."""
    # Averaged first, or the noise that is left would pass for motion and keep itself alive.
    velocity = clock.average(clock.velocity(points), _REACH)
    acceleration = clock.average(clock.acceleration(points), _BRIEF)
    expected = _PER_SPEED**2 * dot(velocity, velocity) + _PER_ACCELERATION**2 * dot(acceleration, acceleration)
    expected = np.nan_to_num(clock.average(clock.average(expected, _REACH), _REACH))
    return (clock.spans / _LASTS)[:, None] / (_AT_REST**2 + np.maximum(expected, 0))


def smooth(points: np.ndarray, noise: Noise, scale: np.ndarray, clock: Clock) -> np.ndarray:
    """Smooth paths through points (N, L, 2) across their gaps and past outliers.

    `scale` (N,) is the points' units in a metre. A landmark that a run of frames never shows stays NaN in it.
    """
    seen = np.isfinite(points[..., 0])
    if not clock.linked.any():
        return points
    targets, to_metres = np.nan_to_num(points), 1 / scale[:, None]
    weights = seen * (to_metres / noise.per_frame) ** 2
    stiff, trust = np.broadcast_to((clock.spans / _LASTS / _AT_FIRST**2)[:, None], seen.shape), np.ones(seen.shape)
    for _ in range(4):
        paths = _penalised(targets, weights * trust, stiff * to_metres**2, clock)
        misses = np.linalg.norm(paths - targets, axis=-1) * to_metres
        trust = 1 / (1 + (misses / noise.outlier) ** 2)
        stiff = stiffness(paths / np.median(scale), clock)
    shown = np.add.reduceat(seen, np.flatnonzero(np.diff(clock.stretch, prepend=-1)), dtype=int) > 0
    return np.where(shown[clock.stretch][..., None], paths, np.nan)


def _penalised(targets: np.ndarray, weights: np.ndarray, stiff: np.ndarray, clock: Clock) -> np.ndarray:
    """The least-squares paths (N, L, 2). All landmarks are laid end to end in one banded system."""
    count, landmarks = weights.shape
    band = np.zeros((landmarks, count + 2, 3))
    for row in range(3):
        for column in range(row + 1):
            band[:, row : count + row, 2 - row + column] += (
                stiff.T * clock.curvature[:, row] * clock.curvature[:, column]
            )
    band = band[:, 1:-1]
    # A little drag stops a path that has lost its landmark from sailing on.
    drag = (4 * stiff[1:].T * clock.linked / clock.steps**2) + 1e-9 * weights.max() * clock.linked
    band[:, 1:, 1] -= drag
    band[:, 1:, 2] += drag
    band[:, :-1, 2] += drag
    band[..., 2] += weights.T + 1e-12 * (1 + weights.max())
    paths = np.ascontiguousarray((targets * weights[..., None]).T)
    for axis in paths:
        solve_banded(band.reshape(-1, 3).copy(), axis.reshape(-1))
    return paths.T
