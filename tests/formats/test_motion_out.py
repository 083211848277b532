import csv
from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.flexion import flexion_3d
from poseviewer.body.ground import Ground
from poseviewer.body.measures import aligned_errors_3d
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.formats.capture.trc import load_trc
from poseviewer.formats.mocap import load_mocap
from poseviewer.formats.registry import save_poses
from poseviewer.labels.poses import Origin, Poses, Visibility

FEET = [Joint.LEFT_FOOT, Joint.RIGHT_FOOT]


def assert_walks_upright(xyz, up, forward):
    assert 1400 < np.median(xyz[:, Joint.HEAD, up]) < 1800
    assert 30 < xyz[:, FEET, up].min(1).mean() < 130
    travel = xyz[-1, Joint.LOWER_SPINE] - xyz[0, Joint.LOWER_SPINE]
    assert travel[forward] > 0.95 * np.linalg.norm(travel)
    right = (xyz[:, Joint.RIGHT_HIP] - xyz[:, Joint.LEFT_HIP]).mean(0)
    assert np.cross(np.eye(3)[forward], np.eye(3)[up]) @ right > 100


def test_the_c3d_package_reads_our_c3d(walk, tmp_path):
    import c3d

    xyz = walk.xyz.copy()
    xyz[20:40, Joint.LEFT_HAND] = np.nan
    save_poses(tmp_path / "a.C3D", replace(walk, xyz=xyz))
    with (tmp_path / "a.C3D").open("rb") as file, pytest.warns(UserWarning, match="analog"):
        reader = c3d.Reader(file)
        points = np.array([frame.copy() for _, frame, _ in reader.read_frames()])
    assert [label.strip() for label in reader.point_labels] == list(BODY.landmarks)
    assert (reader.point_rate, reader.get("POINT:UNITS").string_value.strip(), len(points)) == (30, "mm", 60)
    assert np.flatnonzero(points[:, Joint.LEFT_HAND, 3] < 0).tolist() == list(range(20, 40))
    assert_walks_upright(points[..., :3], up=2, forward=0)


def test_trc_stands_upright_under_a_tilted_camera(walk, tmp_path):
    tilted = walk.xyz @ Ground.from_angles(12, -6).rotation * (1, -1, -1)
    save_poses(tmp_path / "a.trc", replace(walk, xyz=tilted))
    lines = [line.split("\t") for line in (tmp_path / "a.trc").read_text().splitlines()]
    assert lines[2][:5] == ["30", "30", "60", "15", "mm"]
    assert lines[3][2::3] == list(BODY.landmarks)
    rows = np.array(lines[6:], float)
    assert rows[:, 0].tolist() == list(range(1, 61))
    assert_walks_upright(rows[:, 2:].reshape(60, 15, 3), up=1, forward=0)
    assert aligned_errors_3d(load_mocap(tmp_path / "a.trc").poses.xyz, walk.xyz).max() < 0.1


def test_pybvh_reads_our_bvh_as_the_same_motion(walk, tmp_path):
    import pybvh

    save_poses(tmp_path / "a.bvh", walk)
    rig = pybvh.read_bvh_file(tmp_path / "a.bvh")
    parts = {"Arm ForeArm Hand", "UpLeg Leg Foot"}
    names = [
        "Head",
        "Neck",
        "Hips",
        *(s + n for chain in sorted(parts) for s in ("Right", "Left") for n in chain.split()),
    ]
    xyz = 1000 * rig.node_positions()[:, [[node.name for node in rig.nodes].index(name) for name in names]]
    assert 1 / rig.frame_time == pytest.approx(30)
    assert aligned_errors_3d(xyz, walk.xyz).mean() < 5
    assert_walks_upright(xyz, up=1, forward=2)
    # No limb flips about its own axis from one frame to the next.
    assert np.abs(np.diff(np.loadtxt((tmp_path / "a.bvh").read_text().splitlines()[-60:]), axis=0)).max() < 30


def test_a_varying_rate_is_resampled_evenly(walk, tmp_path):
    time = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.06, 60))
    gliding = walk.xyz[:1] + time[:, None, None] * (1000, 0, 0)
    save_poses(tmp_path / "a.trc", Poses.create(BODY, walk.frame, xyz=gliding, time=time), ground=Ground(), rate=50)
    recording = load_trc(tmp_path / "a.trc")
    assert recording.fps == 50
    assert np.linalg.norm(np.diff(recording.points[:, 0], axis=0), axis=-1) == pytest.approx(20, abs=0.03)


def test_everyone_is_in_a_trc_and_the_longest_seen_in_a_bvh(walk, tmp_path):
    visitor = walk.between(0, 5)
    both = Poses.concatenate(BODY, [visitor, replace(walk, person=walk.person + 1)])
    save_poses(tmp_path / "a.trc", both)
    assert load_trc(tmp_path / "a.trc").names[::15] == ["head", "person0:head"]
    assert "this is person 1" in save_poses(tmp_path / "a.bvh", both)[0]


def test_angles_say_how_sure_they_are_and_what_was_bridged(walk, tmp_path):
    poses = Poses.create(BODY, walk.frame, xy=walk.xy, xyz=walk.xyz, confidence=0.9, origin=Origin.ESTIMATED)
    poses.confidence[1, Joint.LEFT_FOOT], poses.visibility[1, Joint.LEFT_FOOT] = 0.2, Visibility.OCCLUDED
    save_poses(tmp_path / "a.csv", poses, "angles")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    knee, in_picture = (np.array([float(row[f"left_knee_{kind}"]) for row in rows]) for kind in ("3d", "2d"))
    assert knee == pytest.approx(flexion_3d(walk.xyz)[:, 1], abs=0.01)
    assert np.corrcoef(knee, in_picture)[0, 1] > 0.9
    assert [(row["left_knee_confidence"], row["left_knee_state"]) for row in rows[:2]] == [
        ("0.9", "seen"),
        ("0.2", "bridged"),
    ]
    assert rows[1]["left_hip_state"] == "seen"
