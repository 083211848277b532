from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal

from poseviewer.body.kinematics import ANGLE_NAMES, joint_angles, unit, wrapped
from poseviewer.priors.cmu import load_cmu
from poseviewer.priors.examples import select_examples
from poseviewer.priors.graph import covering_edges, join_poses, neighbour_lists
from poseviewer.priors.joints import BIN_CENTRES, JointStatistics
from poseviewer.priors.learning import PriorLearner
from poseviewer.priors.mixture import Mixture
from poseviewer.priors.prior import KINDS, load_prior
from poseviewer.priors.splines import along_spline, cut_splines, supporting_poses
from poseviewer.priors.upright import comparable_angles, interpolate, upright_directions


def largest_gaps(first, second):
    """Between every pose of the first and every pose of the second."""
    (a, weights_a), (b, weights_b) = comparable_angles(first), comparable_angles(second)
    return (abs(wrapped(a[:, None] - b)) * np.minimum(weights_a[:, None], weights_b)).max(-1)


def test_heading_is_not_part_of_a_pose(march):
    turned = march @ Rotation.from_euler("y", 2.0).as_matrix()
    np.testing.assert_allclose(upright_directions(turned), upright_directions(march), atol=1e-9)


def test_examples_are_those_of_the_plain_greedy_rule():
    directions = load_prior().directions[::12]
    gaps, picks = largest_gaps(directions, directions), []
    for pose in range(len(directions)):
        if (gaps[pose, picks] >= 0.9).all():
            picks.append(pose)
    assert 10 < len(picks) < len(directions) - 10
    assert select_examples(directions, 0.9).tolist() == picks


def test_a_spline_keeps_few_poses_and_passes_near_all_the_others(march):
    directions = upright_directions(np.tile(march, (3, 1, 1)))
    kept, single = supporting_poses([directions, directions[:1]])
    assert (kept[0], kept[-1], single.tolist()) == (0, 539, [0])
    assert len(kept) < 0.1 * len(directions)
    for first, last in pairwise(kept):
        between = interpolate(directions[first], directions[last], np.linspace(0, 1, 200))
        assert largest_gaps(directions[first:last], between).min(1).max() < np.radians(10.5)


def test_a_place_on_a_spline_runs_from_its_first_pose_to_its_last(march):
    supports = upright_directions(march[[0, 15, 45]])
    found = along_spline(supports, np.array([0, 0.25, 0.5, 1]))
    np.testing.assert_allclose(found, [supports[0], unit(supports[0] + supports[1]), *supports[1:]], atol=1e-9)


def test_pieces_of_splines_overlap_and_are_not_repeated():
    pieces = cut_splines([np.arange(6), np.array([2, 1, 0]), np.array([9])], 3)
    assert [piece.tolist() for piece in pieces] == [[0, 1, 2], [2, 3, 4], [4, 5], [9]]


def test_motions_that_share_a_pose_are_joined_in_the_graph():
    edges = join_poses([np.array([0, 1, 1, 2]), np.array([3, 1, 0])])
    assert edges.tolist() == [[0, 1], [1, 2], [1, 3]]
    neighbours, starts = neighbour_lists(edges, 5)
    assert [part.tolist() for part in np.split(neighbours, starts[1:-1])] == [[1], [0, 2, 3], [1], [1], [4]]
    assert set(covering_edges(edges, 5).ravel()) == set(range(5))


def test_repeating_a_motion_does_not_grow_the_graph(march):
    once, thrice = (PriorLearner([march] * times).learn("graph") for times in (1, 3))
    assert (len(once), len(once.edges)) == (len(thrice), len(thrice.edges))


def test_limits_and_frequencies_are_those_of_the_motion(march):
    joints = JointStatistics.learn(march)
    knee = ANGLE_NAMES.index("left_knee_flexion")
    np.testing.assert_allclose(np.degrees(joints.limits[knee]), (0, 100), atol=0.5)
    np.testing.assert_allclose(joints.frequencies.sum(1), 1)
    assert np.degrees(joints.frequencies[knee] @ BIN_CENTRES) == pytest.approx(50, abs=1)
    angles = joint_angles(march)
    assert not joints.excess(angles).any()
    angles[:, knee] = np.radians(130)
    np.testing.assert_allclose(np.degrees(joints.excess(angles)[:, knee]), 30, atol=0.5)


def test_a_mixture_matches_scipy_and_is_a_density_on_the_sphere():
    random = np.random.default_rng(0)
    mixture = Mixture.fit(unit(random.normal((0, 0, 1), 0.15, (50, 3))), 1, 0.03)
    density, points = mixture.widened(np.array([0.1])), unit(random.normal(size=(100_000, 3)))
    plain = multivariate_normal(mixture.means[0], mixture.covariances[0] + 0.01 * np.eye(3)).logpdf(points)
    assert np.ptp(density.log(points) - plain) < 1e-3
    assert 4 * np.pi * np.exp(density.log(points)).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_one_frame_is_enough_for_every_kind(march, kind):
    prior = PriorLearner([march[:1] * 0.7], mirror=False).learn(kind)
    np.testing.assert_allclose(prior.poses[0], march[0] - march[0, 2], atol=8)


def test_the_cmu_loader_leaves_out_test_subjects_and_glitches(march, tmp_path):
    y_up = (march * (1, -1, -1)).astype(np.int16)
    y_up[100, 5] += 600
    for subject in ("02", "05", "07"):
        np.savez(tmp_path / f"{subject}.npz", **{f"{subject}_01": y_up})
    trials = load_cmu(tmp_path)
    assert list(trials) == ["07_01", "07_01.1"]
    np.testing.assert_allclose(np.concatenate(list(trials.values())), np.delete(march, range(97, 104), 0), atol=1)
