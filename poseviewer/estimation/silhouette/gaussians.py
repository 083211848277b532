"""Mixtures of Gaussians, and the two things that the filter does with them: marginalising and conditioning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Dimensions = slice | np.ndarray | list[int]


def log_sum_exp(logs: np.ndarray) -> np.ndarray:
    """Along the last axis. SciPy's takes longer over its arguments than a frame may take."""
    top = logs.max(-1)
    return top + np.log(np.exp(logs - top[..., None]).sum(-1))


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, D)
    covariances: np.ndarray  # (K, D, D)

    def marginal(self, kept: Dimensions) -> "Mixture":
        return Mixture(self.weights, self.means[:, kept], self.covariances[:, kept][:, :, kept])

    def with_noise(self, covariance: np.ndarray) -> "Mixture":
        """The density of a draw plus independent noise."""
        return Mixture(self.weights, self.means, self.covariances + covariance)

    @cached_property
    def whitening(self) -> np.ndarray:
        """Lower triangles (K, D, D), so the first d whitened values depend only on the first d dimensions."""
        return np.linalg.inv(np.linalg.cholesky(self.covariances))

    @cached_property
    def _affine(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        matrix = np.ascontiguousarray(self.whitening.reshape(-1, self.means.shape[1]).T, np.float32)
        shift = (self.whitening @ self.means[..., None])[..., 0].astype(np.float32)
        return matrix, shift, np.log(np.diagonal(self.whitening, axis1=1, axis2=2) / np.sqrt(2 * np.pi)).cumsum(1)

    def whiten(self, points: np.ndarray) -> np.ndarray:
        """Points (N, D) as standard deviations (N, K, D) from each component."""
        matrix, shift, _ = self._affine
        return (points.astype(np.float32) @ matrix).reshape(len(points), *shift.shape) - shift

    def component_logs(self, whitened: np.ndarray) -> np.ndarray:
        """Each component's weighted log density (N, K). The first few whitened values give that of their marginal."""
        squares = np.einsum("nkd,nkd->nk", whitened, whitened)
        return np.log(self.weights) + self._affine[2][:, whitened.shape[-1] - 1] - squares / 2

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return log_sum_exp(self.component_logs(self.whiten(points)))


class Conditional:
    """A mixture's `wanted` dimensions, given a reading of the `seen` ones that carries Gaussian `noise`.

    A dimension may be both. Whatever does not depend on the reading is worked out here, once.
    """

    def __init__(self, joint: Mixture, wanted: Dimensions, seen: Dimensions, noise: np.ndarray) -> None:
        self.readings = joint.marginal(seen).with_noise(noise)
        prior = joint.marginal(wanted)
        gains = self.readings.whitening @ joint.covariances[:, seen][:, :, wanted]
        self.covariances = prior.covariances - gains.swapaxes(1, 2) @ gains
        self._gains, self._means = gains.astype(np.float32), prior.means.astype(np.float32)

    def means(self, whitened: np.ndarray) -> np.ndarray:
        """The components' means (N, K, wanted), given whitened readings (N, K, seen)."""
        return self._means + (whitened.swapaxes(0, 1) @ self._gains).swapaxes(0, 1)
