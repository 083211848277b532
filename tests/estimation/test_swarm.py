from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from scipy.spatial.transform import Rotation

from benchmarks import swarm_numpy
from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.kinematics import assemble
from poseviewer.body.measures import errors_3d, limb_lengths
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.estimation import swarm_kernels as kernels
from poseviewer.estimation.swarm import FAST, Search, SwarmSettings, search_pose
from poseviewer.estimation.swarm_evidence import gather_evidence, window_shares
from poseviewer.priors.prior import KINDS, load_prior
from poseviewer.priors.splines import along_spline
from poseviewer.support import parallel
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.voting.vote_maps import VoteMaps

CAMERA = Camera(1280, 720, 1000, 1000, 639.5, 359.5)
WIDE = Camera(1280, 720, 560, 700, 620, 370, distortion=(-0.2, 0.05, 0.001, -0.001, 0))


def staged(pose, shift=(200, 0, 4000)):
    return Rotation.from_euler("yx", (50, 10), degrees=True).apply(pose.astype(float)) + shift


def votes_for(xyz, camera=CAMERA):
    xy = camera.project(xyz)
    box = Box.around(xy)
    cell = box.longest_side / 48
    origin = box.centre - 31.5 * cell
    x, y = (origin[axis] + cell * np.arange(64) - xy[:, axis, None] for axis in (0, 1))
    density = np.exp(-(x[:, None] ** 2 + y[:, :, None] ** 2) / (2 * (1.5 * cell) ** 2))
    return VoteMaps(np.nan_to_num(density).astype(np.float32), tuple(origin), (cell, cell)), box, camera


@pytest.fixture(scope="module")
def truth():
    prior = load_prior()
    return staged(prior.poses[np.argsort(-prior.shares)[20]])


@pytest.fixture(scope="module")
def few():
    prior = load_prior()
    common = np.argsort(-prior.shares)[:40]
    return replace(prior, directions=prior.directions[common], shares=prior.shares[common])


def test_the_integral_image_sums_a_window():
    density = np.random.default_rng(0).random((20, 30), np.float32)
    expected = uniform_filter(density, (5, 7), mode="constant") * 35 / density.sum()
    np.testing.assert_allclose(window_shares(density, np.array([3.0, 2.0])), expected, atol=1e-6)


def test_the_kernels_score_as_numpy_does(truth, few):
    search = Search(gather_evidence(*votes_for(truth)), few, replace(FAST, most_iterations=1), seed=0)
    search.run()
    poses = search.swarms.anchor[:, 0]
    expected = (
        swarm_numpy.score(search.target, few.poses[poses], search.swarms.own_best) + search.space.bonus[poses, None]
    )
    # A landmark on the very edge of a cell may be rounded to either side.
    assert np.isclose(search.swarms.own_score, expected, atol=1e-3).mean() > 0.95
    np.testing.assert_array_equal(search.swarms.best_score, search.swarms.own_score.max(1))


def test_particles_move_under_constriction(truth, few):
    search = Search(gather_evidence(*votes_for(truth)), few, FAST, seed=0)
    swarms, space, which = search.swarms, search.space, np.arange(len(search.swarms.anchor))
    kernels.advance(space, search.target, swarms, which, 3, 32, search.noise)
    position, velocity = swarms.position[:, 1:].copy(), swarms.velocity[:, 1:].copy()
    kernels.advance(space, search.target, swarms, which, 4, 32, np.full_like(search.noise, 0.3))
    pull = 0.3 * 2.05 * (swarms.own_best[:, 1:] + swarms.best[:, 1:, None] - 2 * position)
    np.testing.assert_allclose(swarms.velocity[:, 1:], 0.72984 * (velocity + pull), atol=1e-3)
    moved = (position + swarms.velocity[:, 1:]).clip(space.low[1:, None], space.high[1:, None])
    np.testing.assert_allclose(swarms.position[:, 1:], moved, atol=1e-5)


def test_swarms_converge_to_the_scores_of_the_numpy_version(truth, few):
    search = Search(gather_evidence(*votes_for(truth)), few, SwarmSettings(most_iterations=300, cuts=()), seed=0)
    search.run()
    expected, evaluations = swarm_numpy.run(search)
    assert search.swarms.converged.mean() > 0.8
    assert search.swarms.best_score.mean() == pytest.approx(expected.mean(), abs=0.05)
    assert search.evaluations == pytest.approx(evaluations, rel=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_every_prior_finds_the_pose_and_its_distance(truth, kind):
    found = search_pose(*votes_for(truth), kind)
    assert errors_3d(found.xyz, truth).mean() < 60
    assert found.xyz[ROOT, 2] == pytest.approx(4000, rel=0.07)
    assert abs(found.xy - CAMERA.project(truth)).max() < 8
    assert (np.diff(found.scores) <= 0).all()


@pytest.mark.parametrize("kind", ["splines", "graph"])
def test_joined_priors_find_a_pose_between_their_own(kind):
    prior = load_prior()
    supports = prior.directions[np.argsort(-prior.shares)[[0, 30, 300, 1500]]]
    truth = staged(assemble(along_spline(supports, 0.5), prior.limb_lengths()))
    path = replace(prior, kind=kind, directions=supports, shares=np.ones(4), splines=(np.arange(4),))
    # The graph's swarms start on its outer edges, and have to walk to the middle one.
    path = replace(path, edges=np.array([(0, 1), (1, 2), (2, 3)]))

    def error(prior):
        return errors_3d(search_pose(*votes_for(truth), prior).candidates[0], truth).mean()

    assert error(path) < 0.6 * error(replace(path, kind="examples"))


def test_a_headless_child_at_the_edge_of_a_distorting_lens(truth):
    child = (truth - truth[ROOT]) * 0.7 + (1500, 0, 2500)
    seen = np.where(np.arange(15)[:, None] == Joint.HEAD, np.nan, child)
    found = search_pose(*votes_for(seen, WIDE), height_mm=0.7 * 1695)
    assert errors_3d(found.xyz, child).mean() < 50
    assert np.linalg.norm(found.xyz[ROOT] - child[ROOT]) < 200
    np.testing.assert_allclose(limb_lengths(found.candidates[0]), limb_lengths(child), rtol=1e-3)
    assert np.isfinite(found.xy).all()


def test_a_box_around_half_a_body_or_a_rough_one_still_works(truth):
    upper = np.where(np.arange(15)[:, None] > Joint.RIGHT_HIP, np.nan, truth)
    maps, box, camera = votes_for(truth)
    for found in (search_pose(*votes_for(upper)), search_pose(maps, box.padded(0.08 * box.longest_side), camera)):
        assert errors_3d(found.xyz, truth).mean() < 100
        assert found.xyz[ROOT, 2] == pytest.approx(4000, rel=0.1)


def test_no_evidence_gives_no_pose(truth):
    maps, box, camera = votes_for(truth)
    assert search_pose(replace(maps, density=0 * maps.density), box, camera) is None
    assert search_pose(maps, Box(10, 10, 0, 0), camera) is None


def test_neither_watching_nor_the_number_of_threads_changes_the_result(truth, monkeypatch):
    plain, steps = search_pose(*votes_for(truth), "graph"), []
    monkeypatch.setattr(parallel, "THREADS", 1)
    watched = search_pose(*votes_for(truth), "graph", on_step=steps.append)
    np.testing.assert_array_equal(watched.xyz, plain.xyz)
    np.testing.assert_allclose(steps[-1].xyz, plain.candidates[0], atol=0.1)
    assert (np.diff([step.score for step in steps]) >= 0).all()
    assert steps[-1].swarms < steps[0].swarms / 10
    assert steps[-1].particles.std(0).mean() < steps[0].particles.std(0).mean()


def test_a_search_can_be_cancelled(truth):
    progress = Progress()
    with pytest.raises(Cancelled):
        search_pose(*votes_for(truth), on_step=lambda _: progress.cancel(), progress=progress)
