from dataclasses import replace
from queue import SimpleQueue

import numpy as np
import pytest

from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.formats import isolated
from poseviewer.formats.capture.bvh import load_bvh
from poseviewer.formats.capture.c3d import save_c3d
from poseviewer.formats.capture.recording import Recording
from poseviewer.formats.capture.segments import Segment, joint_between
from poseviewer.formats.capture.trc import save_trc
from poseviewer.formats.mocap import UnmappedMarkers, load_mocap, load_mocap_files, load_recording
from poseviewer.formats.registry import save_poses
from poseviewer.support.errors import InputError

# A person who stands facing +X with Z up. The sided markers and joints are those on the left.
SIDED_MARKERS = {
    "FHD": (80, 60, 1640), "BHD": (-80, 60, 1640), "SHO": (0, 190, 1460), "ELB": (0, 232, 1100),
    "WRA": (250, 220, 1100), "WRB": (250, 160, 1100), "ASI": (50, 120, 1000), "PSI": (-120, 50, 1000),
    "KNE": (0, 147, 500), "ANK": (0, 129, 80), "HEE": (-60, 87, 40), "TOE": (140, 87, 40),
}  # fmt: skip
SIDED_JOINTS = [(0, 190, 1395), (0, 190, 1100), (250, 190, 1100), (0, 87, 917), (0, 87, 500), (0, 87, 80)]
HELEN_HAYES = {
    "SHO": "Shoulder", "ELB": "Elbow", "WRA": "Wrist.Lat", "WRB": "Wrist.Med", "ASI": "ASIS", "PSI": "PSIS",
    "KNE": "Knee", "ANK": "Ankle", "HEE": "Heel", "TOE": "Toe",
}  # fmt: skip
CAST = {
    "SHO": "SAE", "ELB": "HLE", "WRA": "RSP", "WRB": "USP", "ASI": "IAS", "PSI": "IPS", "KNE": "FLE", "ANK": "FAL",
    "HEE": "FCC", "TOE": "FM2",
}  # fmt: skip
OPTITRACK = {
    "SHO": "{}ShoulderTop", "ELB": "{}ElbowOut", "WRA": "{}WristIn", "WRB": "{}WristOut", "ASI": "Waist{}Front",
    "PSI": "Waist{}Back", "KNE": "{}KneeOut", "ANK": "{}AnkleOut", "HEE": "{}Heel", "TOE": "{}ToeIn",
}  # fmt: skip
NAMINGS = {
    "Plug-in Gait": lambda side, name: f"Anna:{side}{name}",
    "Helen Hayes": lambda side, name: f"{side}.{HELEN_HAYES.get(name, name)}",
    "CAST": lambda side, name: f"{side}_{CAST.get(name, name)}",
    "OptiTrack": lambda side, name: "Skeleton 1_" + OPTITRACK.get(name, "{}" + name).format(side),
}
TRAVEL = np.arange(40)[:, None, None] * (10.0, 0, 0)


def standing(naming=NAMINGS["Plug-in Gait"]):
    names = [naming(side, name) for name in SIDED_MARKERS for side in "LR"]
    points = [np.multiply(place, (1, sign, 1)) for place in SIDED_MARKERS.values() for sign in (1, -1)]
    return Recording(names, points + TRAVEL, 100)


def limb_joints(motion):
    return (motion.poses.xyz @ motion.rotation)[:, Joint.RIGHT_SHOULDER :]


def true_limb_joints():
    arm, leg = np.reshape(SIDED_JOINTS, (2, 3, 3))
    return np.concatenate([arm * (1, -1, 1), arm, leg * (1, -1, 1), leg]) + TRAVEL


def loaded(recording, folder, **options):
    save_trc(folder / "a.trc", recording)
    return load_mocap(folder / "a.trc", **options)


@pytest.mark.parametrize("naming", NAMINGS.values(), ids=NAMINGS)
def test_marker_sets_give_joint_centres(naming, tmp_path):
    motion = loaded(standing(naming), tmp_path)
    assert np.linalg.norm(limb_joints(motion) - true_limb_joints(), axis=-1).max() < 6
    assert motion.poses.xyz[0, Joint.HEAD, 1] == pytest.approx(-1640)
    assert np.isnan(motion.poses.xy).all()


@pytest.mark.parametrize("scale", [1, 0.1, 0.001])
@pytest.mark.parametrize("turn", [np.eye(3), np.eye(3)[[1, 2, 0]], np.diag([1, -1, -1])])
def test_units_and_the_vertical_are_found_from_the_body(scale, turn, tmp_path):
    recording = standing()
    save_c3d(tmp_path / "a.c3d", replace(recording, points=recording.points @ turn.T * scale))
    xyz = load_mocap(tmp_path / "a.c3d").poses.xyz
    assert xyz[0, [Joint.HEAD, Joint.LEFT_FOOT], 1] == pytest.approx((-1640, -80), abs=3)
    # Not mirrored: with y down, right crossed with down is forwards.
    right, forward = xyz[0, Joint.RIGHT_HIP] - xyz[0, Joint.LEFT_HIP], xyz[1, 0] - xyz[0, 0]
    assert np.cross(right, (0, 1, 0)) @ forward > 0


def test_gaps_duplicates_glitches_and_a_missing_head(tmp_path):
    clean = standing()
    names, points = [*clean.names[4:], "Anna:LKNE"], np.concatenate([clean.points[:, 4:], clean.points[:, 16:17]], 1)
    points[20:, names.index("Anna:LKNE")] = points[:20, -1] = np.nan
    points[5:35, names.index("Anna:RASI")] = np.nan
    points[10:13, names.index("Anna:RANK")] = 0
    points[30, names.index("Anna:LANK")] += 900
    motion = loaded(Recording(names, points, 100), tmp_path)
    assert (motion.missing, motion.dropped, len(motion.poses)) == (("head",), 1, 39)
    assert np.linalg.norm(limb_joints(motion) - true_limb_joints()[motion.poses.frame], axis=-1).max() < 6
    assert "Dropped 1 implausible frame." in motion.notes


def test_two_subjects_are_two_people(tmp_path):
    anna = standing()
    names = anna.names + [name.replace("Anna", "Bo") for name in anna.names]
    poses = loaded(
        Recording(names, np.concatenate([anna.points, anna.points + np.array([0, 900, 0])], 1), 100), tmp_path
    ).poses
    assert np.linalg.norm(poses.of_person(1).xyz - poses.of_person(0).xyz, axis=-1) == pytest.approx(900, abs=0.1)


def test_an_unknown_marker_set_can_be_mapped(tmp_path, write):
    recording = replace(standing(), names=[f"m{i}" for i in range(24)])
    with pytest.raises(UnmappedMarkers, match="no marker for any landmark") as error:
        loaded(recording, tmp_path)
    assert error.value.markers == recording.names
    chosen = write("Landmark;Marker\nleft wrist;m8\nleft wrist;M10\nleft_hip;m12\nright_hip;m13\nleft_foot;m18\n")
    motion = loaded(recording, tmp_path, markers=chosen)
    xyz = motion.poses.xyz[0] @ motion.rotation
    np.testing.assert_allclose(xyz[[Joint.LEFT_HAND, Joint.LOWER_SPINE]], [(250, 190, 1100), (50, 0, 1000)])
    assert "right_knee" in motion.missing
    with pytest.raises(InputError, match="no marker 'm99'"):
        loaded(recording, tmp_path, markers={"head": ["m99"]})


def test_two_clusters_show_the_joint_between_them():
    from scipy.spatial.transform import Rotation

    random = np.random.default_rng(0)
    joint = random.normal(0, 500, (50, 3))
    turns = [Rotation.from_rotvec(random.normal(0, 0.8, (50, 3))).as_matrix() for _ in range(2)]
    clusters = [joint[:, None] + random.normal(150, 50, (4, 3)) @ turn.transpose(0, 2, 1) for turn in turns]
    clusters[0][::3, 0] = np.nan
    found = joint_between(*map(Segment.fit, clusters), joint + turns[0] @ (40, 0, 0))
    assert np.linalg.norm(found - joint, axis=-1).max() < 2


def test_bvh_positions_are_those_of_pybvh(walk, tmp_path):
    import pybvh

    save_poses(tmp_path / "a.bvh", walk)
    ours, theirs = load_bvh(tmp_path / "a.bvh"), pybvh.read_bvh_file(tmp_path / "a.bvh")
    np.testing.assert_allclose(ours.points[:, : len(theirs.nodes)], theirs.node_positions(), atol=1e-5)


def test_amc_turns_about_each_bone_s_own_axes(write):
    bones = "".join(
        f"begin\nname {name}\ndirection 0 -1 0\nlength 2\naxis 0 {turn} 0 XYZ\ndof rx\nend\n"
        for name, turn in (("thigh", 90), ("shin", 0))
    )
    write(f":units\nlength 1\n:root\norder TX TY TZ\n:bonedata\n{bones}:hierarchy\nroot thigh\nthigh shin\n", "7.asf")
    recording = load_recording(write(":DEGREES\n1\nroot 1 2 3\nthigh 90\nshin 0\n", "7_01.amc"))
    np.testing.assert_allclose(recording.points[0, recording.names.index("shin_end")], (-3, 2, 3), atol=1e-9)
    with pytest.raises(InputError, match=r"put 8\.asf in the same folder"):
        load_recording(write("1\nroot 1 2 3\n", "8_01.amc"))


@pytest.mark.parametrize("suffix", [".c3d", ".trc", ".bvh"])
def test_a_cut_off_file_is_refused_and_does_not_stop_its_folder(suffix, walk, tmp_path):
    save_poses(tmp_path / f"good{suffix}", walk)
    content = (tmp_path / f"good{suffix}").read_bytes()
    (tmp_path / f"cut{suffix}").write_bytes(content[: len(content) * 3 // 4])
    motions, failures = load_mocap_files([tmp_path])
    assert [motion.path.stem for motion in motions] == ["good"]
    assert len(failures) == 1
    assert "cut off" in failures[0]


def test_native_code_that_crashes_or_hangs_gives_a_message(write, monkeypatch):
    write("import os, time\ndef crash(path): os.abort()\ndef hang(path): time.sleep(600)\n", "broken_readers.py")
    path = write("x", "a.c3d")
    monkeypatch.syspath_prepend(path.parent)
    import broken_readers

    monkeypatch.setattr(isolated, "_idle", SimpleQueue())
    with pytest.raises(InputError, match="crashed or hung"):
        isolated.read_isolated(broken_readers.crash, path, "it")
    monkeypatch.setattr(isolated, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(InputError, match="crashed or hung"):
        isolated.read_isolated(broken_readers.hang, path, "it")


def test_every_real_recording_gives_a_body_or_its_cause(real_data):
    motions, failures = load_mocap_files([real_data / "mocap"])
    causes = {
        "sgi_int": "MIPS", "sgi_real": "MIPS", "MACsample": "MIPS", "mocap36": "not standard", "Dance": "OFFSET",
        "Vicon": "no marker for head, right_shoulder",
    }  # fmt: skip
    assert len(failures) == len(causes)
    assert all(any(f"{name}.c3d" in line and cause in line for line in failures) for name, cause in causes.items())
    legs_only = {"FP_Type1.c3d", "sub_labels.c3d"}
    for motion in motions:
        lengths = np.ma.median(np.ma.masked_invalid(limb_lengths(motion.poses.xyz)), axis=0)
        assert motion.path.name in legs_only or {*motion.missing} <= {"head"}, motion.path
        assert all(340 < lengths[limb] < 480 for limb in (9, 10, 12, 13)), motion.path
        assert all(200 < length < 330 for length in lengths[[3, 6]].compressed()), motion.path
        assert motion.dropped <= 1, motion.path
        rise = np.nanmedian(motion.poses.xyz[:, Joint.LEFT_FOOT, 1] - motion.poses.xyz[:, Joint.UPPER_SPINE, 1])
        assert abs(rise) < 300 if motion.path.name == "03_rolling.c3d" else rise > 700, motion.path


def test_landmarks_agree_with_the_data_that_priors_are_learned_from(real_data):
    def around_root(xyz):
        return xyz - xyz[:, [Joint.LOWER_SPINE]]

    motion = load_mocap(real_data / "mocap/cmu/asf-amc/16_35.amc")
    with np.load(real_data / "cmu15/16.npz") as trials:
        assert np.abs(around_root(motion.poses.xyz[::4] @ motion.rotation) - around_root(trials["16_35"])).max() < 2
    rig, markers = (load_mocap(real_data / f"mocap/cmu/{name}") for name in ("asf-amc/02_05.amc", "c3d/02_05.c3d"))
    apart = np.linalg.norm(
        (markers.poses.xyz @ markers.rotation)[..., [1, 2, 0]] - rig.poses.xyz @ rig.rotation, axis=-1
    )
    assert apart.mean() < 35
    assert apart[:, BODY.index("right_hip") :].mean() < 20
