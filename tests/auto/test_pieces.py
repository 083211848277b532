import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.flexion import flexion_3d
from poseviewer.body.ground import Ground, estimate_ground
from poseviewer.body.kinematics import ANGLE_NAMES, CHILDREN, PARENTS, forward_kinematics
from poseviewer.estimation.auto import fit_kernels
from poseviewer.estimation.auto.bones import NOMINAL_LENGTHS, TO_LANDMARKS, bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.depth_path import within_limits
from poseviewer.estimation.auto.network import OUTPUTS, Network, load_network, save_network
from poseviewer.estimation.auto.noise import Noise, white_noise
from poseviewer.estimation.auto.smoothing import smooth
from poseviewer.estimation.auto.solvers import cheapest_paths, solve_banded
from poseviewer.estimation.auto.track import rival_peaks
from poseviewer.estimation.auto.training import learning
from poseviewer.estimation.per_frame import with_points
from poseviewer.priors.prior import load_prior
from poseviewer.support.errors import InputError
from poseviewer.voting.votes import maps_over


def test_the_banded_solver_equals_a_dense_one():
    random = np.random.default_rng(0)
    lower = np.tril(np.triu(random.normal(size=(40, 40)) * (random.random((40, 40)) < 0.6), -6)) + 4 * np.eye(40)
    matrix, values = lower @ lower.T, random.normal(size=40)
    band = np.array([np.pad(matrix[i, : i + 1], (6, 0))[-7:] for i in range(40)])
    expected = np.linalg.solve(matrix, values)
    solve_banded(band, values)
    assert values == pytest.approx(expected)


def test_the_cheapest_path_equals_trying_them_all():
    random = np.random.default_rng(1)
    costs, steps = random.random((5, 2, 3)), random.random((4, 2, 3, 3))
    every = np.indices([3] * 5).reshape(5, -1).T
    for path, found in enumerate(cheapest_paths(costs, steps).T):
        totals = costs[range(5), path, every].sum(1) + steps[range(4), path, every[:, :-1], every[:, 1:]].sum(1)
        assert found.tolist() == every[totals.argmin()].tolist()


def test_the_fit_pulls_down_the_slope_of_its_energy():
    random = np.random.default_rng(2)
    points, rays = random.normal((0, 0, 4), 0.3, (3, 15, 3)), random.normal(0, 0.1, (3, 15, 2))
    targets, axes, curvature = random.normal(0, 0.2, (3, 14, 3)), np.tile(np.eye(3), (3, 1, 1)), np.zeros((3, 3))
    curvature[1], drift = (1, -2, 1), np.array([(0.0, 0, 0), (0, 0, 2), (0, 0, 2)])

    def energy(x):
        bones = x[:, CHILDREN] - x[:, PARENTS]
        misses, stretch = bones - targets, np.linalg.norm(bones, axis=-1) - 0.3
        return (
            0.5 * 0.1**2 * np.log1p(((x[..., :2] / x[..., 2:] - rays) ** 2).sum(-1) / 0.1**2).sum()
            + np.hypot(1, misses / 0.1).sum()
            + 2 * np.hypot(1, np.diff(misses[..., 2], axis=0) / 0.1).sum()
            + 4 * np.sqrt(1 + 9 * stretch**2 / 4).sum()
            + 0.5 * 5 * ((x[:, 2] - x[:, [9, 12]].mean(1)) ** 2).sum()
            + 0.5 * ((np.diff(x, 2, axis=0) ** 2).sum() + 3 * (np.diff(bones, 2, axis=0) ** 2).sum())
        )

    system = np.zeros((135, fit_kernels.BAND_WIDTH + 1)), np.zeros(135), points.ravel()
    fit_kernels.add_rays(*system, rays.reshape(-1, 2), np.ones(45), np.full(45, 0.1))
    fit_kernels.add_proposal(*system, axes, targets, np.full((3, 14, 3), 0.1), np.ones((3, 3)), drift)
    fit_kernels.add_lengths(*system, np.full((3, 14), 0.3), np.full((3, 14), 9.0), 5.0)
    fit_kernels.add_motion(*system, curvature, np.ones((3, 15, 3)), np.full((3, 14), 3.0))
    slope = [
        (energy(points + step) - energy(points - step)) / 2e-6 for step in 1e-6 * np.eye(135).reshape(-1, 3, 15, 3)
    ]
    assert -system[1] == pytest.approx(slope, abs=1e-4)


def test_rivals_are_the_other_peaks():
    empty = maps_over(Box(0, 0, 96, 96), np.zeros((2, 64, 64), np.float32))
    chosen, other = np.array([[20.0, 30], [np.nan, np.nan]]), np.array([[70.5, 61], [np.nan, np.nan]])
    empty.density[:] = with_points(empty, chosen).density + 0.5 * with_points(empty, other).density
    rivals = rival_peaks(empty, chosen)
    assert rivals[np.isfinite(rivals[..., 0])] == pytest.approx(np.array([[70.5, 61, 0.5]]), abs=0.15)


@pytest.mark.parametrize("rate", [25, 240])
def test_smoothing_neither_lags_nor_flattens_and_stills_what_is_still(rate):
    clock = Clock.of(np.arange(3 * rate) / rate)
    truth = np.zeros((len(clock), 2, 2))
    truth[:, 0, 0] = 0.4 * np.sin(2 * np.pi * 2 * clock.seconds)
    points, scale = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape), np.ones(len(clock))
    level = white_noise(points, scale, clock)
    smoothed = smooth(points, Noise(np.full(truth.shape[:2], level), np.zeros(truth.shape[:2])), scale, clock)
    waves = np.stack([truth[:, 0, 0], 0.4 * np.cos(2 * np.pi * 2 * clock.seconds)], 1)
    assert level == pytest.approx(0.01, rel=0.25)
    assert np.linalg.lstsq(waves, smoothed[:, 0, 0])[0] == pytest.approx([1, 0], abs=0.03)
    assert np.diff(smoothed[:, 1], axis=0).std() < 0.15 * np.diff(points[:, 1], axis=0).std()


@pytest.mark.parametrize(("bend", "expected"), [(-18, 0), (18, 18), (165, 165)])
def test_limits_straighten_a_backward_knee_and_leave_deep_flexion(bend, expected):
    angles = np.zeros((1, 24))
    angles[0, ANGLE_NAMES.index("right_knee_flexion")] = np.radians(bend)
    bones = within_limits(bones_of(forward_kinematics(angles, NOMINAL_LENGTHS)), load_prior().joints)
    assert flexion_3d(TO_LANDMARKS @ bones)[0, 0] == pytest.approx(expected, abs=2)


def test_backpropagation_equals_differences():
    random = np.random.default_rng(0)
    network = Network([matrix.astype(float) for matrix in Network.random(5, 8, 2, random).matrices])
    features, slope, tape = random.normal(size=(5, 3)), random.normal(size=(OUTPUTS, 3)), []
    before = (network.forward(features, tape) * slope).sum()
    for matrix, gradient in zip(network.matrices, network.backward(slope, tape), strict=True):
        step = 1e-7 * random.normal(size=matrix.shape)
        matrix += step
        assert (network.forward(features) * slope).sum() - before == pytest.approx((gradient * step).sum(), rel=1e-3)
        matrix -= step


def test_training_learns_and_its_weights_can_be_stored(solo, tmp_path, monkeypatch):
    for name, value in {"_WIDTH": 32, "_BLOCKS": 1, "_BATCH": 96, "_RATE": 0.03}.items():
        monkeypatch.setattr(learning, name, value)
    errors = []
    network = learning.learn_network([solo.xyz], 60, on_step=lambda _, __, error: errors.append(error))
    save_network(tmp_path / "small.pvnet", network)
    assert np.mean(errors[-5:]) < 0.6 * np.mean(errors[:5])
    assert load_network(tmp_path / "small.pvnet").matrices[0] == pytest.approx(network.matrices[0], abs=2e-3)


def test_the_ground_is_found_under_a_tilted_camera(solo):
    level = estimate_ground(solo.xyz)
    tilted = Ground.from_angles(25, -10, 2500)
    found = estimate_ground(tilted.to_camera(level.to_world(solo.xyz)))
    assert (tilted.pitch, tilted.roll) == pytest.approx((25, -10))
    assert (found.pitch, found.roll) == pytest.approx((25, -10), abs=2)
    assert 30 < np.median(level.to_world(solo.xyz)[..., 1].min(1)) < 130
    assert np.linalg.det(tilted.rotation) == pytest.approx(1)
    assert Ground.from_json(tilted.to_json()).up == pytest.approx(tilted.up)
    with pytest.raises(InputError, match="vertical"):
        Ground((0, 0, 0))
