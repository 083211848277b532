from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.geometric_literal import choose_distance, enumerate_candidates
from poseviewer.body.camera import Camera
from poseviewer.body.kinematics import LIMB_TO, assemble, unit
from poseviewer.body.measures import errors_3d, limb_lengths
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.estimation.geometric import estimate_focal, reconstruct
from poseviewer.estimation.geometric_depths import depth_signs, impose_depths
from poseviewer.estimation.taylor import reconstruct_taylor, taylor_scale
from poseviewer.priors.prior import load_prior

CAMERA = Camera(1280, 720, 1000, 1000, 639.5, 359.5)
WIDE = Camera(1280, 720, 640, 700, 620, 370, distortion=(-0.2, 0.05, 0.001, -0.001, 0))


def people(count, distance=4000, pitch=10, seed=0):
    prior, random = load_prior(), np.random.default_rng(seed)
    poses = prior.poses[random.choice(len(prior), count, p=prior.shares / prior.shares.sum())]
    turns = Rotation.from_euler("yx", [(turn, pitch) for turn in random.uniform(0, 360, count)], degrees=True)
    return poses @ turns.inv().as_matrix() + (300, 0, distance)


def mean_error(method, truth, xy, camera=CAMERA, **options):
    return errors_3d(np.array([method(pose, camera, **options).xyz for pose in xy]), truth).mean()


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.floats(2500, 20_000), st.sampled_from([CAMERA, WIDE]))
def test_the_true_pose_is_among_the_candidates(seed, distance, camera):
    """For any limbs in any directions, human or not."""
    random = np.random.default_rng(seed)
    lengths = load_prior().limb_lengths() * random.uniform(0.7, 1.1, 14)
    truth = (
        assemble(unit(random.normal(size=(14, 3))), lengths) + np.append(random.uniform(-0.15, 0.15, 2), 1) * distance
    )
    found = reconstruct(camera.project(truth), camera, lengths=lengths, distance=distance, exact=True)
    candidates, _ = found.candidates(prune=False)
    assert len(candidates) == 2**14
    assert np.linalg.norm(candidates - truth, axis=-1).max(1).min() < 1


@pytest.mark.parametrize("method", [reconstruct, reconstruct_taylor])
@pytest.mark.parametrize("exact", [False, True])
def test_the_fast_ranking_equals_a_literal_enumeration(method, exact):
    found = method(CAMERA.project(people(1, seed=3)[0]), CAMERA, exact=exact)
    xyz, log, broken = enumerate_candidates(found.problem, found.distance)
    for prune, kept in ((False, np.ones_like(broken)), (True, ~broken)):
        poses, probabilities = found.candidates(prune=prune)
        order = np.argsort(-log[kept])
        literal = np.exp(log[kept][order] - np.logaddexp.reduce(log[kept]))
        np.testing.assert_allclose(np.log(probabilities), np.log(literal), atol=0.01)
        # Candidates of all but equal probability may come in either order.
        for pose, probability in zip(poses[:50], probabilities, strict=False):
            twin = abs(xyz[kept][order[:200]] - pose).max((1, 2)).argmin()
            np.testing.assert_allclose(xyz[kept][order[twin]], pose, atol=1e-6)
            assert literal[twin] == pytest.approx(probability, rel=0.01)
    assert 0 < len(poses) < 2**14


def test_the_distance_and_the_mean_equal_a_literal_enumeration():
    found = reconstruct(CAMERA.project(people(1)[0]), CAMERA, distance=np.array([3500, 4000, 4500]))
    distance, best = choose_distance(found.problem, found.ranking.distances)
    assert found.distance == distance == 4000
    np.testing.assert_allclose(found.candidates(1)[0][0], best)
    xyz, log, _ = map(
        np.concatenate, zip(*(enumerate_candidates(found.problem, d) for d in (3500, 4000, 4500)), strict=True)
    )
    np.testing.assert_allclose(found.xyz, np.average(xyz, 0, np.exp(log - log.max())), atol=0.1)


@pytest.mark.parametrize("camera", [CAMERA, WIDE])
def test_pose_and_distance_are_found_for_a_person_of_any_height(camera):
    for truth in people(4) * 0.7:
        found = reconstruct(camera.project(truth), camera, height_mm=0.7 * 1695)
        assert errors_3d(found.xyz, truth).mean() < 60
        assert found.distance == pytest.approx(truth[ROOT, 2], rel=0.08)
        assert abs(camera.project(found.xyz) - camera.project(truth)).max() < 1.5


def test_perspective_beats_taylor_under_a_near_high_camera_and_not_from_afar():
    near, far = people(8, 2000, 40), people(8, 40_000)
    errors = [mean_error(m, t, CAMERA.project(t)) for t in (near, far) for m in (reconstruct, reconstruct_taylor)]
    assert errors[0] < 0.7 * errors[1]
    assert errors[2] == pytest.approx(errors[3], abs=8)
    assert taylor_scale(reconstruct_taylor(CAMERA.project(far[0]), CAMERA)) == pytest.approx(1000 / 40_000, rel=0.08)


def test_noise_and_gaps_still_give_a_pose():
    truth, random = people(15), np.random.default_rng(0)
    xy = CAMERA.project(truth) + random.uniform(-12, 12, (15, 15, 2))
    xy[np.arange(15), np.arange(15)] = xy[np.arange(15), random.permutation(15)] = np.nan
    assert mean_error(reconstruct, truth, xy) < 130
    xy[:, Joint.RIGHT_HIP :] = np.nan
    assert mean_error(reconstruct, truth, xy) < 200


def test_an_occluded_landmark_is_trusted_less():
    truth = people(6)
    xy = CAMERA.project(truth)
    xy[:, Joint.LEFT_KNEE, 1] += 35
    occluded = np.arange(15) == Joint.LEFT_KNEE
    assert mean_error(reconstruct, truth, xy, occluded=occluded) < mean_error(reconstruct, truth, xy)


def test_too_little_gives_nothing_and_nonsense_gives_finite_numbers():
    xy = CAMERA.project(people(1)[0])
    assert reconstruct(np.where(np.arange(15)[:, None] < 3, xy, np.nan), CAMERA) is None
    assert reconstruct(np.full((15, 2), 100.0), CAMERA) is None
    line = np.stack([np.full(15, 300.0), np.arange(15) * 20.0], -1)
    for nonsense in (line, xy * 1e4, xy * 1e-4, xy.round(-2), np.random.default_rng(0).uniform(0, 700, (15, 2))):
        found = reconstruct(nonsense, CAMERA)
        assert found is None or (np.isfinite(found.xyz).all() and len(found.candidates()[0]))


def test_every_limb_can_be_flipped():
    xy = CAMERA.project(people(1, seed=5)[0])
    before = reconstruct(xy, CAMERA).xyz
    for limb in range(14):
        depths = np.where(np.arange(14) == limb, -depth_signs(before), 0)
        found = reconstruct(xy, CAMERA, depths=depths)
        assert (depth_signs(found.candidates()[0])[:, limb] == depths[limb]).all()
        assert depth_signs(found.xyz)[limb] == depths[limb]


def test_a_flip_keeps_any_poses_picture_and_lengths():
    xyz, limb = people(1, seed=5)[0], LIMB_TO[Joint.RIGHT_HAND]
    depths = np.where(np.arange(14) == limb, -depth_signs(xyz), 0)
    flipped = impose_depths(xyz, depths)
    assert np.flatnonzero(depth_signs(flipped) != depth_signs(xyz)).tolist() == [limb]
    np.testing.assert_allclose(CAMERA.project(flipped), CAMERA.project(xyz), atol=1e-6)
    np.testing.assert_allclose(limb_lengths(flipped), limb_lengths(xyz), atol=1e-6)


def test_a_lens_that_is_far_too_wide_is_corrected():
    xy = CAMERA.project(people(3, 2200, 30))
    guess = replace(CAMERA, fx=400, fy=400)
    assert 700 < estimate_focal(xy, guess).fx < 1300
    assert estimate_focal(xy * np.nan, guess) == guess
