"""The voting routine, its weights and its measures, each against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from poseviewer.body.box import Box
from poseviewer.features.keypoints import Features
from poseviewer.support.errors import InputError
from poseviewer.voting.clustering import cluster_kmeans, cluster_rnn
from poseviewer.voting.height import highest_mode
from poseviewer.voting.mixtures import Mixtures, climb_to_peaks
from poseviewer.voting.observations import Observations, in_box_units
from poseviewer.voting.strategies import COMBI, ORIG, OW, RP, H, strategy_named
from poseviewer.voting.vote_measures import alpha_beta, gamma, map_as_votes, measure_votes
from poseviewer.voting.votes import Matches, Votes, maps_over

BOX = Box(100, 50, 60, 96)


@pytest.fixture(scope="module")
def observations():
    """Word 3 was never seen, and the last landmark is missing from half the poses."""
    random = np.random.default_rng(0)
    poses = random.uniform(-0.3, 0.3, (8, 3, 2)).astype("f")
    poses[:4, 2] = np.nan
    word, example = random.integers(0, 3, 120), random.integers(0, 8, 120)
    place, radius = random.uniform(-0.1, 0.1, (120, 2)), random.uniform(0.1, 0.3, 120)
    return Observations.collect(4, word, example, place, radius, poses, np.full(8, 3, "f"), np.arange(8) % 2 == 1)


@pytest.fixture(scope="module")
def matches():
    random = np.random.default_rng(1)
    xy, radius = (BOX.centre + random.uniform(-9, 9, (4, 2))).astype("f"), random.uniform(10, 20, 4).astype("f")
    features = Features(xy, radius, np.zeros(4, "f"), np.ones(4, "f"), np.empty((4, 0), "f"))
    return Matches(BOX, features, np.int32([0, 0, 1, 2, 3]), np.int32([0, 1, 2, 1, 3]), np.float32([0.7, 0.3, 1, 1, 1]))


def votes_at(xy, weight, covariance=None):
    none = np.zeros(len(weight), np.int32)
    return Votes(none, np.float32(xy), np.float32(weight), none, covariance and np.float32(covariance))


@pytest.mark.parametrize("strategy", [ORIG, RP, H, OW, COMBI], ids=lambda strategy: strategy.name)
def test_votes_follow_the_algorithm(observations, matches, strategy):
    expected = []
    for feature, word, probability in zip(matches.feature, matches.word, matches.probability, strict=True):
        xy, rows = matches.features.xy[feature], observations.rows(word)
        offsets = observations.offsets(rows)
        keep = np.isfinite(offsets[..., 0])
        weight = observations.weight[rows] if strategy.weighted else keep
        weight = weight / np.maximum(weight.sum(0), 1)
        if strategy.same_place:
            keep &= np.linalg.norm(observations.place[rows] - in_box_units(xy, BOX), axis=1)[:, None] <= 0.05
        if strategy.nearby_only:
            keep &= np.linalg.norm(offsets, axis=-1) <= 1
        for row, landmark in np.argwhere(keep):
            place = xy + offsets[row, landmark] * matches.features.radius[feature]
            expected.append([landmark, feature, *place, probability * weight[row, landmark]])
    votes = observations.cast(matches, strategy)
    assert len(expected) > 5
    found = np.column_stack([votes.landmark, votes.feature, votes.xy, votes.weight])
    assert found == pytest.approx(np.array(expected), rel=1e-4)
    whole = votes.to_maps(BOX, 3, strategy.bandwidth).density
    assert observations.vote_maps(matches, strategy).density == pytest.approx(whole, abs=1e-6)


def test_weights_are_learned_on_the_other_half(observations):
    rows = observations.rows(0)
    offsets, half = observations.offsets(rows), observations.example[rows] % 2
    miss = np.linalg.norm(offsets[:, None] - offsets, axis=-1) * observations.radius[rows, None]
    nearness = np.where((half[:, None] != half)[..., None], np.exp(-0.5 * (miss / 0.3) ** 2), np.nan)
    known = np.isfinite(offsets[..., 0])
    scores = np.nansum(nearness, 1) / np.maximum(np.isfinite(nearness).sum(1), 1)
    assert observations.weight[rows] == pytest.approx(255 * scores / scores.max(0), abs=2.5)
    assert np.array_equal(observations.weight[rows] > 0, known)


def test_weights_that_nobody_can_judge_are_even():
    poses, heights = np.zeros((1, 1, 2), "f"), np.ones(1, "f")
    lone = Observations.collect(
        1, np.int32([0, 0]), np.int32([0, 0]), np.eye(2), np.ones(2), poses, heights, heights < 0
    )
    assert lone.weight.tolist() == [[255], [255]]


@pytest.mark.parametrize(("name", "value"), [("example", 99), ("example", -1), ("start", 1000)])
def test_damaged_observations_never_reach_a_kernel(observations, name, value):
    tree = observations.to_tree()
    with pytest.raises(ValueError, match="do not fit"):
        Observations.from_tree(tree | {name: np.full_like(tree[name], value)})


def test_maps_keep_the_share_of_votes_on_the_grid():
    maps = votes_at([(121.3, 90.6), (900, 0)], [3, 1]).to_maps(BOX, 2, 0.04)
    assert maps.density[0].sum() == pytest.approx(0.75, abs=1e-3)
    assert maps.peaks()[0] == pytest.approx((121.3, 90.6), abs=0.1)
    assert np.isnan(maps.peaks()[1]).all()


def test_alpha_beta_and_gamma():
    truth = np.array([BOX.centre, (np.nan, np.nan)])
    votes = votes_at(BOX.centre + np.array([(3, 4), (0, 30), (200, 0)]), [2, 1, 1])
    curve, _ = measure_votes(votes, truth, 100)
    assert curve[0, [4, 6, 29, 31, 100]] == pytest.approx([0, 0.5, 0.5, 0.75, 0.75])
    alpha, beta = alpha_beta(votes, truth, 100)
    assert (alpha[0], beta[0]) == pytest.approx((0.5, (2 * 0.05 + 0.3 + 2) / 4))
    assert np.isnan([alpha[1], beta[1]]).all()

    maps = votes_at([BOX.centre], [1]).to_maps(BOX, 2, 10 / 96)
    distances = np.array([5, 10, 20])
    bell = np.exp(-0.5 * (distances / 10) ** 2) / (2 * np.pi * 0.1**2)
    assert gamma(maps, truth, 100)[0, distances] == pytest.approx(bell, rel=0.05)
    # A Gaussian holds 39 % of its mass within one standard deviation.
    assert alpha_beta(map_as_votes(maps), truth, 100)[0][0] == pytest.approx(0.39, abs=0.02)
    gaussians = votes_at([BOX.centre] * 9, [1] * 9, [(100, 0, 100)] * 9)
    assert alpha_beta(gaussians, truth, 100)[0][0] == pytest.approx(0.39, abs=0.03)


def test_rnn_clustering_is_average_linkage():
    points = np.random.default_rng(0).normal(size=(300, 4))
    ours, reference = cluster_rnn(points, 1.5), fcluster(linkage(points, "average", "sqeuclidean"), 1.5**2, "distance")
    assert 10 < ours.max() < 200
    assert np.array_equal(ours[:, None] == ours, reference[:, None] == reference)
    assert cluster_rnn(np.ones((5, 4)), 0.1).tolist() == [0] * 5


def test_kmeans_gives_the_size_asked_for():
    points = np.random.default_rng(0).normal(size=(100, 4))
    assert len(set(cluster_kmeans(points, 7))) == 7
    assert len(set(cluster_kmeans(points[:3], 7))) == 3


@pytest.mark.parametrize("covariance", ["spherical", "diagonal", "full"])
def test_mixtures_find_their_components(covariance):
    random = np.random.default_rng(0)
    slanted = random.multivariate_normal((0, 0), [[0.09, 0.05], [0.05, 0.04]], 90)
    offsets = np.full((120, 2, 2), np.nan)
    offsets[:, 0] = random.permutation(np.concatenate([slanted, random.normal((6, 1), 0.1, (30, 2))]))
    mixtures = Mixtures.from_offsets(1, lambda _: (offsets, 1.0), covariance)
    assert not mixtures.landmark.any()
    weight, (x, y), (xx, xy, yy) = mixtures.components[:, 0], *np.split(mixtures.components[:, 1:].T, [2])
    assert weight.sum() == pytest.approx(1)
    assert (weight[1], x[1], y[1]) == pytest.approx((0.25, 6, 1), abs=0.05)
    assert (x[0], y[0]) == pytest.approx((0, 0), abs=0.1)
    assert np.array_equal(xx, yy) == (covariance == "spherical")
    if covariance == "full":
        assert (weight[0], xx[0], xy[0], yy[0]) == pytest.approx((0.75, *np.cov(slanted.T).flat[[0, 1, 3]]), abs=0.015)
    else:
        assert not xy.any()


def test_gaussian_votes_have_the_mass_and_mean_of_the_points(observations, matches):
    points, gaussians = observations.cast(matches, ORIG), Mixtures.fit(observations).cast(matches)
    assert len(gaussians) < len(points) / 3
    for landmark in range(3):
        a, b = (votes[votes.landmark == landmark] for votes in (points, gaussians))
        assert b.weight.sum() == pytest.approx(a.weight.sum(), rel=1e-3)
        assert b.weight @ b.xy == pytest.approx(a.weight @ a.xy, rel=1e-3)


@pytest.mark.parametrize("covariance", [(4, 0, 4), (200, 0, 200), (150, 100, 90), (20, -30, 120)])
def test_gaussians_are_drawn_and_climbed(covariance):
    votes = votes_at([(125, 95), (140, 110)], [3, 1], [covariance, (30, 0, 30)])
    grid = maps_over(BOX, np.empty(0))
    pixels = grid.to_pixels(np.stack(np.meshgrid(np.arange(64), np.arange(64)), -1))
    exact = np.zeros((64, 64))
    for mean, (xx, xy, yy), weight in zip(votes.xy, votes.covariance, votes.weight / 4, strict=True):
        matrix = np.array([[xx, xy], [xy, yy]]) + np.eye(2) * (0.045 * 96) ** 2
        squares = np.einsum("...i,ij,...j", pixels - mean, np.linalg.inv(matrix), pixels - mean)
        exact += weight * np.exp(-squares / 2) / (2 * np.pi * np.sqrt(np.linalg.det(matrix))) * grid.cell[0] ** 2
    maps = votes.to_maps(BOX, 2, 0.045)
    assert np.abs(maps.density[0] - exact).sum() < 0.2
    peaks = climb_to_peaks(votes, 2, 0.045 * 96, maps.peaks())
    assert peaks[0] == pytest.approx(replace(grid, density=exact[None]).peaks()[0], abs=0.4)
    assert np.isnan(peaks[1]).all()


def test_mean_shift_ignores_a_lesser_mode():
    random = np.random.default_rng(0)
    values = np.concatenate([random.normal(5, 0.1, 600), random.normal(6, 0.1, 400)])
    assert highest_mode(values, np.ones(1000), 0.1) == pytest.approx(5, abs=0.02)


def test_strategies_by_name():
    assert strategy_named(" Combi ") is COMBI
    with pytest.raises(InputError, match="orig, rp, h, ow, combi, gmm"):
        strategy_named("best")
