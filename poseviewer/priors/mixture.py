"""Gaussian mixtures over a few unit vectors: the smooth form in which a joint's probabilities are kept."""

import warnings
from dataclasses import dataclass

import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.support.archive import Tree

_MOST_SAMPLES = 30_000
_SAMPLES_PER_COMPONENT = 50


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, D), where D is three for each unit vector
    covariances: np.ndarray  # (K, D, D)

    @classmethod
    def fit(cls, samples: np.ndarray, components: int, blur: float, seed: int = 0) -> "Mixture":
        """No component is narrower than `blur` radians, so that poses near the recorded ones stay probable."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        random = np.random.default_rng(seed)
        count = int(np.clip(len(samples) // _SAMPLES_PER_COMPONENT, 1, components))
        chosen = samples[random.permutation(max(len(samples), 2))[:_MOST_SAMPLES] % len(samples)]
        model = GaussianMixture(count, reg_covar=blur**2, max_iter=30, init_params="k-means++", random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(chosen.astype(float))
        return cls(model.weights_, model.means_, model.covariances_)

    @classmethod
    def from_tree(cls, tree: Tree, size: int) -> "Mixture":
        weights = np.asarray(tree["weights"], float).ravel()
        means = np.asarray(tree["means"], float).reshape(len(weights), size)
        covariances = np.asarray(tree["covariances"], float).reshape(len(weights), size, size)
        if not (weights.min() > 0 and np.isfinite(means).all() and np.isfinite(np.linalg.cholesky(covariances)).all()):
            raise ValueError("its joint probabilities are impossible")
        return cls(weights, means, covariances)

    def widened(self, spread: np.ndarray) -> "Density":
        """The density of the vectors when each is measured with an error of `spread` (D / 3,) radians."""
        count, size = self.means.shape
        covariances = self.covariances + np.diag(np.repeat(spread, 3) ** 2)
        precisions = np.linalg.inv(covariances)
        pulls = np.einsum("kij,kj->ki", precisions, self.means)
        # The vectors never leave their spheres, so a component's spread across them must not dilute it.
        outward = unit(self.means.reshape(count, -1, 3))
        radial = np.einsum("kvi,kvivj,kvj->kv", outward, covariances.reshape(count, -1, 3, size // 3, 3), outward)
        constant = np.log(self.weights) + 0.5 * (
            np.log(2 * np.pi * radial).sum(1)
            - np.linalg.slogdet(2 * np.pi * covariances)[1]
            - (pulls * self.means).sum(1)
        )
        rows, columns = np.triu_indices(size)
        quadratic = -precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1)
        return Density(np.concatenate([quadratic, pulls, constant[:, None]], 1).astype(np.float32))


@dataclass(frozen=True, eq=False)
class Density:
    """Each component's log density as a polynomial, so that one matrix product evaluates them all."""

    coefficients: np.ndarray  # (K, terms)

    def log(self, samples: np.ndarray) -> np.ndarray:
        """Samples (..., D) to log densities (...)."""
        size = samples.shape[-1]
        terms = np.ones((self.coefficients.shape[1], samples.size // size), np.float32)
        values = terms[-1 - size : -1]
        values[:] = samples.reshape(-1, size).T
        at = 0
        for row in range(size):
            np.multiply(values[row], values[row:], out=terms[at : at + size - row])
            at += size - row
        logs = self.coefficients @ terms
        top = logs.max(0)
        logs -= top
        # Far smaller values would become denormal numbers, which are slow.
        np.exp(np.maximum(logs, -30, out=logs), out=logs)
        return (top + np.log(logs.sum(0))).reshape(samples.shape[:-1])
