import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poseviewer.body.flexion import FLEXION_NAMES, facing_2d, flexion_2d, flexion_3d
from poseviewer.body.kinematics import (
    ANGLE_NAMES,
    CHAIN_ANGLES,
    forward_kinematics,
    joint_angles,
    local_frames,
    mirrored,
    trunk_frames,
)
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import Joint

LENGTHS = np.array([546, 197, *[190, 295, 190] * 2, *[89, 404, 433] * 2], float)
# Down is the camera's y, forward its x, and so the person's right is towards the camera.
FACING_RIGHT = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]], float).T


def posed(**degrees):
    angles = np.radians([degrees.get(name, 0.0) for name in ANGLE_NAMES])
    return forward_kinematics(angles, LENGTHS, FACING_RIGHT)


@pytest.fixture
def angles():
    angles = np.random.default_rng(0).uniform(-0.7, 0.7, (200, 24))
    angles[:, CHAIN_ANGLES[:, [0, 2]]] *= 4
    angles[:, CHAIN_ANGLES[:, 3]] += 1
    # The chest faces square to the shoulders, so they cannot also lie askew in it.
    angles[:, 7] = angles[:, 5]
    return angles


def test_angles_survive_forward_kinematics_however_the_body_is_turned(angles):
    pelvis = Rotation.random(len(angles), rng=1).as_matrix()
    xyz = forward_kinematics(angles, LENGTHS, pelvis)
    assert len(ANGLE_NAMES) == 24
    np.testing.assert_allclose(joint_angles(xyz + 500), angles, atol=1e-6)
    np.testing.assert_allclose(trunk_frames(xyz)[0], pelvis, atol=1e-9)
    np.testing.assert_allclose(limb_lengths(xyz), np.tile(LENGTHS, (200, 1)))


def test_any_pose_with_its_root_between_the_hips_is_rebuilt_exactly():
    xyz = np.random.default_rng(2).normal(0, 400, (300, 15, 3))
    xyz -= xyz[:, [Joint.RIGHT_HIP, Joint.LEFT_HIP]].mean(1, keepdims=True)
    xyz[:, Joint.LOWER_SPINE] = 0
    rebuilt = forward_kinematics(joint_angles(xyz), limb_lengths(xyz), trunk_frames(xyz)[0])
    np.testing.assert_allclose(rebuilt, xyz, atol=1e-5)


def test_a_hip_turns_by_z_y_x_angles(angles):
    flexion, abduction, twist, _ = angles[:, CHAIN_ANGLES[2]].T
    euler = Rotation.from_matrix(local_frames(angles)[:, 9]).as_euler("ZYX")
    np.testing.assert_allclose(euler, np.stack([flexion, -abduction, twist], -1), atol=1e-9)


def test_a_mirror_image_swaps_the_sides_and_keeps_the_signs(angles):
    other = joint_angles(mirrored(forward_kinematics(angles, LENGTHS)))
    np.testing.assert_allclose(other[:, CHAIN_ANGLES[[1, 0, 3, 2]]], angles[:, CHAIN_ANGLES], atol=1e-6)


def test_a_missing_head_loses_only_its_own_angles():
    xyz = posed(right_knee_flexion=30)
    xyz[Joint.HEAD] = np.nan
    missing = [name for name, angle in zip(ANGLE_NAMES, joint_angles(xyz), strict=True) if np.isnan(angle)]
    assert missing == ["head_flexion", "head_lean"]


def test_flexion_is_signed_and_agrees_with_a_side_view_from_either_side():
    wanted = dict(zip(FLEXION_NAMES, (70, -8, 100, -5, 45, -20, 200, -40), strict=True))
    xyz = posed(**{f"{name}_flexion": value for name, value in wanted.items()})
    assert xyz[Joint.RIGHT_KNEE, 0] > 0
    np.testing.assert_allclose(flexion_3d(xyz), list(wanted.values()), atol=1e-6)
    np.testing.assert_allclose(flexion_2d(xyz[:, :2]), list(wanted.values()), atol=1e-6)
    np.testing.assert_allclose(flexion_2d(xyz[:, :2] * (-0.5, 1), pixel_aspect=2), list(wanted.values()), atol=1e-6)


def test_a_twisted_arm_is_flexed_not_extended():
    assert flexion_3d(posed(right_shoulder_twist=170, right_elbow_flexion=90))[2] == pytest.approx(90)


def test_a_knee_s_angle_never_jumps_as_its_bend_turns_or_grows():
    turning = [flexion_3d(posed(right_hip_twist=twist, right_knee_flexion=10))[0] for twist in range(0, 181, 5)]
    assert [turning[0], turning[18], turning[-1]] == pytest.approx([10, 0, -10], abs=1e-6)
    growing = [flexion_3d(posed(right_knee_flexion=-bend))[0] for bend in range(41)]
    assert [growing[20], growing[40]] == pytest.approx([-20, 40])
    assert np.abs(np.diff(turning)).max() < 1.5
    assert np.abs(np.diff(growing)).max() < 6


def test_neighbouring_frames_tell_which_way_a_straight_pose_faces():
    xy = np.array([posed(right_knee_flexion=bend)[:, :2] for bend in (40, -4, 40)])
    assert facing_2d(xy).tolist() == [1, -1, 1]
    assert facing_2d(xy, window=9).tolist() == [1, 1, 1]
