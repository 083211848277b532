from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.flexion import flexion_3d
from poseviewer.body.ground import Ground, estimate_ground
from poseviewer.body.kinematics import ANGLE_NAMES, LIMB_TO, forward_kinematics
from poseviewer.body.measures import errors_3d, limb_lengths
from poseviewer.body.skeleton import BODY, COCO17, Joint, Skeleton
from poseviewer.estimation.geometric_depths import depth_signs
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.remap import to_skeleton
from poseviewer.priors.prior import load_prior
from poseviewer.support import parallel
from poseviewer.support.errors import InputError
from poseviewer.workflows.correct import correct
from poseviewer.workflows.lift import lift

HAND, FOOT = Joint.RIGHT_HAND, Joint.LEFT_FOOT
DETECTED = {"origin": Origin.ESTIMATED, "confidence": 0.9}


def error(poses, truth):
    """In millimetres, once the person's height, which no picture tells, is right."""
    xyz = truth.xyz[poses.frame]
    return np.nanmean(errors_3d(poses.xyz * np.nanmedian(xyz[:, 2, 2] / poses.xyz[:, 2, 2]), xyz))


def test_labels_are_lifted_and_never_moved(solo, camera, flat):
    result = lift(flat(solo.xy), camera=camera)
    lengths = limb_lengths(result.poses.xyz)[:, [9, 10, 12, 13]]
    assert error(result.poses, solo) < 40
    assert np.array_equal(result.poses.xy, solo.xy)
    assert (result.poses.origin == Origin.MANUAL).all()
    assert (lengths.std(0) / lengths.mean(0)).max() < 0.02
    assert np.dot(result.ground.up, estimate_ground(solo.xyz).up) > np.cos(np.radians(8))
    assert result.given == {"height": False, "focal length": True, "vertical": False}


def test_time_takes_out_noise_and_stills_do_without_it(solo, camera, flat):
    noisy = flat(solo.xy + np.random.default_rng(0).normal(0, 10, solo.xy.shape))
    video, stills = (lift(noisy, camera=camera, stills=stills).poses for stills in (False, True))
    assert error(video, solo) < 0.85 * error(stills, solo)
    assert np.diff(video.xyz - solo.xyz, 2, axis=0).std() < 0.2 * np.diff(stills.xyz - solo.xyz, 2, axis=0).std()


def test_short_gaps_are_bridged_and_marked_and_long_ones_stay_empty(solo, camera, flat):
    frames = np.r_[0:10, 15:25, 50:60]
    xy = solo.xy[frames]
    xy[:, Joint.HEAD], xy[3:6, HAND] = np.nan, np.nan
    poses = lift(flat(xy, frames), camera=camera).poses
    bridged = np.zeros((35, 15), bool)
    bridged[10:15], bridged[:, Joint.HEAD], bridged[3:6, HAND] = True, True, True
    assert poses.frame.tolist() == [*range(25), *range(50, 60)]
    assert np.array_equal((poses.origin == Origin.ESTIMATED) & (poses.visibility == Visibility.OCCLUDED), bridged)
    assert error(poses, solo) < 60
    assert np.abs(poses.xy[10:15, 1:] - solo.xy[10:15, 1:]).mean() < 5


def test_a_detectors_side_swaps_and_outliers_are_put_right(solo, camera, flat):
    xy = solo.xy.copy()
    xy[20:26] = xy[20:26, BODY.mirror]
    xy[40, HAND] += 200
    poses = lift(flat(xy, **DETECTED), camera=camera).poses
    assert np.linalg.norm(poses.xy - solo.xy, axis=-1).max() < 25
    assert poses.visibility[40, HAND] == Visibility.OCCLUDED


def test_a_deep_squat_is_not_clipped(camera, flat):
    angles, depth = np.zeros((60, 24)), np.sin(np.linspace(0, np.pi, 60)) ** 2
    for side in ("left", "right"):
        for name, most in (("knee", 155), ("hip", 120)):
            angles[:, ANGLE_NAMES.index(f"{side}_{name}_flexion")] = np.radians(most) * depth
    pelvis = np.array([[0, 0.8, -0.6], [1, 0, 0], [0, -0.6, -0.8]])
    xyz = forward_kinematics(angles, load_prior().limb_lengths(), pelvis)
    xyz += (0, 800, 5000) - xyz[:, [11, 14]].mean(1, keepdims=True)
    knees = flexion_3d(lift(flat(camera.project(xyz)), camera=camera).poses.xyz)[:, :2]
    assert knees.max(0) == pytest.approx([155, 155], abs=6)


def test_what_the_user_gives_is_used(solo, camera, flat):
    plain = lift(flat(solo.xy), camera=camera).poses
    assert lift(flat(solo.xy), camera=camera, height_mm=1200).poses.xyz == pytest.approx(plain.xyz * 1200 / 1695)
    limb = LIMB_TO[HAND]
    frame = int(np.abs(plain.xyz[:, HAND, 2] - plain.xyz[:, Joint.RIGHT_ELBOW, 2])[2:-2].argmax()) + 2
    wanted, ground = np.zeros(14, np.int8), Ground.from_angles(8, 0, 1500)
    wanted[limb] = -depth_signs(plain.xyz[frame])[limb]
    result = lift(flat(solo.xy), camera=camera, ground=ground, depths={(frame, 0): wanted})
    assert [depth_signs(xyz)[limb] for xyz in result.poses.xyz[frame - 1 : frame + 2]] == [wanted[limb]] * 3
    assert result.ground == ground
    assert result.given["vertical"]


def test_a_correction_changes_only_its_neighbourhood(solo, camera, flat):
    xy = solo.xy.copy()
    xy[:, FOOT, 0] += 60 * np.exp(-(((np.arange(60) - 30) / 5) ** 2))
    results = lift(flat(xy, **DETECTED), camera=camera).poses
    label = np.full((1, 15, 2), np.nan)
    label[0, FOOT] = solo.xy[30, FOOT]
    poses = correct(results, flat(label, [30]), 30, 0, camera=camera)
    before, others = results[poses.frame], np.arange(15) != FOOT
    assert (poses.frame.min(), poses.frame.max()) == pytest.approx((15, 45), abs=1)
    assert np.array_equal(poses.xy[:, others], before.xy[:, others])
    assert np.array_equal(poses.xyz[:, others], before.xyz[:, others])
    assert camera.project(poses.at(30).xyz[0, FOOT]) == pytest.approx(label[0, FOOT])
    misses = [np.abs(one.between(27, 34).xy - solo.xy[27:34])[:, FOOT, 0].mean() for one in (poses, before)]
    assert misses[0] < 0.4 * misses[1]
    assert not len(correct(results, Poses.empty(BODY), 30, 0, camera=camera))


def test_a_long_track_is_solved_in_pieces_whatever_the_threads(solo, camera, flat, monkeypatch):
    there_and_back = flat(np.tile(np.concatenate([solo.xy, solo.xy[::-1]]), (3, 1, 1)))
    xyz = lift(there_and_back, camera=camera).poses.xyz
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert np.array_equal(lift(there_and_back, camera=camera).poses.xyz, xyz)
    # No seam shows: the motion is as smooth as the truth wherever the pieces meet.
    jolts = np.abs(np.diff(xyz - np.tile(np.concatenate([solo.xyz, solo.xyz[::-1]]), (3, 1, 1)), 2, axis=0))
    assert jolts.mean((1, 2)).max() < 8


@pytest.mark.parametrize("method", ["auto", "pso", "geometric", "taylor"])
def test_every_method_lifts_several_people_of_another_skeleton(solo, camera, method):
    pair = Poses.create(BODY, [0, 0, 1], [0, 3, 3], xy=solo.xy[[0, 30, 31]])
    poses = lift(to_skeleton(pair, COCO17), camera=camera, method=method).poses
    assert (poses.skeleton, poses.person.tolist()) == (BODY, [0, 3, 3])
    assert np.isfinite(poses.xyz).all()
    assert errors_3d(poses.xyz, solo.xyz[[0, 30, 31]]).mean() < 250


def test_odd_poses_get_3d_or_a_warning(solo, flat):
    xy = solo.xy[:4].copy()
    xy[0, 2:], xy[1], xy[2, 4:] = np.nan, 100, np.nan
    result = lift(flat(xy, [0, 100, 200, 10**6]))
    assert np.isfinite(result.poses.xyz).all((1, 2)).tolist() == [False, False, True, True]
    assert result.warnings == ("2 of 4 poses have no 3D: it needs at least 4 landmarks.",)


def test_bad_input_is_refused_with_its_cause(solo, flat):
    tail = Poses.create(Skeleton("Mouse", ("snout", "tail")), [0], xy=1)
    for labels, options, cause in (
        (tail, {}, "does not map onto the body"),
        (replace(solo, xy=solo.xy * np.nan), {}, "no 2D landmarks"),
        (flat(solo.xy * 1e9), {}, "pixels"),
        (flat(solo.xy, time=0), {}, "time does not rise at frame 1"),
        (solo, {"height_mm": 1.8}, "millimetres"),
        (solo, {"method": "best"}, "no method"),
    ):
        with pytest.raises(InputError, match=cause):
            lift(labels, **options)


def test_the_command_writes_poses_and_paths_and_keeps_its_input(solo, flat, cli, tmp_path):
    labels, output, path = (tmp_path / name for name in ("labels.csv", "out.csv", "path.csv"))
    save_landmark_csv(labels, flat(solo.xy))
    done = cli("lift", labels, "--frames", "10:29", "--height", 1800, "--path", path, "-o", output)
    assert "Height given, focal length assumed" in done.output
    assert load_landmark_csv(output).frame.tolist() == list(range(10, 30))
    assert np.loadtxt(path, delimiter=",", skiprows=1)[:, 4] == pytest.approx(950, abs=200)
    assert "never overwritten" in cli("lift", labels, "-o", labels).output
    assert "ends before it starts" in cli("lift", labels, "--frames", "9:3", "-o", output).output
