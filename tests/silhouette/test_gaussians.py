"""Marginalising and conditioning, against sums over a fine grid."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from poseviewer.estimation.silhouette.filtering import DESCRIPTOR_NOISE, Dynamics
from poseviewer.estimation.silhouette.gaussians import Conditional, Mixture
from poseviewer.estimation.silhouette.model import load_silhouette_model

AXIS = np.linspace(-9, 9, 73)
STEP = AXIS[1] - AXIS[0]
GRID = np.stack(np.meshgrid(AXIS, AXIS, AXIS, indexing="ij"), -1)


def density(mixture, points):
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return sum(weight * multivariate_normal(mean, covariance).pdf(points) for weight, mean, covariance in parts)


def given(conditional, reading):
    whitened = conditional.readings.whiten(reading[None])
    weights = np.exp(conditional.readings.component_logs(whitened)[0])
    return Mixture(weights / weights.sum(), conditional.means(whitened)[0], conditional.covariances)


@pytest.fixture(scope="module")
def mixture():
    random = np.random.default_rng(0)
    factors = random.normal(0, 0.5, (3, 3, 3))
    return Mixture(np.array([0.5, 0.3, 0.2]), random.normal(0, 1, (3, 3)), factors @ factors.mT + 0.3 * np.eye(3))


@pytest.fixture(scope="module")
def table(mixture):
    return density(mixture, GRID)


def test_the_density_is_the_weighted_sum_of_its_gaussians(mixture, table):
    np.testing.assert_allclose(np.exp(mixture.log_density(GRID[36].reshape(-1, 3))), table[36].ravel(), atol=1e-7)


def test_marginalising_sums_the_other_dimensions_out(mixture, table):
    found = mixture.marginal([2, 0]).log_density(GRID[:, :, 0, :2].reshape(-1, 2))
    np.testing.assert_allclose(np.exp(found), table.sum(1).T.ravel() * STEP, atol=1e-6)


def test_the_first_whitened_values_give_the_marginal_of_the_first_dimensions(mixture, table):
    logs = mixture.component_logs(mixture.whiten(GRID[:, 5, 60])[..., :1])
    np.testing.assert_allclose(np.exp(logs).sum(1), table.sum((1, 2)) * STEP**2, atol=1e-6)


@pytest.mark.parametrize("index", [26, 36, 45])
def test_conditioning_is_a_normalised_slice(mixture, table, index):
    found = given(Conditional(mixture, [0, 2], [1], np.zeros((1, 1))), AXIS[[index]])
    expected = table[:, index] / table[:, index].sum() / STEP**2
    np.testing.assert_allclose(density(found, GRID[:, index][..., [0, 2]]), expected, atol=1e-6)


def test_a_noisy_reading_of_a_wanted_dimension_multiplies_in_its_gaussian(mixture, table):
    """This is the filter's step: the motion model times the static prior, given the descriptor."""
    prediction, index = 0.7, 33
    found = given(Conditional(mixture, [0, 1], [0, 2], np.diag([0.6**2, 0])), np.array([prediction, AXIS[index]]))
    product = table[:, :, index] * norm(prediction, 0.6).pdf(AXIS)[:, None]
    np.testing.assert_allclose(density(found, GRID[:, :, 0, :2]), product / product.sum() / STEP**2, atol=1e-6)


def test_a_particles_weight_and_pose_are_those_of_the_textbook_steps():
    """On the real model: multiply each component by the motion model, then condition it on angle and descriptor."""
    model, random = load_silhouette_model(), np.random.default_rng(1)
    dynamics, joint, size = Dynamics(model, 1 / 30), model.views[3], model.state.stop
    point = random.multivariate_normal(joint.means[2], joint.covariances[2])
    seen = np.append(0.05, point[model.seen][1:])
    found = dynamics.update(point[None, :size], np.array([np.radians(45) + 0.05]), seen[None, 1:])

    prediction, before, after, means = dynamics.transition @ point[:size], [], [], []
    for weight, mean, covariance in zip(joint.weights, joint.means, joint.covariances, strict=True):
        total = covariance[:size, :size] + dynamics.spread
        log = np.log(weight) + multivariate_normal(mean[:size], total).logpdf(prediction)
        gain = covariance[:, :size] @ np.linalg.inv(total)
        mean, covariance = mean + gain @ (prediction - mean[:size]), covariance - gain @ covariance[:size]
        total = covariance[model.seen, model.seen] + np.diag([0] + [DESCRIPTOR_NOISE] * (len(seen) - 1))
        before.append(log + norm(mean[model.seen][0], np.sqrt(total[0, 0])).logpdf(seen[0]))
        after.append(log + multivariate_normal(mean[model.seen], total).logpdf(seen))
        means.append(
            mean[model.hidden] + covariance[model.hidden, model.seen] @ np.linalg.solve(total, seen - mean[model.seen])
        )
    evidence = np.logaddexp.reduce(after)
    assert found[0][0] == pytest.approx(evidence - np.logaddexp.reduce(before), abs=0.01)
    np.testing.assert_allclose(np.exp(found[1][0]), np.exp(after - evidence), atol=1e-3)
    np.testing.assert_allclose(found[2][0], means, atol=0.05)
