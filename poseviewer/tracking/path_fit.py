"""Least squares over the paths of all landmarks in a stretch, as one banded system."""

import numpy as np

from poseviewer.support.kernels import kernel

_SPAN = 3  # the most frames that one term ties together
_PIN_WEIGHT, _IDLE_WEIGHT = 1e11, 1e-6


class PathFit:
    """Unknown positions (T, L, 2). Terms that touch a position which is not `active` (T, L) are left out."""

    def __init__(self, active: np.ndarray) -> None:
        self._active = active
        self._band = np.zeros((_SPAN * active.shape[1], active.size))
        self._right = np.zeros((active.size, 2))

    def copy(self) -> "PathFit":
        other = PathFit(self._active)
        other._band, other._right = self._band.copy(), self._right.copy()
        return other

    def add(
        self,
        pairs: np.ndarray,
        mix: tuple[float, float],
        stencil: np.ndarray,
        weights: np.ndarray,
        targets: np.ndarray | float = 0.0,
    ) -> None:
        """Ask that a `mix` of each pair (K, 2) of landmarks, summed over frames by the `stencil`, be `targets`.

        `stencil` is (S, width) for the S frames at which it fits: ones for a position, (-1, 1) for a move. `weights`
        and `targets` broadcast to (S, K) and (S, K, 2). NaN in either leaves that term out.
        """
        shape = (len(stencil), len(pairs))
        weights, targets = np.broadcast_to(weights, shape).copy(), np.broadcast_to(targets, (*shape, 2)).copy()
        _add_terms(self._band, self._right, self._active, pairs, np.array(mix, float), stencil, weights, targets)

    def solve(self, pins: np.ndarray) -> np.ndarray:
        """The best paths through the `pins` (T, L, 2) that are not NaN; NaN where not active."""
        from scipy.linalg import solveh_banded

        pinned = np.isfinite(pins[..., :1])
        band = self._band.copy()
        band[0] += np.where(pinned, _PIN_WEIGHT, _IDLE_WEIGHT).ravel()
        right = self._right + _PIN_WEIGHT * np.nan_to_num(pins).reshape(-1, 2)
        paths = solveh_banded(band[: len(right)], right, overwrite_ab=True, lower=True, check_finite=False)
        return np.where(pinned, pins, np.where(self._active[..., None], paths.reshape(pins.shape), np.nan))


@kernel
def _add_terms(
    band: np.ndarray,
    right: np.ndarray,
    active: np.ndarray,
    pairs: np.ndarray,
    mix: np.ndarray,
    stencil: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Add to the normal equations: `band` (3 L, T L) is their lower diagonals, and `right` is (T L, 2)."""
    landmarks, width = active.shape[1], stencil.shape[1]
    for t in range(len(stencil)):
        for k in range(len(pairs)):
            usable = not np.isnan(weights[t, k] + targets[t, k, 0])
            for a in range(2 * width):
                usable = usable and active[t + a // 2, pairs[k, a % 2]]
            if not usable:
                continue
            for a in range(2 * width):
                row = (t + a // 2) * landmarks + pairs[k, a % 2]
                factor = weights[t, k] * stencil[t, a // 2] * mix[a % 2]
                right[row, 0] += factor * targets[t, k, 0]
                right[row, 1] += factor * targets[t, k, 1]
                for b in range(2 * width):
                    column = (t + b // 2) * landmarks + pairs[k, b % 2]
                    if row >= column:
                        band[row - column, column] += factor * stencil[t, b // 2] * mix[b % 2]
